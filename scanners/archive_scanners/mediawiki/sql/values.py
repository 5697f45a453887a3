"""The kernel that turns the rows of INSERT statements into columns."""

from typing import NamedTuple

from archive_scanners.native import Bytes, Ints, Text, find_byte, kernel, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings

#: What a column is read as, if not as the number with that place in `Columns.numbers`.
SKIPPED, TITLE, WORD = -1, -2, -3
#: Stands for NULL among numbers. A string that is NULL is empty.
NULL = -(1 << 62)
#: Why `read_rows` stopped: the data ends or the columns are full; the statement ended; a row is no row.
PAUSED, ENDED, MALFORMED = range(3)
_INCOMPLETE, _WRONG = -1, -2
_MOST_DIGITS = 18
_ESCAPES, _ESCAPED = b"0nrtbZ", b"\0\n\r\t\b\x1a"


class Columns(NamedTuple):
    #: For each column of the table, what it is read as.
    plan: Ints
    #: Column after column, each with as many rows as the strings have room for.
    numbers: Ints
    titles: Strings
    words: Strings
    #: The number of rows read, and why reading stopped.
    outcome: Ints


@routine
def _unescaped(byte: int) -> int:
    found = find_byte(_ESCAPES, byte, 0, len(_ESCAPES))
    return _ESCAPED[found] if found < len(_ESCAPES) else byte


@routine
def _skip_value(data: Text, at: int) -> int:
    while at < len(data):
        byte = data[at]
        if byte in (c.COMMA, c.CLOSE_PAREN):
            return at
        if byte in (c.OPEN_PAREN, c.SEMICOLON):
            return _WRONG
        at += 1
        if byte == c.APOSTROPHE:
            while at < len(data) and data[at] != c.APOSTROPHE:
                at += 2 if data[at] == c.BACKSLASH else 1
            at += 1
    return _INCOMPLETE


@routine
def _read_number(data: Text, at: int, out: Ints, place: int) -> int:
    is_negative = data[at] == c.HYPHEN
    start = at + 1 if is_negative else at
    at, value = start, 0
    while at < len(data) and c.is_digit(data[at]):
        value = value * 10 + data[at] - c.ZERO
        at += 1
    if 0 < at - start <= _MOST_DIGITS:
        out[place] = -value if is_negative else value
        return at
    if c.starts(data, start, b"NULL"):
        out[place] = NULL
        return start + 4
    return _INCOMPLETE if start + 4 > len(data) else _WRONG


@routine
def _read_quoted(data: Text, at: int, out: Bytes, size: int) -> tuple[int, int]:
    """From after the opening quote. Returns the positions after the string, in the data and in `out`."""
    while at + 1 < len(data):
        byte = data[at]
        if byte == c.BACKSLASH:
            at += 1
            byte = _unescaped(data[at])
        elif byte == c.APOSTROPHE:
            at += 1
            if data[at] != c.APOSTROPHE:
                return at, size
        out[size] = byte
        at, size = at + 1, size + 1
    return _INCOMPLETE, size


@routine
def _read_string(data: Text, at: int, out: Strings, row: int) -> int:
    size = out.offsets[row]
    if data[at] == c.UNDERSCORE and c.starts(data, at, b"_binary "):  # MySQL 8 writes this.
        at += 8
    if c.peek(data, at) == c.APOSTROPHE:
        at, size = _read_quoted(data, at + 1, out.data, size)
    elif c.starts(data, at, b"0x"):  # And --hex-blob this.
        at += 2
        while at + 1 < len(data) and c.hex_value(data[at]) >= 0 and c.hex_value(data[at + 1]) >= 0:
            size = c.put(out.data, size, c.hex_value(data[at]) << 4 | c.hex_value(data[at + 1]))
            at += 2
        at = at if at + 1 < len(data) else _INCOMPLETE
    elif c.starts(data, at, b"NULL"):
        at += 4
    else:
        at = _INCOMPLETE if at + 8 > len(data) else _WRONG
    out.offsets[row + 1] = size
    return at


@routine
def _read_row(data: Text, at: int, columns: Columns, row: int) -> int:
    """From its opening bracket to after the closing one."""
    room, last = len(columns.titles.offsets) - 1, len(columns.plan) - 1
    for column in range(last + 1):
        at += 1
        while at < len(data) and data[at] <= c.SPACE:
            at += 1
        if at >= len(data):
            return _INCOMPLETE
        kind = columns.plan[column]
        if kind >= 0:
            at = _read_number(data, at, columns.numbers, kind * room + row)
        elif kind == SKIPPED:
            at = _skip_value(data, at)
        elif kind == TITLE:
            at = _read_string(data, at, columns.titles, row)
        else:
            at = _read_string(data, at, columns.words, row)
        if at < 0:
            return at
        if at >= len(data):
            return _INCOMPLETE
        if data[at] != (c.CLOSE_PAREN if column == last else c.COMMA):
            return _WRONG
    return at + 1


@kernel
def read_rows(data: Text, at: int, opening: Text, columns: Columns) -> int:
    """Reads on through statements that start with `opening`, and returns the position reached."""
    rows, stop = 0, PAUSED
    while at < len(data) and rows < len(columns.titles.offsets) - 1:
        byte = data[at]
        if byte == c.OPEN_PAREN:
            after = _read_row(data, at, columns, rows)
            if after < 0:
                stop = MALFORMED if after == _WRONG else PAUSED
                break
            at, rows = after, rows + 1
        elif byte == c.COMMA or c.is_space(byte):
            at += 1
        elif byte == c.SEMICOLON:
            at = c.skip_space(data, at + 1, len(data))
            if not c.starts(data, at, opening):
                stop = ENDED
                break
            at += len(opening)
        else:
            stop = MALFORMED
            break
    columns.outcome[0] = rows
    columns.outcome[1] = stop
    return at


@kernel
def hash_titles(names: Strings, namespaces: Ints, seed: int, keys: Ints) -> int:
    """The keys that `titles` gives. A table's titles are final, so they need none of its other work."""
    for row in range(len(keys)):
        state = c.mix(seed, namespaces[row])
        for at in range(names.offsets[row], names.offsets[row + 1]):
            if names.data[at] == c.UNDERSCORE:
                names.data[at] = c.SPACE
        keys[row] = c.hash_bytes(state, names.data, names.offsets[row], names.offsets[row + 1])
    return 0
