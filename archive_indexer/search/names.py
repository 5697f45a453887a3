"""Finds pages by their titles and aliases: the whole name, or its start."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.collection import Collection
from archive_indexer.search.duplicates import Groups
from archive_indexer.search.sorted_table import Group, SortedTable
from archive_indexer.search.tables import LOOSE_NAMES, NAMES
from archive_indexer.search.tokens import LAST_CHARACTER, fold, one_row, typed
from archive_indexer.search.words import loose_names

#: How closely a name agrees with a query. A title is one tier above an alias that agrees as well.
LOOSE, FOLDED, AS_TYPED = 1, 3, 5


class Named(NamedTuple):
    doc_id: int
    #: None in the table of loose names.
    title: str | None
    is_alias: bool


class Wanted(NamedTuple):
    #: Whether each doc id may be shown, or None if all may.
    allowed: Any
    most: int
    #: If given, one page of each is enough.
    groups: Groups | None

    def among(self, docs: Any) -> Any:
        docs = docs if self.allowed is None else docs[self.allowed[docs]]
        return (self.groups.one_each(docs) if self.groups else docs)[: self.most]


def folded(text: str) -> str:
    if text.isascii() and text.replace(" ", "").isalnum():
        return " ".join(text.lower().split())
    return fold(one_row(typed(text))).row(0).decode()


def name_tiers(collection: Collection, text: str, wanted: Wanted, loosely: bool) -> dict[int, int]:
    """The best ranked pages that have `text` as a name, each with its tier. `loosely` ignores punctuation."""
    if not (name := folded(text)):
        return {}
    tiers: dict[int, int] = {}

    def note(table: str, name: str, tier: int) -> None:
        for doc_id, title, is_alias in _best_named(collection, table, name, name + "\0", wanted):
            is_as_typed = tier == FOLDED and _same_but_first_letter(title or "", text.strip())
            tiers[doc_id] = max(tiers.get(doc_id, 0), (AS_TYPED if is_as_typed else tier) + (not is_alias))

    note(NAMES, name, FOLDED)
    if loosely and LOOSE_NAMES in collection.tables:
        is_plain = name.isascii() and name.replace(" ", "").isalnum()
        forms = {name} if is_plain else {each.row(0).decode() for each in loose_names(one_row(name.encode()))}
        for form in forms - {""}:
            note(LOOSE_NAMES, form, LOOSE)
            if form != name:
                note(NAMES, form, LOOSE)
    return tiers


def completed_pages(collection: Collection, text: str) -> Any:
    """Every page that `completions` could give, some more than once."""
    pieces = (list(_pieces(collection.tables[NAMES], *bounds)) for bounds in _completing(text))
    return np.concatenate([docs for _, _, docs in next(filter(None, pieces))])


def completions(collection: Collection, text: str, wanted: Wanted) -> list[Named]:
    """Best ranked first, each page once. A space at the end says that the last word is whole."""
    lists = (_best_named(collection, NAMES, low, high, wanted) for low, high in _completing(text))
    firsts: dict[int, Named] = {}
    for named in next(filter(None, lists), []):
        firsts.setdefault(named.doc_id, named)
    return list(firsts.values())


def _completing(text: str) -> list[tuple[str, str]]:
    """Ranges of names. The first that has any counts."""
    if not (start := folded(text)):
        return []
    low = start + " " if text[-1].isspace() else start
    # The list must not go blank for someone who has typed a whole title and a space.
    return [(low, low + LAST_CHARACTER), (start, start + "\0")]


def _same_but_first_letter(title: str, typed: str) -> bool:
    return title[1:] == typed[1:] and title[:1].lower() == typed[:1].lower()


def _best_named(collection: Collection, table_name: str, low: str, high: str, wanted: Wanted) -> list[Named]:
    table, ranks = collection.tables[table_name], collection.order.ranks
    if not (pieces := list(_pieces(table, low, high))):
        return []
    docs = np.concatenate([docs for _, _, docs in pieces])
    best = ranks[wanted.among(collection.order.doc_ids[np.unique(ranks[docs]) - 1])]
    found = []
    for group, first, docs in pieces if len(best) else ():
        own = ranks[docs]
        for row in np.flatnonzero(best.take(best.searchsorted(own), mode="clip") == own).tolist():
            title = (
                table.read(group, "title")[0].strings.row(first + row).decode()
                if table_name == NAMES
                else None
            )
            found.append(
                Named(int(docs[row]), title, table.read(group, "is_alias")[0].array[first + row].as_py())
            )
    return sorted(found, key=lambda named: (ranks[named.doc_id], named.is_alias))


def _pieces(table: SortedTable, low: str, high: str) -> Iterator[tuple[Group, int, Any]]:
    """Per row group with names from `low` up to `high`: the first such row, and their doc ids."""
    for group in table.groups(low, high):
        (names,) = table.read(group, "name")
        if rows := names.rows_from(low.encode(), high.encode()):
            yield (
                group,
                rows.start,
                np.asarray(table.read(group, "doc_id")[0].numbers[rows.start : rows.stop]),
            )
