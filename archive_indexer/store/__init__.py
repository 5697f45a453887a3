"""The index folder: immutable generations, one writer at a time, and an atomic swap between them."""
