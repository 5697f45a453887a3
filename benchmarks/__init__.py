"""Measurements of the installed product beside other tools: `python -m benchmarks`."""
