"""Bytes in, Arrow batches out: readers for dumps, web archives and view tables."""
