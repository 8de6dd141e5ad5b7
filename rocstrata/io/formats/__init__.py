"""Bytes to a Sheet: one module per file format."""
