"""Decodes the usual column chunks of the postings and the texts, with less work than pyarrow does.

Usual is one data page of version 2 in zstd, after at most a dictionary. Only plain strings may be NULL,
and are then empty.
All pages are unpacked in one call. Any other chunk, and any that is garbled, is left to pyarrow.
"""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_scanners.native import Bytes, Ints, Ints32, Text, copy, kernel, part, routine
from archive_scanners.native import chars as c

# Parquet's numbers for types of pages and for encodings, and Thrift's for types of fields.
DICTIONARY_PAGE, DATA_PAGE_V2 = 2, 3
PLAIN, DELTA, DELTA_LENGTHS, DICTIONARY = 0, 5, 6, 8
FALSE, BINARY, STRUCT = 2, 8, 12
# Where a header's numbers are kept: the page's own fields by their ids, and then those of its kind.
KIND, UNPACKED, PACKED, DETAILS, HEADER = 1, 2, 3, 8, 17
VALUES, NULLS, ENCODING, DEFINITIONS, REPETITIONS, IS_PACKED = (DETAILS + id for id in (1, 2, 4, 5, 6, 7))
# What is noted of each chunk. Its values and its dictionary are ranges of the unpacked bytes.
ROWS, IS_STRING, ENCODED_AS, START, END, DICTIONARY_START, DICTIONARY_SIZE, ABSENT, LEVELS, CHUNK = range(10)
UNUSUAL = -1
_LARGEST_BLOCK, _MOST_BYTES = 128 << 10, 1 << 26
_ZSTD = pa.Codec("zstd")


class Blobs(NamedTuple):
    """Strings as Arrow holds them."""

    data: Text
    offsets: Ints32

    def row(self, row: int) -> bytes:
        data, offsets = self
        return bytes(data[offsets[row] : offsets[row + 1]])


class Column:
    """One column of one row group, in the forms that kernels take. A dictionary of strings has both."""

    __slots__ = ("array", "numbers", "strings")

    def __init__(self, numbers: Any, strings: Any, array: Any = None) -> None:
        self.numbers: memoryview = numbers
        self.strings: Blobs = strings
        #: For NULLs and other types. Columns that are decoded directly have neither.
        self.array: pa.Array = array

    def rows_from(self, low: bytes, high: bytes) -> range:
        """Of sorted strings: the rows from `low` up to, but not including, `high`."""
        data, offsets = self.strings
        rows = range(len(offsets) - 1)

        def string(row: int) -> bytes:
            return bytes(data[offsets[row] : offsets[row + 1]])

        start = bisect_left(rows, low, key=string)
        # Most ranges are of a row or two.
        for end in rows[start : start + 3]:
            if string(end) >= high:
                return range(start, end)
        return range(start, bisect_left(rows, high, start, key=string))


def decode(
    stored: bytes, rows: Sequence[int], are_strings: Sequence[bool]
) -> tuple[list[Column], int] | None:
    """The column chunks that lie end to end in `stored`, and the bytes that they then take."""
    notes, frames = (
        array("q", bytes(8 * (len(rows) * CHUNK + HEADER))),
        bytearray(len(stored) + 32 * len(rows)),
    )
    notes[ROWS:-HEADER:CHUNK], notes[IS_STRING:-HEADER:CHUNK] = array("q", rows), array("q", are_strings)
    try:
        if (size := gather_frames(stored, notes, frames)) == UNUSUAL:
            return None
        data = memoryview(_ZSTD.decompress(memoryview(frames)[:size], notes[-HEADER - CHUNK + END])).cast("B")
        # For each chunk, room for its numbers at 64 bits, or for 32-bit numbers and offsets.
        wide = np.empty(sum(rows) + len(rows), np.int64).data
        narrow = wide.cast("B").cast("i")
        if decode_chunks(data, notes[:-HEADER], wide, narrow) == UNUSUAL:
            return None
    except (IndexError, OSError):
        return None
    columns, at = [], 0
    encodings, dictionaries = notes[ENCODED_AS::CHUNK], notes[DICTIONARY_SIZE::CHUNK]
    for count, is_string, encoding, entries in zip(rows, are_strings, encodings, dictionaries, strict=False):
        numbers = wide[at : at + count] if encoding == DELTA else narrow[2 * at : 2 * at + count]
        first, at = 2 * at + count + 1, at + count + 1
        last = first + (entries if encoding == DICTIONARY else count)
        columns.append(Column(numbers, Blobs(data, narrow[first : last + 1]) if is_string else None))
    return columns, data.nbytes + wide.nbytes


@routine
def read_varint(data: Text, at: int) -> tuple[int, int]:
    """Seven bits a byte, lowest first, with the high bit set on all but the last."""
    value = shift = 0
    while data[at] >= 0x80 and shift < 63:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


@routine
def _read_signed(data: Text, at: int) -> tuple[int, int]:
    value, at = read_varint(data, at)
    return value >> 1 ^ -(value & 1), at


@routine
def _read_header(data: Text, at: int, depth: int, header: Ints) -> int:
    """A struct in Thrift's compact form. Returns where it ends, or UNUSUAL."""
    field = 0
    while at != UNUSUAL and data[at]:
        kind, step, value = data[at] & 15, data[at] >> 4, 0
        field, at = field + step, at + 1
        if not step or field > DETAILS + depth or depth > 2:
            return UNUSUAL
        if kind == STRUCT:
            at = _read_header(data, at, depth + 1, header)
        elif kind == BINARY:
            value, at = read_varint(data, at)
            at += value & 0xFFFFFF
        elif kind > FALSE:
            value, at = _read_signed(data, at)
        else:
            value = FALSE - kind
        if depth < 2 and field < DETAILS:
            header[depth * DETAILS + field] = value
    return UNUSUAL if at == UNUSUAL else at + 1


@routine
def _put_little(out: Bytes, at: int, value: int, size: int) -> int:
    for byte in range(size):
        out[at + byte] = value >> 8 * byte & 0xFF
    return at + size


@routine
def _start_raw_frame(frames: Bytes, at: int, size: int) -> int:
    """The head of a zstd frame whose one block is `size` bytes as they are."""
    at = _put_little(frames, c.put_all(frames, at, b"\x28\xb5\x2f\xfd\xa0"), size, 4)
    return _put_little(frames, at, size << 3 | 1, 3)


@kernel
def gather_frames(stored: Text, notes: Ints, frames: Bytes) -> int:
    """Puts the pages' zstd frames in a row, and notes where each will unpack. Returns their size."""
    header = part(notes, len(notes) - HEADER, len(notes))
    at = size = unpacked = number = 0
    while number * CHUNK < len(notes) - HEADER:
        column = part(notes, number * CHUNK, (number + 1) * CHUNK)
        rows = column[ROWS]
        header[IS_PACKED], header[DEFINITIONS], header[REPETITIONS] = 1, 0, 0
        at = _read_header(stored, at, 0, header)
        if at == UNUSUAL or not 0 <= header[UNPACKED] <= _MOST_BYTES:
            return UNUSUAL
        levels = header[DEFINITIONS] + header[REPETITIONS]
        if header[KIND] == DICTIONARY_PAGE and header[VALUES] <= rows:
            column[DICTIONARY_START], column[DICTIONARY_SIZE] = unpacked, header[VALUES]
        elif (
            header[KIND] == DATA_PAGE_V2
            and header[VALUES] == rows
            and 0 <= header[NULLS] <= (rows if column[IS_STRING] and header[ENCODING] == PLAIN else 0)
            and 0 <= levels <= header[UNPACKED]
        ):
            if header[NULLS]:
                # The levels say which rows have a value. After their width of 1, they read as indices do.
                size = _put_little(frames, _start_raw_frame(frames, size, levels + 1), 1, 1)
                size = copy(frames, size, stored, at, at + levels)
                column[ABSENT], column[LEVELS], unpacked = header[NULLS], unpacked, unpacked + levels + 1
            column[ENCODED_AS], column[START] = header[ENCODING], unpacked
            column[END], number = unpacked + header[UNPACKED] - levels, number + 1
        else:
            return UNUSUAL
        if not header[IS_PACKED]:
            if header[PACKED] > _LARGEST_BLOCK:
                return UNUSUAL
            # A page that packing would not shrink is stored as it is.
            size = _start_raw_frame(frames, size, header[PACKED] - levels)
        size = copy(frames, size, stored, at + levels, at + header[PACKED])
        at, unpacked = at + header[PACKED], unpacked + header[UNPACKED] - levels
    return size if at == len(stored) else UNUSUAL


@routine
def _unpack_bits(data: Text, at: int, width: int, out: Ints32) -> None:
    mask = (1 << width) - 1
    if width <= 25 and at + (len(out) * width >> 3) + 4 <= len(data):
        # Four bytes hold any number, and reading them all saves the branches.
        for row in range(len(out)):
            out[row] = read_int32(data, at + (row * width >> 3)) >> (row * width & 7) & mask
        return
    held = bits = 0
    for row in range(len(out)):
        while bits < width:
            held, bits, at = held | data[at] << bits, bits + 8, at + 1
        out[row] = held & mask
        held, bits = held >> width, bits - width


@routine
def _read_deltas(data: Text, at: int, out: Ints32) -> int:
    """Numbers of up to 31 bits. Returns where they end."""
    block, at = read_varint(data, at)
    groups, at = read_varint(data, at)
    count, at = read_varint(data, at)
    value, at = _read_signed(data, at)
    if count != len(out) or not 0 < groups <= block <= 1 << 16 or not 0 <= value < 1 << 31:
        return UNUSUAL
    row, size, out[0] = 1, block // groups, value
    while row < count:
        least, widths = _read_signed(data, at)
        at = widths + groups
        for group in range(min(groups, (count - row + size - 1) // size)):
            end, width = min(count, row + size), data[widths + group]
            if width > 31:
                return UNUSUAL
            steps = part(out, row, end)
            _unpack_bits(data, at, width, steps)
            for each in range(len(steps)):
                value = steps[each] = value + least + steps[each]
            at, row = at + size * width // 8, end
    return at


@routine
def _read_indices(data: Text, at: int, out: Ints32) -> int:
    """Runs of one number, and groups of eight that are packed."""
    width, at, row = data[at], at + 1, 0
    while row < len(out):
        head, at = read_varint(data, at)
        if width > 31 or not 1 < head < 1 << 31:
            return UNUSUAL
        end = min(len(out), row + (head >> 1) * (8 if head & 1 else 1))
        run = part(out, row, end)
        if head & 1:
            _unpack_bits(data, at, width, run)
            at += (head >> 1) * width
        else:
            _unpack_bits(data, at, width, part(run, 0, 1))
            value = run[0]
            for each in range(len(run)):
                run[each] = value
            at += (width + 7) >> 3
        row = end
    return at


@routine
def read_int32(data: Text, at: int) -> int:
    four = part(data, at, at + 4)
    return four[0] | four[1] << 8 | four[2] << 16 | four[3] << 24


@routine
def _read_strings(data: Bytes, at: int, offsets: Ints32) -> int:
    """Moves each over the lengths before it, so that they lie end to end."""
    offsets[0] = at
    for row in range(len(offsets) - 1):
        end = at + 4 + read_int32(data, at)
        offsets[row + 1], at = copy(data, offsets[row], data, at + 4, end), end
    return at


@routine
def _spread(data: Text, levels: int, present: int, scratch: Ints32, offsets: Ints32) -> bool:
    """Moves the `present` strings to their rows, with empty ones between. False if the levels disagree."""
    if _read_indices(data, levels, scratch) == UNUSUAL:
        return False
    row = len(scratch)
    while row and present >= 0:
        offsets[row] = offsets[present]
        row -= 1
        present -= scratch[row]
    return present == 0


@kernel
def decode_chunks(data: Bytes, notes: Ints, wide: Ints, narrow: Ints32) -> int:
    """`wide` and `narrow` are the same memory."""
    first = 0
    for number in range(len(notes) // CHUNK):
        column = part(notes, number * CHUNK, (number + 1) * CHUNK)
        rows, room = column[ROWS], column[ROWS] + 1
        numbers = part(narrow, 2 * first, 2 * first + rows)
        offsets = part(narrow, 2 * first + room, 2 * (first + room))
        encoding, end = column[ENCODED_AS], UNUSUAL
        if encoding == DICTIONARY:
            end = _read_indices(data, column[START], numbers)
            if column[IS_STRING]:
                _read_strings(data, column[DICTIONARY_START], part(offsets, 0, column[DICTIONARY_SIZE] + 1))
            else:
                _look_up(part(data, column[DICTIONARY_START], column[START]), numbers, offsets)
        elif encoding == PLAIN and column[IS_STRING]:
            end = _read_strings(data, column[START], part(offsets, 0, room - column[ABSENT]))
            if column[ABSENT] and not _spread(data, column[LEVELS], rows - column[ABSENT], numbers, offsets):
                return UNUSUAL
        elif encoding == DELTA_LENGTHS:
            end = offsets[0] = _read_deltas(data, column[START], numbers)
            for row in range(rows):
                end = offsets[row + 1] = end + numbers[row]
        elif encoding == DELTA:
            end = _read_deltas(data, column[START], part(offsets, 1, room))
            # They are read from the upper half of the memory into which they widen.
            narrow_docs, docs = part(offsets, 1, room), part(wide, first, first + rows)
            for row in range(len(docs)):
                docs[row] = narrow_docs[row]
        if not column[START] <= end <= column[END]:
            return UNUSUAL
        first += room
    return 0


@routine
def _look_up(dictionary: Text, numbers: Ints32, scratch: Ints32) -> None:
    values = part(scratch, 0, len(dictionary) // 4)
    for at in range(len(values)):
        values[at] = read_int32(dictionary, 4 * at)
    for row in range(len(numbers)):
        numbers[row] = values[numbers[row]]
