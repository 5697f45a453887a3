"""The steps that make an index's tables from the scanned splits. STEPS lists them.

What a step writes into a folder of its own is published as the table of that name. The files beside
those folders are for later steps. `text_steps.py` has the steps that follow these.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from archive_indexer.engine.cache import CacheEntry
from archive_indexer.engine.steps import Keyed, RunParts, RunTasks, Step, Work, step
from archive_indexer.engine.tasks import Call
from archive_indexer.errors import InputError
from archive_indexer.scanning.archives import ScannedArchives
from archive_indexer.scanning.as_of import last_microsecond
from archive_indexer.scanning.inputs import Inputs
from archive_indexer.scanning.settings import Settings
from archive_indexer.scanning.views import (
    PlannedTable,
    combine_matches,
    keyed_tables,
    match_views,
    unmatched_arguments,
)
from archive_indexer.search.tables import DEPARTURES
from archive_ranking.categories import CategoryParents, write_parents
from archive_ranking.departures import write_departures
from archive_ranking.duplicates import COMPARED, DUPLICATES, Compared, list_compared
from archive_ranking.external_links import write_external_links
from archive_ranking.hosts import Hosts, build_hosts
from archive_ranking.links import Links, build_links
from archive_ranking.pagerank import PageRank, compute_pagerank
from archive_ranking.pages import Pages, write_pages
from archive_ranking.profile import Profile
from archive_ranking.resolve import Resolved, resolve
from archive_ranking.responses import Captures, write_captures
from archive_ranking.schema import Problem, new_part, write_empty, write_problems
from archive_ranking.splits import Scanned
from archive_ranking.sql_tables import ROW_TABLES, SqlTables, match_tables
from archive_ranking.templates import Templates, resolve_templates
from archive_ranking.views import Combine, ViewsReport
from archive_ranking.wikidata import Items, match_items
from archive_scanners.mediawiki.format import IN_NAMESPACE
from archive_scanners.mediawiki.site import CATEGORY

WRITE_GROUPS = "archive_scanners.web.duplicates.groups:write_groups"
#: About what the search for duplicates reads of each page.
SKETCH_BYTES = 1 << 10

Entries = dict[str, list[CacheEntry]]


@dataclass(frozen=True)
class Scan:
    """What steps can read, besides the results of earlier ones."""

    inputs: Inputs
    settings: Settings
    archives: ScannedArchives
    view_tables: Sequence[PlannedTable]
    problems: Sequence[Problem]


def scanned(*tables: str) -> Callable[[Scan], Keyed]:
    """Reads these tables of the splits, whichever formats gave them."""
    return lambda scan: scan.archives.for_ranking(*tables)


def setting(name: str) -> Callable[[Scan], object]:
    return attrgetter(f"settings.{name}")


def _has_web_texts(scan: Scan) -> bool:
    return scan.settings.text and bool(scan.archives.having("captures").value)


def _has_category_pages(scan: Scan) -> bool:
    return any(
        split.entry.result["counts"].get(f"{IN_NAMESPACE}{CATEGORY}") for split in scan.archives.splits
    )


def _carry(*spans: memoryview) -> int:
    """Only a large graph needs the kernel, and loading it is slow."""
    from archive_indexer.scanning.pagerank import carry

    return carry(*spans)


def _require_pages(scan: Scan, resolved: CacheEntry) -> None:
    if not resolved.result["pages"]:
        raise scan.archives.no_pages(resolved.result["first_later"])


def _require_matches(scan: Scan, views: CacheEntry) -> None:
    if scan.settings.limit is None and (unmatched := unmatched_arguments(views, scan.inputs)):
        raise InputError(unmatched[0])


@step(
    scanned("entries", "captures", "addresses", "redirect_rows"),
    attrgetter("archives.end_doc"),
    setting("live_only"),
    setting("language"),
    setting("as_of"),
    stage="Resolving titles",
    check=_require_pages,
)
def resolved(
    work: Work, splits: Scanned, end_doc: int, live_only: bool, language: str | None, as_of: str | None
) -> Resolved:
    return resolve(work.db, splits, end_doc, work.out, live_only, language, last_microsecond(as_of))


@step(
    scanned("wikidata_ids"),
    resolved,
    stage="Matching Wikidata ids",
    wanted=lambda scan: scan.archives.having("wikidata_ids").value,
)
def items(work: Work, splits: Scanned, resolved: CacheEntry) -> Items:
    return match_items(work.db, splits, resolved.folder, work.out)


@step(
    attrgetter("view_tables"),
    resolved,
    items,
    stage="Matching views",
    in_parts=True,
    wanted=attrgetter("view_tables"),
)
def view_matches(
    run: RunParts, tables: Sequence[PlannedTable], resolved: CacheEntry, items: CacheEntry | None
) -> Entries:
    """Each file's matches are cached alone, so that a night matches only its new day."""
    return {"parts": match_views(run, tables, resolved, items)}


@step(
    lambda scan: keyed_tables(scan.view_tables),
    view_matches,
    resolved,
    items,
    setting("views.combine"),
    stage="Adding up views",
    wanted=attrgetter("view_tables"),
    check=_require_matches,
)
def views(
    work: Work,
    tables: Sequence[PlannedTable],
    matches: Entries,
    resolved: CacheEntry,
    items: CacheEntry | None,
    combine: Combine,
) -> ViewsReport:
    return combine_matches(work, tables, matches["parts"], resolved, items, combine)


@step(
    scanned("entries", "link_targets", *ROW_TABLES),
    resolved,
    stage="Matching SQL tables",
    wanted=lambda scan: any(scan.archives.having(table).value for table in ROW_TABLES),
)
def sql_tables(work: Work, splits: Scanned, resolved: CacheEntry) -> SqlTables:
    return match_tables(work.db, splits, resolved.folder, work.out)


@step(
    scanned("links", "uses", "labels", "parents", "transcluded"),
    resolved,
    sql_tables,
    stage="Following templates",
)
def templates(work: Work, splits: Scanned, resolved: CacheEntry, tables: CacheEntry | None) -> Templates:
    return resolve_templates(work.db, splits, resolved.folder, work.out, tables.folder if tables else None)


@step(
    scanned("entries", "parents", "category_rows", "link_targets"),
    resolved,
    templates,
    wanted=_has_category_pages,
)
def category_parents(
    work: Work, splits: Scanned, resolved: CacheEntry, templates: CacheEntry
) -> CategoryParents:
    return write_parents(work.db, splits, resolved.folder, templates.folder, work.out)


@step(scanned("links", "url_links"), resolved, templates, sql_tables, setting("links"), stage="Linking")
def links(
    work: Work,
    splits: Scanned,
    resolved: CacheEntry,
    templates: CacheEntry,
    tables: CacheEntry | None,
    which: str,
) -> Links:
    given = tables.folder if tables and tables.result["linked_pages"] else None
    included = templates.folder if which == "all" else None
    return build_links(work.db, splits, resolved.folder, included, work.out, work.advance, given)


@step(resolved, links, stage="PageRank")
def pagerank(work: Work, resolved: CacheEntry, links: CacheEntry) -> PageRank:
    return compute_pagerank(work.db, resolved.folder, links.folder, work.out, work.advance, _carry)


@step(scanned("captures"), resolved, wanted=_has_web_texts)
def compared(work: Work, splits: Scanned, resolved: CacheEntry) -> Compared:
    return list_compared(work.db, splits, resolved.folder, work.out)


@step(scanned("captures"), compared, runs_tasks=True, wanted=_has_web_texts)
def duplicates(run: RunTasks, splits: Scanned, compared: CacheEntry) -> Entries:
    if compared.result["pages"] < 2:
        return {}
    captures = [split.folder / "captures.parquet" for split in splits["captures"]]
    arguments = Keyed(captures, compared), Keyed(compared.folder / COMPARED, compared), DUPLICATES
    call = Call(WRITE_GROUPS, arguments, compared.result["pages"] * SKETCH_BYTES, "Finding duplicates")
    return {"groups": run([call], "Finding duplicates")}


@step(
    resolved,
    templates,
    pagerank,
    views,
    duplicates,
    items,
    setting("profile"),
    setting("shard_rows"),
    stage="Ranking",
    total=lambda resolved, *_: resolved.result["pages"],
)
def pages(
    work: Work,
    resolved: CacheEntry,
    templates: CacheEntry,
    pagerank: CacheEntry,
    views: CacheEntry | None,
    duplicates: Entries | None,
    items: CacheEntry | None,
    profile: Profile,
    shard_rows: int,
) -> Pages:
    folders = (resolved.folder, templates.folder, pagerank.folder, views.folder if views else None)
    groups = duplicates["groups"][0].folder if duplicates else None
    ids = items.folder if items else None
    return write_pages(work.db, *folders, profile, shard_rows, work.out, work.advance, groups, ids)


@step(scanned("url_links"), resolved, links, stage="Ranking hosts")
def hosts(work: Work, splits: Scanned, resolved: CacheEntry, links: CacheEntry) -> Hosts:
    from archive_scanners.web.urls.normalise import registered_domains

    return build_hosts(work.db, splits, resolved.folder, links.folder, registered_domains, work.out, _carry)


@step(
    scanned("external_links"),
    resolved,
    stage="Listing external links",
    wanted=lambda scan: scan.archives.having("external_links").value,
)
def external_links(work: Work, splits: Scanned, resolved: CacheEntry) -> None:
    write_external_links(work.db, splits, resolved.folder, work.out)


@step(
    scanned("responses"),
    stage="Listing captures",
    wanted=lambda scan: scan.archives.having("responses").value,
)
def captures(work: Work, splits: Scanned) -> Captures:
    return write_captures(work.db, splits, work.out)


@step(
    scanned("entries", "captures", "addresses"),
    attrgetter("archives.end_doc"),
    resolved,
    stage="Finding pages that vanished",
    wanted=lambda scan: scan.settings.as_of and _has_web_texts(scan),
)
def departures(work: Work, splits: Scanned, end_doc: int, resolved: CacheEntry) -> None:
    write_departures(work.db, splits, end_doc, resolved.folder, new_part(work.out, DEPARTURES))


@step(attrgetter("problems"))
def problems(work: Work, problems: Sequence[Problem]) -> None:
    write_problems(work.db, problems, work.out)


#: These read nothing that templates make. A table of views that matches no page thus fails before they run.
FIRST_STEPS = [resolved, items, view_matches, views]
STEPS = [
    *FIRST_STEPS,
    sql_tables,
    templates,
    category_parents,
    links,
    pagerank,
    compared,
    duplicates,
    pages,
    hosts,
    external_links,
    captures,
    departures,
    problems,
]


def _write_empty(work: Work, tables: Sequence[str]) -> None:
    for table in tables:
        write_empty(work.db, table, work.out)


#: Runs after the others, on the names of the tables that none of them wrote.
empty_tables = Step(_write_empty, ())


@dataclass(frozen=True)
class RowCounts:
    rows: dict[str, int]


def _count_rows(work: Work, files: dict[str, list[Path]]) -> RowCounts:
    rows = {}
    with work.db.step():
        for table, paths in files.items():
            work.db.expose("counted", paths)
            rows[table] = work.db.count("SELECT count(*) FROM counted")
    return RowCounts(rows)


#: Runs last, on the files of the tables whose rows the manifest counts.
row_counts = Step(_count_rows, ())
