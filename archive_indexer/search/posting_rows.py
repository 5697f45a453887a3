"""Row groups of postings in the form that queries read, which is a third of their size as plain columns."""

from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.collection import Collection
from archive_indexer.search.kept import Kept
from archive_indexer.search.parquet_pages import Blobs, Column
from archive_indexer.search.sorted_table import Group
from archive_indexer.search.tables import ALL_FIELDS, FIELDS
from archive_scanners.native import Ints32, kernel, new_ints32, pinned

#: The postings are given more room than other tables, since a common word's take megabytes.
ROOM = 3
#: What Python needs for one group besides its arrays.
_OVERHEAD = 3000
_NO_STRINGS = Blobs(b"", new_ints32(0))


class Rows(NamedTuple):
    docs: Ints32
    #: The counts of all fields, each times its factor.
    counts: Ints32
    positions: Blobs
    #: Without offsets if every row is spelled plainly.
    spellings: Blobs
    #: The first row of each term, and then the number of rows.
    starts: Ints32


class Block(NamedTuple):
    rows: Rows
    #: Those that `rows.starts` belong to.
    terms: Column


class Postings:
    """Of all tables. `factors` has, for each field and then each doc id, what one occurrence counts."""

    def __init__(self, collection: Collection, factors: Any) -> None:
        self.collection, self._factors = collection, factors
        self._kept = Kept[Block](ROOM)

    def block(self, table: str, group: Group) -> Block:
        if (block := self._kept.get((table, group))) is None:
            block, size = self._load(table, group)
            self._kept.put((table, group), block, size)
        return block

    def in_field(self, table: str, group: Group, field: str) -> Rows:
        """With the counts of one field alone."""
        rows = self.block(table, group).rows
        return rows._replace(counts=self._counts(rows.docs, {field: self._read(table, group, field)}))

    def close(self) -> None:
        self._kept.clear()

    def _read(self, table: str, group: Group, name: str) -> Column:
        return self.collection.tables[table].read(group, name)[0]

    def _load(self, table_name: str, group: Group) -> tuple[Block, int]:
        table, fields = self.collection.tables[table_name], FIELDS[table_name]
        first, last, count = (each[group[1]] for each in table.bounds(group[0]))
        names = table.names[1:] if first == last else table.names
        columns, _ = table.load(group, names)
        docs = np.asarray(columns["doc_id"].numbers).astype(np.int32)
        counts = self._counts(docs, {name: columns[name] for name in fields})
        positions = _own(columns["positions"].strings)
        spelled = columns["spellings"].strings if "spellings" in columns else None
        spellings = _own(spelled) if spelled and spelled.offsets[0] < spelled.offsets[-1] else _NO_STRINGS
        if first == last:
            terms, starts = _NO_STRINGS, np.array([0, count], np.int32)
        else:
            # The rows are sorted, so the dictionary, which lists terms as they come, is too.
            terms = _own(columns["term"].strings)
            numbers = np.arange(len(terms.offsets), dtype=np.int32)
            starts = np.asarray(columns["term"].numbers).searchsorted(numbers).astype(np.int32)
        rows = pinned(Rows(docs.data, counts.data, positions, spellings, starts.data))
        strings = sum(len(each.data) + 4 * len(each.offsets) for each in (positions, spellings, terms))
        return Block(rows, Column(None, terms)), _OVERHEAD + strings + 8 * count + starts.nbytes

    def _counts(self, docs: Any, columns: dict[str, Column]) -> Any:
        counts = np.zeros(len(docs), np.int32)
        for field, column in columns.items():
            add_field(docs, column.numbers, self._factors[ALL_FIELDS.index(field)], counts)
        return counts


def _own(strings: Blobs) -> Blobs:
    """A copy, which does not keep the other columns in memory."""
    start, end = strings.offsets[0], strings.offsets[-1]
    return Blobs(bytes(strings.data[start:end]), (np.asarray(strings.offsets) - start).data)


@kernel
def add_field(docs: Ints32, in_field: Ints32, factors: Ints32, counts: Ints32) -> int:
    for row in range(len(docs)):
        if in_field[row]:
            counts[row] = min(counts[row] + in_field[row] * factors[docs[row]], (1 << 31) - 1)
    return 0
