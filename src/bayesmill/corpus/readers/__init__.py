"""Inputs to shards, and shards to batches."""
