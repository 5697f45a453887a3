"""Which column holds what: by the user's word, else by its heading, else by its cells."""

import re
from collections.abc import Sequence
from itertools import pairwise

from archive_scanners.errors import BadInput
from archive_scanners.io.tables import is_missing, is_numeric, matching, plain
from archive_scanners.views.cells import (
    HOST,
    is_address,
    is_url,
    is_written_date,
    mostly_addresses,
    period_in_cell,
)
from archive_scanners.views.description import Columns
from archive_scanners.views.projects import Wikis, project_named
from archive_scanners.views.tables.reports import (
    MatomoReport,
    google_day,
    google_host,
    google_views,
    matomo_report,
    matomo_views,
)
from archive_scanners.views.tables.sample import Sample
from archive_scanners.views.tables.wikidata import ITEM_HEADINGS, holds_items


def _any_of(*names: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(name) for name in names)


# Each is a series of patterns for plain names, the surest first.
TITLE_HEADINGS = _any_of(
    "title|article|articletitle|articlename|pagetitle|pagename|curr|currtitle|lemma",
    "titles|articles|pages?|titel|titre|t[ií]tulo|titolo|artikel|art[ií]culo|seite|p[aá]gina|статья",
    "name|label",
)
ADDRESS_HEADINGS = _any_of(
    "(page|article|full|fullpage)?(url|uri|address)|link|pagelocation",
    "(page|article|full)?path|pagepath.*|unifiedpagepath.*",
)
VIEWS_HEADINGS = _any_of(
    "(total|sum|num|numberof|count)?(page)?views?(count|total|sum|ceil)?|(screen|ga)pageviews|nbhits|qrank",
    "(seiten)?aufrufe|seitenansichten|(pages)?vues|vistas|visualizaciones|visualizzazioni|просмотры|hits|freq|frequency|requests",
    "counts?|total|sum|n|visits|visitas|popularity",
    "(?!.*(avg|average|mean|percent|per|rank|share|review|preview|mobile|desktop)).*views.*",
)
_DAY_HEADINGS = _any_of("date|day|viewdate|datum|fecha|tag|jour|dt", "timestamp|datetime|time")
_PROJECT_HEADINGS = _any_of(
    "project|wiki|wikidb|dbname|domain|domaincode|wikicode|site|v?host|hostname", "lang|language"
)
_PAGE_ID_HEADINGS = _any_of("pageid|curid|articleid")
_NAMESPACE_HEADINGS = _any_of("ns|(page)?namespace(id)?")
#: Numbers that are no views, even in a table's only numeric column.
_OTHER_NUMBERS = _any_of(
    "#|no|nr|pos|position|index|row|.*rank.*|rang|platz|(page|rev|revision|article|doc|cur)?id|year|month|day"
    "|date|hour|timestamp|ns|(page)?namespace(id)?|edits|editors|(page)?len|length|size|bytes|.*(percent|%).*"
)

_WIKI_ADDRESS = re.compile(r"/.*|.*(/wiki/|/index\.php).*")
_DEVICE = re.compile(r"desktop|mobile(-web|-app)?|all-access|all-agents|user|spider|automated")


def choose_columns(sample: Sample, wikis: Wikis, wanted: str | None) -> Columns:
    given = _given(sample, wanted) if wanted else []
    matomo = matomo_report(sample)
    day = given[2] if len(given) > 2 else _day(sample, given)
    if day is None and matomo and matomo.day not in given:
        day = matomo.day
    project = _project(sample, wikis, given)
    page_id = _first(matching(sample.names, _PAGE_ID_HEADINGS))
    item = None if matomo else _item(sample, wikis, given, page_id)
    if given or matomo or item is not None:
        title = given[0] if given else matomo.label if matomo else item
    else:
        title = _title(sample, wikis, {day, project}, page_id)
    if title is not None and item is None and mostly_addresses(sample.cells(title)):
        project = _host(sample, wikis, project, [title, *given])
    views = given[1] if given else _views(sample, {title, day, project}, matomo)
    if sample.share(views, lambda cell: is_numeric(cell) or is_missing(cell)) < 0.5:
        raise sample.refuse(f"column {sample.describe([views])} should hold the views, but has no numbers")
    if item is not None:
        return Columns(views, day=day, project=project, item=item)
    if title is None or title == page_id:
        return Columns(views, None, page_id, day, project)
    if not sample.cells(title):
        raise sample.refuse(f"column {sample.describe([title])} should hold the titles, but is empty")
    if matomo and title == matomo.label:
        return Columns(
            views,
            title,
            day=day,
            project=project,
            url=matomo.url,
            segment=matomo.segment,
            aggregate=matomo.aggregate,
        )
    if plain(sample.names[title]).startswith("pagepathlevel"):
        raise BadInput(sample.path, "it sums folders, not pages", "Export the report of all pages instead.")
    return Columns(views, title, None, day, project, _first(matching(sample.names, _NAMESPACE_HEADINGS)))


def needed_roles(names: Sequence[str]) -> int:
    """How many of the two columns that every table needs, its pages and their views, are among the names."""
    return sum(
        bool(matching(names, patterns))
        for patterns in (
            TITLE_HEADINGS + ADDRESS_HEADINGS + _PAGE_ID_HEADINGS + ITEM_HEADINGS,
            VIEWS_HEADINGS,
        )
    )


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether a column counts the rows, as a rank does, ties allowed."""
    numbers = sorted(int(cell.strip("#.")) for cell in cells if re.fullmatch(r"#?\d{1,9}\.?", cell))
    if not numbers or len(numbers) < len(cells) - 1 or (numbers[0] > 1 and len(numbers) < 5):
        return False
    steps = all(b in (a, a + 1, numbers[0] + n) for n, (a, b) in enumerate(pairwise(numbers), 1))
    return steps and len(set(numbers)) > len(numbers) / 2


def _first(columns: Sequence[int]) -> int | None:
    return columns[0] if columns else None


def is_matomo(sample: Sample, columns: Columns) -> bool:
    report = matomo_report(sample)
    return report is not None and columns.title == report.label


def _given(sample: Sample, wanted: str) -> list[int]:
    names = [plain(name) for name in sample.names]
    columns = []
    for word in map(str.strip, wanted.split(",")):
        if word and names.count(plain(word)) == 1:
            columns.append(names.index(plain(word)))
        elif re.fullmatch(r"[0-9]{1,6}", word) and 1 <= int(word) <= len(names):
            columns.append(int(word) - 1)
        else:
            raise sample.refuse(f"it has no one column {word!r}, but {sample.describe(range(len(names)))}")
    if len(columns) not in (2, 3) or len(set(columns)) < len(columns):
        raise sample.refuse(f"--freq-columns {wanted} does not name two or three different columns")
    return columns


def _day(sample: Sample, taken: Sequence[int]) -> int | None:
    for column in matching(sample.names, _DAY_HEADINGS):
        is_date = sample.share(column, lambda cell: is_written_date(cell) or period_in_cell(cell, None))
        if column not in taken and is_date > 0.5:
            return column
    if sample.is_google and (found := google_day(sample)) not in (None, *taken):
        return found
    # Under another heading, dates may be those of a last edit.
    unnamed = [n for n, name in enumerate(sample.names) if not name and n not in taken]
    return _first([column for column in unnamed if sample.share(column, is_written_date) > 0.8])


def _project(sample: Sample, wikis: Wikis, taken: Sequence[int]) -> int | None:
    def names_a_wiki(cell: str) -> bool:
        return "/wiki/" not in cell[:-1] and bool(wikis.named(cell) or project_named(cell))

    for column in matching(sample.names, _PROJECT_HEADINGS):
        if column not in taken and sample.share(column, names_a_wiki) > 0.5:
            return column
    unnamed = [n for n, name in enumerate(sample.names) if not name and n not in taken]
    found = [n for n in unnamed if sample.share(n, lambda cell: cell.islower() and names_a_wiki(cell)) > 0.9]
    return _first(found) if len(sample.names) > 2 else None


def _host(sample: Sample, wikis: Wikis, project: int | None, taken: Sequence[int]) -> int | None:
    """The column that says where addresses are. A site's column of languages does not."""
    named = [n for n in matching(sample.names, _PROJECT_HEADINGS[:1]) if n not in taken]
    hosts = [n for n in named if plain(sample.names[n]) == "hostname" or sample.share(n, _is_host) > 0.5]
    if not hosts and sample.is_google and (found := google_host(sample)) not in (None, *taken):
        return found
    if not hosts and wikis.web and project is not None:
        return project if sample.share(project, wikis.named) else None
    return hosts[0] if hosts else project


def _is_host(cell: str) -> bool:
    return bool(re.match(HOST, cell))


def _address_columns(sample: Sample, wikis: Wikis) -> list[int]:
    def is_ours(cell: str) -> bool:
        in_wiki = _WIKI_ADDRESS.fullmatch(cell) or (is_url(cell) and wikis.authority(cell))
        return bool(in_wiki or (wikis.web and is_address(cell)))

    for pattern in ADDRESS_HEADINGS:
        if found := [n for n in matching(sample.names, [pattern]) if sample.share(n, is_ours)]:
            return found
    # Universal Analytics calls its paths "Page".
    titled = [n for pattern in TITLE_HEADINGS for n in matching(sample.names, [pattern])]
    found = [n for n in titled if sample.share(n, is_ours) > 0.5]
    if sample.is_google and not found:
        # Referrers are addresses too, but direct visits have none. Only a row of totals has no page.
        filled = [n for n in range(len(sample.names)) if len(sample.cells(n)) >= len(sample.rows) - 1]
        return [n for n in filled if sample.share(n, is_ours) > 0.5]
    return found


def _item(sample: Sample, wikis: Wikis, given: Sequence[int], page_id: int | None) -> int | None:
    """The column of Wikidata ids, unless another one names the wiki's own pages."""

    def headed(patterns: Sequence[re.Pattern[str]]) -> set[int]:
        return {n for pattern in patterns for n in matching(sample.names, [pattern])}

    of_pages = headed(TITLE_HEADINGS + ADDRESS_HEADINGS)
    columns = given[:1] or range(len(sample.names))
    found = [n for n in columns if holds_items(sample, n, wikis, n in of_pages)]
    if not found or given:
        return _first(found)
    # An item's label is not always its page's title, so it serves only where ids cannot.
    titles = headed(TITLE_HEADINGS[:2] if wikis.has_items else TITLE_HEADINGS)
    if page_id is not None or {*titles, *_address_columns(sample, wikis)} - {*found}:
        return None
    found = [n for n in found if n in headed(ITEM_HEADINGS)] or found
    # One column may be the other's URLs.
    if len({re.sub(r"\D", "", "".join(sample.cells(n))) for n in found}) > 1:
        raise sample.refuse(f"the Wikidata ids could be in any of columns {sample.describe(found)}")
    return found[0]


def _title(sample: Sample, wikis: Wikis, taken: set[int | None], page_id: int | None) -> int | None:
    free = [column for column in range(len(sample.names)) if column not in taken]
    # An address says more than a title beside it: which wiki, and the exact spelling.
    found = (
        _address_columns(sample, wikis)
        or matching(sample.names, TITLE_HEADINGS)
        or _text_columns(sample, free)
    )
    if len(found) > 1:
        raise sample.refuse(f"the titles could be in any of columns {sample.describe(found)}")
    if not found and page_id is None:
        raise sample.refuse(f"it is not clear which of columns {sample.describe(free)} holds the titles")
    return _first(found)


def _text_columns(sample: Sample, free: list[int]) -> list[int]:
    def is_text(cell: str) -> bool:
        return not (is_numeric(cell.strip("#%")) or is_written_date(cell) or _DEVICE.fullmatch(cell))

    shares = {column: sample.share(column, is_text) for column in free}
    # Titles such as 1066 may be the majority.
    found = [n for n in free if shares[n] > 0.5] or [n for n in free if shares[n]]
    filled = [n for n in found if len(sample.cells(n)) > len(sample.rows) / 2] or found
    return [n for n in filled if len(set(sample.cells(n))) > 1] or filled


def _views(sample: Sample, taken: set[int | None], matomo: MatomoReport | None) -> int:
    # Beside a report's other counts, a word that means views elsewhere may well mean visits.
    if not matching(sample.names, VIEWS_HEADINGS[:1]):
        if matomo:
            return matomo_views(sample, matomo)
        if sample.is_google and (views := google_views(sample)) is not None:
            return views
    free = [column for column in range(len(sample.names)) if column not in taken]
    found = [free[n] for n in matching([sample.names[column] for column in free], VIEWS_HEADINGS)]
    if not found:
        other = matching(sample.names, _OTHER_NUMBERS)
        found = [n for n in free if n not in other and sample.share(n, is_numeric) >= 0.5]
        found = [n for n in found if set(sample.cells(n)) != {"0"}] or found
        # In "Owl,1,234" the 1 may be a rank or the thousands.
        if not any(n - 1 in found and {len(cell) for cell in sample.cells(n)} == {3} for n in found) or any(
            sample.names
        ):
            found = [n for n in found if not is_numbering(sample.cells(n))] or found
    if len(found) > 1:
        raise sample.refuse(f"the views could be in any of columns {sample.describe(found)}")
    if not found:
        raise sample.refuse(f"none of columns {sample.describe(range(len(sample.names)))} holds views")
    return found[0]
