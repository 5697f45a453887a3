"""PageRank's steps in numpy: the integers of pagerank.sql, for nodes that fit in memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from archive_ranking.database import Database, Progress


class Graph(NamedTuple):
    """Its arrays have an item per id up to the largest."""

    outlinks: Any
    #: Gives each id the sum of the shares of those that link to it.
    received: Callable[[Any], Any]


def held_graph(db: Database, ids: int) -> Graph:
    """Of the view `edges`, in memory."""
    src, dst = db.arrays("SELECT src, dst FROM edges")
    order = dst.argsort(kind="stable")
    src, dst = src[order], dst[order]
    starts = np.flatnonzero(np.diff(dst, prepend=-1))
    targets = dst[starts]

    def received(shares: Any) -> Any:
        total = np.zeros(ids, np.int64)
        # Nothing wraps. In this mode numpy overlaps its waits for memory, at twice the speed.
        total[targets] = np.add.reduceat(shares.take(src, mode="wrap"), starts)
        return total

    return Graph(np.bincount(src, minlength=ids), received)


def walk(
    db: Database, graph: Graph, total: int, damping_percent: int, settled: int, progress: Progress | None
) -> tuple[int, int]:
    """Walk until less than `settled` moves, and make the table `masses`. Returns steps and amount."""
    [ids] = db.arrays("SELECT id FROM nodes")
    is_node, outlinks = np.zeros(len(graph.outlinks), bool), graph.outlinks
    is_node[ids] = True
    # A node without links has a share too, but no edge carries it.
    divisors = np.maximum(outlinks, 1)
    masses, steps, change = is_node * (total // len(ids)), 0, total
    while change >= settled:
        shares = masses // 100
        shares *= damping_percent
        shares //= divisors
        masses, moved = graph.received(shares), masses
        np.add(masses, (total - int(shares @ outlinks)) // len(ids), out=masses, where=is_node)
        moved -= masses
        steps, change = steps + 1, int(np.abs(moved, out=moved).sum())
        if progress:
            progress(steps)
    ids = np.flatnonzero(is_node)
    inlinks, outlinks, masses = graph.received(np.ones_like(masses))[ids], outlinks[ids], masses[ids]
    db.execute("CREATE TABLE masses (id BIGINT, inlinks BIGINT, outlinks BIGINT, mass BIGINT)")
    db.insert("masses", id=ids, inlinks=inlinks, outlinks=outlinks, mass=masses)
    return steps, change
