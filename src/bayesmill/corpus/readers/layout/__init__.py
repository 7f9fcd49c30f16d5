"""From the first rows of a table to its delimiter, its header and the roles of its columns."""
