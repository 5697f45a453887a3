"""Reads a page's `text` as blocks: headings, paragraphs, lists, tables and code.

Only headings are marked beyond doubt. The others are told by their shape, so code that has no indented
line reads as a paragraph. Every line that is not blank is in exactly one block.
"""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

from archive_scanners.native import Ints, Text, find_byte, kernel, routine
from archive_scanners.native import chars as c

KINDS = ("heading", "paragraph", "list", "table", "code")
HEADING, PARAGRAPH, LIST, TABLE, CODE = range(len(KINDS))
DEEPEST_LEVEL = 6

_BETWEEN_CELLS = re.compile(r"(?<![^ ])\|(?![^ ])")
_ESCAPED_BAR = re.compile(r"(?<![^ ])\\\|(?![^ ])")


@dataclass(frozen=True)
class Block:
    #: One of KINDS.
    kind: str
    #: Without the marks of a heading or of list items.
    lines: list[str]
    #: From 2 to 6 for a heading, else 0.
    level: int = 0
    #: A heading's id in the original page, if `Index.article` knows one. It has no `#` or percent escapes.
    anchor: str | None = None

    @property
    def rows(self) -> list[list[str]]:
        """A table's lines as cells."""
        return [[_ESCAPED_BAR.sub("|", cell) for cell in cells(line)] for line in self.lines]


def blocks(text: str) -> Iterator[Block]:
    data, found = text.encode(), array("q", bytes(24))
    while read_block(data, found[2], found):
        kind, start, end = found
        content = data[start:end].decode()
        if kind == HEADING:
            name = content.lstrip("#")
            yield Block("heading", [name.removeprefix(" ")], min(len(content) - len(name), DEEPEST_LEVEL))
        else:
            mark = "- " if kind == LIST else ""
            yield Block(KINDS[kind], [line.removeprefix(mark) for line in content.split("\n")])


def cells(row: str) -> list[str]:
    """The cells of a table's line. A caption is one cell."""
    return [cell.strip() for cell in _BETWEEN_CELLS.split(row)]


@kernel
def read_block(text: Text, at: int, found: Ints) -> int:
    found[0], found[1], found[2] = next_block(text, at)
    return 1 if found[1] < len(text) else 0


@routine
def next_block(text: Text, at: int) -> tuple[int, int, int]:
    """The kind, start and end of the first block from `at`. If none is left, it starts at the text's end."""
    start = c.skip_space(text, at, len(text))
    if start == len(text):
        return PARAGRAPH, start, start
    while start > at and text[start - 1] != c.NEWLINE:
        start -= 1
    if c.starts(text, start, b"##"):
        return HEADING, start, line_end(text, start)
    is_list = c.starts(text, start, b"- ") and not _is_row(text, start, line_end(text, start))
    line, end, rows, is_indented = start, start, 0, False
    while line < len(text) and not c.starts(text, line, b"##"):
        stop = line_end(text, line)
        if c.skip_space(text, line, stop) == stop:
            break
        # A row may start with a dash, as a cell without a value does.
        is_row = not is_list and _is_row(text, line, stop)
        if not is_row and not is_indented and c.starts(text, line, b"- ") != is_list:
            break
        rows += is_row
        is_indented = is_indented or _is_indented(text, line)
        line, end = stop + 1, stop
    if is_list:
        return LIST, start, end
    return CODE if is_indented else TABLE if rows > 1 else PARAGRAPH, start, end


@routine
def line_end(text: Text, at: int) -> int:
    return find_byte(text, c.NEWLINE, at, len(text))


@routine
def heading_name(text: Text, start: int) -> tuple[int, int]:
    """The level of the heading at `start`, and where its name starts."""
    at = start
    while c.peek(text, at) == c.HASH:
        at += 1
    return min(at - start, DEEPEST_LEVEL), at + (c.peek(text, at) == c.SPACE)


@routine
def heading_row(text: Text, start: int, end: int) -> tuple[int, int]:
    """The start and end of a table's first row. If one cell fills it, as a title does, the next is added."""
    stop = line_end(text, start)
    while stop < end and not _is_row(text, start, stop):
        start, stop = stop + 1, line_end(text, stop + 1)
    filled, is_new = 0, True
    for at in range(start, stop):
        if text[at] == c.PIPE:
            is_new = True
        elif is_new and text[at] != c.SPACE:
            filled, is_new = filled + 1, False
    is_title = filled == 1 and c.peek(text, c.trim_space(text, start, stop) - 1) == c.PIPE
    return start, line_end(text, stop + 1) if is_title and stop < end else stop


@routine
def _is_row(text: Text, start: int, end: int) -> bool:
    """Whether a bar stands by itself in the line."""
    at = find_byte(text, c.PIPE, start, end)
    while at < end:
        if (at == start or text[at - 1] == c.SPACE) and (at + 1 == end or text[at + 1] == c.SPACE):
            return True
        at = find_byte(text, c.PIPE, at + 1, end)
    return False


@routine
def _is_indented(text: Text, line: int) -> bool:
    """Other than by an empty first cell, or by the space that keeps a line from being a heading."""
    return text[line] in b" \t" and not (c.starts(text, line, b" |") or c.starts(text, line, b" ##"))
