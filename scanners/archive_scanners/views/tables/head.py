"""From a table's first rows: its delimiter and header, how to read the rest, and what it covers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_scanners.errors import BadInput, Unrecognised
from archive_scanners.io.tables import (
    DELIMITERS,
    FIRST_SPACE,
    LAST_SPACE,
    SURE,
    Dialect,
    Record,
    filled,
    find_dialect,
    find_header,
    is_comment,
    is_data,
    is_missing,
    is_numeric,
    mark_before_three_zeros,
    matching,
    parse_count,
    plain,
    records,
)
from archive_scanners.mediawiki.addresses import Addresses, desktop_host
from archive_scanners.mediawiki.site import Site
from archive_scanners.views.cells import (
    SURE_URL,
    Period,
    authority_of,
    infer_date_format,
    is_address,
    is_url,
    is_written_date,
    mostly_addresses,
    period_in_cell,
    period_in_name,
    span,
    with_slashes,
)
from archive_scanners.views.description import NO_IDS_REMEDY, Columns, Layout, TableOptions, ViewsFile
from archive_scanners.views.projects import Wikis
from archive_scanners.views.tables.analytics import address_in_row, is_google_export, label_style, opens_table
from archive_scanners.views.tables.columns import (
    ADDRESS_HEADINGS,
    TITLE_HEADINGS,
    choose_columns,
    is_matomo,
    is_numbering,
    needed_roles,
)
from archive_scanners.views.tables.reports import google_views, has_matomo_names
from archive_scanners.views.tables.sample import Sample

FORMATS_REMEDY = "Give a Wikimedia page-view file, or a table with a column of titles and one of views."

#: Details of an export, such as "Year,2024", look like rows. So many may stand above a header.
MAX_ROWS_ABOVE_HEADER = 8


@dataclass(frozen=True)
class TableHead:
    sample: Sample
    dialect: Dialect
    header_line: int
    #: The text above the rows, which may name the wiki.
    preamble: str


def read_table_head(path: Path, lines: list[str], wanted_columns: str | None) -> TableHead:
    dialect = find_dialect(lines, is_data, (*DELIMITERS, LAST_SPACE, FIRST_SPACE), share=0.5)
    rows = [(number, cells) for number, cells in records(lines, dialect) if filled(cells)]
    is_google = is_google_export(lines)
    rows = _table_of_pages(path, rows, is_google, wanted_columns)
    header = _find_header(rows, wanted_columns)
    first_row = next((number for number, cells in rows if is_data(cells) and not is_comment(cells)), 1)
    header_line, names = header or (first_row - 1, [])
    body = [cells for number, cells in rows if number > header_line and not is_comment(cells)]
    data = [cells for cells in body if is_data(cells)]
    if _heading_score(names, wanted_columns) < SURE:
        _check_is_table(path, dialect, len(data), len(body) if data else len(rows))
    elif not data:
        raise BadInput(path, "it has a header, but no row with a title and a number", FORMATS_REMEDY)
    names = _fit_names(names, data)
    # Rows with a stray delimiter would put their cells in the wrong columns.
    regular = [cells for cells in data if not any(map(str.strip, cells[len(names) :]))]
    if not regular:
        regular = [_without_surplus(cells, len(names)) for cells in data]
    sample = Sample(
        path, tuple(names), [(cells + [""] * len(names))[: len(names)] for cells in regular], is_google
    )
    return TableHead(sample, dialect, header_line, "\n".join(lines[:header_line]))


def _table_of_pages(
    path: Path, rows: list[Record], in_export: bool, wanted_columns: str | None
) -> list[Record]:
    """Of several tables, the first with addresses and views, else with the likeliest headings."""
    tables: list[list[Record]] = [[]]
    for number, cells in rows:
        if not is_comment(cells) and opens_table(cells, in_export):
            tables.append([])
        tables[-1].append((number, cells))

    # Outside an export, only the chart's table is set apart, and it comes last.
    if not (in_export and tables[1:]):
        return tables[0] or rows

    def promise(table: list[Record]) -> tuple[int, bool, bool, int]:
        names = table[0][1]
        data = [cells for _, cells in table if is_data(cells) and not is_comment(cells)]
        score = _heading_score(names, wanted_columns) if data else -1
        sample = Sample(path, tuple(names), [cells for cells in data if len(cells) == len(names)])
        has_addresses = any(is_address(cell) for cells in data[:10] for cell in cells)
        return score if score >= SURE else 0, has_addresses, google_views(sample) is not None, score

    promises = [promise(table) for table in tables[1:]]
    best = [table for table, each in zip(tables[1:], promises, strict=True) if each == max(promises)]
    headers = dict.fromkeys(",".join(table[0][1][:2])[:80] for table in best)
    if len(headers) > 1 and max(promises)[:2] == (0, True):
        cause = f"the views could be in any of its tables {', '.join(map(repr, headers))}"
        raise BadInput(path, cause, "Name the headings of one with --freq-columns TITLE,VIEWS.")
    return best[0]


def _check_is_table(path: Path, dialect: Dialect, data_rows: int, rows: int) -> None:
    # Prose has lines that start or end with a number too, so spaces need better evidence.
    needed = 0.5 if len(dialect.delimiter) == 1 else 0.75
    if not data_rows or data_rows < rows * needed:
        raise Unrecognised(path, "it is no table of page views", FORMATS_REMEDY)


def _heading_score(cells: list[str], wanted_columns: str | None) -> int:
    """How many of the two columns that matter a row names."""
    wanted = [plain(word) for word in (wanted_columns or "").split(",")[:2]]
    if not all(map(str.isdigit, wanted)) and wanted_columns and {*wanted} <= {*map(plain, cells)}:
        return 3
    return SURE if has_matomo_names(cells) else needed_roles(cells)


def _find_header(rows: list[Record], wanted_columns: str | None) -> Record | None:
    def score(cells: list[str]) -> int:
        return _heading_score(cells, wanted_columns) if filled(cells) > 1 else 0

    def is_row(cells: list[str]) -> bool:
        """Years and dates may head the columns beside one of titles."""
        numbers = [cell.strip() for cell in cells if is_numeric(cell) or is_written_date(cell)]
        if not numbers or filled(cells) < 2:
            return False
        only_periods = all(is_written_date(n) or re.fullmatch(r"20[0-3]\d", n) for n in numbers)
        return not (only_periods and (score(cells) >= SURE or matching(cells, TITLE_HEADINGS[:2])))

    return find_header(rows, score, is_row, MAX_ROWS_ABOVE_HEADER)


def _fit_names(names: list[str], data: list[list[str]]) -> list[str]:
    """One name per column."""
    widths = Counter(map(len, data))
    if not names:
        # The narrowest common row, since unquoted commas in titles only ever add cells.
        return [""] * min(width for width, rows in widths.items() if rows >= max(widths.values()) / 4)
    # R writes row numbers without a heading.
    if min(widths) == len(names) + 1 and is_numbering([cells[0] for cells in data]):
        names = ["", *names]
    return [name.strip() for name in names]


def _without_surplus(cells: list[str], width: int) -> list[str]:
    """A row whose title took several cells, cut to size well enough to tell text from numbers."""
    text = next((index for index, cell in enumerate(cells) if not is_numeric(cell)), 0)
    if not is_numeric(cells[-1]):
        return cells[:width]
    start = min(text, width - 2)
    return [*cells[:start], cells[text], *cells[start + 1 + len(cells) - width :]]


def count_fault(cell: str) -> tuple[str, str]:
    """The cause and the remedy for a cell that holds no count."""
    cause = f"{cell[:60]!r} is not a whole number of views"
    if any(parse_count(cell, mark) is not None for mark in ".,"):
        return (
            cause,
            "Pass --freq-decimal '.' or ',' to round fractions, or pick columns with --freq-columns.",
        )
    return cause, "Correct the row, pick columns with --freq-columns, or skip it with --allow-damaged."


def date_fault(cell: str) -> tuple[str, str]:
    remedy = "Pass --freq-date-format, such as %d/%m/%Y or %m/%d/%Y."
    return f"it is not clear which day {cell[:60]!r} is", remedy


def describe_rows(
    kind: str,
    sample: Sample,
    wikis: Wikis,
    options: TableOptions,
    by_day: bool,
    whole: bool,
    preamble: str = "",
    stated: Period | None = None,
) -> ViewsFile:
    """`whole` says that the sample is all of the file. `stated` is the period that its comments give."""
    columns = choose_columns(sample, wikis, options.columns)
    decimal = options.decimal or _decimal_mark(sample, columns.views)
    dates = sorted({cell for cell in sample.cells(columns.day) if not is_missing(cell)})
    date_format = options.date_format or infer_date_format(dates)
    periods = {cell: period_in_cell(cell, date_format) for cell in dates}
    unread = [cell for cell, period in periods.items() if not period and re.search(r"\d", cell)]
    if by_day and unread:
        raise BadInput(sample.path, *date_fault(unread[0]))
    period = (
        (span(periods.values()) if whole and not unread else None)
        or stated
        or period_in_name(sample.path.name)
    )
    first, last = period or (None, None)
    days = [first == last for first, last in filter(None, periods.values() if dates else [period])]
    names, labels = _page_names(sample, columns)
    addresses = bool(labels) or mostly_addresses(names)
    headed = sample.is_google or columns.title in matching(sample.names, ADDRESS_HEADINGS)
    only_addresses = addresses and bool(labels or not wikis.sites or (headed and wikis.web))
    if columns.item is None:
        sites, default = _covered_sites(sample, names, columns.project, addresses, wikis, whole, preamble)
    elif wikis.has_items:
        sites, default = tuple(site.id for site in wikis.sites), None
    else:
        cause = "its rows are keyed by Wikidata ids, but the index has no Wikidata ids to match"
        raise BadInput(sample.path, cause, NO_IDS_REMEDY)
    return ViewsFile(
        kind,
        sites,
        first_day=first,
        last_day=last,
        dated=any(days),
        default_site=default,
        layout=Layout(
            columns,
            sample.names,
            decimal=decimal,
            date_format=date_format,
            addresses=addresses,
            only_addresses=only_addresses,
            labels=labels,
        ),
    )


def _page_names(sample: Sample, columns: Columns) -> tuple[list[str], str | None]:
    """The sample's titles or addresses, and the style of its labels if it is Matomo's report of pages."""
    names = sample.cells(columns.title)
    style = label_style(names, bool(sample.cells(columns.url))) if is_matomo(sample, columns) else None
    if not style:
        return names, None

    def address(row: Sequence[str]) -> str:
        roles = (columns.title, columns.url, columns.aggregate)
        label, url, summed = ("" if column is None else row[column].strip() for column in roles)
        segment = None if columns.segment is None else row[columns.segment].strip()
        return address_in_row(label, url, segment, summed, style)

    return list(filter(is_address, map(address, sample.rows))), style


def _decimal_mark(sample: Sample, column: int) -> str | None:
    cells = [cell for cell in sample.cells(column) if is_numeric(cell)]
    counts = [parse_count(cell) for cell in cells]
    if counts.count(None) > len(counts) / 2:
        raise BadInput(sample.path, *count_fault(cells[counts.index(None)]))
    mark = mark_before_three_zeros(cells)
    if not mark or any(cell.count(mark) > 1 for cell in cells):
        return None
    if any(not re.fullmatch(r"[1-9]\d{0,2}", cell[:-4]) for cell in cells):
        return mark
    # Round thousands are usual with a comma, unless the comma is free to be a decimal mark.
    if mark == ",":
        return None
    cause = f"{cells[0]!r} could be {cells[0][:-4]} or {cells[0][:-4]}000 views"
    raise BadInput(sample.path, cause, "Name the decimal mark: --freq-decimal '.' or --freq-decimal ','.")


def _covered_sites(
    sample: Sample,
    names: list[str],
    project: int | None,
    addresses: bool,
    wikis: Wikis,
    whole: bool,
    preamble: str,
) -> tuple[tuple[str, ...], str | None]:
    """The ids of the wikis that the file can cover, and of the one that gets its bare titles and paths."""
    urls = [with_slashes(name) for name in names if (is_url(name) if addresses else re.match(SURE_URL, name))]
    projects = sorted(set(sample.cells(project)))
    hosts = {desktop_host(host) for host in (*map(wikis.authority, projects), wikis.host) if host}
    named = (
        {site for site in wikis.sites if desktop_host(authority_of(site.base_url)) in hosts}
        if addresses
        else set()
    )
    named |= {site for name in projects if (site := wikis.named(name))}
    named |= {address.site for address in map(Addresses(wikis.sites).find, urls) if address}
    names_its_sites = bool(projects) or len(urls) > len(names) / 2
    if not (addresses or (names_its_sites and wikis.sites)):
        default: Site | None = wikis.for_bare_titles(sample.path, preamble)
    elif not names_its_sites:
        default = wikis.for_paths(sample.path, preamble)
    elif whole and not named and not (addresses and wikis.web):
        cause = f"its rows are for {[*projects, *urls][0][:100]!r}, but the index holds {wikis}"
        raise Unrecognised(sample.path, cause, "Give that wiki's own views, or correct it with --base-url.")
    else:
        default = wikis.sites[0] if len(wikis.sites) == 1 else wikis.named(wikis.chosen or "")
    covered = named | {default} if whole or not (urls or projects) else set(wikis.sites)
    return tuple(site.id for site in wikis.sites if site in covered), default.id if default else None
