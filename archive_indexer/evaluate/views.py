"""Judges the index's order, and others beside it, by later views."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from archive_indexer.engine.resources import Resources
from archive_indexer.errors import InputError, UsageError
from archive_indexer.evaluate.later import LaterViews, find_tables, read_later
from archive_indexer.evaluate.orders import chosen_profile, page_files, scratch_database
from archive_indexer.path_names import PathName
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database
from archive_indexer.scanning.record import undefined_warnings
from archive_indexer.scanning.settings import ViewSettings
from archive_ranking import database as ranking
from archive_ranking.bootstrap import Interval
from archive_ranking.evaluation import CURVE_POINTS, Judge, list_orders
from archive_ranking.profile import Profile

_FLATTERED = "so the figures flatter every order that uses views. Give views of a later time."


@dataclass(frozen=True)
class JudgedOrder:
    """One order of the pages, against the later views."""

    name: str
    #: For the top 0.01, 0.1 and 0.25 of the pages: their views over those of the most viewed as many.
    capture: dict[float, float]
    ndcg: float
    #: None if all pages have equal views.
    spearman: float | None
    #: The share of all views that the order has captured at each of `curve_points`.
    curve: list[float]
    #: The 95% interval of each figure: `capture_0.01`, `capture_0.1`, `capture_0.25`, `ndcg` and `spearman`.
    intervals: dict[str, Interval]
    #: By the same names, each figure minus that of the index's order, and its interval, paired by page.
    differences: dict[str, float]
    difference_intervals: dict[str, Interval]


@dataclass(frozen=True)
class ViewsEvaluation:
    generation: str
    #: The pages on hosts that the later views cover, main pages aside; how many were viewed; their views.
    pages: int
    viewed_pages: int
    views: int
    #: Views that name no page of the index.
    unmatched_views: int
    #: Shares of the pages, from 0 to 1.
    curve_points: list[float]
    #: The curve of the best possible order.
    best_curve: list[float]
    #: The index's own order comes first.
    orders: list[JudgedOrder]
    warnings: list[str]


def evaluate_views(
    database: Database,
    freq: Sequence[PathName],
    settings: ViewSettings,
    profile: PathName | None,
    weights: Mapping[str, float],
    resources: Resources,
    progress: Progress,
) -> ViewsEvaluation:
    """`weights` change `profile`, or else the index's own. Nothing is written inside the index."""
    if not freq:
        raise UsageError("Give at least one table of later views.")
    chosen, is_trial = chosen_profile(database, profile, weights), profile is not None or bool(weights)
    with scratch_database(database, resources) as (db, scratch):
        tables = find_tables(database, freq, settings)
        later = read_later(database, tables, settings, db, resources, scratch, progress)
        result = _judge(database, db, later, chosen, is_trial, progress)
    for warning in result.warnings:
        progress.warn(warning)
    return result


def _judge(
    database: Database,
    db: ranking.Database,
    later: LaterViews,
    profile: Profile,
    is_trial: bool,
    progress: Progress,
) -> ViewsEvaluation:
    judge = Judge(db, page_files(database), later.matched.folder, profile)
    if not judge.total:
        raise InputError(
            "The later views match no page but main pages, or count 0 for all, so there is nothing to judge "
            "by. Give a table with the views of more pages."
        )
    orders, judged = list_orders(profile, is_trial, judge.has_views), []
    with progress.stage("Judging orders", len(orders)) as advance:
        for name, key in orders.items():
            judged.append(JudgedOrder(name, **asdict(judge.measure(key))))
            advance(len(judged))
    return ViewsEvaluation(
        generation=database.manifest.generation,
        pages=judge.pages,
        viewed_pages=judge.viewed_pages,
        views=judge.views,
        unmatched_views=later.matched.result["views"] - later.matched.result["matched_views"],
        curve_points=list(CURVE_POINTS),
        best_curve=judge.best_curve,
        orders=judged,
        warnings=list(_warnings(later, judge)),
    )


def _warnings(later: LaterViews, judge: Judge) -> Iterator[str]:
    if later.seen:
        more = f" and {len(later.seen) - 1:,} more" if len(later.seen) > 1 else ""
        yield f"{later.seen[0]}{more} built this index, {_FLATTERED}"
    elif judge.has_same_views:
        yield f"These views equal those that built this index, {_FLATTERED}"
    yield from later.warnings
    yield from undefined_warnings(judge.undefined)
