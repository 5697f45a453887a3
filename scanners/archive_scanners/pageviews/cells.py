"""Columns of cells, from a table, JSON or Parquet, into output rows."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.errors import BadInput
from archive_scanners.mediawiki.addresses import Addresses
from archive_scanners.pageviews.counts import MAX_DIGITS, is_missing, parse_count
from archive_scanners.pageviews.dates import period_in_cell
from archive_scanners.pageviews.description import ViewsFile
from archive_scanners.pageviews.layout import URL, count_fault, date_fault, with_scheme
from archive_scanners.pageviews.output import (
    MALFORMED,
    NO_COUNT,
    NO_TITLE,
    NOT_A_VIEW,
    OTHER_PROJECT,
    Integers,
    Output,
    as_mask,
)
from archive_scanners.pageviews.projects import Wikis

MAX_PROBLEMS = 100

# A row's wiki is its place in `Wikis.sites`, or one of these.
_UNNAMED, _FOREIGN, _NO_VIEW = -1, -2, -3
# A row's views, where its cell gives none.
_MISSING, _UNREADABLE = -1, -2


class CellWriter:
    """Takes batches of text columns, keyed by their roles in `Columns`. `unit` is what positions count."""

    def __init__(self, output: Output, file: ViewsFile, wikis: Wikis, by_day: bool, unit: str) -> None:
        assert file.layout
        self.output, self.file, self.layout, self.wikis = output, file, file.layout, wikis
        self._by_day, self._unit = by_day, unit
        self._addresses = Addresses(wikis.sites)
        self._places = {site.id: place for place, site in enumerate(wikis.sites)}
        self._default = self._places.get(file.default_site or "", _UNNAMED)
        #: The sum of all counts so far, skipped rows included: what a totals row would say.
        self.total = 0

    def reject(self, position: int, cause: str, remedy: str) -> None:
        job = self.output.job
        if not job.allow_damaged:
            raise BadInput(job.path, cause, remedy, f"{self._unit} {position}")
        self.output.skip(MALFORMED)
        if len(job.problems) < MAX_PROBLEMS:
            job.problems.append((0, f"{self._unit} {position}: {cause}"))

    def write(self, cells: dict[str, pa.Array], positions: Sequence[int]) -> None:
        cells = {role: pc.utf8_trim_whitespace(column) for role, column in cells.items()}
        views = self._views(cells["views"], positions)
        places, titles, ids = self._pages(cells)
        live = views >= 0
        untitled = as_mask(pc.is_in(titles, pa.array(["", "-"]))) & (ids <= 0)
        for reason, rows in (NOT_A_VIEW, places == _NO_VIEW), (NO_TITLE, untitled):
            self.output.skip(reason, np.count_nonzero(live & rows))
            live &= ~rows
        self.total += sum(views[live].tolist())
        self.output.skip(OTHER_PROJECT, np.count_nonzero(live & (places == _FOREIGN)))
        for row in np.flatnonzero(live & (places == _UNNAMED)).tolist():
            cause = f"it does not say which wiki {titles[row].as_py()[:60]!r} belongs to"
            self.reject(positions[row], cause, f"Pass --freq-wiki with one of: {self.wikis}.")
        for place, site in enumerate(self.wikis.sites):
            chosen = np.flatnonzero(live & (places == place))
            if not len(chosen):
                continue
            own = titles.take(chosen)
            if "namespace" in cells:
                prefixes = {str(space.id): space.name + ":" for space in site.namespaces}
                own = _with_namespaces(own, cells["namespace"].take(chosen), prefixes)
            page_ids = pa.array(ids[chosen], mask=ids[chosen] <= 0)
            days = self._days(cells.get("day"), chosen, positions)
            self.output.write(site, own, page_ids, days, views[chosen], np.ones(len(chosen), np.int64))

    def _views(self, cells: pa.Array, positions: Sequence[int]) -> Integers:
        views = _numbers(cells, self.layout.decimal)
        self.output.skip(NO_COUNT, np.count_nonzero(views == _MISSING))
        for row in np.flatnonzero(views == _UNREADABLE).tolist():
            self.reject(positions[row], *count_fault(cells[row].as_py()))
        return views

    def _pages(self, cells: dict[str, pa.Array]) -> tuple[Integers, pa.Array, Integers]:
        """Each row's wiki, title and page id."""
        rows = len(cells["views"])
        titles = cells.get("title", pa.repeat("", rows))
        ids = _numbers(cells["page_id"], None) if "page_id" in cells else np.zeros(rows, np.int64)
        places = np.full(rows, self._default)
        if "project" in cells:
            places[:] = _map_distinct(cells["project"], self._place, pa.int64()).to_numpy()
        is_url = pc.match_substring_regex(titles, URL)
        is_address = pc.or_(is_url, pc.starts_with(titles, "/"))
        if is_address.true_count:
            chosen = as_mask(is_address)
            columns = titles.filter(is_address).to_pylist(), as_mask(is_url)[chosen], places[chosen].tolist()
            places[chosen], found, ids[chosen] = zip(*map(self._locate, *columns), strict=True)
            titles = pc.replace_with_mask(titles, is_address, pa.array(found, pa.string()))
        return places, titles, ids

    def _place(self, project: str) -> int:
        if not project:
            return self._default
        site = self.wikis.named(project)
        return self._places[site.id] if site else _FOREIGN

    def _locate(self, cell: str, is_url: bool, place: int) -> tuple[int, str, int]:
        url = with_scheme(cell) if is_url else cell
        address = self._addresses.find(url, self.wikis.sites[place] if place >= 0 else None)
        # Titles such as /dev/null start like a path, and only a path under the wiki's prefix is one.
        if not address and not is_url:
            return place, cell, 0
        if not address:
            return _NO_VIEW if self._addresses.has_host(url) else _FOREIGN, cell, 0
        place = self._places[address.site.id] if address.is_view else _NO_VIEW
        return place, address.title or "", address.page_id or 0

    def _days(self, cells: pa.Array | None, chosen: Integers, positions: Sequence[int]) -> pa.Array:
        if cells is None or not self._by_day:
            return pa.repeat(
                pa.scalar(self.file.only_day if self._by_day else None, pa.date32()), len(chosen)
            )
        dates = cells.take(chosen)

        def day(cell: str) -> date | None:
            period = period_in_cell(cell, self.layout.date_format)
            if not period and not is_missing(cell):
                position = positions[chosen[pc.index(dates, cell).as_py()]]
                raise BadInput(self.output.job.path, *date_fault(cell), f"{self._unit} {position}")
            return period[0] if period and period[0] == period[1] else None

        return _map_distinct(dates, day, pa.date32())


def _map_distinct(cells: pa.Array, function: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    encoded = cells.dictionary_encode()
    return pa.array([function(cell) for cell in encoded.dictionary.to_pylist()], kind).take(encoded.indices)


def _numbers(cells: pa.Array, decimal: str | None) -> Integers:
    def read(cell: str) -> int:
        count = parse_count(cell, decimal)
        return count if count is not None else _MISSING if is_missing(cell) else _UNREADABLE

    plain = pc.and_(pc.ascii_is_decimal(cells), pc.less_equal(pc.binary_length(cells), MAX_DIGITS))
    numbers = np.empty(len(cells), np.int64)
    numbers[as_mask(plain)] = cells.filter(plain).cast(pa.int64()).to_numpy()
    numbers[~as_mask(plain)] = _map_distinct(cells.filter(pc.invert(plain)), read, pa.int64()).to_numpy()
    return numbers


def _with_namespaces(titles: pa.Array, numbers: pa.Array, prefixes: dict[str, str]) -> pa.Array:
    """Database queries give a title without its prefix, beside the number of its namespace."""

    def prefix(number: str) -> str:
        return prefixes.get(number, f"Namespace {number}:") if number.lstrip("-0").isdigit() else ""

    prefixed = pc.binary_join_element_wise(_map_distinct(numbers, prefix, pa.string()), titles, "")
    own = "|".join(f"\\Q{name}\\E".replace(" ", "\\E[ _]\\Q") for name in prefixes.values())
    return pc.if_else(pc.match_substring_regex(titles, f"^(?:{own})"), titles, prefixed)
