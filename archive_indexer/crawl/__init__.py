"""A polite, focused crawler that writes WARC files."""
