"""The last pass: sets the pieces of a page as paragraphs, headings, list items and rows."""

from archive_scanners.mediawiki.text import marks as t
from archive_scanners.mediawiki.text.words import put_words
from archive_scanners.native import Bytes, Ints, Text, copy, routine
from archive_scanners.native import chars as c

LEVELS = 8
#: In place of a kind of line: the piece goes on in the row of the one before.
SAME_ROW = 0


@routine
def _next_kind(mark: int, kind: int, in_row: bool, in_grid: bool) -> int:
    """What follows a mark. `kind` is what was due before it, or SAME_ROW just after a piece."""
    if mark == t.CELL:
        return SAME_ROW if in_row else t.ROW
    if mark == t.ROW or (in_grid and mark < t.ROW):
        return SAME_ROW if in_row and mark != t.ROW else t.ROW
    if mark == t.BLOCK:
        return t.PARAGRAPH if kind == SAME_ROW else kind
    return mark if mark in (t.INDENTED, t.ITEM, t.HEADING) else t.PARAGRAPH


@routine
def _start_line(kind: int, level: int, is_tight: bool, out: Bytes, size: int) -> int:
    size = copy(out, size, b"\n\n", 0, 0 if size == 0 else 1 if is_tight else 2)
    if kind == t.HEADING:
        return copy(out, size, b"###### ", 6 - level, 7)
    return c.put_all(out, size, b"- ") if kind == t.ITEM else size


@routine
def _drop_empty_sections(empty: Ints, level: int, size: int) -> int:
    """`empty` gives, by level, where the headings start that have nothing under them yet."""
    for deeper in range(level, LEVELS):
        size = min(size, empty[deeper]) if empty[deeper] >= 0 else size
        empty[deeper] = -1
    return size


@routine
def lay_out(text: Text, out: Bytes, summary: Bytes, empty: Ints) -> tuple[int, int]:
    """Writes a page's text and summary, and returns their sizes."""
    at = size = cells_end = level = summary_size = 0
    kind, line, lead_end = t.PARAGRAPH, t.PARAGRAPH, -1
    in_row = in_grid = False
    _drop_empty_sections(empty, 0, 0)
    while True:
        if kind == t.HEADING:
            lead_end = size if lead_end < 0 else lead_end
        if kind == SAME_ROW:
            start = cells_end if cells_end > size else c.put(out, size, c.SPACE)
        else:
            start = _start_line(kind, level, kind == line and t.PARAGRAPH < kind < t.HEADING, out, size)
        at, end = put_words(text, at, t.ROW if kind == SAME_ROW else kind, out, start)
        if end > start:
            if kind == t.HEADING:
                size = _drop_empty_sections(empty, level, size)
                empty[level] = size
                end = copy(out, _start_line(kind, level, False, out, size), out, start, end)
            elif line == t.HEADING:
                _drop_empty_sections(empty, 0, 0)
            if lead_end < 0 and (kind == t.PARAGRAPH or (kind == t.INDENTED and summary_size > 0)):
                summary_size = copy(summary, summary_size, out, size if summary_size else start, end)
            line = line if kind == SAME_ROW else kind
            size, cells_end, kind, in_row = end, end, SAME_ROW, line == t.ROW
        if at == len(text):
            break
        mark, at = text[at], at + 1
        kind = _next_kind(mark, kind, in_row, in_grid)
        in_row &= kind == SAME_ROW or mark == t.BLOCK
        if kind == SAME_ROW and mark == t.CELL:
            cells_end = c.put_all(out, size if out[size] == c.SEMICOLON else cells_end, b" | ")
        elif kind == SAME_ROW and mark == t.ITEM and cells_end == size and out[size - 1] not in b".,;:":
            cells_end = c.put_all(out, size, b"; ")
        elif kind != SAME_ROW:
            cells_end = size
        if mark >= t.GRID:
            in_grid, line = mark == t.GRID, t.HEADING if line == t.HEADING else t.PARAGRAPH
        if mark == t.HEADING:
            level, at = min(6, max(2, c.peek(text, at) - c.ZERO)), min(len(text), at + 1)
    size = _drop_empty_sections(empty, 0, size)
    return size, summary_size or copy(summary, 0, out, 0, size if lead_end < 0 else lead_end)
