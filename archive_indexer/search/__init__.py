"""Full-text search: the tokeniser, the building of the search tables, and queries over them."""
