"""Folders and archives, and the documents in them."""
