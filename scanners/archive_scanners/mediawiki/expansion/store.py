"""The pages of a scanned dump, by title, through a directory of every split's `sources`.

The directory is two files that are mapped and never loaded, since it has a row for every page of a wiki.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from archive_scanners.mediawiki.expansion.sources import SOURCES_FILE, SourceGroup
from archive_scanners.native.columns import Strings, to_numpy

OPEN_FILES, HELD_ROW_GROUPS, HELD_BLOCKS = 32, 32, 64

#: The title keys in ascending order, and for each a row of the fields below. All are 64-bit integers.
KEYS_FILE, ROWS_FILE = "keys.bin", "rows.bin"
#: An absent id or target is 0. POSITION is the split's number shifted by 32 bits, plus the row in it.
POSITION, PAGE_ID, IS_REDIRECT, TARGET, DIGEST, FIELDS = range(6)
#: Title keys: the number of those whose existence a split's templates asked about, then those, and then
#: the ones whose text they read.
READS_FILE = "reads.bin"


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
        self._block = lru_cache(HELD_BLOCKS)(self._read_block)

    def find(self, key: int) -> "StoredPage | None":
        fields = self._directory.find(key)
        return StoredPage(self, fields) if fields else None

    def title(self, position: int) -> str:
        group, row = self._place(position)
        return self._group(*group).titles.row(row).decode(errors="replace").replace("_", " ")

    def text(self, position: int) -> str:
        group, row = self._place(position)
        first, texts = self._block(group, self._group(*group).block_of(row))
        return texts.row(row - first).decode(errors="replace")

    def _place(self, position: int) -> tuple[tuple[int, int], int]:
        """The numbers of the split and of its row group, and the row in that."""
        split, row = divmod(position, 1 << 32)
        starts = self._open(split)[1]
        group = bisect_left(starts, row + 1) - 1
        return (split, group), row - starts[group]

    def _open_split(self, split: int) -> tuple[pq.ParquetFile, list[int]]:
        file = pq.ParquetFile(Path(self._splits[split], SOURCES_FILE))
        sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
        return file, [0, *accumulate(sizes)]

    def _read_group(self, split: int, group: int) -> SourceGroup:
        return SourceGroup(Path(self._splits[split]), self._open(split)[0], group)

    def _read_block(self, group: tuple[int, int], block: int) -> tuple[int, Strings]:
        sources = self._group(*group)
        return sources.firsts[block], sources.texts(block, block + 1)


class StoredPage:
    def __init__(self, pages: StoredPages, fields: list[int]) -> None:
        self._pages, self._position, self._has_source = pages, fields[POSITION], bool(fields[DIGEST])
        self.page_id, self.redirect = fields[PAGE_ID] or None, fields[TARGET] or None
        self.is_redirect = bool(fields[IS_REDIRECT])

    @property
    def title(self) -> str:
        return self._pages.title(self._position)

    def source(self) -> str | None:
        return self._pages.text(self._position) if self._has_source else None
