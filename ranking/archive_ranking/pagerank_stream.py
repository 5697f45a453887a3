"""PageRank's steps for large graphs: the integers of sql/pagerank_step.sql, over edges streamed from disk."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_ranking.database import Database, Progress

BATCH_EDGES = 1 << 20


class Batch(NamedTuple):
    """In the file, as 32-bit numbers: each edge's src, then each run of one dst's start, then those dsts."""

    offset: int
    edges: int
    runs: int


def walk_streamed(
    db: Database, total: int, damping_percent: int, settled: int, progress: Progress | None
) -> tuple[int, int]:
    """Step the table `masses` until less than `settled` moves. Returns the steps and that amount."""
    ids, outlinks, masses = (
        np.concatenate(each)
        for each in zip(*_batches(db, "SELECT id, outlinks, mass FROM masses"), strict=True)
    )
    db.execute("DROP TABLE masses")
    shares, steps, change = np.zeros(ids.max() + 1, np.int64), 0, total
    with db.scratch() as scratch, ThreadPoolExecutor(db.threads) as pool:
        batches = _stage_edges(db, scratch / "edges")
        while change >= settled:
            # A node without links has a share too, but no edge carries it.
            shares[ids] = own = masses // 100 * damping_percent // np.maximum(outlinks, 1)
            evenly = (total - int(own @ outlinks)) // len(ids)
            masses, previous = evenly + _received(scratch / "edges", batches, shares, pool)[ids], masses
            steps, change = steps + 1, int(np.abs(masses - previous).sum())
            if progress:
                progress(steps)
    db.connection.register("walked_masses", pa.table({"id": ids, "outlinks": outlinks, "mass": masses}))
    db.execute("CREATE TABLE masses AS FROM walked_masses")
    db.connection.unregister("walked_masses")
    return steps, change


def _batches(db: Database, query: str) -> Iterator[list[Any]]:
    for batch in db.connection.sql(query).to_arrow_reader(BATCH_EDGES):
        yield [np.from_dlpack(column) for column in batch.columns]


def _stage_edges(db: Database, path: Path) -> list[Batch]:
    """Decodes the edges once. They come nearly in dst order, so their runs are few."""
    batches = []
    with path.open("wb") as file:
        for src, dst in _batches(db, "SELECT src::INTEGER, dst::INTEGER FROM edges"):
            starts = np.flatnonzero(np.diff(dst, prepend=-1)).astype(np.int32)
            batches.append(Batch(file.tell(), len(src), len(starts)))
            for column in (src, starts, dst[starts]):
                file.write(column.data)
    return batches


def _received(path: Path, batches: list[Batch], shares: Any, pool: ThreadPoolExecutor) -> Any:
    received, adding = np.zeros_like(shares), threading.Lock()

    def carry(batch: Batch) -> None:
        numbers = np.fromfile(path, np.int32, batch.edges + 2 * batch.runs, offset=batch.offset)
        src, starts, dst = np.split(numbers, [batch.edges, batch.edges + batch.runs])
        sums = np.add.reduceat(shares.take(src), starts)
        with adding:
            np.add.at(received, dst, sums)

    list(pool.map(carry, batches))
    return received
