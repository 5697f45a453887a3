"""Sorts and merges more links than SQL handles quickly, each as one 64-bit number: dst, src and its kind."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_ranking.database import Database, Progress
from archive_ranking.link_arrays import BYTES_PER_ROW, Inclusions, Titles
from archive_ranking.runs import BATCH_ROWS, GROUP_ROWS, Plan, column, in_threads, table_writer, values
from archive_ranking.schema import new_part, write_empty

#: The kinds of the view `pairs`.
ONLY_TYPED, TYPED, INCLUDED = range(3)
SRC_SHIFT, DST_SHIFT, ID_MASK, KIND_MASK = 2, 33, 2**31 - 1, 3
SCHEMA = pa.schema(
    [("src", pa.int64(), False), ("dst", pa.int64(), False), ("via_template", pa.bool_(), False)]
)


def held_titles(db: Database) -> Titles | None:
    """None if the arrays of `link_arrays` do not fit. The SQL's joins, which can spill, stand in."""
    tables = "titles", "template_links", "template_uses"
    rows = sum(db.count(f"SELECT count(*) FROM {table}") for table in tables)
    return Titles(db) if rows * BYTES_PER_ROW <= db.memory_bytes else None


def linked_rows(db: Database, titles: Titles | None, views: str, more: str) -> Iterator[pa.RecordBatch]:
    """The dst, src and `more` of the view `pairs` or `anchors`, with `titles` less those of `Inclusions`."""

    def batches(dst: str, view: str) -> Iterator[pa.RecordBatch]:
        return db.record_batches(f"SELECT {dst}, src::INTEGER AS src, {more} FROM {view}", BATCH_ROWS)

    if not titles:
        return batches("dst::INTEGER AS dst", views)
    return chain(
        batches("dst::INTEGER AS dst", f"other_{views}"), titles.follow(batches("target", f"title_{views}"))
    )


def write_sorted(
    db: Database,
    titles: Titles | None,
    range_rows: int,
    typed_only: bool,
    out: Path,
    progress: Progress | None,
) -> int:
    """What the sections `write` and `included` of links.sql do, in files of about `range_rows` links.

    Returns the number of links.
    """
    plan, written = Plan(), list[int]()

    def write_run(number: int, batches: list[pa.RecordBatch]) -> Path:
        dst, src, kind = map(values, pa.concat_batches(batches).columns)
        links = _packed(dst, src, kind.view(np.uint8))
        links.sort()
        plan.add((links >> DST_SHIFT).view(np.int64))
        (path := scratch / str(number)).write_bytes(links.data)
        return path

    def write_range(number: int, bounds: tuple[int, int]) -> list[Any]:
        slices = [_read(run, *cut[number : number + 2]) for run, cut in zip(runs, cuts, strict=True)]
        if inclusions:
            slices += (_packed(dst, src, INCLUDED) for dst, src in inclusions.pairs(bounds))
        links = np.concatenate(slices)
        del slices
        links.sort()
        included = []
        with table_writer(new_part(out, "links", number, len(ranges)), SCHEMA, ["src", "dst"]) as writer:
            # A row group's worth at a time, in the processor's cache, with all links to a page together.
            firsts = links.searchsorted(links[GROUP_ROWS::GROUP_ROWS] >> DST_SHIFT << DST_SHIFT)
            for some in np.split(links, firsts):
                if len(some := _distinct(some, typed_only)):
                    included.append(_write_group(some, writer))
                    written.append(len(some))
        return included

    def reporting(items: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        for item in items:
            yield item
            if progress:
                progress(sum(written))

    with db.scratch() as scratch:
        rows = linked_rows(db, titles, "pairs", "kind::TINYINT AS kind")
        runs = in_threads(db, write_run, _grouped(rows, range_rows))
        if inclusions := Inclusions(db) if titles else None:
            plan.add(inclusions.dst, inclusions.uses)
        ranges = plan.ranges(range_rows)
        cuts = [_cuts(run, np.array([first for first, _ in ranges], np.uint64) << DST_SHIFT) for run in runs]
        included = in_threads(db, write_range, reporting(ranges))
    db.execute("CREATE TABLE included_links (doc_id BIGINT, inlinks BIGINT)")
    for groups in filter(None, included):
        targets, counts = np.hstack(groups)
        db.insert("included_links", doc_id=targets, inlinks=counts)
    if not ranges:
        write_empty(db, "links", out)
    return sum(written)


def _grouped(batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[list[pa.RecordBatch]]:
    """Few large runs, since every range reads from each of them."""
    group: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        group.append(batch)
        if sum(map(len, group)) >= rows:
            yield group
            group = []
    if group:
        yield group


def _packed(dst: Any, src: Any, kind: Any) -> Any:
    links = dst.astype(np.uint64)
    links <<= DST_SHIFT - SRC_SHIFT
    links |= src.view(np.uint32)
    links <<= SRC_SHIFT
    links |= kind
    return links


def _cuts(run: Path, starts: Any) -> Any:
    links = np.memmap(run, np.uint64, "r")
    return np.append(links.searchsorted(starts), len(links))


def _read(run: Path, start: int, end: int) -> Any:
    return np.fromfile(run, np.uint64, end - start, offset=8 * start)


def _distinct(links: Any, typed_only: bool) -> Any:
    """The first of each pair's rows, if any of them is an edge."""
    is_bound = np.ones(len(links) + 1, bool)
    np.greater(links[1:] ^ links[:-1], KIND_MASK, out=is_bound[1:-1])
    kinds, firsts = links.astype(np.uint8) & KIND_MASK, links[is_bound[:-1]]
    if not kinds.all():
        firsts = firsts[kinds[is_bound[1:]] != ONLY_TYPED]
    return firsts[firsts & KIND_MASK != INCLUDED] if typed_only else firsts


def _write_group(links: Any, writer: pq.ParquetWriter) -> Any:
    """Returns the pages that templates link to, and below them the numbers of those links."""
    src, dst = (links >> SRC_SHIFT & ID_MASK).view(np.int64), (links >> DST_SHIFT).view(np.int64)
    is_included = links.astype(np.uint8) & KIND_MASK == INCLUDED
    columns = [column(src), column(dst), column(is_included)]
    writer.write_table(pa.Table.from_arrays(columns, schema=SCHEMA), 2 * GROUP_ROWS)
    starts = np.flatnonzero(np.append(True, dst[1:] != dst[:-1]))
    counts = np.add.reduceat(is_included, starts, dtype=np.int64)
    return np.stack([dst[starts][counts > 0], counts[counts > 0]])
