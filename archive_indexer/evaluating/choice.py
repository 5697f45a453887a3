"""Chooses between the two kinds of evaluation."""

from collections.abc import Mapping

from archive_indexer.errors import UsageError


def check_choice(freq: object, queries: object, view_options: Mapping[str, object]) -> None:
    """Refuses what would otherwise be ignored."""
    if (freq is None) == (queries is None):
        raise UsageError(
            "Give either --freq with later views, to judge the ranking, or --queries with a file of "
            "queries and their right URLs, to judge search."
        )
    if queries is not None and (given := [name for name, value in view_options.items() if value]):
        raise UsageError(f"{given[0]} goes with --freq. Search is judged on the index as it was built.")
