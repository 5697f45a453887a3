"""Replays the crawl policies over the link graph of an index."""
