"""ZIM files, in which Kiwix publishes wikis for reading offline."""
