"""The pages of a scanned dump, by title: each split's `sources`, and a directory of all splits.

The directory is two files that are mapped and never loaded, since it has a row for every page of a wiki.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.tables import SOURCES
from archive_scanners.native.columns import Strings, from_arrow, numbers, to_arrow, to_numpy

SOURCES_FILE = "sources.parquet"
#: Small, since whoever wants one template must decompress its whole row group.
ROW_GROUP_BYTES = 128 << 10
BATCH_BYTES = 2 << 20
OPEN_FILES, HELD_ROW_GROUPS = 32, 64

#: The title keys in ascending order, and for each a row of the fields below. All are 64-bit integers.
KEYS_FILE, ROWS_FILE = "keys.bin", "rows.bin"
#: An absent id or target is 0. POSITION is the split's number shifted by 32 bits, plus the row in it.
POSITION, PAGE_ID, IS_REDIRECT, TARGET, DIGEST, FIELDS = range(6)
#: Title keys: the number of those whose existence a split's templates asked about, then those, and then
#: the ones whose text they read.
READS_FILE = "reads.bin"


def open_sources(folder: Path) -> pq.ParquetWriter:
    """LZ4 takes a third more room than zstd, and less than half its time to write and to read."""
    options = {"use_dictionary": False, "write_statistics": False}
    return pq.ParquetWriter(folder / SOURCES_FILE, SOURCES, compression="lz4", **options)


def write_sources(pages: ClassifiedPages, out: pq.ParquetWriter) -> None:
    count = len(pages.keys)
    columns = [
        numbers(np.where(pages.is_candidate, pages.docs, -1), pa.int64()),
        *(numbers(each, pa.int64()) for each in (pages.keys, pages.namespaces, pages.has_wikitext)),
        to_arrow(pages.titles, count),
        to_arrow(pages.texts, count, pages.has_source),
    ]
    batch = pa.record_batch(columns, SOURCES)
    groups = np.where(pages.is_entry, np.asarray(pages.texts.offsets[:count]) // ROW_GROUP_BYTES, -1)
    for start, end in pairwise([0, *np.flatnonzero(np.diff(groups)) + 1, count]):
        if start < end and groups[start] >= 0:
            out.write_batch(batch[start:end])


def read_sources(folder: Path) -> Iterator[ClassifiedPages]:
    """A split's pages again, a few megabytes at a time."""
    with pq.ParquetFile(folder / SOURCES_FILE) as file:
        groups, size, first_row = [], 0, 0
        for group in range(file.num_row_groups):
            groups.append(group)
            size += file.metadata.row_group(group).total_byte_size
            if size >= BATCH_BYTES or group == file.num_row_groups - 1:
                table = file.read_row_groups(groups, use_threads=False)
                yield _classified([column.combine_chunks() for column in table.columns], first_row)
                groups, size, first_row = [], 0, first_row + len(table)


def _classified(columns: list[pa.Array], first_row: int) -> ClassifiedPages:
    docs, keys, namespaces, has_wikitext = map(to_numpy, columns[:4])
    everyone = np.ones(len(docs), bool)
    return ClassifiedPages(
        titles=from_arrow(columns[4]),
        texts=from_arrow(columns[5]),
        namespaces=namespaces,
        is_entry=everyone,
        is_candidate=docs >= 0,
        docs=docs,
        keys=keys,
        has_wikitext=has_wikitext != 0,
        has_source=everyone,
        rows=first_row + np.arange(len(docs)),
    )


def write_directory(ordered: Path, out: Path) -> None:
    """From a Parquet file of `key` and the fields above, sorted by key and without NULLs."""
    with (
        pq.ParquetFile(ordered) as file,
        (out / KEYS_FILE).open("wb") as keys,
        (out / ROWS_FILE).open("wb") as rows,
    ):
        for batch in file.iter_batches(use_threads=False):
            key, *fields = map(to_numpy, batch.columns)
            keys.write(key.tobytes())
            rows.write(np.stack(fields, axis=1).tobytes())


def write_reads(sought: set[int], read: set[int], out: Path) -> None:
    (out / READS_FILE).write_bytes(
        np.array([len(sought), *sorted(sought), *sorted(read)], np.int64).tobytes()
    )


class Directory:
    def __init__(self, folder: Path) -> None:
        self._keys, rows = (_mapped(folder / name) for name in (KEYS_FILE, ROWS_FILE))
        self._rows, self._searched = rows.reshape(-1, FIELDS), self._keys.data

    def find(self, key: int) -> list[int] | None:
        at = bisect_left(self._searched, key)
        return self._rows[at].tolist() if at < len(self._keys) and self._searched[at] == key else None

    def fingerprint(self, folder: Path) -> str:
        """Of the pages that `write_reads` listed there. It changes if what was read of them does."""
        hashed = hashlib.sha256()
        listed = np.fromfile(folder / READS_FILE, np.int64)
        sought, read = np.split(listed[1:], listed[:1])
        for keys, fields in ((sought, slice(PAGE_ID, DIGEST)), (read, slice(PAGE_ID, FIELDS))):
            places = self._keys.searchsorted(keys)
            found = places < len(self._keys)
            found[found] = self._keys[places[found]] == keys[found]
            hashed.update(found.tobytes() + self._rows[places[found], fields].tobytes())
        return hashed.hexdigest()[:32]


def _mapped(path: Path) -> Any:
    return np.asarray(np.memmap(path, np.int64, "r")) if path.stat().st_size else np.empty(0, np.int64)


class StoredPages:
    """The `Pages` of a wiki whose splits lie in these folders, numbered as in the directory."""

    def __init__(self, directory: Directory, splits: Sequence[str]) -> None:
        self._directory, self._splits = directory, splits
        self._open = lru_cache(OPEN_FILES)(self._open_split)
        self._group = lru_cache(HELD_ROW_GROUPS)(self._read_group)

    def find(self, key: int) -> "StoredPage | None":
        fields = self._directory.find(key)
        return StoredPage(self, fields) if fields else None

    def read(self, position: int) -> tuple[str, str]:
        """The title and the text at a position."""
        split, row = divmod(position, 1 << 32)
        starts = self._open(split)[1]
        group = bisect_left(starts, row + 1) - 1
        title, text = (each.row(row - starts[group]) for each in self._group(split, group))
        return title.decode(errors="replace").replace("_", " "), text.decode(errors="replace")

    def _open_split(self, split: int) -> tuple[pq.ParquetFile, list[int]]:
        file = pq.ParquetFile(Path(self._splits[split], SOURCES_FILE))
        sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
        return file, [0, *np.cumsum(np.fromiter(sizes, np.int64)).tolist()]

    def _read_group(self, split: int, group: int) -> list[Strings]:
        table = self._open(split)[0].read_row_group(group, ["title", "text"], use_threads=False)
        return [from_arrow(column.combine_chunks()) for column in table.columns]


class StoredPage:
    def __init__(self, pages: StoredPages, fields: list[int]) -> None:
        self._pages, self._position, self._has_source = pages, fields[POSITION], bool(fields[DIGEST])
        self.page_id, self.redirect = fields[PAGE_ID] or None, fields[TARGET] or None
        self.is_redirect = bool(fields[IS_REDIRECT])

    @property
    def title(self) -> str:
        return self._pages.read(self._position)[0]

    def source(self) -> str | None:
        return self._pages.read(self._position)[1] if self._has_source else None
