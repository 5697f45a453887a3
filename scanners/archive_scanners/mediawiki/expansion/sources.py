"""Keeps a split's wikitext until its templates can be run, and reads it back whole or a page at a time.

The texts lie in LZ4 blocks beside their table. Within Parquet, copying them would cost as much as
compressing them does. LZ4 takes a third more room than zstd, and less than half its time.
"""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_scanners.formats import WIKITEXT_FILE
from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.tables import SOURCES
from archive_scanners.native.columns import Strings, from_arrow, numbers, offsets_of, to_arrow, to_numpy

SOURCES_FILE = "sources.parquet"
#: Small, since whoever wants one template must decompress its whole block.
BLOCK_BYTES = 128 << 10

_LZ4 = pa.Codec("lz4_raw")


class SourceWriter:
    def __init__(self, table: pq.ParquetWriter, wikitext: IO[bytes]) -> None:
        self._table, self._wikitext = table, wikitext

    def write(self, pages: ClassifiedPages) -> None:
        """The batch's entries become one row group."""
        rows = np.flatnonzero(pages.is_entry)
        if not len(rows):
            return
        texts, has_source = pages.texts, pages.has_source[rows]
        if not (pages.is_entry & pages.has_source).all():
            texts = texts.take(rows, has_source)
        offsets = np.asarray(texts.offsets)
        firsts = _run_starts(offsets[:-1] // BLOCK_BYTES)
        edges = [self._wikitext.tell()]
        for start, end in pairwise(offsets[firsts].tolist()):
            edges.append(edges[-1] + self._wikitext.write(_LZ4.compress(texts.data[start:end])))
        docs = np.where(pages.is_candidate, pages.docs, -1)
        described = (each[rows] for each in (docs, pages.keys, pages.namespaces, pages.has_wikitext))
        places = np.diff(offsets), *(np.repeat(each, np.diff(firsts)) for each in (edges[:-1], edges[1:]))
        columns = [numbers(each, pa.int64()) for each in (*described, *places)]
        self._table.write_batch(
            pa.record_batch([to_arrow(pages.titles.take(rows), len(rows)), *columns], SOURCES)
        )


@contextmanager
def open_sources(folder: Path) -> Iterator[SourceWriter]:
    options = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
    with (
        pq.ParquetWriter(folder / SOURCES_FILE, SOURCES, **options) as table,
        (folder / WIKITEXT_FILE).open("wb") as wikitext,
    ):
        yield SourceWriter(table, wikitext)


class SourceGroup:
    """One row group of a split's `sources`."""

    def __init__(self, folder: Path, file: pq.ParquetFile, group: int) -> None:
        self._path = folder / WIKITEXT_FILE
        titles, *columns = (each.combine_chunks() for each in file.read_row_group(group, use_threads=False))
        self.titles = from_arrow(titles)
        *self._described, lengths, starts, ends = map(to_numpy, columns)
        #: The first row of each block, and then the number of rows.
        self.firsts: list[int] = _run_starts(starts).tolist()
        self._offsets, self._edges = offsets_of(lengths), [*starts[self.firsts[:-1]].tolist(), int(ends[-1])]

    def block_of(self, row: int) -> int:
        return bisect_right(self.firsts, row) - 1

    def texts(self, first_block: int, end_block: int) -> Strings:
        firsts, edges = (each[first_block : end_block + 1] for each in (self.firsts, self._edges))
        sizes = np.diff(self._offsets[firsts]).tolist()
        with self._path.open("rb") as file:
            file.seek(edges[0])
            blocks = (file.read(end - start) for start, end in pairwise(edges))
            data = b"".join(map(_LZ4.decompress, blocks, sizes))
        offsets = self._offsets[firsts[0] : firsts[-1] + 1]
        return Strings(memoryview(data), (offsets - offsets[0]).data)

    def pages(self, first_row: int) -> ClassifiedPages:
        docs, keys, namespaces, has_wikitext = self._described
        everyone = np.ones(len(docs), bool)
        return ClassifiedPages(
            titles=self.titles,
            texts=self.texts(0, len(self.firsts) - 1),
            namespaces=namespaces,
            is_entry=everyone,
            is_candidate=docs >= 0,
            docs=docs,
            keys=keys,
            has_wikitext=has_wikitext != 0,
            has_source=everyone,
            rows=first_row + np.arange(len(docs)),
        )


def read_sources(folder: Path) -> Iterator[ClassifiedPages]:
    """A split's pages again, in the batches in which they were scanned."""
    with pq.ParquetFile(folder / SOURCES_FILE) as file:
        first_row = 0
        for group in range(file.num_row_groups):
            yield (pages := SourceGroup(folder, file, group).pages(first_row))
            first_row += len(pages.keys)


def _run_starts(values: Any) -> Any:
    """Where each run of equal values starts, and then where the last one ends."""
    return np.concatenate(([0], np.flatnonzero(np.diff(values)) + 1, [len(values)]))
