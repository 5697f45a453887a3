"""One term's postings in one table. Positions are read only for the pages that ask for them."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from archive_indexer.search.sorted_table import Group, SortedTable
from archive_indexer.search.varints import read_places
from archive_scanners.native.columns import from_arrow, to_numpy


class Postings:
    def __init__(self, table: SortedTable, fields: Sequence[str], term: str) -> None:
        self._table = table
        #: Each row group with this term's first row in it.
        self._pieces: list[tuple[Group, int]] = []
        columns: list[list[Any]] = [[np.empty(0, np.int64)], *([np.empty(0, np.int32)] for _ in fields)]
        for group in table.groups(term, term):
            start, end = _rows_of(table, group, term)
            if start < end:
                self._pieces.append((group, start))
                for pieces, column in zip(columns, table.read(group, "doc_id", *fields), strict=True):
                    pieces.append(to_numpy(column)[start:end])
        self._firsts = np.cumsum([len(piece) for piece in columns[0]])
        self.docs, *counts = map(np.concatenate, columns)
        self.counts = dict(zip(fields, counts, strict=True))

    def places(self, docs: Any) -> Any:
        """Where the term stands in those of the ascending `docs` that have it, in ascending order."""
        found = [np.empty(0, np.int64)]
        rows, pages = rows_in(self.docs, docs)
        bounds = rows.searchsorted(self._firsts)
        for piece in np.flatnonzero(np.diff(bounds)):
            (group, first_row), chosen = self._pieces[piece], slice(bounds[piece], bounds[piece + 1])
            positions = from_arrow(self._table.read(group, "positions")[0])
            out = np.empty(sum(int(counts[rows[chosen]].sum()) for counts in self.counts.values()), np.int64)
            read_places(positions, rows[chosen] - self._firsts[piece] + first_row, pages[chosen], out)
            found.append(out)
        return np.concatenate(found)


def rows_in(ascending: Any, wanted: Any) -> tuple[Any, Any]:
    """For the wanted values that are present: where they are, and which of `wanted` they are."""
    rows = ascending.searchsorted(wanted)
    present = np.flatnonzero(ascending.take(rows, mode="clip") == wanted) if len(ascending) else rows[:0]
    return rows[present], present


def _rows_of(table: SortedTable, group: Group, term: str) -> tuple[int, int]:
    if table.bounds(group) == (term, term):
        return 0, table.rows(group)
    (terms,) = table.read(group, "term")
    # The rows are sorted, so the dictionary, which lists terms as they come, is too.
    words = from_arrow(terms.dictionary)
    number = bisect_left(range(len(terms.dictionary)), term.encode(), key=words.row)
    if number == len(terms.dictionary) or words.row(number) != term.encode():
        return 0, 0
    start, end = to_numpy(terms.indices).searchsorted(np.array([number, number + 1], np.int32))
    return int(start), int(end)
