"""Builds the search tables: sorted runs of postings per part, then a merge per range of terms."""
