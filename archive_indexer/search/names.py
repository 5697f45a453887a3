"""Finds pages by the whole or the start of a title or alias."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.collection import Collection
from archive_indexer.search.sorted_table import Group
from archive_indexer.search.tokens import fold, typed
from archive_scanners.native.columns import from_arrow, to_numpy

LAST_CHARACTER = "\U0010ffff"


class Named(NamedTuple):
    doc_id: int
    title: str
    is_alias: bool


def folded(text: str) -> str:
    return fold(typed(text)).row(0).decode()


def exact_names(collection: Collection, text: str, allowed: Any, most: int) -> list[Named]:
    name = folded(text)
    return _best_named(collection, name, name + "\0", allowed, most, each_page_once=False) if name else []


def completions(collection: Collection, text: str, allowed: Any, most: int) -> list[Named]:
    """Best ranked first, each page once. A space at the end says that the last word is whole."""
    start = folded(text)
    if not start:
        return []
    low = start + " " if text[-1].isspace() else start
    longer = _best_named(collection, low, low + LAST_CHARACTER, allowed, most, each_page_once=True)
    # The list must not go blank for someone who has typed a whole title and a space.
    return longer or _best_named(collection, start, start + "\0", allowed, most, each_page_once=True)


def _best_named(
    collection: Collection, low: str, high: str, allowed: Any, most: int, each_page_once: bool
) -> list[Named]:
    pieces = list(_pieces(collection, low, high))
    docs = np.concatenate([np.empty(0, np.int64), *(docs for _, _, docs in pieces)])
    best = np.unique(collection.ranks[docs[allowed[docs]]])[:most]
    found = []
    for group, first, docs in pieces:
        if len(rows := np.flatnonzero(np.isin(collection.ranks[docs], best))):
            titles, aliases = collection.names.read(group, "title", "is_alias")
            found += [
                Named(int(docs[row]), titles[first + row].as_py(), aliases[first + row].as_py())
                for row in rows
            ]
    found.sort(key=lambda named: (collection.ranks[named.doc_id], named.is_alias))
    if each_page_once:
        return list(reversed({named.doc_id: named for named in reversed(found)}.values()))
    return found


def _pieces(collection: Collection, low: str, high: str) -> Iterator[tuple[Group, int, Any]]:
    """Per row group with names from `low` up to `high`: the first such row, and their doc ids."""
    for group in collection.names.groups(low, high):
        names, docs = collection.names.read(group, "name", "doc_id")
        column = from_arrow(names)
        start, end = (bisect_left(range(len(names)), bound.encode(), key=column.row) for bound in (low, high))
        yield group, start, to_numpy(docs)[start:end]
