"""The second and third passes: markup that starts a line, and the tables that it makes.

Line ends become marks or spaces. At its end, a table is judged to hold data, layout or no content.
"""

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.text.html import skip_attributes
from archive_scanners.mediawiki.text.signs import TAKES_NO_ROOM, is_left_out, signs_of, table_mark
from archive_scanners.mediawiki.text.spans import put_spans
from archive_scanners.native import Bytes, Ints32, Text, copy, find_byte, part, routine
from archive_scanners.native import chars as c

DEEPEST_HEADING = 6
#: Space, and the marks that may stand before the markup that starts a line.
BLANK = bytes([c.SPACE, m.GAP, m.BLOCK])

# The fields of an open table on the stack.
START, KIND, ROWS, CELLS, ITEMS, HEADINGS_BEFORE, HIDDEN_FROM, HIDDEN_MARK, TABLE_FIELDS = range(9)
#: With more list items per cell than this, a table only sets lists side by side.
MOST_ITEMS = 3
TABLE_MARKS, SEARCHED_AT_ONCE = bytes([m.GRID, m.LAYOUT, m.BOX, m.HIDDEN_ROW, m.HIDDEN_CELL]), 1024


@routine
def _skip(line: Text, at: int, skipped: Text) -> int:
    while at < len(line) and line[at] in skipped:
        at += 1
    return at


@routine
def _put_cells(line: Text, at: int, is_header: bool, is_caption: bool, out: Bytes, size: int) -> int:
    while at <= len(line):
        start, end, may_be_attributes = at, at, True
        while end < len(line):
            byte = line[end]
            if byte == c.PIPE or (is_header and byte == c.BANG):
                if c.peek(line, end + 1) == byte:
                    break
                if byte == c.PIPE and may_be_attributes and c.peek(line, end + 1) != c.CLOSE_BRACE:
                    start, may_be_attributes = end + 1, False
            may_be_attributes &= byte != m.LINK
            end += 1
        signs = signs_of(part(line, at, start - 1), False) if start > at else 0
        # Templates such as {{yes}} bring the pipe that ends the attributes, and have taken it with them.
        start = skip_attributes(part(line, 0, end), start)
        if not signs & TAKES_NO_ROOM:
            size = c.put(out, size, m.CELL)
            size = c.put(out, size, m.CAPTION) if is_caption else put_spans(part(line, at, start), out, size)
        if is_left_out(signs, False):
            size = c.put(out, size, m.HIDDEN_CELL)
        size = copy(out, size, line, start, end)
        at = end + 2
    return size


@routine
def _put_table_line(line: Text, at: int, depth: int, out: Bytes, size: int) -> int:
    """Rows are also read outside any table, as a template may have opened one."""
    second = c.peek(line, at + 1) if line[at] == c.PIPE else 0
    if second == c.HYPHEN:
        signs = signs_of(part(line, _skip(line, at + 1, b"-"), len(line)), False)
        return c.put(out, size, m.HIDDEN_ROW if is_left_out(signs, False) else m.ROW)
    if second == c.CLOSE_BRACE:
        return copy(out, c.put(out, size, m.TABLE_END), line, at + 2, len(line))
    if second == c.PLUS:
        return c.put(out, _put_cells(line, at + 2, False, True, out, c.put(out, size, m.ROW)), m.ROW)
    equals = find_byte(line, c.EQUALS, at, len(line))
    if not depth and equals < len(line) and skip_attributes(line, at + 1) == at + 1:
        is_argument = (
            min(find_byte(line, c.PIPE, at + 1, equals), find_byte(line, m.LINK, at, equals)) == equals
        )
        if is_argument:  # Of a template that is broken.
            return c.put(out, size, m.PARAGRAPH)
    size = _put_cells(line, at + 1, line[at] == c.BANG, False, out, size)
    return size if depth else c.put(out, size, m.BLOCK)


@routine
def _put_heading(line: Text, at: int, out: Bytes, size: int) -> int:
    start, last = _skip(line, at, b"="), len(line)
    while last > start and (line[last - 1] in BLANK or line[last - 1] == m.BREAK):
        last -= 1
    if line[last - 1] != c.EQUALS and start - at > 1:
        last = _skip(line, c.find(line, b"==", start, len(line)), b"=")
    end = last
    while end > start and line[end - 1] == c.EQUALS:
        end -= 1
    level = min(DEEPEST_HEADING, min(start - at, last - end))
    if level:
        size = c.put(out, c.put(out, size, m.HEADING), c.ZERO + level)
        size = copy(out, size, line, start, end)
    else:
        last = start if start - at > 1 else at
    return copy(out, c.put(out, size, m.PARAGRAPH), line, last, len(line))


@routine
def _put_text_line(line: Text, first: int, out: Bytes, size: int) -> int:
    """`first` is the position of the first byte that is not blank."""
    at = first if first == 0 or line[first - 1] == m.GAP else 0
    end = _skip(line, at, b"*#:;")
    if c.peek(line, _skip(line, end, b" ")) == c.STAR:
        end = _skip(line, end, b" *")  # MediaWiki shows such a star, but its author meant a list.
    if c.starts(line, at, b"----"):
        return copy(out, c.put(out, size, m.BLOCK), line, _skip(line, at, b"-"), len(line))
    is_preformatted = first > 0 and _skip(line, 0, b" ") == first and not m.BLOCK <= line[first] < c.SPACE
    if end == at and not is_preformatted:
        return c.put(out, c.put_all(out, size, line), c.SPACE)
    mark = m.ITEM if _skip(line, at, b":;") < end else m.INDENTED
    return c.put(out, copy(out, c.put(out, size, mark), line, end, len(line)), m.PARAGRAPH)


@routine
def mark_lines(text: Text, out: Bytes) -> int:
    """Writes a page with marks in place of its line markup, and returns the size."""
    at = size = depth = 0
    while at < len(text):
        line = part(text, at, find_byte(text, c.NEWLINE, at, len(text)))
        at += len(line) + 1
        first = _skip(line, 0, BLANK)
        byte, table = c.peek(line, first), _skip(line, _skip(line, first, b":"), BLANK)
        if first == len(line):
            size = c.put(out, size, m.BLOCK if len(line) else m.PARAGRAPH)
        elif c.starts(line, table, b"{|"):
            size, depth = c.put(out, size, table_mark(signs_of(line, True))), depth + 1
        elif byte == c.PIPE or (
            byte == c.BANG
            and (
                depth > 0
                or c.peek(line, first + 1) == c.SPACE
                or find_byte(line, c.PIPE, 0, len(line)) < len(line)
            )
        ):
            size = c.put(out, _put_table_line(line, first, depth, out, size), c.SPACE)
            depth = max(0, depth - c.starts(line, first, b"|}"))
        elif byte == c.EQUALS and (first == 0 or c.starts(line, first, b"==")):
            size = c.put(out, _put_heading(line, first, out, size), c.SPACE)
        else:
            size = _put_text_line(line, first, out, size)
    return size


@routine
def _skip_hidden(text: Bytes, size: int, table: Ints32, has_heading: bool) -> int:
    """Takes back the hidden row or cell that the last mark ends, and notes one that it starts."""
    mark = text[size - 1]
    if table[HIDDEN_MARK] == m.HIDDEN_ROW and mark in (m.CELL, m.HIDDEN_CELL):
        return size
    if table[HIDDEN_MARK] and not has_heading:
        size = c.put(text, table[HIDDEN_FROM], mark)
    table[HIDDEN_FROM], table[HIDDEN_MARK] = size - 1, mark if mark >= m.HIDDEN_ROW else 0
    return size


@routine
def _next_table(text: Text, at: int) -> int:
    """The first mark that matters outside a table. A piece at a time, so that no search is long in vain."""
    while at < len(text):
        end = found = min(len(text), at + SEARCHED_AT_ONCE)
        for mark in range(len(TABLE_MARKS)):
            found = find_byte(text, TABLE_MARKS[mark], at, found)
        if found < end:
            return found
        at = end
    return at


@routine
def classify_tables(text: Bytes, stack: Ints32) -> int:
    """Removes boxes and hidden rows and cells and marks grids, in place, and returns the new size.

    A table that is never closed or that holds a heading stays as layout, so it hides no prose.
    """
    at = size = top = headings = 0
    in_row = False
    while at < len(text):
        if not top:
            start, at = at, _next_table(text, at)
            size = copy(text, size, text, start, at)
            if at == len(text):
                break
        mark = text[size] = text[at]
        at, size = at + 1, size + 1
        if not m.ITEM <= mark < c.SPACE:
            continue
        if top and (
            mark >= m.HIDDEN_ROW or (stack[top + HIDDEN_MARK] and mark in (m.ROW, m.CELL, m.TABLE_END))
        ):
            has_heading = stack[top + HEADINGS_BEFORE] < headings
            size = _skip_hidden(text, size, part(stack, top, top + TABLE_FIELDS), has_heading)
        if mark >= m.HIDDEN_ROW:
            mark = text[size - 1] = m.ROW if mark == m.HIDDEN_ROW else m.CELL
        if m.GRID <= mark <= m.BOX:
            top += TABLE_FIELDS
            stack[top + START], stack[top + KIND], stack[top + HEADINGS_BEFORE] = size - 1, mark, headings
            stack[top + ROWS] = stack[top + CELLS] = stack[top + ITEMS] = stack[top + HIDDEN_MARK] = 0
            text[size - 1] = m.LAYOUT
        elif mark == m.TABLE_END and top:
            kind = stack[top + KIND] if stack[top + HEADINGS_BEFORE] == headings else m.LAYOUT
            if kind == m.BOX:
                size = c.put(text, stack[top + START], m.BLOCK)
            elif (
                kind == m.GRID
                and stack[top + ROWS] > 1
                and stack[top + ITEMS] <= MOST_ITEMS * stack[top + CELLS]
            ):
                text[stack[top + START]] = m.GRID
            top -= TABLE_FIELDS
            if top and kind != m.BOX and stack[top + KIND] == m.GRID:
                stack[top + KIND] = m.LAYOUT
        elif top:
            stack[top + ROWS] += mark == m.CELL and not in_row
            stack[top + CELLS] += mark == m.CELL
            stack[top + ITEMS] += mark == m.ITEM
        headings += mark == m.HEADING
        in_row = mark == m.CELL or (in_row and mark == m.ITEM)
    return size
