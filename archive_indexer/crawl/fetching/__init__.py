"""The clients' side: makes the requests of a schedule, and finds the links in the answers."""
