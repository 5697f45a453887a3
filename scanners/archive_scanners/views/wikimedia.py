"""Wikimedia's bulk files, a block of lines at a time.

A monthly file's rows have a series of days. `pageview_complete` writes A3C12 for 3 views on the 1st and 12
on the 3rd. `pagecounts-ez` writes comma-joined items that each open with a day's letter, followed by hours'
letters and counts.
"""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from archive_scanners.mediawiki.site import Site
from archive_scanners.native import Ints, Text, kernel, new_ints, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import new_strings, to_arrow
from archive_scanners.views.arrays import NO_DAY, Integers, day_number, holding, replaced
from archive_scanners.views.description import CLICKSTREAM, COMPLETE, EZ, HOURLY, ViewsFile
from archive_scanners.views.lines import Blocks, read_number
from archive_scanners.views.output import MALFORMED, NO_TITLE, OTHER_PROJECT, Counts, Output, series_of
from archive_scanners.views.projects import Wikis
from archive_scanners.views.wikimedia_lines import (
    BAD_LINES,
    FIRST_LETTER,
    FOREIGN,
    TALLIES,
    UNTITLED_LINES,
    Codes,
    Lines,
    Shape,
    list_lines,
    read_lines,
)

_SHAPES = {
    HOURLY: Shape(c.SPACE, 4, 4, 2, False),
    EZ: Shape(c.SPACE, 3, 4, 2, False),
    COMPLETE: Shape(c.SPACE, 5, 6, -2, True),
    CLICKSTREAM: Shape(c.TAB, 4, 4, 3, False),
}

#: The slot for views whose day a row does not tell.
_UNDATED = 31


def scan_wikimedia(output: Output, file: ViewsFile, wikis: Wikis, by_day: bool) -> None:
    sites, codes = _wanted(file, wikis)
    for block in Blocks(output.job, file, lambda line: _is_cut(line, _SHAPES[file.format])):
        listed = np.empty((2, len(block) // 2), np.int64)
        starts, places = listed[:, : list_lines(block, codes, *listed)]
        is_own = places != FOREIGN
        output.skip(OTHER_PROJECT, len(places) - np.count_nonzero(is_own))
        for place in np.flatnonzero(np.bincount(places[is_own])):
            _write(output, file, sites[place], block, starts[places == place], by_day)


def has_series(file: ViewsFile, by_day: bool) -> bool:
    return by_day and file.dated and not file.only_day


def _wanted(file: ViewsFile, wikis: Wikis) -> tuple[list[Site], Codes]:
    if file.format == CLICKSTREAM:
        return [site for site in wikis.sites if site.id == file.default_site], Codes(
            new_ints(0), new_ints(0), 0
        )
    named = {c.hash_word(code): place for place, each in enumerate(wikis.projects) for code in each.codes()}
    keys, places = np.array(sorted(named.items()), np.int64).reshape(-1, 2).T.copy()
    return list(wikis.projects.values()), Codes(keys.data, places.data, FOREIGN)


def _is_cut(line: bytes, shape: Shape) -> bool:
    fields = line.rstrip().split(bytes([shape.separator]))
    if line.startswith(b"#"):
        return False
    if len(fields) < shape.least_fields or not fields[shape.views_field].isdigit():
        return True
    # A line cut after its page id would pass for one of five fields.
    return bool(shape.is_complete) and not re.fullmatch(rb"([A-_]\d+)+", fields[-1])


def _write(output: Output, file: ViewsFile, site: Site, block: bytes, starts: Integers, by_day: bool) -> None:
    shape, tally = _SHAPES[file.format], np.zeros(TALLIES, np.int64)
    lines = Lines(*(new_ints(len(starts) + 1) for _ in Lines._fields))
    names, ids = new_strings(len(starts), len(block)), np.empty(len(starts), np.int64)
    pages = read_lines(block, starts, shape, new_ints(shape.most_fields + 2), lines, names, ids, tally)
    output.skip(MALFORMED, tally[BAD_LINES])
    output.skip(NO_TITLE, tally[UNTITLED_LINES])
    if not pages:
        return
    titles, ids = to_arrow(names, pages).view(pa.binary()), ids[:pages]
    titles = replaced(titles, holding(titles, b"\\"), _without_quoting)
    lines = lines._replace(firsts=lines.firsts[: pages + 1])
    if has_series(file, by_day):
        assert file.last_day
        output.write_titles(site, titles, ids, *_views_by_day(block, lines, file.last_day, file.format == EZ))
    else:
        days = np.full(pages, day_number(file.only_day if by_day else None))
        firsts = np.asarray(lines.firsts)
        views = np.add.reduceat(np.asarray(lines.totals)[: firsts[-1]], firsts[:-1])
        output.write_titles(site, titles, ids, Counts(days, views, np.diff(firsts)))


def _without_quoting(title: bytes) -> bytes:
    """Undoes Spark's quoting of titles that hold a quote. A bare "Heroes" keeps its own."""
    is_quoted = title.startswith(b'"') and title.endswith(b'"') and b'\\"' in title
    return re.sub(rb'\\(["\\])', rb"\1", title[1:-1]) if is_quoted else title


class _Month(NamedTuple):
    first_day: int
    days: int
    by_hour: int


class _Rows(NamedTuple):
    pages: Ints
    days: Ints
    views: Ints
    rows: Ints
    #: Where each row's series starts among `_Days`, and then where the last one ends.
    offsets: Ints


class _Days(NamedTuple):
    days: Ints
    views: Ints


def _views_by_day(block: bytes, lines: Lines, last_day: date, by_hour: bool) -> tuple[Counts, Integers]:
    """For each page a row with its series, and one for views without a day. They add up to its totals.

    Also gives each row's page.
    """
    count = len(lines.firsts) - 1
    month = _Month(day_number(last_day.replace(day=1)), last_day.day, by_hour)
    rows = np.zeros((len(_Rows._fields), 2 * count + 1), np.int64)
    each_day = np.empty((len(_Days._fields), count * _UNDATED), np.int64)
    sums = np.zeros(_UNDATED + 1, np.int64)
    size = spread_series(block, lines, month, sums, tuple(rows), tuple(each_day))
    pages, days, views, counted = rows[:-1, :size]
    offsets = rows[-1, : size + 1]
    return Counts(days, views, counted, series_of(offsets, *each_day[:, : offsets[-1]].copy())), pages


@routine
def _add_series(series: Text, month: _Month, sums: Ints, sign: int) -> int:
    """Adds each count to its day, and returns their sum."""
    at = dated = day = 0
    while at < len(series):
        if not month.by_hour or at == 0 or series[at - 1] == c.COMMA:
            day = series[at] - FIRST_LETTER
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
def _put_row(out: _Rows, size: int, page: int, day: int, views: int, rows: int, end: int) -> int:
    out.pages[size], out.days[size], out.views[size], out.rows[size] = page, day, views, rows
    out.offsets[size + 1] = end
    return size + 1


@routine
def _put_page(out: _Rows, series: _Days, size: int, page: int, rows: int, first_day: int, sums: Ints) -> int:
    """Empties `sums`. A page without views still gets a row."""
    start = end = out.offsets[size]
    total = 0
    for slot in range(_UNDATED):
        if sums[slot]:
            series.days[end], series.views[end] = first_day + slot, sums[slot]
            end, total, sums[slot] = end + 1, total + sums[slot], 0
    if end > start:
        size, rows = _put_row(out, size, page, series.days[start], total, rows, end), 0
    if rows or sums[_UNDATED]:
        size, sums[_UNDATED] = _put_row(out, size, page, NO_DAY, sums[_UNDATED], rows, end), 0
    return size


@kernel
def spread_series(block: Text, lines: Lines, month: _Month, sums: Ints, out: _Rows, days: _Days) -> int:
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
        size = _put_page(out, days, size, page, last - first, month.first_day, sums)
    return size
