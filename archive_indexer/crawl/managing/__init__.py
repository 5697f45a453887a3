"""The Manager and its parts, which decide what is fetched when and commit the responses."""
