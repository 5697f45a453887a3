"""The large tables whose rows are a page and a short text. Each function does what a section of SQL does.

A page has few texts, so sorting by page first leaves little to compare, and repeats become neighbours.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from archive_ranking.database import Database
from archive_ranking.runs import BATCH_ROWS, column, in_threads, runs_of, starts_group, values, write_rows

#: Where the file of each range goes, by its number.
Paths = Callable[[int], Path]


def write_categories(db: Database, range_rows: int, paths: Paths) -> int:
    """`categories_write` of templates.sql. Returns the number of rows."""

    def write(number: int, bounds: tuple[int, int]) -> int:
        rows = runs.sorted(bounds, order := ["doc_id", "category"])
        rows = rows.filter(column(starts_group(rows, order)))
        write_rows(paths(number), {name: rows[name] for name in order}, ["doc_id"])
        return len(rows)

    with runs_of(db, db.record_batches("SELECT doc_id, category FROM memberships", BATCH_ROWS)) as runs:
        return sum(in_threads(db, write, runs.plan.ranges(range_rows)))


def write_redirects(db: Database, range_rows: int, paths: Paths) -> int:
    """`redirects` of resolve.sql. Returns the number of rows."""

    def write(number: int, bounds: tuple[int, int]) -> int:
        rows = runs.sorted(bounds, ["doc_id", "position"])
        columns = {name: rows[name] for name in ("url", "title", "doc_id")}
        write_rows(paths(number), columns, ["doc_id"], group_rows=1 << 15)
        return len(rows)

    with runs_of(db, db.record_batches("FROM reaching", BATCH_ROWS)) as runs:
        return sum(in_threads(db, write, runs.plan.ranges(range_rows)))


def write_anchors(db: Database, batches: Iterable[pa.RecordBatch], range_rows: int, paths: Paths) -> None:
    """`anchors_write` of links.sql, for batches of dst, src and anchor."""

    def write(number: int, bounds: tuple[int, int]) -> None:
        rows = runs.sorted(bounds, ["dst", "anchor", "src"])
        is_first = starts_group(rows, ["dst", "anchor"])
        firsts = np.flatnonzero(is_first)
        columns = {
            "dst": column(values(rows["dst"])[firsts].astype(np.int64)),
            "anchor": rows["anchor"].take(column(firsts)),
            "sources": column(
                np.add.reduceat(is_first | starts_group(rows, ["src"]), firsts, dtype=np.int64)
            ),
        }
        write_rows(paths(number), columns, ["dst"])

    with runs_of(db, batches) as runs:
        in_threads(db, write, runs.plan.ranges(range_rows))


def write_name_ranges(db: Database, range_rows: int, paths: Paths) -> None:
    """`sources_write` of search.sql."""

    def write(number: int, bounds: tuple[int, int]) -> None:
        rows = runs.sorted(bounds, order := ["doc_id", "field", "text"])
        repeated = np.repeat(np.arange(len(rows)), values(rows["repeats"]))
        # A page's first row is its title, which has its language.
        titles = np.maximum.accumulate(np.arange(len(rows)) * starts_group(rows, ["doc_id"]))
        columns = {name: rows[name].take(column(repeated)) for name in order}
        columns["field"] = columns["field"].cast(pa.int64())
        columns["language"] = rows["language"].take(column(titles[repeated]))
        write_rows(paths(number), columns, ["doc_id", "field"], ["language"])

    with runs_of(db, db.record_batches("FROM all_names", BATCH_ROWS)) as runs:
        in_threads(db, write, runs.plan.ranges(range_rows))
