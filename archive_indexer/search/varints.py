"""Integers in seven bits a byte, lowest first, with the high bit set on all bytes but the last."""

from archive_scanners.native import Bytes, Ints, Text, kernel, routine
from archive_scanners.native.columns import Strings

#: A place is a page's number in some list, shifted by this, plus a position in the page.
PAGE_SHIFT = 32


@routine
def put_varint(out: Bytes, at: int, value: int) -> int:
    while value >= 0x80:
        out[at] = value & 0x7F | 0x80
        at, value = at + 1, value >> 7
    out[at] = value
    return at + 1


@routine
def varint_size(value: int) -> int:
    return (
        1
        + (value >= 1 << 7)
        + (value >= 1 << 14)
        + (value >= 1 << 21)
        + (value >= 1 << 28)
        + (value >= 1 << 35)
    )


@routine
def read_varint(data: Text, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] >= 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


@kernel
def read_places(positions: Strings, rows: Ints, pages: Ints, out: Ints) -> int:
    count = 0
    for chosen in range(len(rows)):
        at, place = positions.offsets[rows[chosen]], pages[chosen] << PAGE_SHIFT
        while at < positions.offsets[rows[chosen] + 1]:
            step, at = read_varint(positions.data, at)
            place += step
            out[count] = place
            count += 1
    return count
