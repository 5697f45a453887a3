"""A run: the postings of some consecutive pages, sorted by term, in a file that is read by ranges.

The file holds the first doc id and the number of terms, where each term and each block ends, the terms,
and the blocks.
"""

import mmap
import struct
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.native.columns import Strings

HEADER_BYTES = 16
_HEADER, _BOUNDS = struct.Struct("<2q"), struct.Struct("<2i")


class Slice(NamedTuple):
    """The terms of one run within a range, and where in its file their blocks lie."""

    terms: Strings
    starts: Any
    sizes: Any
    first_doc: int


def write_run(path: Path, first_doc: int, terms: Strings, block_offsets: Any, blocks: Any) -> None:
    with path.open("wb") as file:
        file.write(np.array([first_doc, len(block_offsets) - 1], "<i8").data)
        for offsets in (terms.offsets, block_offsets):
            file.write(np.asarray(offsets).astype("<i4").data)
        file.write(terms.data)
        file.write(blocks)


class Run:
    def __init__(self, content: mmap.mmap) -> None:
        self._content = content
        self._first_doc, self._count = _HEADER.unpack_from(content)
        self._terms_at = HEADER_BYTES + 8 * (self._count + 1)

    def _offsets(self, which: int, start: int, end: int) -> Any:
        at = HEADER_BYTES + 4 * which * (self._count + 1)
        return np.frombuffer(self._content[at + 4 * start : at + 4 * (end + 1)], "<i4").astype(np.int64)

    def term(self, number: int) -> bytes:
        start, end = _BOUNDS.unpack_from(self._content, HEADER_BYTES + 4 * number)
        return self._content[self._terms_at + start : self._terms_at + end]

    def slice(self, low: bytes, high: bytes | None) -> Slice:
        """Called for every pair of a run and a range, so its fixed cost decides how a merge grows."""
        start = bisect_left(range(self._count), low, key=self.term)
        end = self._count if high is None else bisect_left(range(self._count), high, start, key=self.term)
        terms, blocks = self._offsets(0, start, end), self._offsets(1, start, end)
        data = self._content[self._terms_at + terms[0] : self._terms_at + terms[-1]]
        blocks_at = self._terms_at + _BOUNDS.unpack_from(self._content, HEADER_BYTES + 4 * self._count)[0]
        return Slice(
            Strings(memoryview(data), (terms - terms[0]).data),
            blocks_at + blocks[:-1],
            blocks[1:] - blocks[:-1],
            self._first_doc,
        )

    def samples(self, first: int, step: int) -> list[bytes]:
        """The term at byte `first`, and then at every `step` bytes, of terms and blocks together."""
        sizes = (
            self._offsets(0, 0, self._count)
            + self._offsets(1, 0, self._count)
            + 8 * np.arange(self._count + 1)
        )
        return [
            self.term(number - 1) for number in sizes.searchsorted(range(first, sizes[-1], step), "right")
        ]


@contextmanager
def open_run(path: Path) -> Iterator[Run]:
    with (
        path.open("rb", buffering=0) as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        yield Run(content)
