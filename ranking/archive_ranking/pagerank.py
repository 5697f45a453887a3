"""PageRank in 64-bit fixed point: integer sums do not depend on their order, so neither on threads."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Progress, Script
from archive_ranking.resolve import DOCS
from archive_ranking.schema import table_files

SQL = Script(__file__)

#: doc_id, pagerank, inlinks, outlinks: one row per page.
PAGERANK = "pagerank.parquet"

TOTAL_MASS = 2**62
DAMPING_PERCENT = 85
#: The distance to the exact PageRank is below this, summed over all nodes.
MAX_ERROR = 9e-6
#: With more edges than this, the kernel repays the time that it takes to load.
LARGE_GRAPH = 4_000_000
#: DuckDB's limit does not count arrays: those of the walk, of held edges, and of a streamed batch.
_BYTES_PER_ID, _BYTES_PER_EDGE, _BATCH_BYTES = 88, 48, 200 << 20
# Each later change is at most the damping times the one before: a geometric series.
_ERROR_PER_CHANGE = DAMPING_PERCENT / (100 - DAMPING_PERCENT) / TOTAL_MASS
_SETTLED = int(MAX_ERROR / _ERROR_PER_CHANGE)

#: The kernel that sums a `pagerank_stream.Piece`: it takes its edges and ends, all shares, and the sums.
Carry = Callable[[memoryview, memoryview, memoryview, memoryview], int]


@dataclass(frozen=True)
class PageRank:
    iterations: int
    #: An upper bound on the L1 distance to the exact values.
    error: float


def compute_pagerank(
    db: Database,
    resolved: Path,
    links: Path,
    out: Path,
    progress: Progress | None = None,
    carry: Carry | None = None,
) -> PageRank:
    """Write PAGERANK, given the `out` folders of `resolve` and `build_links`. Progress is in iterations."""
    with db.step():
        db.expose("docs", [resolved / DOCS])
        db.expose("links", table_files(links, "links"))
        db.execute(SQL["pages"])
        result = iterate(db, progress, carry)
        db.execute(SQL["write"], path=out / PAGERANK)
    return result


def iterate(db: Database, progress: Progress | None = None, carry: Carry | None = None) -> PageRank:
    """Rank the graph `nodes` (id) and `edges` (src, dst) into `node_ranks` (id, pagerank, inlinks, outlinks).

    Edges must be distinct pairs of nodes. Call it inside `db.step()`, which drops its tables.
    """
    [(nodes, ids, edges)] = db.execute(SQL["size"])
    room = db.memory_bytes - ids * _BYTES_PER_ID
    can_hold = edges * _BYTES_PER_EDGE <= room
    can_stream = room >= _BATCH_BYTES and ids < 2**31 and (edges > LARGE_GRAPH or not can_hold)
    if carry and can_stream:
        from archive_ranking.pagerank_arrays import walk
        from archive_ranking.pagerank_stream import streamed_graph

        with streamed_graph(db, ids, carry) as graph:
            iterations, change = walk(db, graph, TOTAL_MASS, DAMPING_PERCENT, _SETTLED, progress)
    elif edges and can_hold:
        from archive_ranking.pagerank_arrays import held_graph, walk

        iterations, change = walk(db, held_graph(db, ids), TOTAL_MASS, DAMPING_PERCENT, _SETTLED, progress)
    else:
        iterations, change = _walk_in_sql(db, max(1, nodes), progress)
    db.execute(SQL["finish"], total=TOTAL_MASS)
    return PageRank(iterations, change * _ERROR_PER_CHANGE)


def _walk_in_sql(db: Database, nodes: int, progress: Progress | None) -> tuple[int, int]:
    """Slower than arrays, but it can spill."""
    db.execute(SQL["start"], total=TOTAL_MASS, nodes=nodes)
    iterations, change = 0, TOTAL_MASS
    while change >= _SETTLED:
        change = db.count(SQL["step"], total=TOTAL_MASS, nodes=nodes, damping_percent=DAMPING_PERCENT)
        iterations += 1
        if progress:
            progress(iterations)
    return iterations, change
