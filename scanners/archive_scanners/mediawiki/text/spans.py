"""Reads `colspan` and `rowspan`, and carries them from pass to pass in bytes that show nothing."""

from archive_scanners.grid import LONGEST_SPAN
from archive_scanners.mediawiki import marks as m
from archive_scanners.native import Bytes, Text, find_byte, routine
from archive_scanners.native import chars as c

#: Each span takes this many digits of two bits. With their mark, both are as short as `<td colspan=2`.
DIGITS = 5


@routine
def _number(attributes: Text, at: int) -> int:
    """As browsers read it, so "2;" is 2. Without a digit it is 1."""
    at = c.skip_space(attributes, at, len(attributes))
    at = c.skip_space(attributes, at + (c.peek(attributes, at) in b"\"'"), len(attributes))
    at += c.peek(attributes, at) == c.PLUS
    number = 0 if c.is_digit(c.peek(attributes, at)) else 1
    while c.is_digit(c.peek(attributes, at)):
        at, number = at + 1, min(LONGEST_SPAN, 10 * number + attributes[at] - c.ZERO)
    return number


@routine
def put_spans(attributes: Text, out: Bytes, size: int) -> int:
    """Writes what follows the mark of a cell with these attributes. For most cells that is nothing."""
    columns = rows = 1
    equals = find_byte(attributes, c.EQUALS, 0, len(attributes))
    while equals < len(attributes):
        name = c.trim_space(attributes, 0, equals) - len(b"colspan")
        if name >= 0 and c.peek(attributes, name - 1) != c.HYPHEN:
            if c.starts_caseless(attributes, name, b"colspan"):
                columns = max(1, _number(attributes, equals + 1))
            elif c.starts_caseless(attributes, name, b"rowspan"):
                rows = _number(attributes, equals + 1) or LONGEST_SPAN
        equals = find_byte(attributes, c.EQUALS, equals + 1, len(attributes))
    if columns == 1 and rows == 1:
        return size
    size, both = c.put(out, size, m.SPANS), columns << 2 * DIGITS | rows
    for digit in range(2 * DIGITS):
        size = c.put(out, size, m.SPAN_DIGIT + (both >> 2 * digit & 3))
    return size


@routine
def read_spans(text: Text, at: int) -> tuple[int, int]:
    """The columns and rows of the cell whose mark ends at a position. A caption has no columns."""
    if c.peek(text, at) != m.SPANS:
        return 0 if c.peek(text, at) == m.CAPTION else 1, 1
    both = 0
    for digit in range(2 * DIGITS):
        both |= (c.peek(text, at + 1 + digit) - m.SPAN_DIGIT & 3) << 2 * digit
    return both >> 2 * DIGITS, both & (1 << 2 * DIGITS) - 1
