"""Wikimedia Enterprise's snapshots, in which each page is a JSON record with its HTML."""
