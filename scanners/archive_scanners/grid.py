"""Writes the cells of a table as lines in which every column keeps its place. See docs/text.md.

The readers of wikitext and of HTML both gather cells, and leave the rest to `put_table`.
"""

from typing import NamedTuple

from archive_scanners.native import Bytes, Ints32, Text, copy, find_byte, new_bytes, new_ints32, part, routine
from archive_scanners.native import chars as c

LONGEST_SPAN = MOST_COLUMNS = 1000
#: A table's lines may be this many times as long as its content.
TABLE_GROWTH = 16
#: Fewer capitals below one another are more likely a list, as of groups or grades.
SHORTEST_UPRIGHT_WORD = 4

#: The fields of a cell. START and END are positions in `words`. A caption has no COLUMNS.
START, END, ROW, ROWS, COLUMNS, COLUMN, CELL_FIELDS = range(7)
#: Ways to write a table, from the longest to the shortest.
REPEATED, PADDED, RAGGED = range(3)


class Grid(NamedTuple):
    words: Bytes
    cells: Ints32
    #: By column, first the row at which it is free again, and later the last cell written in it.
    above: Ints32


def new_grid(size: int, cells: int) -> Grid:
    return Grid(new_bytes(size), new_ints32(CELL_FIELDS * cells), new_ints32(MOST_COLUMNS))


@routine
def put_joint(out: Bytes, size: int, following: int) -> int:
    """Writes the two bytes or one that part two lines of a cell, given the first byte of the second."""
    is_parted = out[size - 1] in b".,;:/&(-" or following in b"(,;&"
    return c.put_all(out, size, b" ") if is_parted else c.put_all(out, size, b"; ")


@routine
def _place(cells: Ints32, free_at: Ints32, most_steps: int) -> tuple[int, int]:
    """Gives each cell its column. Returns the first and last column with text, or -1 for too wide a table."""
    column = known = last = 0
    first, row = MOST_COLUMNS, -1
    for cell in range(0, len(cells), CELL_FIELDS):
        if not cells[cell + COLUMNS]:
            continue
        column, row = column if cells[cell + ROW] == row else 0, cells[cell + ROW]
        while column < known and free_at[column] > row:
            column, most_steps = column + 1, most_steps - 1
        if cells[cell + END] > cells[cell + START]:
            first, last = min(first, column), max(last, column)
        if most_steps < 0 or last >= MOST_COLUMNS:
            return -1, -1
        cells[cell + COLUMN], after = column, min(MOST_COLUMNS, column + cells[cell + COLUMNS])
        if cells[cell + ROWS] > 1:
            while known < after:
                free_at[known], known = 0, known + 1
            for covered in range(column, after):
                free_at[covered] = max(free_at[covered], row + cells[cell + ROWS])
        column = after
    return min(first, last), last


@routine
def _is_upright_word(words: Text) -> bool:
    """Whether each line is one capital, which is how a tall and narrow cell is labelled."""
    at = letters = 0
    while at < len(words):
        code, at = c.read_code(words, at)
        if c.lower_code(code) == code or (at < len(words) and not c.starts(words, at, b"; ")):
            return False
        at, letters = at + 2, letters + 1
    return letters >= SHORTEST_UPRIGHT_WORD


@routine
def _put_cell(grid: Grid, cell: int, out: Bytes, size: int) -> int:
    words = part(grid.words, grid.cells[cell + START], grid.cells[cell + END])
    if grid.cells[cell + ROWS] > 1 and _is_upright_word(words):
        for byte in range(len(words)):
            size = size if words[byte] in b"; " else c.put(out, size, words[byte])
        return size
    at, bar = 0, find_byte(words, c.PIPE, 0, len(words))
    while bar < len(words):
        if c.peek(words, bar - 1) <= c.SPACE and c.peek(words, bar + 1) <= c.SPACE:
            at, size = bar, c.put(out, copy(out, size, words, at, bar), c.BACKSLASH)
        bar = find_byte(words, c.PIPE, bar + 1, len(words))
    return copy(out, size, words, at, len(words))


@routine
def _put_row(
    grid: Grid, cell: int, end: int, first: int, last: int, way: int, out: Bytes, size: int, limit: int
) -> int:
    """Writes the cells from `cell` to `end` and those that reach down to them, until `limit` is passed."""
    cells, row = grid.cells, grid.cells[cell + ROW]
    for column in range(first, last + 1):
        if size > limit:
            break
        size = c.put_all(out, size, b" | ") if column > first else size
        while cell < end and cells[cell + COLUMN] < column:
            cell += CELL_FIELDS
        above = grid.above[column]
        if cell < end and cells[cell + COLUMN] == column:
            grid.above[column], size = cell, _put_cell(grid, cell, out, size)
        elif way == REPEATED and above >= 0 and cells[above + ROW] + cells[above + ROWS] > row:
            size = _put_cell(grid, above, out, size)
    return size


@routine
def _put_rows(grid: Grid, used: int, first: int, last: int, way: int, out: Bytes, limit: int) -> int:
    """Writes a line, which may be empty, for each row and caption."""
    cells, size, cell, has_rows = grid.cells, 0, 0, False
    for column in range(last + 1):
        grid.above[column] = -1
    while cell < used and size <= limit:
        end, has_text = cell + CELL_FIELDS, cells[cell + END] > cells[cell + START]
        is_row = cells[cell + COLUMNS] > 0
        while is_row and end < used and cells[end + COLUMNS] and cells[end + ROW] == cells[cell + ROW]:
            end, has_text = end + CELL_FIELDS, has_text or cells[end + END] > cells[end + START]
        if has_text and is_row and way != RAGGED:
            size, has_rows = _put_row(grid, cell, end, first, last, way, out, size, limit), True
        elif has_text:
            for each in range(cell, end, CELL_FIELDS):
                size = _put_cell(grid, each, out, c.put_all(out, size, b" | ") if each > cell else size)
            # Text that strays between two rows must not cut the table in two.
            for _ in range(last - first if has_rows else 0):
                size = c.put_all(out, size, b" | ") if size <= limit else size
        cell, size = end, c.put(out, size, c.NEWLINE)
    return size


@routine
def put_table(grid: Grid, used: int, content: int, out: Bytes) -> int:
    """Writes a line for each row in the first `used` fields of `grid.cells`, and returns the size.

    A row without text of its own gives an empty line. `content` is the table's size, with at least a
    byte for each cell. `out` needs room for TABLE_GROWTH times that, and twice the longest cell.
    """
    limit = TABLE_GROWTH * content
    first, last = _place(part(grid.cells, 0, used), grid.above, limit)
    for way in range(REPEATED, RAGGED if first >= 0 else REPEATED):
        size = _put_rows(grid, used, first, last, way, out, limit)
        if size <= limit:
            return size
    return _put_rows(grid, used, 0, 0, RAGGED, out, limit)
