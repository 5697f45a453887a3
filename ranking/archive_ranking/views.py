"""Match the rows of view tables to pages, and combine each page's days."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Literal, TypedDict

from archive_ranking.database import Database, Progress, Script
from archive_ranking.ranges import each_range
from archive_ranking.resolve import DOCS, LOOSE_NAMES, PAGE_IDS, TITLES, URLS, expose_resolved
from archive_ranking.wikidata import expose_items

SQL = Script(__file__)

#: doc_id, views, popularity: one row per page that a table covers.
VIEWS = "views.parquet"

#: The medians of about this many view rows are taken at once.
RANGE_ROWS = 4_000_000
#: About this many pages are matched at once by their Wikidata ids.
PART_ITEMS = 1_000_000

Combine = Literal["sum", "median"]


@dataclass(frozen=True)
class ViewsInput:
    """One view file, as Parquet files with the columns site, name, key, page_id, day, views and rows.

    `key` is a title's key, or a URL's exact, loose or path key. A row for a URL has its host as `site`,
    or '' if it names none, and may have a `loose_key`, `slash_key`, `www_key` and `www_slash_key`, which
    are tried next. A row for a title may have a `series`, with the days that its views are spread over.
    """

    files: list[Path]
    #: Which of the user's arguments the file came from.
    group: int
    #: The days that the file spans, where it says so.
    first_day: date | None = None
    last_day: date | None = None
    #: Whether those days count for every covered wiki, also one that has no row in the file.
    lists_every_site: bool = False
    #: Where several view files share a Parquet file, its rows are those with this in the column `member`.
    member: int = 0
    #: Whether its rows have `item`, the number of a Wikidata id, in place of name, key and page_id.
    #: Their `site` is NULL unless they are for one wiki alone.
    by_item: bool = False


class GroupReport(TypedDict):
    group: int
    rows: int
    matched_rows: int
    views: int
    matched_views: int


@dataclass(frozen=True)
class ViewsReport:
    rows: int
    matched_rows: int
    views: int
    matched_views: int
    #: Days that the files span or hold; a file without dates is one.
    days: int
    #: One entry for each group among the inputs, in ascending order.
    groups: list[GroupReport]
    #: The ten names with the most views that matched no page, and those views.
    unmatched: list[tuple[str, int]]
    #: Where an input is `by_item`, the wikis in which no page has a Wikidata id.
    without_items: list[str] = field(default_factory=list)


def join_views(
    db: Database,
    resolved: Path,
    inputs: Sequence[ViewsInput],
    combine: Combine,
    out: Path,
    progress: Progress | None = None,
    path_host: str | None = None,
    items: Path | None = None,
) -> ViewsReport:
    """Write VIEWS. Progress is in passes: one to match, and one for each range of medians.

    `path_host` is the host of the rows that name none. `items` is the folder that `match_items` wrote.
    """
    advance = progress or (lambda _: None)
    with db.step(), db.scratch() as scratch:
        _expose_inputs(db, resolved, inputs)
        matched, without_items = _match(db, scratch, path_host), []
        if _expose_rows(db, inputs, by_item=True):
            without_items = _match_items(db, items, scratch, matched)
        advance(1)
        days = db.count(SQL["days"])
        if combine == "median":
            for number in each_range(db, "daily", "doc_id", db.count(SQL["daily"]), RANGE_ROWS):
                db.execute(SQL["median"])
                advance(2 + number)
        db.execute(SQL["write"], median=combine == "median", path=out / VIEWS)
        return _report(db, days, without_items)


def _match(db: Database, scratch: Path, path_host: str | None) -> Path:
    """Make the view `matched`, and return its file. URLs come second, so that titles do not pay for them."""
    by_title, by_url = scratch / "by_title.parquet", scratch / "by_url.parquet"
    db.execute(SQL["match"], path=by_title, path_host=path_host)
    db.expose("matched", [by_title])
    if db.count(SQL["url_names"], path_host=path_host):
        db.execute(SQL["match_urls"], path=by_url)
        db.expose("matched", [by_url])
        by_title.unlink()
        return by_url
    return by_title


def _match_items(db: Database, items: Path | None, scratch: Path, matched: Path) -> list[str]:
    """Add to the view `matched`, whose file is given. Returns the wikis that have no items."""
    expose_items(db, items)
    parts = 1 + db.count(SQL["item_rows"]) // PART_ITEMS
    files = [scratch / f"by_item_{part}.parquet" for part in range(parts)]
    for part, path in enumerate(files):
        db.execute(SQL["match_items"], part=part, parts=parts, path=path)
    db.expose("matched", [matched, *files], mixed=True)
    return [site for (site,) in db.execute(SQL["without_items"])]


def _expose_inputs(db: Database, resolved: Path, inputs: Sequence[ViewsInput]) -> None:
    expose_resolved(db, resolved, DOCS, TITLES, PAGE_IDS, URLS, LOOSE_NAMES)
    db.execute(
        SQL["inputs"],
        groups=[one.group for one in inputs],
        first_days=[one.first_day for one in inputs],
        last_days=[one.last_day for one in inputs],
        lists_every_site=[one.lists_every_site for one in inputs],
    )
    if not _expose_rows(db, inputs, by_item=False):
        db.execute(SQL["none"])


def _expose_rows(db: Database, inputs: Sequence[ViewsInput], by_item: bool) -> bool:
    """Make `input_files` and `view_rows` of the inputs of one kind. Returns whether they have any file."""
    chosen = [
        (number, one.member, file)
        for number, one in enumerate(inputs)
        if one.by_item == by_item
        for file in one.files
    ]
    indexes = {file: index for index, file in enumerate(dict.fromkeys(file for *_, file in chosen))}
    db.execute(
        SQL["files"],
        inputs=[number for number, _, _ in chosen],
        members=[member for _, member, _ in chosen],
        indexes=[indexes[file] for _, _, file in chosen],
    )
    if indexes:
        db.expose("view_rows", list(indexes), numbered=True, mixed=True)
    return bool(indexes)


def _report(db: Database, days: int, without_items: list[str]) -> ViewsReport:
    groups = [
        GroupReport(group=group, rows=rows, matched_rows=hit_rows, views=views, matched_views=hit_views)
        for group, rows, hit_rows, views, hit_views in db.execute(SQL["groups"])
    ]
    return ViewsReport(
        rows=sum(group["rows"] for group in groups),
        matched_rows=sum(group["matched_rows"] for group in groups),
        views=sum(group["views"] for group in groups),
        matched_views=sum(group["matched_views"] for group in groups),
        days=days,
        groups=groups,
        unmatched=[(name, views) for name, views in db.execute(SQL["unmatched"])],
        without_items=without_items,
    )
