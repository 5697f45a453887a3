"""What a crawl keeps in its folder: the WARC files, and the state in SQLite."""
