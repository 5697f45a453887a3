"""The last pass: sets the pieces of a page as paragraphs, headings, list items and rows.

Within a piece it decodes references, joins spaces, and tidies up around what was dropped.
"""

import numpy as np

from archive_scanners import grid as g
from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.text.spans import read_spans
from archive_scanners.native import (
    VECTOR,
    Bytes,
    Ints,
    Ints32,
    Text,
    bits_within,
    copy,
    find_byte,
    lowest_bit,
    part,
    routine,
    table,
)
from archive_scanners.native import chars as c
from archive_scanners.native.entities import decode_entity

NO_BREAK_SPACE, FIRST_WIDE_SPACE, LAST_WIDE_SPACE = 0xA0, 0x2000, 0x200A
IDEOGRAPHIC_SPACE = "\u3000".encode()
DEEPEST_INDENT = 80
LONGEST_CONNECTIVE = len("pronounced")
OPENING, CLOSING, SEPARATOR, STOP, DASH, QUOTATION = range(1, 7)
ROLES = {
    OPENING: "([（「『“«",
    CLOSING: ")]）」』”»",
    SEPARATOR: ",;:，；：、،؛",
    STOP: ".。।",
    DASH: "-–—/",
    QUOTATION: '"',
}
#: Besides these, a space or a comma needs care after a space.
SPECIAL = c.byte_set(bytes(range(c.SPACE)) + b"&#{|\xc2\xe2")

LEVELS = 8


def _punctuation() -> np.ndarray:
    return np.array(sorted((ord(sign), role) for role, signs in ROLES.items() for sign in signs))


SIGNS = table(lambda: _punctuation()[:, 0])
SIGN_ROLES = table(lambda: _punctuation()[:, 1])


@routine
def _sign_before(out: Text, start: int, end: int) -> tuple[int, int]:
    """The role and position of the last character before any space. No character counts as a STOP."""
    end = c.trim_space(out, start, end)
    if end == start:
        return STOP, start
    end -= 1
    while end > start and out[end] & 0xC0 == 0x80:
        end -= 1
    found = c.search_sorted(SIGNS, c.read_code(out, end)[0])
    return SIGN_ROLES[found] if found >= 0 else 0, end


@routine
def _empty_bracket(out: Text, start: int, end: int) -> int:
    """Where a bracket opens that holds only punctuation or a word before a GAP, as "(from ", else -1."""
    word = end - 1
    while (
        word > max(start, end - 1 - LONGEST_CONNECTIVE)
        and out[end - 1] == c.SPACE
        and 97 <= out[word - 1] <= 122
    ):
        word -= 1
    role, at = _sign_before(out, start, word if word < end - 1 else end)
    while role in (SEPARATOR, DASH):
        role, at = _sign_before(out, start, at)
    return at if role == OPENING else -1


@routine
def _close_gap(text: Text, at: int, out: Bytes, start: int, size: int) -> tuple[int, int]:
    """Drops the punctuation that a GAP before `at` leaves without a purpose. Returns both new positions."""
    while at < len(text) and not m.LINE_BREAK <= text[at] <= m.HEADING:
        code, after = c.read_code(text, at)
        if code <= c.SPACE or c.starts(text, at, b"&nbsp;"):
            if code >= c.SPACE and size > start and not c.is_space(out[size - 1]):
                size = c.put(out, size, c.SPACE)
            at = after if code <= c.SPACE else at + len(b"&nbsp;")
            continue
        found = c.search_sorted(SIGNS, code)
        role = SIGN_ROLES[found] if found >= 0 else 0
        if code == c.DOT and (c.peek(text, after) == c.DOT or c.peek(text, after) >= c.ZERO):
            role = 0  # An ellipsis, or a word such as ".NET".
        before, last = _sign_before(out, start, size)
        trimmed = c.trim_space(out, start, size)
        if role == CLOSING:
            opening = _empty_bracket(out, start, size)
            if opening < 0:
                return at, c.trim_space(out, start, last) if before == SEPARATOR else trimmed
            size = opening
        elif role == QUOTATION == before and last == size - 1:
            size = last
        elif role == STOP and before == SEPARATOR:
            return at, last
        elif not (
            (role == SEPARATOR and before in (OPENING, SEPARATOR))
            or (role in (SEPARATOR, STOP, DASH) and size == start and c.peek(text, after) <= c.SPACE)
            or (role == STOP == before)
        ):
            return at, trimmed if role in (SEPARATOR, STOP) or before == OPENING else size
        at = after
    return at, size


@routine
def _is_punctuation(out: Text, start: int, end: int) -> bool:
    while start < end and out[start] in b" \n!\"'()*+,-./:;=?[\\]|":
        start += 1
    return start == end


@routine
def _put_special(text: Text, at: int, kind: int, out: Bytes, start: int, size: int) -> tuple[int, int]:
    """Writes a reference, line break or character that is not always plain. Returns both new positions."""
    byte, following = text[at], c.peek(text, at + 1)
    last = out[size - 1] if size > start else c.SPACE
    after, end = decode_entity(text, at, out, size) if byte == c.AMPERSAND else (at, size)
    if after == at:
        code, after = c.read_code(text, at)
        end = c.put_code(out, size, code)
    code = c.read_code(out, size)[0]
    if (code == c.NEWLINE and kind not in (m.ROW, m.HEADING)) or (code == m.LINE_BREAK and kind < m.ITEM):
        size = c.trim_space(out, start, size)
        size = c.put(out, size, c.NEWLINE) if size > start else size
        deepest = size + DEEPEST_INDENT
        while code == c.NEWLINE and start < size < deepest and c.starts(text, after, b"&#32;"):
            after, size = after + len(b"&#32;"), c.put(out, size, c.SPACE)
        return after, size
    if code <= c.SPACE or code == NO_BREAK_SPACE or FIRST_WIDE_SPACE <= code <= LAST_WIDE_SPACE:
        return after, c.put(out, size, c.SPACE) if last > c.SPACE else size
    if (c.starts(text, at, b"{|") or c.starts(text, at, b"|}")) and c.peek(text, at + 2) <= c.SPACE:
        return at + 2, size
    if byte == c.COMMA and last == c.SPACE and size > start and following <= c.SPACE:
        return after, c.put(out, c.trim_space(out, start, size), byte)
    starts_line = size == 0 or out[size - 1] == c.NEWLINE
    if (
        code == c.HASH
        and starts_line
        and not (c.is_letter(c.peek(text, after)) or c.is_digit(c.peek(text, after)))
    ):
        return after, c.put_all(out, size, b" #")  # Only headings start like headings.
    return after, end


@routine
def _plain_bytes(text: Text, at: int, last: int) -> int:
    """How many of the next bytes, up to VECTOR, are written as they are. `last` was written before them."""
    if at + VECTOR > len(text):
        byte = c.peek(text, at)
        return int(byte >= 0 and not c.is_among(byte, SPECIAL) and (last > c.SPACE or byte not in b" ,"))
    spaces = bits_within(text, at, c.SPACE, c.SPACE)
    bits = (spaces | bits_within(text, at, c.COMMA, c.COMMA)) & (spaces << 1 | (last <= c.SPACE))
    for run in range(0, len(SPECIAL), 2):
        bits |= bits_within(text, at, SPECIAL[run], SPECIAL[run + 1])
    return lowest_bit(bits | 1 << VECTOR)


@routine
def _put_words(text: Text, at: int, kind: int, out: Bytes, start: int) -> tuple[int, int]:
    """Writes the piece at `text[at]` to `out[start]`, without outer spaces. Returns both new positions."""
    first, size, last = at, start, c.SPACE
    first_end = m.LINE_BREAK if kind == m.ROW else m.BLOCK
    while c.peek(text, at) == c.SPACE or c.starts(text, at, IDEOGRAPHIC_SPACE):
        at += 1 if text[at] == c.SPACE else len(IDEOGRAPHIC_SPACE)
    while True:
        plain, count = at, VECTOR
        while count == VECTOR or (count and at + VECTOR > len(text)):
            count = _plain_bytes(text, at, last)
            at, last = at + count, text[at + count - 1] if count else last
        size = c.put_stretch(out, size, text, plain, at)
        if at == len(text) or first_end <= text[at] <= m.HEADING:
            is_debris = _is_punctuation(out, start, size) and find_byte(text, m.GAP, first, at) < at
            return at, start if is_debris else c.trim_space(out, start, size)
        if text[at] == m.GAP:
            at, size = _close_gap(text, at, out, start, size)
        elif text[at] < m.LINE_BREAK or text[at] == c.SPACE:
            at += 1
        else:
            at, size = _put_special(text, at, kind, out, start, size)
        last = out[size - 1] if size > start else c.SPACE


@routine
def _next_kind(mark: int, kind: int) -> int:
    """What follows a mark outside a row. `kind` is what was still due before it."""
    if mark == m.BLOCK:
        return kind
    return mark if mark in (m.INDENTED, m.ITEM, m.HEADING) else m.PARAGRAPH


@routine
def _add_cell(cells: Ints32, used: int, start: int, row: int, columns: int, rows: int) -> int:
    cells[used + g.START] = cells[used + g.END] = start
    cells[used + g.ROW], cells[used + g.COLUMNS], cells[used + g.ROWS] = row, columns, rows
    return used + g.CELL_FIELDS


@routine
def _read_cells(text: Text, at: int, in_grid: bool, grid: g.Grid) -> tuple[int, int]:
    """Gathers the rows from the mark at a position. Returns where they end, and the fields used.

    Outside a grid they end at the first paragraph or list item, which is no part of a cell there.
    """
    cells, words = grid.cells, grid.words
    size, used, row, prose = c.put(words, 0, c.SPACE), 0, 0, -1
    is_open = is_counted = has_text = False
    while at < len(text) and text[at] < m.GRID:
        mark = text[at]
        if mark == m.ROW:
            row += g.LONGEST_SPAN if c.peek(text, at + 1) == m.GROUP else is_counted
            prose, is_open, has_text, is_counted = -1, False, False, c.peek(text, at + 1) == m.COUNTED
        elif mark == m.CELL:
            columns, rows = read_spans(text, at + 1)
            used = _add_cell(cells, used, size, row, columns, rows)
            prose, is_open, is_counted = -1, True, is_counted or columns > 0
        elif prose < 0 and not in_grid and (mark > m.BLOCK or (mark == m.BLOCK and has_text)):
            prose = at
        start = c.put_all(words, size, b"  ")
        at, end = _put_words(text, at + 1, m.ROW, words, start)
        if end == start:
            continue
        if prose >= 0:
            return prose, used
        if not is_open:
            used, is_open = _add_cell(cells, used, size, row, 0, 1), True
        if size > cells[used - g.CELL_FIELDS + g.START]:
            size = g.put_joint(words, size, words[start])
        size, has_text = copy(words, size, words, start, end), True
        cells[used - g.CELL_FIELDS + g.END] = size
    return at, used


@routine
def _put_table(text: Text, at: int, in_grid: bool, grid: g.Grid, out: Bytes, start: int) -> tuple[int, int]:
    """As `_put_words`, for the rows from the mark at a position."""
    after, used = _read_cells(text, at, in_grid, grid)
    # Written further on and moved back, since a line may need a space in front.
    lines = part(out, start + after - at, len(out))
    end, line, size = g.put_table(grid, used, after - at, lines), 0, start
    while line < end:
        line_end = find_byte(lines, c.NEWLINE, line, end)
        if line < line_end:
            if lines[line] == c.HASH and not (c.is_letter(lines[line + 1]) or c.is_digit(lines[line + 1])):
                size = c.put(out, size, c.SPACE)
            size = copy(out, size, lines, line, line_end + 1)
        line = line_end + 1
    return after, max(start, size - 1)


@routine
def _start_line(kind: int, level: int, is_tight: bool, out: Bytes, size: int) -> int:
    size = copy(out, size, b"\n\n", 0, 0 if size == 0 else 1 if is_tight else 2)
    if kind == m.HEADING:
        return copy(out, size, b"###### ", 6 - level, 7)
    return c.put_all(out, size, b"- ") if kind == m.ITEM else size


@routine
def _drop_empty_sections(empty: Ints, level: int, size: int) -> int:
    """`empty` gives, by level, where the headings start that have nothing under them yet."""
    for deeper in range(level, LEVELS):
        size = min(size, empty[deeper]) if empty[deeper] >= 0 else size
        empty[deeper] = -1
    return size


@routine
def lay_out(text: Text, out: Bytes, summary: Bytes, empty: Ints, grid: g.Grid) -> tuple[int, int]:
    """Writes a page's text and summary, and returns their sizes."""
    at = size = level = summary_size = 0
    kind, line, lead_end = m.PARAGRAPH, m.PARAGRAPH, -1
    in_grid = False
    _drop_empty_sections(empty, 0, 0)
    while True:
        if kind == m.HEADING:
            lead_end = size if lead_end < 0 else lead_end
        start = _start_line(kind, level, kind == line and m.PARAGRAPH < kind < m.ROW, out, size)
        if kind == m.ROW:
            at, end = _put_table(text, at - 1, in_grid, grid, out, start)
        else:
            at, end = _put_words(text, at, kind, out, start)
        if end > start:
            if kind == m.HEADING:
                size = _drop_empty_sections(empty, level, size)
                empty[level] = size
                end = copy(out, _start_line(kind, level, False, out, size), out, start, end)
            elif line == m.HEADING:
                _drop_empty_sections(empty, 0, 0)
            if lead_end < 0 and (kind == m.PARAGRAPH or (kind == m.INDENTED and summary_size > 0)):
                summary_size = copy(summary, summary_size, out, size if summary_size else start, end)
            size, line = end, kind
        if end > start or kind == m.ROW:
            kind = m.PARAGRAPH
        if at == len(text):
            break
        mark, at = text[at], at + 1
        kind = m.ROW if mark in (m.ROW, m.CELL) or (in_grid and mark < m.ROW) else _next_kind(mark, kind)
        if mark >= m.GRID:
            in_grid, line = mark == m.GRID, m.HEADING if line == m.HEADING else m.PARAGRAPH
        if mark == m.HEADING:
            level, at = min(6, max(2, c.peek(text, at) - c.ZERO)), min(len(text), at + 1)
    size = _drop_empty_sections(empty, 0, size)
    return size, summary_size or copy(summary, 0, out, 0, size if lead_end < 0 else lead_end)
