"""Batches to files."""
