"""Judges search by queries whose right pages are known, under several orders of the pages."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_indexer.destination import Stream, is_device_or_pipe, opened_outside_index
from archive_indexer.engine.resources import Resources
from archive_indexer.errors import InputError, UsageError
from archive_indexer.evaluate import trec
from archive_indexer.evaluate.measures import DEPTH, Measures, means_with_intervals, measure
from archive_indexer.evaluate.orders import chosen_profile, page_files, scratch_database
from archive_indexer.evaluate.query_file import Answer, read_queries
from archive_indexer.path_names import PathName
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database, sites_of
from archive_indexer.query.lookup import find_pages
from archive_indexer.query.search import Search
from archive_indexer.scanning.paths import find_files
from archive_indexer.scanning.record import undefined_warnings
from archive_indexer.search.collection import Order
from archive_ranking.bootstrap import Interval
from archive_ranking.evaluation import write_profile_order, write_search_orders
from archive_ranking.profile import Profile

EXAMPLES = 20

#: Per query, the doc ids of its right pages with their grades.
Right = dict[str, dict[int, float]]
#: Per query, the doc ids of its results.
Found = dict[str, list[int]]


@dataclass(frozen=True)
class UnknownAnswer:
    """A URL in the file of queries that leads to no page."""

    line: int
    url: str


@dataclass(frozen=True)
class JudgedQuery:
    """One query's part in each mean, with the index's order."""

    #: As in a TREC run.
    id: str
    query: str
    ndcg: float
    mrr: float
    recall: float
    first_right: float
    ndcg_by_order: dict[str, float]


@dataclass(frozen=True)
class JudgedSearch:
    """Search with one order of the pages."""

    name: str
    ndcg: float
    mrr: float
    recall: float
    first_right: float
    #: Its nDCG minus that with the index's order.
    difference: float
    #: The 95% interval of each figure above, by its name. That of the difference is paired by query.
    intervals: dict[str, Interval]


@dataclass(frozen=True)
class QueriesEvaluation:
    generation: str
    #: The queries that have an answer in the index. The figures are means over these, with the index's order.
    queries: int
    #: The queries that have none.
    unanswerable: int
    #: The results looked at for each query.
    depth: int
    mrr: float
    #: The share of a query's right pages that are among its results.
    recall: float
    #: The share of queries whose first result is right.
    first_right: float
    #: How many queries have no right page among their results, and the first of them.
    missed: int
    missed_examples: list[str]
    #: How many different URLs lead to no page, and the first of them.
    unknown_urls: int
    unknown_examples: list[UnknownAnswer]
    warnings: list[str]
    #: With a page's grade as its gain.
    ndcg: float
    #: The 95% intervals of `ndcg`, `mrr`, `recall` and `first_right`.
    intervals: dict[str, Interval]
    #: The index's own order comes first.
    orders: list[JudgedSearch]
    per_query: list[JudgedQuery]


class Files(NamedTuple):
    queries: Path
    run: Path | None
    qrels: Path | None


def evaluate_queries(
    database: Database,
    search: Search,
    files: Files,
    profile: PathName | None,
    weights: Mapping[str, float],
    resources: Resources,
    progress: Progress,
) -> QueriesEvaluation:
    database.require_text("search")
    tried = chosen_profile(database, profile, weights) if profile is not None or weights else None
    if len(named := find_files(files.queries)) != 1:
        raise InputError(f"{files.queries}: it stands for {len(named)} files. Name one file of queries.")
    answers, ids, warnings = read_queries(named[0].path, sites_of(database.manifest))
    right, unknown = _right_pages(database, files.queries, answers, warnings)
    with ExitStack() as stack:
        run, qrels = _outputs(stack, files, named[0].path, database.folder)
        found = {"index": _search(search, right, "index", None, warnings, progress)}
        for name, order in _other_orders(database, tried, resources, warnings, progress):
            # The same queries are refused under every order.
            found[name] = _search(search, right, name, order, [], progress)
        if run:
            tag = "profile" if tried else "index"
            results = {ids[query]: pages for query, pages in found[tag].items()}
            trec.write_run(run, results, _urls(database, results.values()), tag)
        if qrels:
            trec.write_qrels(
                qrels, {ids[query]: right[query] for query in right}, _urls(database, right.values())
            )
    for warning in warnings:
        progress.warn(warning)
    orders, per_query = _judge(found, right, ids)
    own, missed = orders[0], [each.query for each in per_query if not each.recall]
    return QueriesEvaluation(
        generation=database.manifest.generation,
        queries=len(right),
        unanswerable=len({answer.query for answer in answers}) - len(right),
        depth=DEPTH,
        mrr=own.mrr,
        recall=own.recall,
        first_right=own.first_right,
        missed=len(missed),
        missed_examples=missed[:EXAMPLES],
        unknown_urls=len(unknown),
        unknown_examples=unknown[:EXAMPLES],
        warnings=warnings,
        ndcg=own.ndcg,
        intervals={name: own.intervals[name] for name in Measures._fields},
        orders=orders,
        per_query=per_query,
    )


def _right_pages(
    database: Database, path: Path, answers: Sequence[Answer], warnings: list[str]
) -> tuple[Right, list[UnknownAnswer]]:
    """A page that a query names twice, as through a redirect, has the higher grade."""
    pages = _doc_ids_by_name(database, list({answer.url for answer in answers}))
    right: Right = {}
    unknown: dict[str, UnknownAnswer] = {}
    for line, query, url, grade in answers:
        if url not in pages:
            unknown.setdefault(url, UnknownAnswer(line, url[:300]))
        for doc_id in pages.get(url, ()):
            grades = right.setdefault(query, {})
            grades[doc_id] = max(grade, grades.get(doc_id, 0))
    if first := next(iter(unknown.values()), None):
        example = f"such as {first.url!r} on line {first.line}"
        if not right:
            raise InputError(
                f"{path}: none of its URLs is in the index, {example}. "
                "Check that it is for this index; `top` and `show` give its URLs."
            )
        warnings.append(
            f"{path}: the index lacks {len(unknown):,} of its URLs, {example}. Such answers do not count."
        )
    return right, list(unknown.values())


def _doc_ids_by_name(database: Database, names: Sequence[str]) -> dict[str, list[int]]:
    entries, ranks = find_pages(database, pa.array(names, pa.string()))
    rows = database.arrow_over(
        "SELECT entry, doc_id FROM named JOIN pages USING (rank) ORDER BY rank",
        named=pa.table({"entry": entries, "rank": ranks}),
    )
    pages: dict[str, list[int]] = {}
    for row in rows.to_pylist():
        pages.setdefault(names[row["entry"]], []).append(row["doc_id"])
    return pages


def _urls(database: Database, pages: Iterable[Iterable[int]]) -> dict[int, str]:
    wanted = pa.table({"doc_id": pa.array(set(chain.from_iterable(pages)), pa.int64())})
    rows = database.arrow_over("SELECT doc_id, url FROM wanted JOIN pages USING (doc_id)", wanted=wanted)
    return dict(zip(rows["doc_id"].to_pylist(), rows["url"].to_pylist(), strict=True))


def _outputs(stack: ExitStack, files: Files, queries: Path, generation: Path) -> Iterator[Stream | None]:
    """The streams of the run and the qrels."""
    taken = {os.path.realpath(queries): "--queries"}
    for option, path in (("--run", files.run), ("--qrels", files.qrels)):
        if path and not is_device_or_pipe(path):
            other = taken.setdefault(os.path.realpath(path), option)
            if other != option:
                raise UsageError(f"{option} would overwrite {path}, the file of {other}. Name another.")
        yield stack.enter_context(opened_outside_index(path, generation, option)) if path else None


def _other_orders(
    database: Database, tried: Profile | None, resources: Resources, warnings: list[str], progress: Progress
) -> Iterator[tuple[str, Order]]:
    orders, pages = {}, page_files(database)
    with scratch_database(database, resources) as (db, scratch), progress.stage("Ordering pages"):
        files = {"profile": scratch / "profile.parquet"} if tried else {}
        if tried:
            warnings += undefined_warnings(write_profile_order(db, pages, tried, files["profile"]))
        for name, path in (files | write_search_orders(db, pages, scratch)).items():
            with path.open("rb") as file:
                orders[name] = [column.to_numpy() for column in pq.ParquetFile(file).read().columns]
    for name in list(orders):
        yield name, Order(*orders.pop(name))


def _search(
    search: Search, right: Right, name: str, order: Order | None, warnings: list[str], progress: Progress
) -> Found:
    """A query that search refuses finds nothing."""
    found: Found = {}
    refused = []
    with progress.stage(f"Searching ({name})", len(right)) as advance:
        for query in right:
            try:
                found[query] = search.doc_ids(query, DEPTH, order)
            except UsageError as error:
                found[query] = []
                refused.append(f"such as {query[:100]!r}: {error}")
            advance(len(found))
    if refused:
        warnings.append(
            f"Search refused {len(refused):,} of the queries, which eval counts as missed, {refused[0]}"
        )
    return found


def _judge(
    found: Mapping[str, Found], right: Right, ids: Mapping[str, str]
) -> tuple[list[JudgedSearch], list[JudgedQuery]]:
    scores = {name: [measure(each[query], right[query]) for query in right] for name, each in found.items()}
    orders = [_judged_search(name, each, scores["index"]) for name, each in scores.items()]
    return orders, [
        JudgedQuery(ids[query], query, *scores["index"][at], {name: scores[name][at].ndcg for name in scores})
        for at, query in enumerate(right)
    ]


def _judged_search(name: str, scores: Sequence[Measures], own: Sequence[Measures]) -> JudgedSearch:
    table = np.array([(*each, each.ndcg - base.ndcg) for each, base in zip(scores, own, strict=True)])
    figures = dict(zip((*Measures._fields, "difference"), means_with_intervals(table), strict=True))
    means = {figure: mean for figure, (mean, _) in figures.items()}
    return JudgedSearch(name, **means, intervals={figure: span for figure, (_, span) in figures.items()})
