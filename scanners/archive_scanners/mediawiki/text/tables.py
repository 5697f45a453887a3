"""The third pass: decides, once a table's end is known, whether it holds data, layout or no content."""

from archive_scanners.mediawiki.text import marks as t
from archive_scanners.native import Bytes, Ints32, routine
from archive_scanners.native.chars import put

# The fields of a stack entry.
START, KIND, ROWS, CELLS, ITEMS, HEADINGS_BEFORE, FIELDS = range(7)
#: With more list items per cell than this, a table only sets lists side by side.
MOST_ITEMS = 3


@routine
def classify_tables(text: Bytes, stack: Ints32) -> int:
    """Removes boxes and marks grids, in place, and returns the new size.

    A table that is never closed or that holds a heading stays as layout, so it hides no prose.
    """
    size = top = headings = 0
    in_row = False
    for at in range(len(text)):
        mark = text[size] = text[at]
        size += 1
        if not t.ITEM <= mark <= t.HEADING:
            continue
        if t.GRID <= mark <= t.BOX:
            top += FIELDS
            stack[top + START], stack[top + KIND], stack[top + HEADINGS_BEFORE] = size - 1, mark, headings
            stack[top + ROWS] = stack[top + CELLS] = stack[top + ITEMS] = 0
            text[size - 1] = t.LAYOUT
        elif mark == t.TABLE_END and top:
            kind = stack[top + KIND] if stack[top + HEADINGS_BEFORE] == headings else t.LAYOUT
            if kind == t.BOX:
                size = put(text, stack[top + START], t.BLOCK)
            elif (
                kind == t.GRID
                and stack[top + ROWS] > 1
                and stack[top + ITEMS] <= MOST_ITEMS * stack[top + CELLS]
            ):
                text[stack[top + START]] = t.GRID
            top -= FIELDS
            if top and kind != t.BOX and stack[top + KIND] == t.GRID:
                stack[top + KIND] = t.LAYOUT
        elif top:
            stack[top + ROWS] += mark == t.CELL and not in_row
            stack[top + CELLS] += mark == t.CELL
            stack[top + ITEMS] += mark == t.ITEM
        headings += mark == t.HEADING
        in_row = mark == t.CELL or (in_row and mark == t.ITEM)
    return size
