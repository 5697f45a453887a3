"""The days within a monthly file's rows.

`pageview_complete` writes A3C12 for 3 views on the 1st and 12 on the 3rd. `pagecounts-ez` writes
comma-joined items that each open with a day's letter, followed by hours' letters and counts.
"""

from datetime import date
from typing import NamedTuple

import numpy as np

from archive_scanners.native import Ints, Text, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.pageviews.arrays import NO_DAY, Integers, day_number
from archive_scanners.pageviews.fields import Fields, read_number
from archive_scanners.pageviews.output import Counts

#: The slot for views whose day a row does not tell.
_UNDATED = 31
_FIRST_LETTER = ord("A")


class _Lines(NamedTuple):
    starts: Ints
    ends: Ints
    totals: Ints
    #: The first line of each page, and then the number of lines.
    firsts: Ints


class _Month(NamedTuple):
    first_day: int
    days: int
    by_hour: int


class _Rows(NamedTuple):
    pages: Ints
    days: Ints
    views: Ints
    rows: Ints


def views_by_day(
    fields: Fields, totals: Integers, firsts: Integers, last_day: date, by_hour: bool
) -> tuple[Counts, Integers]:
    """A row for each page and day with views, and its page. A page's rows always add up to its totals."""
    lines = (*fields.bounds(-1), totals, np.append(firsts, len(totals)))
    month = _Month(day_number(last_day.replace(day=1)), last_day.day, by_hour)
    columns = np.empty((len(_Rows._fields), len(firsts) * (_UNDATED + 1)), np.int64)
    size = spread_series(fields.block, lines, month, np.zeros(_UNDATED + 1, np.int64), tuple(columns))
    return Counts(*columns[1:, :size].copy()), columns[0, :size]


@routine
def _add_series(series: Text, month: _Month, sums: Ints, sign: int) -> int:
    """Adds each count to its day, and returns their sum."""
    at = dated = day = 0
    while at < len(series):
        if not month.by_hour or at == 0 or series[at - 1] == c.COMMA:
            day = series[at] - _FIRST_LETTER
        end = at + 1
        while end < len(series) and c.is_digit(series[end]):
            end += 1
        count = read_number(series, at + 1, end)
        if 0 <= day < month.days and count > 0 and dated < 1 << 60:
            sums[day] += sign * count
            dated += count
        at = end
    return dated


@routine
def _put_days(out: _Rows, size: int, page: int, rows: int, first_day: int, sums: Ints) -> int:
    """Empties `sums`. A page without views still gets a row."""
    for slot in range(_UNDATED + 1):
        if sums[slot] or (rows and slot == _UNDATED):
            out.pages[size], out.views[size], out.rows[size] = page, sums[slot], rows
            out.days[size] = NO_DAY if slot == _UNDATED else first_day + slot
            size, rows, sums[slot] = size + 1, 0, 0
    return size


@kernel
def spread_series(block: Text, lines: _Lines, month: _Month, sums: Ints, out: _Rows) -> int:
    size = 0
    for page in range(len(lines.firsts) - 1):
        first, last = lines.firsts[page], lines.firsts[page + 1]
        for line in range(first, last):
            series = part(block, lines.starts[line], lines.ends[line])
            dated = _add_series(series, month, sums, 1)
            # A series that claims more than its total is not believed.
            if dated > lines.totals[line]:
                dated -= _add_series(series, month, sums, -1)
            sums[_UNDATED] += lines.totals[line] - dated
        size = _put_days(out, size, page, last - first, month.first_day, sums)
    return size
