"""Reads only the row groups that it must from a table sorted by one column."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_scanners.native.columns import to_numpy

#: Per table, to stay well within the system's limit.
OPEN_FILES = 16


class Group(NamedTuple):
    file: int
    number: int


class SortedTable:
    """The key is the first column. Footers are read when first needed."""

    def __init__(self, paths: Sequence[Path], dictionaries: Sequence[str] = ()) -> None:
        self._paths, self._dictionaries = paths, list(dictionaries) or None
        self._footers: dict[int, pq.FileMetaData] = {}
        self._open: OrderedDict[int, pq.ParquetFile] = OrderedDict()
        self._bounds = cache(self._read_bounds)

    def groups(self, low: Any, high: Any) -> Iterator[Group]:
        """Those that may hold a key from `low` to `high`, both included."""
        for file in range(
            bisect_left(range(len(self._paths)), True, key=lambda n: self._reaches(n, low)), len(self._paths)
        ):
            count = self._group_count(file)
            for number in range(
                bisect_left(range(count), low, key=lambda n: self._bounds(file, n)[1]), count
            ):
                if self._bounds(file, number)[0] > high:
                    return
                yield Group(file, number)

    def read(self, group: Group, *columns: str) -> list[pa.Array]:
        table = self._file(group.file).reader.read_row_group(
            group.number, self._indices(group.file, columns), False
        )
        return [_whole(table[name]) for name in columns]

    def row(self, key: int, *columns: str) -> list[Any]:
        """The values in the row with an integer key."""
        keys, *values = self.read(next(self.groups(key, key)), "doc_id", *columns)
        row = int(to_numpy(keys).searchsorted(key))
        return [column[row].as_py() for column in values]

    def columns(self, *columns: str) -> list[pa.ChunkedArray]:
        """Whole columns."""
        tables = [self._file(file).read(list(columns)) for file in range(len(self._paths))]
        return [pa.concat_tables(tables)[name] for name in columns]

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close(force=True)

    def _reaches(self, file: int, key: Any) -> bool:
        # Only the one file of an empty table has no rows.
        count = self._group_count(file)
        return not count or bool(self._bounds(file, count - 1)[1] >= key)

    def _footer(self, file: int) -> pq.FileMetaData:
        return self._footers.get(file) or self._file(file).metadata

    def _group_count(self, file: int) -> int:
        footer = self._footer(file)
        return int(footer.num_row_groups) if footer.num_rows else 0

    def _indices(self, file: int, columns: Sequence[str]) -> list[int]:
        names = self._footer(file).schema.names
        return [names.index(column) for column in columns]

    def _read_bounds(self, file: int, number: int) -> tuple[Any, Any]:
        statistics = self._footer(file).row_group(number).column(0).statistics
        return statistics.min, statistics.max

    def _file(self, file: int) -> pq.ParquetFile:
        if file not in self._open:
            opened = pq.ParquetFile(
                pa.OSFile(str(self._paths[file])),
                metadata=self._footers.get(file),
                read_dictionary=self._dictionaries,
                pre_buffer=False,
            )
            self._open[file], self._footers[file] = opened, opened.metadata
            if len(self._open) > OPEN_FILES:
                self._open.popitem(last=False)[1].close(force=True)
        self._open.move_to_end(file)
        return self._open[file]


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def joined(column: pa.ChunkedArray) -> Any:
    return np.concatenate([to_numpy(chunk) for chunk in column.chunks if len(chunk)])
