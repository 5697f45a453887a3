"""Reads the fields of infoboxes from the calls in wikitext. No box is run."""
