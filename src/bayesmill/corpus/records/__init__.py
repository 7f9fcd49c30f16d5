"""Records in memory: batches, and columns of strings."""
