"""Reads only the row groups that it must from a table sorted by one column."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_scanners.native.columns import to_numpy

# Per table. Open files stay well within the system's limit.
OPEN_FILES = 16
KEPT_FOOTERS = 256
#: The columns read last are kept, since most queries share a common word with earlier ones.
KEPT_BYTES = 32 << 20


class Group(NamedTuple):
    file: int
    number: int


class SortedTable:
    """The key is the first column. Footers are read when first needed."""

    def __init__(self, paths: Sequence[Path], dictionaries: Sequence[str] = ()) -> None:
        self._paths, self._dictionaries = paths, list(dictionaries) or None
        self._open: OrderedDict[int, pq.ParquetFile] = OrderedDict()
        self._kept: OrderedDict[tuple[Group, str], pa.Array] = OrderedDict()
        self._kept_bytes = 0
        self._footer = lru_cache(KEPT_FOOTERS)(self._read_footer)
        self._group_count = cache(self._read_group_count)
        #: A row group's first and last key.
        self.bounds = cache(self._read_bounds)

    def groups(self, low: Any, high: Any) -> Iterator[Group]:
        """Those that may hold a key from `low` to `high`, both included."""
        files = range(len(self._paths))
        for file in files[bisect_left(files, True, key=lambda file: self._reaches(file, low)) :]:
            numbers = range(self._group_count(file))
            for number in numbers[bisect_left(numbers, low, key=lambda n: self.bounds((file, n))[1]) :]:
                if self.bounds((file, number))[0] > high:
                    return
                yield Group(file, number)

    def rows(self, group: Group) -> int:
        return int(self._footer(group.file).row_group(group.number).num_rows)

    def read(self, group: Group, *columns: str) -> list[pa.Array]:
        if missing := [name for name in columns if (group, name) not in self._kept]:
            indices = [self._names.index(name) for name in missing]
            table = self._file(group.file).reader.read_row_group(group.number, indices, False)
            for name in missing:
                column = self._kept[group, name] = _whole(table[name])
                self._kept_bytes += column.get_total_buffer_size()
        found = [self._kept[group, name] for name in columns]
        for name in columns:
            self._kept.move_to_end((group, name))
        while self._kept_bytes > KEPT_BYTES:
            self._kept_bytes -= self._kept.popitem(last=False)[1].get_total_buffer_size()
        return found

    def values(self, doc_ids: Iterable[int], *columns: str) -> Iterator[list[pa.Scalar]]:
        """The row of each of some ascending doc ids, in a table with those as its key."""
        last = -1
        for doc_id in doc_ids:
            if doc_id > last:
                key, *arrays = self.read(next(self.groups(doc_id, doc_id)), "doc_id", *columns)
                keys = to_numpy(key)
                last = int(keys[-1])
            row = int(keys.searchsorted(doc_id))
            yield [array[row] for array in arrays]

    def columns(self, *columns: str) -> list[pa.ChunkedArray]:
        """Whole columns."""
        table = pa.concat_tables(self._file(file).read(list(columns)) for file in range(len(self._paths)))
        return [table[name] for name in columns]

    def close(self) -> None:
        self._kept.clear()
        self._kept_bytes = 0
        while self._open:
            self._open.popitem()[1].close(force=True)

    @cached_property
    def _names(self) -> list[str]:
        return list(self._footer(0).schema.names)

    def _reaches(self, file: int, key: Any) -> bool:
        # Only the one file of an empty table has no rows.
        count = self._group_count(file)
        return not count or bool(self.bounds((file, count - 1))[1] >= key)

    def _read_footer(self, file: int) -> pq.FileMetaData:
        with pa.OSFile(str(self._paths[file])) as source:
            return pq.ParquetFile(source).metadata

    def _read_group_count(self, file: int) -> int:
        footer = self._footer(file)
        return int(footer.num_row_groups) if footer.num_rows else 0

    def _read_bounds(self, group: tuple[int, int]) -> tuple[Any, Any]:
        file, number = group
        statistics = self._footer(file).row_group(number).column(0).statistics
        return statistics.min, statistics.max

    def _file(self, file: int) -> pq.ParquetFile:
        if file not in self._open:
            self._open[file] = pq.ParquetFile(
                pa.OSFile(str(self._paths[file])),
                metadata=self._footer(file),
                read_dictionary=self._dictionaries,
                pre_buffer=False,
            )
            if len(self._open) > OPEN_FILES:
                self._open.popitem(last=False)[1].close(force=True)
        self._open.move_to_end(file)
        return self._open[file]


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def joined(column: pa.ChunkedArray) -> Any:
    return np.concatenate([to_numpy(chunk) for chunk in column.chunks if len(chunk)])
