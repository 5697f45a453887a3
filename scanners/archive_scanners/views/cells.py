"""What a cell or a file's name says: a URL, a path or a title, and a day or a month.

Both `re` and Arrow read the public patterns.
"""

import calendar
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

_HOST = r"(?:(?:[a-z0-9-]+\.)+(?:[a-z]{2,}|xn--[a-z0-9-]+)|localhost|\d+\.\d+\.\d+\.\d+)(?::\d+)?"

WITH_SCHEME = r"(?i)^https?://"
#: A URL that no title looks like.
SURE_URL = r"(?i)^(?:https?://|//[^/\s]+\.[^/\s]+/|[a-z0-9.:-]+\.[a-z0-9:]{2,}/(?:wiki/|(?:w/)?index\.php))"
#: A URL without its scheme. Capitals are left to titles such as Amazon.com and TCP/IP.
HOST_AND_PATH = rf"^{_HOST}/"
#: The value of a column of hosts.
HOST = rf"(?i)^(?:https?://)?{_HOST}/?$"
#: What Google Analytics writes in place of a value.
PLACEHOLDERS = ("(not set)", "(other)")

Period = tuple[date, date]

# A day takes the time after it along, as the 200001 of 20120301-200001 would pass for a month.
_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)(?:\2(\d\d)(?:[-_.T ]\d{6}|(?:\d\d){0,3}))?(?!\d)", re.ASCII
)
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)(?:[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d\d)(\d\d)(?:\d\d){0,3})")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
# Matomo's weeks and ranges.
_RANGE = re.compile(r"(\d{4}-\d\d-\d\d)(?:,| to )(\d{4}-\d\d-\d\d)")
_TIME = re.compile(r"[T ,]+\d\d?:\d\d.*")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y", "%d-%b-%y")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def is_url(cell: str) -> bool:
    return bool(re.match(SURE_URL, cell) or re.match(HOST_AND_PATH, cell))


def is_address(cell: str) -> bool:
    return cell.startswith("/") or is_url(cell)


def mostly_addresses(cells: Sequence[str]) -> bool:
    cells = [cell for cell in cells if cell not in PLACEHOLDERS]
    return sum(map(is_address, cells)) > len(cells) / 2


def with_slashes(url: str) -> str:
    """A URL in which `//` marks the host, with a scheme or without."""
    return url if url.lower().startswith(("//", "http://", "https://")) else "//" + url


def authority_of(name: str) -> str:
    """The host, and the port where it is unusual, in a URL or a host's name."""
    return re.sub(r"^(?:https?:)?//|\.?(?::(?:80|443))?(?:/.*)?$", "", name.strip().lower())


def period_in_name(name: str) -> Period | None:
    """The day or month in a file's name, or the span of two such."""
    return span(_period(year, month, day) for year, _, month, day in _IN_NAME.findall(name))


def span(periods: Iterable[Period | None]) -> Period | None:
    days = [day for period in periods if period for day in period]
    return (min(days), max(days)) if days else None


def period_in_cell(cell: str, date_format: str | None) -> Period | None:
    """The day, month or range that a cell names. 01/02/2024 needs `date_format`."""
    cell = cell.strip()
    if ends := _RANGE.fullmatch(cell):
        return span(period_in_cell(day, None) for day in ends.groups())
    bare = _TIME.sub("", cell)
    if date_format and (day := _parse(cell, date_format) or _parse(bare, date_format)):
        return day, day
    if parts := _YEAR_FIRST.fullmatch(bare):
        return _period(parts[1], parts[2] or parts[4], parts[3] or parts[5])
    if re.fullmatch(r"[345]\d{4}(\.\d+)?", bare):
        day = _SPREADSHEET_EPOCH + timedelta(int(bare[:5]))
        return day, day
    days = (_parse(bare, form) for form in _WITH_MONTH_NAME if bare[-2:].isdigit())
    return next(((day, day) for day in days if day), None)


def is_written_date(cell: str) -> bool:
    """Whether a cell is a date in figures with separators, which neither a count nor most titles are."""
    bare = _TIME.sub("", cell.strip())
    return bool(_YEAR_LAST.fullmatch(bare) or re.fullmatch(r"(19|20)\d\d([-/.])\d\d?\2\d\d?", bare))


def infer_date_format(cells: Iterable[str]) -> str | None:
    """The format of dates that end in their year, if only one order of day and month fits them all."""
    found = [parts for cell in set(cells) if (parts := _YEAR_LAST.fullmatch(_TIME.sub("", cell.strip())))]
    if not found:
        return None
    mark, year = min(parts[2] for parts in found), "%Y" if all(len(p[4]) == 4 for p in found) else "%y"
    # Nobody writes the month first with dots.
    orders = [("%d", "%m")] if mark == "." else [("%d", "%m"), ("%m", "%d")]
    formats = [mark.join([*order, year]) for order in orders]
    fitting = [form for form in formats if all(_parse(parts[0], form) for parts in found)]
    return fitting[0] if len(fitting) == 1 else None


def _parse(text: str, date_format: str) -> date | None:
    with suppress(ValueError, re.error):
        return datetime.strptime(text, date_format).date()
    return None


def _period(year: str, month: str, day: str | None) -> Period | None:
    with suppress(ValueError):
        first = date(int(year), int(month), int(day or 1))
        return first, first if day else first.replace(day=calendar.monthrange(first.year, first.month)[1])
    return None
