"""Wikimedia's bulk files, a block of lines at a time.

A monthly file's rows have a series of days. `pageview_complete` writes A3C12 for 3 views on the 1st and 12
on the 3rd. `pagecounts-ez` writes comma-joined items that each open with a day's letter, followed by hours'
letters and counts.
"""

import re
from datetime import date
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.mediawiki.site import Site
from archive_scanners.native import Ints, Text, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.chars import NEWLINE
from archive_scanners.views.arrays import NO_DAY, Integers, as_mask, binaries, day_number, replaced, take
from archive_scanners.views.description import CLICKSTREAM, COMPLETE, EZ, HOURLY, ViewsFile
from archive_scanners.views.lines import Blocks, Fields, read_number
from archive_scanners.views.output import MALFORMED, NO_TITLE, OTHER_PROJECT, Counts, Output, series_of
from archive_scanners.views.projects import Wikis

#: The least and the most fields of a line, and the one with the views. The title is always the second.
_SHAPES = {HOURLY: (4, 4, 2), EZ: (3, 4, 2), COMPLETE: (5, 6, -2), CLICKSTREAM: (4, 4, 3)}

#: The slot for views whose day a row does not tell.
_UNDATED = 31
_FIRST_LETTER = ord("A")


def scan_wikimedia(output: Output, file: ViewsFile, wikis: Wikis, by_day: bool) -> None:
    codes = {site: [code.encode() for code in project.codes()] for project, site in wikis.projects.items()}
    for block in Blocks(output.job, file, lambda line: _is_cut(line, file.format)):
        initials = _count_initials(block)
        # Empty lines and comments are no rows.
        others = initials.sum() - initials[NEWLINE] - initials[ord("#")]
        if file.format == CLICKSTREAM:
            fields = _split(block, file.format)
            starts, _ = fields.bounds(0)
            fields.keep((fields.data[starts] != NEWLINE) & (fields.data[starts] != ord("#")))
            site = next(site for site in wikis.sites if site.id == file.default_site)
            _write(output, file, site, fields, by_day)
            continue
        for site, names in codes.items():
            if any(initials[name[0]] for name in names) and (
                lines := _lines_of_project(block, names, file.format)
            ):
                others -= len(lines)
                _write(output, file, site, lines, by_day)
        output.skip(OTHER_PROJECT, others)


def has_series(file: ViewsFile, by_day: bool) -> bool:
    return by_day and file.dated and not file.only_day


def _count_initials(block: bytes) -> Integers:
    """How many lines start with each byte."""
    data = np.frombuffer(block, np.uint8)
    return np.bincount(data[np.flatnonzero(data[:-1] == NEWLINE) + 1], minlength=256)


def _lines_of_project(block: bytes, codes: list[bytes], kind: str) -> Fields | None:
    # Files are sorted by project, so one search for what its codes share rules out most blocks.
    ends = zip(min(codes), max(codes), strict=False)
    opening = b"\n" + bytes(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], ends))
    start = block.find(opening)
    if start < 0:
        return None
    end = block.find(b"\n", block.rfind(opening, 0, -1) + 1)
    fields = _split(block[start : end + 1], kind)
    fields.keep(as_mask(pc.is_in(fields.text(0), binaries(codes))))
    return fields


def _split(block: bytes, kind: str) -> Fields:
    separator = b"\t" if kind == CLICKSTREAM else b" "
    fields = Fields(block, separator)
    if not (fields.data[fields.bounds(-1)[1] - 1] == ord(" ")).any():
        return fields
    # Trailing spaces go, but not the one before an empty series, since the total is found from the end.
    return Fields(
        re.sub(rb"([A-_]\d+) +\n" if kind == COMPLETE else rb"(\S) +\n", rb"\1\n", block), separator
    )


def _is_cut(line: bytes, kind: str) -> bool:
    fields = line.rstrip().split(b"\t" if kind == CLICKSTREAM else b" ")
    least, _, views = _SHAPES[kind]
    if line.startswith(b"#"):
        return False
    if len(fields) < least or not fields[views].isdigit():
        return True
    # A line cut after its page id would pass for one of five fields.
    return kind == COMPLETE and not re.fullmatch(rb"([A-_]\d+)+", fields[-1])


def _write(output: Output, file: ViewsFile, site: Site, fields: Fields, by_day: bool) -> None:
    least, most, views_field = _SHAPES[file.format]
    output.skip(MALFORMED, fields.keep((fields.widths >= least) & (fields.widths <= most)))
    views = fields.numbers(views_field)
    output.skip(MALFORMED, fields.keep(views >= 0))
    starts, ends = fields.bounds(1)
    # "-" collects the requests whose title is unknown, under whatever page id.
    titled = (ends - starts > 1) | ((ends > starts) & (fields.data[starts] != ord("-")))
    output.skip(NO_TITLE, fields.keep(titled))
    if not len(fields):
        return
    views = views[views >= 0][titled]
    titles = fields.text(1)
    ids = fields.numbers(2) if file.format == COMPLETE else np.full(len(fields), -1)
    # A page's lines for desktop, mobile web and app are neighbours; merging them halves the later work.
    is_first = np.append(True, as_mask(pc.not_equal(titles[1:], titles[:-1])) | (ids[1:] != ids[:-1]))
    firsts = np.flatnonzero(is_first)
    titles, ids = _unquoted(take(titles, firsts)), ids[firsts]
    if has_series(file, by_day):
        assert file.last_day
        output.write_titles(
            site, titles, ids, *_views_by_day(fields, views, firsts, file.last_day, file.format == EZ)
        )
    else:
        days = np.full(len(firsts), day_number(file.only_day if by_day else None))
        counts = Counts(days, np.add.reduceat(views, firsts), np.diff(firsts, append=len(fields)))
        output.write_titles(site, titles, ids, counts)


def _unquoted(titles: pa.Array) -> pa.Array:
    """Undoes Spark's quoting of titles that hold a quote. A bare "Heroes" keeps its own."""
    return replaced(titles, pc.starts_with(titles, '"'), _without_quoting)


def _without_quoting(title: bytes) -> bytes:
    return re.sub(rb'\\(["\\])', rb"\1", title[1:-1]) if b'\\"' in title and title.endswith(b'"') else title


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
    #: Where each row's series starts among `_Days`, and then where the last one ends.
    offsets: Ints


class _Days(NamedTuple):
    days: Ints
    views: Ints


def _views_by_day(
    fields: Fields, totals: Integers, firsts: Integers, last_day: date, by_hour: bool
) -> tuple[Counts, Integers]:
    """For each page a row with its series, and one for views without a day. They add up to its totals.

    Also gives each row's page.
    """
    lines = (*fields.bounds(-1), totals, np.append(firsts, len(totals)))
    month = _Month(day_number(last_day.replace(day=1)), last_day.day, by_hour)
    rows = np.zeros((len(_Rows._fields), 2 * len(firsts) + 1), np.int64)
    each_day = np.empty((len(_Days._fields), len(firsts) * _UNDATED), np.int64)
    sums = np.zeros(_UNDATED + 1, np.int64)
    size = spread_series(fields.block, lines, month, sums, tuple(rows), tuple(each_day))
    pages, days, views, counted = rows[:-1, :size]
    offsets = rows[-1, : size + 1]
    return Counts(days, views, counted, series_of(offsets, *each_day[:, : offsets[-1]].copy())), pages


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
def spread_series(block: Text, lines: _Lines, month: _Month, sums: Ints, out: _Rows, days: _Days) -> int:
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
