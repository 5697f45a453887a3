"""Combine each page's views over the files and their days."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypedDict

from archive_ranking.database import Database, Progress, Script
from archive_ranking.view_matches import (
    HITS,
    ID_HITS,
    MISSES,
    TOTALS,
    Parts,
    expose_scopes,
    match_parts,
    plan_parts,
)
from archive_ranking.view_matches import ViewsInput as ViewsInput
from archive_ranking.wikidata import expose_items

SQL = Script(__file__)

#: doc_id, views, popularity: one row per page that a table covers.
VIEWS = "views.parquet"

#: About this many view rows are combined at once. Their groups then stay near the processor.
RANGE_ROWS = 2_000_000
#: Ranges are planned from the counts of at most this many stretches of doc ids.
STRETCHES = 1 << 16
#: An array of pages by days is the faster way to medians while it has at most so many cells for each hit.
CELLS_PER_HIT = 16
EXACT_IN_DOUBLE = 2**52

Combine = Literal["sum", "median"]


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
    """Match and combine in one go, and keep no matches."""
    with db.scratch() as scratch:
        parts = {scratch / str(number): part for number, part in enumerate(plan_parts(inputs) or [[]])}
        for folder in parts:
            folder.mkdir()
        match_parts(db, resolved, parts, None, path_host, items)
        return combine_views(db, resolved, parts, combine, out, progress, items)


def combine_views(
    db: Database,
    resolved: Path,
    parts: Parts,
    combine: Combine,
    out: Path,
    progress: Progress | None = None,
    items: Path | None = None,
) -> ViewsReport:
    """Write VIEWS, from the folders that `match_parts` filled. Progress is in ranges of pages."""
    with db.step():
        expose_scopes(db, resolved)
        hit_parts = _expose_parts(db, parts)
        days = db.count(SQL["days"])
        if combine == "median":
            db.execute(SQL["dated"], hit_parts=hit_parts)
        for done in _combine_ranges(db, combine, days):
            if progress:
                progress(done)
        db.execute(SQL["write"], path=out / VIEWS)
        without_items = []
        if any(one.by_item and one.files for part in parts.values() for one in part):
            expose_items(db, items)
            without_items = [site for (site,) in db.execute(SQL["without_items"])]
        return _report(db, days, without_items)


def _combine_ranges(db: Database, combine: Combine, days: int) -> Iterator[int]:
    """Fills `combined`, and yields the number of each range of pages that is done."""
    [(hits, end_doc, views)] = db.execute(SQL["sizes"])
    is_dense = hits > RANGE_ROWS and end_doc * days <= CELLS_PER_HIT * hits
    if combine == "median" and is_dense and views < EXACT_IN_DOUBLE:
        from archive_ranking.view_medians import add_medians

        yield from add_medians(db, end_doc, days, 2 * RANGE_ROWS)
        return
    ranges, first = db.execute(SQL["ranges"], width=1 + end_doc // STRETCHES, range_rows=RANGE_ROWS), 0
    for done, (last,) in enumerate(ranges, 1):
        db.execute(SQL[combine], first=first, last=last)
        first = last + 1
        yield done


def _expose_parts(db: Database, parts: Parts) -> list[int]:
    """Returns the number of the part of each file of `hits`."""
    db.expose("misses", [folder / MISSES for folder in parts])
    db.expose("parts", [folder / TOTALS for folder in parts], numbered=True)
    hits = {
        folder / name: number
        for number, folder in enumerate(parts)
        for name in (HITS, ID_HITS)
        if (folder / name).exists()
    }
    db.expose("hits", list(hits), numbered=True)
    inputs = [one for part in parts.values() for one in part]
    db.execute(
        SQL["inputs"],
        parts=[number for number, part in enumerate(parts.values()) for _ in part],
        members=[member for part in parts.values() for member in range(len(part))],
        groups=[one.group for one in inputs],
        first_days=[one.first_day for one in inputs],
        last_days=[one.last_day for one in inputs],
        lists_every_site=[one.lists_every_site for one in inputs],
    )
    return list(hits.values())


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
