"""Sorts terms by their bytes, one place at a time. Arrow compares whole strings, which is slower."""

from typing import Any, NamedTuple

import numpy as np

from archive_scanners.native import Ints32, kernel, new_ints32, part, routine
from archive_scanners.native.columns import Strings

#: One for the terms that have ended, and one for each byte.
BUCKETS = 257
#: So few terms are sorted by insertion.
FEW = 16


class Scratch(NamedTuple):
    rows: Ints32
    buckets: Ints32
    #: BUCKETS for each place in the longest term.
    ends: Ints32


def sorted_rows(terms: Strings) -> Any:
    """Equal terms keep their order."""
    count, longest = len(terms.offsets) - 1, int(np.diff(terms.offsets).max(initial=0))
    rows = np.arange(count, dtype=np.int32)
    sort_terms(
        terms, rows, Scratch(new_ints32(count), new_ints32(count), new_ints32(BUCKETS * (longest + 1)))
    )
    return rows


@routine
def is_before(terms: Strings, term: int, others: Strings, other: int, place: int) -> bool:
    """Of two that agree before this place."""
    at, end = terms.offsets[term] + place, terms.offsets[term + 1]
    for beside in range(others.offsets[other] + place, others.offsets[other + 1]):
        if at == end or terms.data[at] != others.data[beside]:
            return at == end or terms.data[at] < others.data[beside]
        at += 1
    return False


@routine
def _sort_from(terms: Strings, place: int, rows: Ints32, scratch: Scratch) -> None:
    if len(rows) <= FEW:
        for placed in range(1, len(rows)):
            row, at = rows[placed], placed
            while at and is_before(terms, row, terms, rows[at - 1], place):
                rows[at], at = rows[at - 1], at - 1
            rows[at] = row
        return
    ends, start = part(scratch.ends, place * BUCKETS, (place + 1) * BUCKETS), 0
    for bucket in range(BUCKETS):
        ends[bucket] = 0
    for at in range(len(rows)):
        row = scratch.rows[at] = rows[at]
        byte = terms.offsets[row] + place
        bucket = scratch.buckets[at] = terms.data[byte] + 1 if byte < terms.offsets[row + 1] else 0
        ends[bucket] += 1
    for bucket in range(BUCKETS):
        ends[bucket], start = start, start + ends[bucket]
    for at in range(len(rows)):
        rows[ends[scratch.buckets[at]]] = scratch.rows[at]
        ends[scratch.buckets[at]] += 1
    for bucket in range(1, BUCKETS):
        if ends[bucket] - ends[bucket - 1] > 1:
            _sort_from(terms, place + 1, part(rows, ends[bucket - 1], ends[bucket]), scratch)


@kernel
def sort_terms(terms: Strings, rows: Ints32, scratch: Scratch) -> int:
    _sort_from(terms, 0, rows, scratch)
    return 0
