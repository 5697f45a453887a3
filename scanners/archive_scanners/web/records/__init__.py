"""Finds the records of WARC, ARC and WACZ files, in splits, and notices every cut."""
