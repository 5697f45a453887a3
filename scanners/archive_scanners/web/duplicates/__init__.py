"""Finds the web pages that are copies of one another."""
