"""Reads only the row groups that it must from a table sorted by one column. Threads may share it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_indexer.search.kept import Kept
from archive_indexer.search.parquet_pages import Blobs, Column, decode
from archive_scanners.native.columns import to_numpy

# Per table. Only the texts and the postings have many files, so the system's limit is far off.
OPEN_FILES = 32
KEPT_BOUNDS = 256
#: Up to so many rows of a file are found without listing the bounds of all its row groups.
_FEW_VISITS = 8
#: The row groups of this many keys are decoded together, but for those that are larger than this as stored.
_BATCH_KEYS, _LARGEST_BATCHED = 16, 128 << 10

#: The number of a file, and of a row group in it.
Group = tuple[int, int]


class Bounds(NamedTuple):
    """Of each row group of a file."""

    firsts: list[Any]
    lasts: list[Any]
    rows: list[int]


class SortedTable:
    """The key is the first column. Any file may be without rows. Footers are read when first needed."""

    def __init__(
        self,
        paths: Sequence[Path],
        dictionaries: Sequence[str] = (),
        first_keys: Sequence[int] = (),
        is_direct: bool = False,
    ) -> None:
        """`first_keys` has that of each file, where it is known without opening them.

        With `is_direct`, the row groups are as a rule of the kind that `parquet_pages` decodes.
        """
        self._is_direct = is_direct
        self._first_keys = first_keys
        self._paths, self._dictionaries = paths, list(dictionaries) or None
        self._kept = Kept[dict[str, Column]]()
        self._visits = [0] * len(paths)
        # A file that drops out is closed once the last thread has done with it.
        self.file = lru_cache(OPEN_FILES)(self._open)
        self.bounds = lru_cache(KEPT_BOUNDS)(self._read_bounds)
        self._last_key = cache(self._read_last_key)
        self.sole_value = cache(self._read_sole_value)

    @cached_property
    def names(self) -> list[str]:
        return list(self.file(0)[1].schema.names)

    def groups(self, low: Any, high: Any) -> list[Group]:
        """Those that may hold a key from `low` to `high`, both included."""
        found: list[Group] = []
        for file in range(self._first_file(low), len(self._paths)):
            firsts, lasts, _ = self.bounds(file)
            for number in range(bisect_left(lasts, low), len(lasts)):
                if firsts[number] > high:
                    return found
                found.append((file, number))
                if lasts[number] > high:
                    return found
        return found

    def groups_of(self, keys: Sequence[int]) -> dict[Group, Sequence[int]]:
        """Those that may hold any of some ascending keys, each with these keys."""
        found, at = {}, 0
        while at < len(keys):
            following = at + 1
            for group in self.groups(keys[at], keys[at]):
                firsts, lasts, _ = self.bounds(group[0])
                first, last = firsts[group[1]], lasts[group[1]]
                found[group] = keys[bisect_left(keys, first) : bisect_right(keys, last)]
                # The rows of the last key may go on in the next group.
                following = max(following, bisect_left(keys, last))
            at = following
        return found

    def place(self, key: int) -> tuple[Group, int]:
        """The row group and the row of a key that is a number, and is present."""
        file = bisect_right(self._first_keys, key) - 1 if self._first_keys else self._first_file(key)
        self._visits[file] += 1
        if self._visits[file] > _FEW_VISITS:
            firsts, lasts, counts = self.bounds(file)
            number = bisect_left(lasts, key)
            first, last, rows = firsts[number], lasts[number], counts[number]
        else:
            footer = self.file(file)[1].metadata
            number = bisect_left(
                range(footer.num_row_groups), key, key=lambda each: _bounds_of(footer, each)[1]
            )
            first, last, rows = _bounds_of(footer, number)
        if last - first + 1 == rows:
            return (file, number), key - first
        return (file, number), bisect_left(self.read((file, number), self.names[0])[0].numbers, key)

    def statistics(self, group: Group, column: int) -> tuple[Any, Any] | None:
        """A column's least and greatest value, if the file records them."""
        found = self.file(group[0])[1].metadata.row_group(group[1]).column(column).statistics
        return (found.min, found.max) if found and found.has_min_max else None

    def read(self, group: Group, *names: str) -> list[Column]:
        kept = self._kept.get(group) or {}
        try:
            return [kept[name] for name in names]
        except KeyError:
            columns, size = self.load(group, [name for name in dict.fromkeys(names) if name not in kept])
        self._kept.put(group, kept := kept | columns, self._kept.size_of(group) + size)
        return [kept[name] for name in names]

    def load(self, group: Group, names: Sequence[str]) -> tuple[dict[str, Column], int]:
        """Columns that are not kept, and the bytes that they take."""
        indices = [self.names.index(name) for name in names]
        # With those between them, since they lie side by side.
        span = slice(min(indices), max(indices) + 1)
        stored, rows = self._stored(group, span.start, span.stop - 1)
        if stored and (found := decode(stored, [rows] * (span.stop - span.start), self._are_strings[span])):
            return dict(zip(self.names[span], found[0], strict=True)), found[1]
        table = self.file(group[0])[1].reader.read_row_group(group[1], indices, False)
        arrays = [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns]
        return dict(zip(names, map(_column_of, arrays), strict=True)), 2 * table.get_total_buffer_size()

    def strings(self, keys: Sequence[int], name: str) -> Iterator[bytes]:
        return (string for (string,) in self.string_rows(keys, name))

    def string_rows(self, keys: Sequence[int], *names: str) -> Iterator[list[bytes]]:
        """Consecutive columns, for keys that are numbers. A NULL is empty.

        Small row groups are read a few at a time, in one go, and not kept: other queries want other rows.
        """
        for start in range(0, len(keys), _BATCH_KEYS):
            places = [self.place(key) for key in keys[start : start + _BATCH_KEYS]]
            together = self._read_together(
                [group for group in dict(places) if not self._kept.size_of(group)], names
            )
            for group, row in places:
                yield [each.strings.row(row) for each in together.get(group) or self.read(group, *names)]

    def columns(self, *names: str) -> list[pa.ChunkedArray]:
        """Whole columns."""
        table = pa.concat_tables(self.file(file)[1].read(list(names)) for file in range(len(self._paths)))
        return [table[name] for name in names]

    def close(self) -> None:
        self._kept.clear()
        self.file.cache_clear()

    def _first_file(self, key: Any) -> int:
        others = len(self._paths) - 1
        return bisect_left(range(others), (key,), key=self._last_key) if others else 0

    def _read_together(self, groups: Sequence[Group], names: Sequence[str]) -> dict[Group, list[Column]]:
        """Of those that can be."""
        first, width = self.names.index(names[0]), len(names)
        chunks, rows = {}, []
        for group in groups:
            stored, count = self._stored(group, first, first + width - 1, _LARGEST_BATCHED)
            if stored:
                chunks[group] = stored
                rows += [count] * width
        if not (found := rows and decode(b"".join(chunks.values()), rows, [True] * len(rows))):
            return {}
        return {group: found[0][at * width : (at + 1) * width] for at, group in enumerate(chunks)}

    def _stored(self, group: Group, first: int, last: int, most: int = 1 << 26) -> tuple[bytes, int]:
        """Consecutive columns as the file has them, if they may be decoded directly, and their rows."""
        if not self._is_direct:
            return b"", 0
        source, file = self.file(group[0])
        chunks = file.metadata.row_group(group[1])
        chunk = chunks.column(first)
        start = end = _start_of(chunk)
        if last > first:
            end = _start_of(chunk := chunks.column(last))
        size = end + chunk.total_compressed_size - start
        # Not os.pread, since the files of pyarrow 21 give no descriptor.
        return source.read_at(size, start) if 0 <= size <= most else b"", chunks.num_rows

    @cached_property
    def _are_strings(self) -> list[bool]:
        return [column.physical_type == "BYTE_ARRAY" for column in self.file(0)[1].schema]

    def _read_sole_value(self, name: str) -> Any:
        """The value that every row has, if the statistics show one, or else None."""
        column, values = self.names.index(name), set()
        for file in range(len(self._paths)):
            footer = self.file(file)[1].metadata
            for number in range(footer.num_row_groups):
                found = footer.row_group(number).column(column).statistics
                if not (found and found.has_min_max and found.null_count == 0):
                    return None
                values |= {found.min, found.max}
                if len(values) > 1:
                    return None
        return next(iter(values), None)

    def _read_last_key(self, file: int) -> tuple[Any, ...]:
        """The greatest up to the end of a file, in a tuple that is empty while no file has had a row."""
        footer = self.file(file)[1].metadata
        if not footer.num_rows:
            return self._last_key(file - 1) if file else ()
        return (_bounds_of(footer, footer.num_row_groups - 1)[1],)

    def _read_bounds(self, file: int) -> Bounds:
        footer = self.file(file)[1].metadata
        found = [
            _bounds_of(footer, number) for number in range(footer.num_row_groups if footer.num_rows else 0)
        ]
        return Bounds(*([each[at] for each in found] for at in range(3)))

    def _open(self, file: int) -> tuple[pa.OSFile, pq.ParquetFile]:
        source = pa.OSFile(str(self._paths[file]))
        return source, pq.ParquetFile(source, read_dictionary=self._dictionaries, pre_buffer=False)


def _bounds_of(footer: pq.FileMetaData, number: int) -> tuple[Any, Any, int]:
    group = footer.row_group(number)
    keys = group.column(0).statistics
    return keys.min, keys.max, group.num_rows


def _start_of(chunk: pq.ColumnChunkMetaData) -> int:
    return int(chunk.dictionary_page_offset or chunk.data_page_offset)


def _column_of(array: pa.Array) -> Column:
    is_dictionary, strings = isinstance(array, pa.DictionaryArray), None
    values = array.dictionary if is_dictionary else array
    if isinstance(values, pa.StringArray | pa.BinaryArray):
        # As bytes, which compare faster than a view, and are sliced faster.
        strings = Blobs(bytes(values.buffers()[2] or b""), _numbers(values, "i", 1))
    is_number = is_dictionary or isinstance(array, pa.Int32Array | pa.Int64Array)
    numbers = _numbers(array, "q" if isinstance(array, pa.Int64Array) else "i") if is_number else None
    return Column(numbers, strings, array)


def _numbers(array: pa.Array, kind: str, more: int = 0) -> memoryview:
    """Its second buffer, which holds numbers or offsets."""
    size, start = (4 if kind == "i" else 8), array.offset
    return memoryview(array.buffers()[1])[start * size : (start + len(array) + more) * size].cast(kind)  # type: ignore[call-overload, no-any-return]


def joined(column: pa.ChunkedArray) -> Any:
    return np.concatenate([to_numpy(chunk) for chunk in column.chunks if len(chunk)])
