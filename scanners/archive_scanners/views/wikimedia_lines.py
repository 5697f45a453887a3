"""Kernels that pick a wiki's lines from a block of a bulk file, and read their fields."""

from typing import NamedTuple

from archive_scanners.native import Ints, Text, copy, find_byte, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings
from archive_scanners.views.lines import read_number

#: The slots of a tally.
GOOD_LINES, BAD_LINES, UNTITLED_LINES, TALLIES = range(4)
FOREIGN = -1
FIRST_LETTER = ord("A")


class Codes(NamedTuple):
    """The first fields that name a wanted wiki."""

    #: Their hashes, in ascending order.
    keys: Ints
    places: Ints
    #: The place of all other lines.
    otherwise: int


class Shape(NamedTuple):
    """The title is always the second field."""

    separator: int
    least_fields: int
    most_fields: int
    #: Counted from 0, or from the end.
    views_field: int
    #: Whether the third field may be a page id, and the last is a series, which may be empty.
    is_complete: int


class Lines(NamedTuple):
    #: Of each line's last field.
    starts: Ints
    ends: Ints
    totals: Ints
    #: The first line of each page, and then the number of lines.
    firsts: Ints


@kernel
def list_lines(block: Text, codes: Codes, starts: Ints, places: Ints) -> int:
    """Lists where each row starts, and its wiki's place. Empty lines and comments are no rows."""
    at, rows, place, code = 1, 0, 0, part(block, 0, 1)
    while at < len(block):
        end = find_byte(block, c.NEWLINE, at, len(block))
        if end > at and block[at] != c.HASH:
            # Nearly every line starts as the one before it did.
            if not c.starts(block, at, code):
                code = part(block, at, find_byte(block, c.SPACE, at, end) + 1)
                found = c.search_sorted(codes.keys, c.hash_bytes(1, code, 0, len(code) - 1))
                place = codes.places[found] if found >= 0 else codes.otherwise
            starts[rows], places[rows] = at, place
            rows += 1
        at = end + 1
    return rows


@routine
def _trimmed(block: Text, end: int, is_complete: int) -> int:
    """Trailing spaces go, but not the one before an empty series, since the total is found from the end."""
    short = end
    while block[short - 1] == c.SPACE:
        short -= 1
    if short == end:
        return end
    if not is_complete:
        return end if c.TAB <= block[short - 1] <= c.RETURN else short
    count = short
    while c.is_digit(block[count - 1]):
        count -= 1
    return short if count < short and FIRST_LETTER <= block[count - 1] <= c.UNDERSCORE else end


@routine
def _mark_fields(block: Text, start: int, shape: Shape, marks: Ints) -> int:
    """Field `i` lies between `marks[i]` and `marks[i + 1]`. Counts them, up to one too many."""
    end = _trimmed(block, find_byte(block, c.NEWLINE, start, len(block)), shape.is_complete)
    width, marks[0] = 0, start - 1
    while marks[width] < end and width <= shape.most_fields:
        marks[width + 1] = find_byte(block, shape.separator, marks[width] + 1, end)
        width += 1
    return width


@routine
def _number(block: Text, marks: Ints, field: int) -> int:
    return read_number(block, marks[field] + 1, marks[field + 1])


@kernel
def read_lines(
    block: Text,
    starts: Ints,
    shape: Shape,
    marks: Ints,
    lines: Lines,
    titles: Strings,
    ids: Ints,
    tally: Ints,
) -> int:
    """Returns the number of pages. Those are runs of lines, such as one page's for desktop and mobile."""
    pages, last = 0, part(block, 0, 0)
    for row in range(len(starts)):
        width, views = _mark_fields(block, starts[row], shape, marks), -1
        if shape.least_fields <= width <= shape.most_fields:
            views = _number(block, marks, shape.views_field + (width if shape.views_field < 0 else 0))
        if views < 0:
            tally[BAD_LINES] += 1
            continue
        start, end = marks[1] + 1, marks[2]
        # "-" collects the requests whose title is unknown, under whatever page id.
        if start == end or c.equals(block, start, end, b"-"):
            tally[UNTITLED_LINES] += 1
            continue
        line, page_id = tally[GOOD_LINES], _number(block, marks, 2) if shape.is_complete else -1
        if not pages or page_id != ids[pages - 1] or not c.equals(block, start, end, last):
            titles.offsets[pages + 1] = copy(titles.data, titles.offsets[pages], block, start, end)
            lines.firsts[pages], ids[pages] = line, page_id
            pages, last = pages + 1, part(block, start, end)
        lines.starts[line], lines.ends[line], lines.totals[line] = marks[width - 1] + 1, marks[width], views
        tally[GOOD_LINES] = line + 1
    lines.firsts[pages] = tally[GOOD_LINES]
    return pages
