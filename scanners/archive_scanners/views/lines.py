"""The lines that a split owns, in blocks, and the fields of a block's lines, all found at once."""

import codecs
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from archive_scanners.errors import Damage
from archive_scanners.io import SplitReader
from archive_scanners.io.tables import MAX_DIGITS
from archive_scanners.io.text import decode_stream
from archive_scanners.job import Job
from archive_scanners.native import Ints, Text, kernel, routine
from archive_scanners.native import chars as c
from archive_scanners.views.arrays import Integers, take
from archive_scanners.views.description import ViewsFile

BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 1 << 20


class Blocks:
    """UTF-8 with plain newlines. `is_cut` judges a last line that no newline ends.

    A line that is too long is damage, unless `drop_long_line` is given to count it.
    """

    def __init__(
        self,
        job: Job,
        file: ViewsFile,
        is_cut: Callable[[bytes], bool],
        drop_long_line: Callable[[], None] | None = None,
    ) -> None:
        self._job, self._file, self._is_cut = job, file, is_cut
        self._long_line = drop_long_line or self._report_long_line
        self._reader = SplitReader(job.path, job.split, b"\n", job.progress)

    def __iter__(self) -> Iterator[bytes]:
        # `rest` is the open line with the newline before it, or nothing while no line is open.
        rest = b"\n"
        for piece in _in_steps(self._reader if self._file.splittable else self._transcoded()):
            if isinstance(piece, Damage):
                self._job.damaged(piece)
                rest = b""
                continue
            start, end = 0 if rest else piece.find(b"\n"), piece.rfind(b"\n")
            if end < 0:
                rest += piece if rest else b""
            else:
                if len(block := rest + memoryview(piece)[start : end + 1]) > 1:
                    yield _tidy(block)
                rest = piece[end:]
            if len(rest) > MAX_LINE_BYTES:
                self._long_line()
                rest = b""
        if rest.strip():
            last = _tidy(rest + b"\n")
            if self._reader.reached_end and self._is_cut(last.strip(b"\n")):
                self._job.damaged(Damage(self._reader.offset, "the file ends in the middle of a line"))
            else:
                yield last

    def _report_long_line(self) -> None:
        self._job.damaged(Damage(self._reader.offset, f"a line is over {MAX_LINE_BYTES >> 20} MB long"))

    def _transcoded(self) -> Iterator[bytes | Damage]:
        file = self._file
        # Logs and Wikimedia's files hold whatever bytes visitors sent, which pass through as they are.
        raw = not file.layout and file.encoding == "utf-8"
        reading, writing = ("surrogateescape", "surrogateescape") if raw else ("strict", "replace")
        for piece in decode_stream(self._reader, self._job.path, file.encoding, file.code_pages, reading):
            yield piece if isinstance(piece, Damage) else piece.encode("utf-8", writing)


def _in_steps(pieces: Iterable[bytes | Damage]) -> Iterator[bytes | Damage]:
    for piece in pieces:
        if isinstance(piece, Damage):
            yield piece
        else:
            yield from (piece[at : at + BLOCK_BYTES] for at in range(0, len(piece), BLOCK_BYTES))


def _tidy(block: bytes) -> bytes:
    if block.startswith(codecs.BOM_UTF8, 1):
        block = b"\n" + block[1 + len(codecs.BOM_UTF8) :]
    return block.replace(b"\r\n", b"\n") if b"\r" in block else block


class Fields:
    """A block of lines that starts and ends with a newline."""

    def __init__(self, block: bytes, separator: bytes) -> None:
        self.block = block
        marks, newlines = np.empty((2, len(block)), np.int64)
        newlines = newlines[: find_marks(block, separator[0], marks, newlines)]
        self._marks = marks
        self._first, self._last = newlines[:-1], newlines[1:]

    def __len__(self) -> int:
        return len(self._first)

    @property
    def widths(self) -> Integers:
        return self._last - self._first

    def bounds(self, field: int) -> tuple[Integers, Integers]:
        """Where a field starts and ends. Every line must have it."""
        marks = self._first + field
        return self._marks[marks] + 1, self._marks[marks + 1]

    def text(self, field: int) -> pa.Array:
        # A view of the block in which every second item is a field and the others are the gaps.
        offsets = np.append(np.column_stack(self.bounds(field)).ravel(), len(self.block)).astype(np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.block)]
        items = pa.Array.from_buffers(pa.binary(), 2 * len(self), buffers)
        return take(items, np.arange(0, len(items), 2))

    def numbers(self, field: int) -> Integers:
        """The value of each run of digits; -1 for anything else."""
        values = np.empty(len(self), np.int64)
        read_numbers(self.block, *self.bounds(field), values)
        return values


@kernel
def find_marks(block: Text, separator: int, marks: Ints, newlines: Ints) -> int:
    """Lists the positions of separators and newlines, and which of those are newlines. Counts the latter."""
    found = lines = 0
    for at in range(len(block)):
        # Every byte is written and few are kept, which spares a branch that cannot be predicted.
        marks[found], newlines[lines] = at, found
        lines += block[at] == c.NEWLINE
        found += (block[at] == c.NEWLINE) | (block[at] == separator)
    return lines


@routine
def read_number(text: Text, start: int, end: int) -> int:
    value = 0
    for at in range(start, end):
        if not c.is_digit(text[at]):
            return -1
        value = 10 * value + text[at] - c.ZERO
    return value if 0 < end - start <= MAX_DIGITS else -1


@kernel
def read_numbers(block: Text, starts: Ints, ends: Ints, values: Ints) -> int:
    for row in range(len(values)):
        values[row] = read_number(block, starts[row], ends[row])
    return 0
