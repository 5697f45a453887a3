"""Cuts an export after the last whole page that keeps the file within a size.

Each batch is encoded once to measure it before it is written, so nothing is ever taken back from a pipe.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_indexer.errors import UsageError
from archive_indexer.export.formats import Format, gzip_compressor
from archive_indexer.query.database import Database
from archive_indexer.units import parse_size

FIRST_ROUND = 20_000
_ROUND_GROWTH = 4
#: The most that one more row group adds to the numbers in a footer that count groups and rows.
_COUNTER_BYTES = 5


@dataclass(frozen=True)
class LeftOut:
    """The chosen pages for which `max_bytes` had no room."""

    pages: int
    #: The rank of the best of them.
    from_rank: int
    #: How many of them an `include` list names.
    included: int


def checked_limit(max_bytes: int | str, since: object) -> int:
    limit = parse_size(max_bytes if isinstance(max_bytes, str) else str(max_bytes))
    if not limit:
        raise UsageError(f"--max-bytes takes a size such as 200MB, 1.5GiB or 65536, not {max_bytes!r}.")
    if since is not None:
        raise UsageError(
            "--max-bytes cannot go with --since, because changes that were cut off would never be sent "
            "again. To keep a copy of a bounded size fresh, give the same --top N to every export."
        )
    return limit


def rounds(ranks: Any) -> Iterator[Any]:
    """Ever longer runs of the ranks, so that a small budget does not wait for all texts to be sorted."""
    start, count = 0, FIRST_ROUND
    while start < len(ranks):
        yield ranks[start : start + count]
        start, count = start + count, count * _ROUND_GROWTH


class Budget:
    def __init__(self, limit: int, database: Database, format: Format, schema: pa.Schema) -> None:
        self._limit = limit
        self._meter = (_ParquetMeter if format.name == "parquet" else _TextMeter)(database, format, schema)
        self._cut_at: int | None = None

    def fit(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """The leading pages that fit. Each table has the column `rank`, and all the rows of its pages.

        If none fits, this call raises, so not even a header has been written.
        """
        fitting = self._fitting(tables)
        first = list(islice(fitting, 1))
        if self._meter.size > self._limit:
            raise self._too_small("a file without pages", self._meter.size)
        return chain(first, fitting)

    def left_out(self, ranks: Any, included: Iterable[Any]) -> LeftOut | None:
        """Once the tables are written. `included` has each list's ranks, and is read only after a cut."""
        if self._cut_at is None:
            return None
        lost = ranks[ranks >= self._cut_at]
        listed = np.isin(lost, np.concatenate([lost[:0], *included]))
        return LeftOut(len(lost), self._cut_at, int(listed.sum()))

    def _fitting(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for number, table in enumerate(filter(len, tables)):
            meter = self._meter.plus(table)
            if meter.size > self._limit:
                yield from self._head(table, is_first=number == 0)
                return
            self._meter = meter
            yield table

    def _head(self, table: pa.Table, is_first: bool) -> Iterator[pa.Table]:
        ranks = table["rank"].to_numpy()
        ends = [*(np.flatnonzero(np.diff(ranks)) + 1).tolist(), len(table)]

        def size(end: int) -> int:
            return self._meter.plus(table.slice(0, end)).size

        # Compressed sizes need not ascend, but a bisection ends only on a count that it saw fit.
        pages = bisect_right(ends, self._limit, hi=len(ends) - 1, key=size)
        if is_first and not pages:
            raise self._too_small(f"a file with only the first page (rank {ranks[0]})", size(ends[0]))
        end = ends[pages - 1] if pages else 0
        self._cut_at = int(ranks[end])
        if end:
            yield table.slice(0, end)

    def _too_small(self, what: str, size: int) -> UsageError:
        return UsageError(
            f"Nothing fits in --max-bytes {self._limit}: {what} takes {size:,} bytes. "
            "Allow more, or choose a smaller format."
        )


class _TextMeter:
    """`size` is that of the file, if it ended after the tables that were added so far."""

    def __init__(self, database: Database, format: Format, schema: pa.Schema) -> None:
        self._encode = partial(replace(format, gzip=False).encode, database, schema)
        self._compressor = gzip_compressor() if format.gzip else None
        self._written = self.size = 0
        opening = list(self._encode([]))
        self._opening_pieces = len(opening)
        self._add(opening)

    def plus(self, table: pa.Table) -> Self:
        meter = copy(self)
        meter._add(islice(self._encode([table]), self._opening_pieces, None))
        return meter

    def _add(self, pieces: Iterable[bytes]) -> None:
        if self._compressor:
            self._compressor = self._compressor.copy()
            pieces = map(self._compressor.compress, pieces)
        self._written += sum(map(len, pieces))
        self.size = self._written + (len(self._compressor.copy().flush()) if self._compressor else 0)


class _ParquetMeter:
    """As `_TextMeter`, but `size` may be a few bytes too high for each row group after the first.

    A row group has the same bytes in any file. Only its offsets in the footer grow with its place.
    """

    def __init__(self, database: Database, format: Format, schema: pa.Schema) -> None:
        self._encode = partial(format.encode, database, schema)
        self._empty = self.size = sum(map(len, self._encode([])))
        self._data_bytes = 0

    def plus(self, table: pa.Table) -> Self:
        alone = b"".join(self._encode([table]))
        footer = pq.read_metadata(pa.BufferReader(alone))
        meter = copy(self)
        meter.size += len(alone) - self._empty
        if shift := self._data_bytes:
            meter.size += sum(_varint_bytes(at + shift) - _varint_bytes(at) for at in _offsets(footer))
            meter.size += _COUNTER_BYTES * footer.num_row_groups
        meter._data_bytes += len(alone) - footer.serialized_size - len(b"PAR1sizePAR1")
        return meter


def _offsets(footer: pq.FileMetaData) -> Iterator[int]:
    for group in map(footer.row_group, range(footer.num_row_groups)):
        first = group.column(0)
        yield first.dictionary_page_offset or first.data_page_offset  # The group's own.
        for column in map(group.column, range(group.num_columns)):
            yield from filter(
                None, (column.file_offset, column.dictionary_page_offset, column.data_page_offset)
            )


def _varint_bytes(number: int) -> int:
    """Thrift gives a bit to the sign, and puts seven in a byte."""
    return number.bit_length() // 7 + 1
