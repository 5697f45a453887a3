"""The inner loop of PageRank on large graphs. `archive_ranking` cannot import kernels, and is handed it."""

from archive_ranking.pagerank_stream import DST_BITS, SRC_BITS
from archive_scanners.native import Ints, Ints32, kernel, part


@kernel
def carry(edges: Ints32, block_ends: Ints, shares: Ints, sums: Ints) -> int:
    """Adds the share of each edge's source to the sum of its target. The layout is that of a `Piece`."""
    start = 0
    for block in range(len(block_ends)):
        own = part(shares, block << SRC_BITS, min(block + 1 << SRC_BITS, len(shares)))
        within = part(edges, start, block_ends[block])
        for at in range(len(within)):
            edge = within[at]
            sums[edge & (1 << DST_BITS) - 1] += own[edge >> DST_BITS & (1 << SRC_BITS) - 1]
        start = block_ends[block]
    return start
