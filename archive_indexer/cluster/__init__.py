"""Runs a scan's tasks, or a crawl's clients, on the workers of a Dask cluster."""
