"""Finds the blocks of a bzip2 file at any bit, and decodes each apart from its stream.

A mark is one of the 48-bit magic numbers that start a block or a stream's trailer. They can also occur
by chance within a block, so a mark is only a candidate. `indexed_bzip2` decodes the blocks that run
from one mark to the next, as nearly all do. What it refuses goes to libbz2, which can tell where a
block ends, and whether it is cut or corrupt.
"""

import bz2
import io
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

import indexed_bzip2
import numpy as np

from archive_scanners.errors import Damage
from archive_scanners.io.containers import BZIP2_MAGICS
from archive_scanners.io.stored import StoredFile
from archive_scanners.native import Ints, Text, kernel, new_ints, routine, table

BLOCK_MAGIC = 0x314159265359
END_MAGIC = 0x177245385090
#: A magic number and the CRC after it.
MARK_BITS = 80
CUT = "the bzip2 data is cut short"

_CORRUPT = "a bzip2 block is corrupt"
# The highest level admits the blocks of all the others.
_HEADER = BZIP2_MAGICS[-1]
# 900,000 symbols of 20 bits, and the tables.
_LONGEST_BLOCK = 2_400_000
# A new reader spends some milliseconds on fresh memory, so it is given many blocks at once.
_BATCH_BYTES, _BATCH_BLOCKS = 4 << 20, 128
_OUTPUT_STEP = 256 << 10
_SEARCH_STEP = 4096
_WINDOW = 256 << 10
# Enough for a batch, whose marks are asked for again as its blocks are taken.
_WINDOWS_KEPT = (_BATCH_BYTES + 2 * _LONGEST_BLOCK) // _WINDOW


class Mark(NamedTuple):
    bit: int
    is_block: bool
    crc: int


def _leads_of_words() -> np.ndarray:
    """For each 16 bits, a bit for each place within a magic number at which they stand."""
    leads = np.zeros(1 << 16, np.int64)
    for magic in (BLOCK_MAGIC, END_MAGIC):
        for lead in range(32):
            leads[magic >> (32 - lead) & 0xFFFF] |= 1 << lead
    return leads


_LEADS = table(_leads_of_words)
#: Small enough to stay in the processor's cache.
_HAS_LEADS = table(lambda: (_leads_of_words() != 0).astype(np.uint8))


@routine
def _bits_at(data: Text, bit: int, count: int) -> int:
    value, end = 0, (bit + count + 7) >> 3
    for at in range(bit >> 3, end):
        value = value << 8 | data[at]
    return value >> (8 * end - bit - count) & (1 << count) - 1


@kernel
def list_marks(data: Text, found: Ints) -> int:
    """Writes the fields of each mark, and returns how many numbers that is.

    Wherever 48 bits lie, they cover a 16-bit word that starts at a multiple of four bytes. Looking up only
    those words leaves one place in 4 KB to check.
    """
    size = 0
    for at in range(0, len(data) - 1, 4):
        word = data[at] << 8 | data[at + 1]
        if _HAS_LEADS[word]:
            for bit in range(max(0, 8 * at - 31), min(8 * at, 8 * len(data) - MARK_BITS) + 1):
                magic = _bits_at(data, bit, 48) if _LEADS[word] >> (8 * at - bit) & 1 else 0
                if magic in (BLOCK_MAGIC, END_MAGIC):
                    found[size], found[size + 1] = bit, int(magic == BLOCK_MAGIC)
                    found[size + 2], size = _bits_at(data, bit + 48, 32), size + 3
    return size


def find_marks(data: bytes, first_bit: int = 0) -> list[Mark]:
    """The marks that lie wholly in `data`, in order. Its first bit is numbered `first_bit`."""
    found = new_ints(len(data))
    fields = iter(found[: list_marks(data, found)].tolist())
    return [
        Mark(first_bit + bit, bool(is_block), crc)
        for bit, is_block, crc in zip(fields, fields, fields, strict=True)
    ]


class Marks:
    """The marks of a file, found a window at a time."""

    def __init__(self, stored: StoredFile) -> None:
        self._stored = stored
        self._windows: dict[int, list[Mark]] = {}

    def first(self, start: int, end: int) -> Mark | None:
        """The first mark that starts at one of the bits from `start` up to `end`."""
        last = min(end, self._stored.size * 8) - 1
        for number in range(start // 8 // _WINDOW, last // 8 // _WINDOW + 1):
            marks = self._window(number)
            if (index := bisect_left(marks, start, key=lambda mark: mark.bit)) < len(marks):
                return marks[index] if marks[index].bit < end else None
        return None

    def before(self, bit: int) -> Iterator[Mark]:
        """The marks before `bit`, nearest first."""
        for number in range(bit // 8 // _WINDOW, -1, -1):
            yield from (mark for mark in reversed(self._window(number)) if mark.bit < bit)

    def _window(self, number: int) -> list[Mark]:
        if number not in self._windows:
            if len(self._windows) > _WINDOWS_KEPT:
                del self._windows[next(iter(self._windows))]
            start = number * _WINDOW
            marks = find_marks(self._stored.read(start, _WINDOW + MARK_BITS // 8), start * 8)
            self._windows[number] = [mark for mark in marks if mark.bit < (start + _WINDOW) * 8]
        return self._windows[number]


class Block(NamedTuple):
    data: bytes
    #: The bit after the block: exact if a mark is there, else up to seven too low.
    end: int


class Blocks:
    """Decodes the blocks of a file, fastest when they are asked for in order."""

    def __init__(self, stored: StoredFile, marks: Marks) -> None:
        self._stored, self._marks = stored, marks
        self._batch: Iterator[tuple[Mark, Block]] = iter(())
        self._batch_blocks = _BATCH_BLOCKS

    def decode(self, start: Mark, until: int) -> Block | Damage:
        """The block at a mark, or why there is none. Those up to the bit `until` are likely to follow."""
        mark, block = next(self._batch, (None, None))
        if mark != start:
            spans = list(islice(self._spans(start, until), self._batch_blocks))
            self._batch = _decode_batch(self._stored, spans)
            mark, block = next(self._batch, (None, None))
        # Damaged data may be full of false starts, and each would waste a whole batch.
        self._batch_blocks = min(2 * self._batch_blocks, _BATCH_BLOCKS) if block else 1
        return block or _decode_by_libbz2(self._stored, self._marks, start)

    def _spans(self, first: Mark, until: int) -> Iterator[tuple[Mark, int]]:
        """Each block's mark and the next mark's bit. A split also needs the first block after `until`."""
        mark, last = first, min(until, first.bit + _BATCH_BYTES * 8)
        while after := self._marks.first(mark.bit + MARK_BITS, mark.bit + _LONGEST_BLOCK * 8):
            if mark.is_block:
                yield mark, after.bit
            if not (mark.is_block or after.is_block) or (mark.is_block and mark.bit >= last):
                return
            mark = after


def _decode_batch(stored: StoredFile, spans: list[tuple[Mark, int]]) -> Iterator[tuple[Mark, Block]]:
    """The blocks up to about the first one that is faulty, or of the long obsolete randomised kind.

    The library sees only streams of our making, in memory. It would print a warning on foreign data,
    and it starts no thread for a seekable file and a parallelization of 1.
    """
    streams = [_as_stream(stored, mark, end) for mark, end in spans]
    starts = list(accumulate(map(len, streams), initial=0))
    with indexed_bzip2.open(io.BytesIO(b"".join(streams)), parallelization=1) as reader:
        del streams
        output: list[bytes | memoryview] = []
        read = 0
        for (mark, end), start in zip(spans, starts, strict=False):
            # Once the reader lists the trailer, the block has ended there and has passed its CRC.
            trailer = 8 * (start + len(_HEADER)) + end - mark.bit
            while (total := reader.available_block_offsets().get(trailer)) is None:
                try:
                    data = reader.read1(_OUTPUT_STEP)
                except (ValueError, RuntimeError, IndexError):  # What C++'s exceptions become.
                    return
                if not data and trailer not in reader.available_block_offsets():
                    return
                output.append(data)
                read += len(data)
            # The last read may have run on into later blocks.
            last = memoryview(output.pop() if output else b"")
            cut = len(last) - (read - total)
            data, output = b"".join([*output, last[:cut]]), [last[cut:]]
            yield mark, Block(data, end)


def _as_stream(stored: StoredFile, start: Mark, end: int) -> bytes:
    """A stream of the one block from a mark to the bit `end`. Its CRC is the block's."""
    size, spare = divmod(end - start.bit, 8)
    data = _aligned(stored, start.bit, size + 1)
    trailer = (data[size] >> (8 - spare) << 48 | END_MAGIC) << 32 | start.crc
    return b"".join((_HEADER, data[:size], (trailer << (-spare % 8)).to_bytes(MARK_BITS // 8 + bool(spare))))


def _aligned(stored: StoredFile, bit: int, size: int) -> bytes:
    """Up to `size` bytes that start at any bit of the file."""
    data, shift = stored.read(bit >> 3, size + 1), bit & 7
    if not shift:
        return data[:size]
    values = np.frombuffer(data, np.uint8)
    shifted = values * np.uint8(1 << shift)  # numpy multiplies bytes faster than it shifts them.
    shifted[:-1] |= values[1:] >> (8 - shift)
    return shifted[:size].tobytes()


def _decode_by_libbz2(stored: StoredFile, marks: Marks, start: Mark) -> Block | Damage:
    try:
        return _decode_to_unknown_end(stored, marks, start)
    except EOFError:
        return Damage(stored.size, CUT)
    except OSError as error:
        if error.errno:  # The disk's, not the decoder's.
            raise
        return Damage(start.bit // 8, _CORRUPT)


def _decode_to_unknown_end(stored: StoredFile, marks: Marks, start: Mark) -> Block:
    """Also for a block with a false mark in it, or a cut after it.

    libbz2 gives no output until it has a block's last byte, so that byte is found in large steps
    and then in single ones. Given no more than that, it checks the CRC and waits.
    """
    _, _, size = _feed_until_output(stored, start.bit, 0, _SEARCH_STEP)
    decoder, first, size = _feed_until_output(stored, start.bit, size, 1)
    parts = [first]
    while part := decoder.decompress(b""):
        parts.append(part)
    earliest = start.bit + size * 8 + 1
    end = marks.first(earliest, earliest + 8)
    return Block(b"".join(parts), end.bit if end else earliest)


def _feed_until_output(
    stored: StoredFile, bit: int, size: int, step: int
) -> tuple[bz2.BZ2Decompressor, bytes, int]:
    """Feeds `size` bytes, then steps: the decoder, its first byte, and the size before the last step."""
    decoder = bz2.BZ2Decompressor()
    decoder.decompress(_HEADER + _aligned(stored, bit, size))
    while size < _LONGEST_BLOCK:
        data = _aligned(stored, bit + size * 8, _SEARCH_STEP)
        if not data:
            raise EOFError
        for at in range(0, len(data), step):
            if first := decoder.decompress(data[at : at + step], 1):
                return decoder, first, size + at
        size += len(data)
    raise OSError("the block has no end")
