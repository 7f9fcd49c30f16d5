"""Readers of binary formats."""
