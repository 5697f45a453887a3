"""Parquet's encodings, for a column that is cut into many pages. Each function gives a row for each page.

`bounds` has the first row of each page, and then the number of rows. No page is empty.
"""

from typing import Any, NamedTuple

import numpy as np

from archive_scanners.native import Bytes, Ints, Ints32, copy, kernel, new_ints, new_ints32, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

#: Differences are packed in blocks, of which each group has its own width.
BLOCK, GROUPS, GROUP = 128, 4, 32
#: Indices are packed by eights, and this many equal ones are a run.
RUN = 8
#: More than the head of a page and the padding of its last group take.
PAGE_SLACK = 64 + 8 * GROUP


class Dictionaries(NamedTuple):
    """The distinct values of each page, in the order of their first use."""

    values: Ints32
    bounds: Ints


def plain(strings: Strings, bounds: Any) -> Strings:
    """Here a page may be empty."""
    pages = new_strings(len(bounds) - 1, _size(strings) + 4 * int(bounds[-1]))
    encode_plain(strings, bounds, pages)
    return pages


def deltas(values: Any, bounds: Any) -> Strings:
    """Of 64-bit numbers from 0 to 2**55."""
    return _deltas(values, new_strings(0, 0), bounds)


def delta_lengths(strings: Strings, bounds: Any) -> Strings:
    return _deltas(np.diff(strings.offsets), strings, bounds)


def _deltas(values: Any, strings: Strings, bounds: Any) -> Strings:
    pages = new_strings(len(bounds) - 1, _size(strings) + 8 * len(values) + PAGE_SLACK * len(bounds))
    encode_deltas(values, strings, bounds, new_ints(BLOCK), pages)
    return pages


def indices(values: Any, bounds: Any) -> tuple[Strings, Dictionaries]:
    """Of 32-bit numbers."""
    longest = int(np.diff(bounds).max())
    pages = new_strings(len(bounds) - 1, 5 * len(values) + PAGE_SLACK * len(bounds))
    used, slots = np.zeros(len(bounds), np.int64), new_ints32(2 << longest.bit_length())
    found = Dictionaries(new_ints32(len(values)), used.data)
    encode_indices(values, bounds, slots, new_ints(longest + RUN), pages, found)
    return pages, Dictionaries(found.values[: used[-1]], found.bounds)


def _size(strings: Strings) -> int:
    return int(strings.offsets[-1] - strings.offsets[0])


@routine
def put_varint(out: Bytes, at: int, value: int) -> int:
    while value >= 0x80:
        out[at] = value & 0x7F | 0x80
        at, value = at + 1, value >> 7
    out[at] = value
    return at + 1


@routine
def _put_signed(out: Bytes, at: int, value: int) -> int:
    return put_varint(out, at, value << 1 ^ value >> 63)


@routine
def _width(value: int) -> int:
    width = 0
    while value >> width:
        width += 1
    return width


@routine
def put_int32(out: Bytes, at: int, value: int) -> int:
    four = part(out, at, at + 4)
    four[0], four[1], four[2], four[3] = value, value >> 8, value >> 16, value >> 24
    return at + 4


@routine
def _pack_bits(values: Ints, width: int, out: Bytes, size: int) -> int:
    """Their number is a multiple of 8. Up to four bytes beyond them are overwritten."""
    held = bits = 0
    for row in range(len(values)):
        held, bits = held | values[row] << bits, bits + width
        if bits >= 32:
            held, bits, size = held >> 32, bits - 32, put_int32(out, size, held)
        # Writing more than is full saves a branch that cannot be predicted.
        put_int32(out, size, held)
        held, bits, size = held >> (bits & ~7), bits & 7, size + (bits >> 3)
    return size


@kernel
def encode_plain(strings: Strings, bounds: Ints, pages: Strings) -> int:
    size = 0
    for page in range(len(bounds) - 1):
        for row in range(bounds[page], bounds[page + 1]):
            start, end = strings.offsets[row], strings.offsets[row + 1]
            size = copy(pages.data, put_int32(pages.data, size, end - start), strings.data, start, end)
        pages.offsets[page + 1] = size
    return size


@routine
def _put_block(values: Ints, steps: Ints, out: Bytes, size: int) -> int:
    """The differences between up to BLOCK + 1 values."""
    count, least = len(values) - 1, values[1] - values[0]
    for row in range(count):
        steps[row] = values[row + 1] - values[row]
        least = min(least, steps[row])
    for row in range(count, BLOCK):
        steps[row] = least
    widths = _put_signed(out, size, least)
    size = widths + GROUPS
    for number in range(GROUPS):
        group, any_bits = part(steps, number * GROUP, (number + 1) * GROUP), 0
        for row in range(GROUP):
            group[row] -= least
            any_bits |= group[row]
        width = out[widths + number] = _width(any_bits)
        size = _pack_bits(group, width, out, size) if width else size
    return size


@kernel
def encode_deltas(values: Ints, strings: Strings, bounds: Ints, steps: Ints, pages: Strings) -> int:
    """If there are strings, the values are their lengths, and their bytes follow."""
    out, size = pages.data, 0
    for page in range(len(bounds) - 1):
        start, end = bounds[page], bounds[page + 1]
        size = put_varint(out, put_varint(out, put_varint(out, size, BLOCK), GROUPS), end - start)
        size = _put_signed(out, size, values[start])
        for first in range(start, end - 1, BLOCK):
            size = _put_block(part(values, first, min(end, first + BLOCK + 1)), steps, out, size)
        if len(strings.offsets) > 1:
            size = copy(out, size, strings.data, strings.offsets[start], strings.offsets[end])
        pages.offsets[page + 1] = size
    return size


@routine
def _number_values(values: Ints32, slots: Ints32, distinct: Ints32, numbers: Ints) -> int:
    """Returns how many are distinct. A slot holds a number plus one."""
    count, mask = 0, (2 << _width(len(values))) - 1
    for slot in range(mask + 1):
        slots[slot] = 0
    for row in range(len(values)):
        slot = values[row] & mask
        while slots[slot] and distinct[slots[slot] - 1] != values[row]:
            slot = slot + 1 & mask
        if not slots[slot]:
            distinct[count], count = values[row], count + 1
            slots[slot] = count
        numbers[row] = slots[slot] - 1
    return count


@routine
def _starts_run(numbers: Ints, at: int) -> bool:
    eight, differing = part(numbers, at, at + RUN), 0
    for row in range(RUN):
        differing |= eight[row] ^ eight[0]
    return not differing


@routine
def _put_runs(numbers: Ints, rows: int, width: int, out: Bytes, size: int) -> int:
    """After the rows, `numbers` has room to fill up the last eight."""
    for row in range(rows, rows + RUN):
        numbers[row] = numbers[rows - 1]
    at = 0
    while at < rows:
        end = at + 1
        if _starts_run(numbers, at):
            while end < rows and numbers[end] == numbers[at]:
                end += 1
            size = put_varint(out, size, (end - at) << 1)
            put_int32(out, size, numbers[at])
            size += (width + 7) >> 3
        else:
            end = at + RUN
            while end < rows and not _starts_run(numbers, end):
                end += RUN
            size = put_varint(out, size, (end - at) // RUN << 1 | 1)
            size = _pack_bits(part(numbers, at, end), width, out, size)
        at = end
    return size


@kernel
def encode_indices(
    values: Ints32, bounds: Ints, slots: Ints32, numbers: Ints, pages: Strings, found: Dictionaries
) -> int:
    size = 0
    for page in range(len(bounds) - 1):
        own, first = part(values, bounds[page], bounds[page + 1]), found.bounds[page]
        count = _number_values(own, slots, part(found.values, first, len(found.values)), numbers)
        width = max(1, _width(count - 1))
        size = _put_runs(numbers, len(own), width, pages.data, c.put(pages.data, size, width))
        pages.offsets[page + 1], found.bounds[page + 1] = size, first + count
    return size
