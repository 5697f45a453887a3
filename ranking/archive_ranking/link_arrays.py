"""Follows titles and templates to the pages that they link to, in arrays.

A join's hash table outgrows the processor's cache, and then waits for memory at every row. An array is read
at many places at once.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from archive_ranking.database import Database
from archive_ranking.runs import BATCH_ROWS, column, rows_within, values

#: The most memory that a title, a template's link or a use of a template takes here.
BYTES_PER_ROW = 40
#: Keys are hashes, so nearly all are found this close to the start of their bucket.
_STEPS = 3
#: Arrays of so many rows stay in the processor's cache from one operation to the next.
_CACHED_ROWS = 1 << 15


class Titles:
    """The view `titles`, in the order of its keys. Their high bits choose a bucket."""

    def __init__(self, db: Database) -> None:
        count = db.count("SELECT count(*) FROM titles")
        # The last row stops every search, and leads to no page.
        keys, docs = np.full(count + 1, 2**63 - 1), np.full(count + 1, -1, np.int32)
        _fill(db, "SELECT key, doc_id FROM titles", keys, docs)
        self._docs = docs[keys.argsort()]
        keys.sort()
        self._keys, self._bits = keys, max(1, count.bit_length())
        # Each bucket starts at the first key that is in no earlier one.
        self._starts = np.full(1 << self._bits, count, np.int32)
        for end in range(count, 0, -BATCH_ROWS):
            rows = np.arange(max(0, end - BATCH_ROWS), end, dtype=np.int32)
            np.minimum.at(self._starts, self._bucket(keys[rows]), rows)
        np.minimum.accumulate(self._starts[::-1], out=self._starts[::-1])

    def _bucket(self, keys: Any) -> Any:
        return (keys >> 64 - self._bits) + (1 << self._bits - 1)

    def pages(self, keys: Any) -> Any:
        """The doc id that each key leads to, or -1."""
        return np.concatenate(
            [self._pages(some) for some in np.array_split(keys, 1 + len(keys) // _CACHED_ROWS)]
        )

    def _pages(self, keys: Any) -> Any:
        # Nothing wraps. In this mode numpy overlaps its waits for memory.
        at = self._starts.take(self._bucket(keys), mode="wrap").astype(np.int64)
        behind = np.flatnonzero(self._keys.take(at, mode="wrap") < keys)
        for _ in range(_STEPS):
            at[behind] += 1
            behind = behind[self._keys.take(at[behind], mode="wrap") < keys[behind]]
        at[behind] = self._keys.searchsorted(keys[behind])
        return np.where(self._keys.take(at, mode="wrap") == keys, self._docs.take(at, mode="wrap"), -1)

    def follow(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Puts dst in place of the first column, a title's key, and keeps the links to other pages."""
        for batch in batches:
            dst = self.pages(values(batch[0]))
            is_edge = (dst >= 0) & (dst != values(batch["src"]))
            yield batch.set_column(0, "dst", column(dst)).filter(column(is_edge))


class Inclusions:
    """The join of `counted_uses` and `template_links` in links.sql, which is far larger than both."""

    def __init__(self, db: Database) -> None:
        templates, self._users = _sorted_pairs(db, "counted_uses", "template", "src")
        self.dst, linking = _sorted_pairs(db, "template_links", "dst", "template")
        counts = np.bincount(templates, minlength=linking.max(initial=0) + 1)
        #: For each link of a template, the number of its users, and where they start.
        self.uses, self._starts = counts[linking], (counts.cumsum() - counts)[linking]

    def pairs(self, bounds: tuple[int, int]) -> Iterator[tuple[Any, Any]]:
        """The dst and src of the links to a range of pages, some at a time."""
        links = rows_within(self.dst, bounds)
        cuts = links.start + 1 + np.flatnonzero(np.diff(self.uses[links].cumsum() // _CACHED_ROWS))
        for start, stop in pairwise([links.start, *cuts, links.stop]):
            uses = self.uses[start:stop]
            places = np.repeat(self._starts[start:stop] - (uses.cumsum() - uses), uses)
            places += np.arange(len(places))
            dst, src = np.repeat(self.dst[start:stop], uses), self._users.take(places, mode="wrap")
            differs = dst != src
            yield dst[differs], src[differs]


def _fill(db: Database, query: str, *arrays: Any) -> None:
    """From the start, with the columns of a query."""
    start = 0
    for columns in db.batches(query, BATCH_ROWS):
        for array, numbers in zip(arrays, columns, strict=True):
            array[start : start + len(numbers)] = numbers
        start += len(columns[0])


def _sorted_pairs(db: Database, view: str, first: str, second: str) -> tuple[Any, Any]:
    pairs = np.empty(db.count(f"SELECT count(*) FROM {view}"), np.int64)
    _fill(db, f"SELECT ({first}::BIGINT << 32) + {second} FROM {view}", pairs)
    pairs.sort()
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
