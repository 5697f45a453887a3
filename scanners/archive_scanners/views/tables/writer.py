"""Columns of cells, from a table, JSON or Parquet, into output rows."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.errors import BadInput
from archive_scanners.io.tables import MAX_DIGITS, is_missing, parse_count
from archive_scanners.native.columns import numbers
from archive_scanners.views.arrays import (
    Integers,
    Mask,
    as_integers,
    as_mask,
    day_number,
    distinct,
    flags,
    take,
    text,
    texts,
)
from archive_scanners.views.cells import HOST_AND_PATH, PLACEHOLDERS, SURE_URL, period_in_cell
from archive_scanners.views.description import ViewsFile
from archive_scanners.views.output import FOLDER, MALFORMED, NO_COUNT, NO_TITLE, OTHER_PROJECT, Counts, Output
from archive_scanners.views.projects import Wikis
from archive_scanners.views.routing import FOREIGN, NO_VIEW, UNNAMED, WEB, Location, Pages, Router
from archive_scanners.views.tables.analytics import FOLDER_ROW, address_in_row
from archive_scanners.views.tables.head import count_fault, date_fault
from archive_scanners.views.tables.wikidata import ENTITY

MAX_PROBLEMS = 100

# A row's views or item, where its cell gives none.
_MISSING, _UNREADABLE = -1, -2
# The id of a property or a lexeme, which no wiki's page has.
_NO_ITEM = -3


class CellWriter:
    """Takes batches of text columns, keyed by their roles in `Columns`. `unit` is what positions count."""

    def __init__(self, output: Output, file: ViewsFile, wikis: Wikis, by_day: bool, unit: str) -> None:
        assert file.layout
        self.output, self.file, self.layout, self.wikis = output, file, file.layout, wikis
        self._by_day, self._unit = by_day, unit
        self._router = Router(output, file, wikis)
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
        live = views >= 0
        if "item" in cells:
            self._write_items(cells, views, positions)
            return
        if self.layout.labels:
            cells["title"] = self._matomo_addresses(cells)
            live = self._without(live, FOLDER, _is_one_of(cells["title"], FOLDER_ROW))
        pages, untitled = self._pages(cells)
        live = self._without(live, NO_TITLE, untitled & (pages.ids <= 0) & (pages.places != NO_VIEW))
        self.total += sum(views[live].tolist())
        for row in np.flatnonzero(live & (pages.places == UNNAMED)).tolist():
            self.reject(positions[row], *self.wikis.unplaced(pages.names[row].as_py()))
        chosen = np.flatnonzero(live & (pages.places != UNNAMED))
        if "namespace" in cells:
            pages.names = self._with_namespaces(pages, cells["namespace"])
        days = self._days(cells.get("day"), chosen, positions)
        self._router.write(pages.take(chosen), Counts(days, views[chosen], np.ones(len(chosen), np.int64)))

    def _write_items(self, cells: dict[str, pa.Array], views: Integers, positions: Sequence[int]) -> None:
        items = _items(cells["item"])
        live = self._without(views >= 0, NO_TITLE, items == _MISSING)
        for row in np.flatnonzero(live & (items == _UNREADABLE)).tolist():
            cause = f"{cells['item'][row].as_py()[:60]!r} is no Wikidata id, as the other rows have"
            remedy = "Correct the row, or skip it with --allow-damaged. Give titles in a table of their own."
            self.reject(positions[row], cause, remedy)
        live = self._without(live & (items != _UNREADABLE), OTHER_PROJECT, items == _NO_ITEM)
        sites = pa.nulls(len(items), pa.string())
        if "project" in cells:
            places = _map_distinct(cells["project"], self._router.place_of_titles)
            live = self._without(live, OTHER_PROJECT, places == FOREIGN)
            sites = texts(site.id for site in self.wikis.sites).take(numbers(places, pa.int64(), places >= 0))
        chosen = np.flatnonzero(live)
        counts = Counts(self._days(cells.get("day"), chosen, positions), views[chosen], np.ones_like(chosen))
        self.output.write(counts, item=numbers(items[chosen], pa.int64()), site=take(sites, chosen))

    def _without(self, live: Mask, reason: str, skipped: Mask) -> Mask:
        self.output.skip(reason, np.count_nonzero(live & skipped))
        return live & ~skipped

    def _views(self, cells: pa.Array, positions: Sequence[int]) -> Integers:
        views = _numbers(cells, self.layout.decimal)
        self.output.skip(NO_COUNT, np.count_nonzero(views == _MISSING))
        for row in np.flatnonzero(views == _UNREADABLE).tolist():
            self.reject(positions[row], *count_fault(cells[row].as_py()))
        return views

    def _matomo_addresses(self, cells: dict[str, pa.Array]) -> pa.Array:
        blank = pa.repeat(text(""), len(cells["title"]))
        labels, urls, sums = (cells.get(role, blank).to_pylist() for role in ("title", "url", "aggregate"))
        segments = cells["segment"].to_pylist() if "segment" in cells else [None] * len(labels)
        rows = zip(labels, urls, segments, sums, strict=True)
        return texts(address_in_row(*row, self.layout.labels) for row in rows)

    def _pages(self, cells: dict[str, pa.Array]) -> tuple[Pages, Mask]:
        """Where each row belongs, and which rows name no page."""
        blank = pa.repeat(text(""), len(cells["views"]))
        titles, projects = cells.get("title", blank), cells.get("project", blank)
        ids = _numbers(cells["page_id"], None) if "page_id" in cells else np.zeros(len(titles), np.int64)
        pages = Pages(_map_distinct(projects, self._router.place_of_titles), titles, ids)
        is_url = as_mask(pc.match_substring_regex(titles, SURE_URL))
        if self.layout.addresses or self.file.web:
            is_url |= as_mask(pc.match_substring_regex(titles, HOST_AND_PATH))
        is_address = is_url | as_mask(pc.starts_with(titles, "/"))
        if len(rows := np.flatnonzero(is_address)):
            found = self._locate(take(titles, rows), is_url[rows], take(projects, rows), pages.places[rows])
            pages.places[rows], pages.ids[rows] = found.places, found.ids
            pages.names = pc.replace_with_mask(titles, flags(is_address), found.names)
        if self.layout.only_addresses:
            return pages, ~is_address
        return pages, _is_one_of(pages.names, "", "-", *PLACEHOLDERS)

    def _locate(self, cells: pa.Array, is_url: Mask, projects: pa.Array, places: Integers) -> Pages:
        router, names = self._router, projects.to_pylist()
        hosts = {name: router.host_of_paths("" if name in PLACEHOLDERS else name) for name in {*names}}

        def locate(cell: str, is_url: bool, project: str, place: int) -> Location:
            if is_url:
                return router.locate_url(cell)
            found = router.locate_path(cell, hosts[project])
            # Titles such as /dev/null start like a path. Among titles, a path is one that a wiki reads.
            is_path = (
                self.layout.addresses or found[0] >= 0 or cell.startswith("/wiki/") or "/index.php" in cell
            )
            return found if is_path or (found[0] == WEB and hosts[project]) else (place, cell, 0)

        return Pages.at(list(map(locate, cells.to_pylist(), is_url.tolist(), names, places.tolist())))

    def _with_namespaces(self, pages: Pages, numbers: pa.Array) -> pa.Array:
        names = pages.names
        for place, site in enumerate(self.wikis.sites):
            prefixes = {str(space.id): space.name + ":" for space in site.namespaces}
            names = pc.if_else(flags(pages.places == place), _prefixed(names, numbers, prefixes), names)
        return names

    def _days(self, cells: pa.Array | None, chosen: Integers, positions: Sequence[int]) -> Integers:
        if cells is None or not self._by_day:
            return np.full(len(chosen), day_number(self.file.only_day if self._by_day else None))
        dates = take(cells, chosen)

        def day(cell: str) -> int:
            period = period_in_cell(cell, self.layout.date_format)
            if not period and not is_missing(cell):
                position = positions[chosen[dates.to_pylist().index(cell)]]
                raise BadInput(self.output.job.path, *date_fault(cell), f"{self._unit} {position}")
            return day_number(period[0] if period and period[0] == period[1] else None)

        return _map_distinct(dates, day)


def _is_one_of(cells: pa.Array, *values: str) -> Mask:
    return as_mask(pc.is_in(cells, texts(values)))


def _map_distinct(cells: pa.Array, function: Callable[[str], int]) -> Integers:
    values, places = distinct(cells)
    return np.array([function(cell) for cell in values.to_pylist()], np.int64)[places]


def _numbers(cells: pa.Array, decimal: str | None) -> Integers:
    def read(cell: str) -> int:
        count = parse_count(cell, decimal)
        return count if count is not None else _MISSING if is_missing(cell) else _UNREADABLE

    plain = as_mask(pc.ascii_is_decimal(cells)) & (as_integers(pc.binary_length(cells)) <= MAX_DIGITS)
    numbers = np.empty(len(cells), np.int64)
    numbers[plain] = as_integers(cells.filter(flags(plain)).cast(pa.int64()))
    numbers[~plain] = _map_distinct(cells.filter(flags(~plain)), read)
    return numbers


def _items(cells: pa.Array) -> Integers:
    """The number after each Q. QRank's 30 million bare ids are read without the pattern."""
    digits = pc.binary_replace_slice(cells, 0, 1, "")
    bare = as_mask(pc.starts_with(cells, "Q")) & as_mask(pc.ascii_is_decimal(digits))
    bare &= as_integers(pc.binary_length(digits)) <= MAX_DIGITS
    items = np.empty(len(cells), np.int64)
    items[bare] = as_integers(digits.filter(flags(bare)).cast(pa.int64()))
    items[~bare] = _map_distinct(cells.filter(flags(~bare)), _item)
    return items


def _item(cell: str) -> int:
    if parts := re.match(ENTITY, cell):
        return int(parts["number"]) if parts["kind"] in "Qq" else _NO_ITEM
    return _MISSING if is_missing(cell) else _UNREADABLE


def _prefixed(titles: pa.Array, numbers: pa.Array, prefixes: dict[str, str]) -> pa.Array:
    """Database queries give a title without its prefix, beside the number of its namespace."""

    def prefix(number: str) -> str:
        return prefixes.get(number, f"Namespace {number}:") if number.lstrip("-0").isdigit() else ""

    values, places = distinct(numbers)
    prefixed = pc.binary_join_element_wise(
        take(texts(map(prefix, values.to_pylist())), places), titles, text("")
    )
    own = "|".join(f"\\Q{name}\\E".replace(" ", "\\E[ _]\\Q") for name in prefixes.values())
    return pc.if_else(pc.match_substring_regex(titles, f"^(?:{own})"), titles, prefixed)
