"""From the first rows of a table, JSON or Parquet file: how to read the rest, and what it covers."""

import re

from archive_scanners.errors import BadInput, Unrecognised
from archive_scanners.mediawiki.addresses import Addresses
from archive_scanners.pageviews.columns import Sample, choose_columns
from archive_scanners.pageviews.counts import is_missing, is_numeric, mark_before_three_zeros, parse_count
from archive_scanners.pageviews.dates import infer_date_format, period_in_cell, period_in_name, span
from archive_scanners.pageviews.description import Columns, Layout, TableOptions, ViewsFile
from archive_scanners.pageviews.projects import Wikis

#: A cell that is a URL, with or without its scheme. Both `re` and Arrow read this pattern.
URL = r"(?i)^(?:(?:https?:)?//[^/\s]+\.|https?://|[a-z0-9.-]+\.[a-z]{2,}/(?:wiki/|(?:w/)?index\.php))"


def with_scheme(url: str) -> str:
    return url if url.lower().startswith(("//", "http://", "https://")) else "//" + url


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
) -> ViewsFile:
    """`whole` says that the sample is all of the file."""
    columns = choose_columns(sample, wikis, options.columns)
    decimal = options.decimal or _decimal_mark(sample, columns.views)
    dates = sorted({cell for cell in sample.cells(columns.day) if not is_missing(cell)})
    date_format = options.date_format or infer_date_format(dates)
    periods = {cell: period_in_cell(cell, date_format) for cell in dates}
    unread = [cell for cell, period in periods.items() if not period and re.search(r"\d", cell)]
    if by_day and unread:
        raise BadInput(sample.path, *date_fault(unread[0]))
    period = (span(periods.values()) if whole and not unread else None) or period_in_name(sample.path.name)
    first, last = period or (None, None)
    days = [first == last for first, last in filter(None, periods.values() if dates else [period])]
    sites, default = _covered_sites(sample, columns, wikis, whole, preamble)
    return ViewsFile(
        kind,
        sites,
        first_day=first,
        last_day=last,
        dated=any(days),
        default_site=default,
        wiki=options.wiki,
        layout=Layout(columns, sample.names, decimal=decimal, date_format=date_format),
    )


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
    sample: Sample, columns: Columns, wikis: Wikis, whole: bool, preamble: str
) -> tuple[tuple[str, ...], str | None]:
    """The ids of the wikis that the file can cover, and of the one that gets its bare titles."""
    titles = sample.cells(columns.title)
    urls = [with_scheme(title) for title in titles if re.match(URL, title)]
    projects = sorted(set(sample.cells(columns.project)))
    addresses = Addresses(wikis.sites)
    named = {site for name in projects if (site := wikis.named(name))}
    named |= {address.site for address in map(addresses.find, urls) if address}
    names_its_wikis = bool(projects) or len(urls) > len(titles) / 2
    if not names_its_wikis:
        default = wikis.for_bare_titles(sample.path, preamble)
    elif whole and not named:
        cause = f"its rows are for {[*projects, *urls][0][:100]!r}, but the index holds {wikis}"
        raise Unrecognised(sample.path, cause, "Give that wiki's own views, or correct it with --base-url.")
    elif wikis.chosen or len(wikis.sites) == 1:
        default = wikis.named(wikis.chosen or "") or wikis.sites[0]
    else:
        return tuple(site.id for site in wikis.sites if site in named or not whole), None
    covered = named | {default} if whole or not names_its_wikis else set(wikis.sites)
    return tuple(site.id for site in wikis.sites if site in covered), default.id
