"""The one URL normaliser, and the keys on which URLs join."""
