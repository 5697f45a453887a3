"""The edges of a large graph on disk, in an order that keeps each pass within the processor's cache."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from archive_ranking.database import Database
from archive_ranking.pagerank import Carry
from archive_ranking.pagerank_arrays import Graph

#: So many edges are sorted at once. A pass reads all shares once for each stripe of them.
BATCH_EDGES = 1 << 24
#: So many are read at once, and stay in the processor's cache.
PIECE_EDGES = 1 << 20
#: Targets are cut into stripes and sources into blocks, so that an edge within them takes 32 bits.
DST_BITS, SRC_BITS = 16, 16
_STRIPE_SHIFT = 32 + DST_BITS


class Piece(NamedTuple):
    """Edges into one stripe, by source. Each is the low bits of its source, then those of its target.

    In the file they follow a 64-bit number per block of sources: where its edges end.
    """

    stripe: int
    offset: int
    size: int


@contextmanager
def streamed_graph(db: Database, ids: int, carry: Carry) -> Iterator[Graph]:
    """Of the view `edges`, whose ids are below `ids`."""
    blocks = (ids >> SRC_BITS) + 1

    def received(shares: Any) -> Any:
        total, adding = np.zeros(ids, np.int64), threading.Lock()

        def add(piece: Piece) -> None:
            data = memoryview(os.pread(file.fileno(), piece.size, piece.offset))
            stripe = total[piece.stripe << DST_BITS :][: 1 << DST_BITS]
            sums = np.zeros_like(stripe)
            carry(data[8 * blocks :].cast("i"), data[: 8 * blocks].cast("q"), shares.data, sums.data)
            with adding:
                stripe += sums

        list(pool.map(add, pieces))
        return total

    with (
        db.scratch() as scratch,
        (scratch / "edges").open("w+b") as file,
        ThreadPoolExecutor(db.threads) as pool,
    ):
        pieces, outlinks = _stage(db, ids, blocks, file)
        file.flush()
        yield Graph(outlinks, received)


def _stage(db: Database, ids: int, blocks: int, file: IO[bytes]) -> tuple[list[Piece], Any]:
    pieces, outlinks = [], np.zeros(ids, np.int64)
    block_ends = np.arange(1, blocks + 1) << 32
    for edges in _sorted_batches(db):
        start = 0
        while start < len(edges):
            stripe, own = int(edges[start]) >> _STRIPE_SHIFT, edges[start : start + PIECE_EDGES]
            ends = own.searchsorted((stripe << _STRIPE_SHIFT) + block_ends)
            own = own[: ends[-1]]
            pieces.append(Piece(stripe, file.tell(), ends.nbytes + 4 * len(own)))
            file.writelines([ends.data, own.astype(np.int32).data])
            np.add.at(outlinks, own >> DST_BITS & 2**32 - 1, 1)
            start += len(own)
    return pieces, outlinks


def _sorted_batches(db: Database) -> Iterator[Any]:
    """Each edge as its stripe, its source and the rest of its target. A batch lasts until the next is taken.

    Edges come nearly in the order of dst, so a batch has few stripes, and the last one waits for its rest.
    """
    held, size = np.empty(BATCH_EDGES, np.int64), 0
    for src, dst in db.batches("SELECT src::INTEGER, dst::INTEGER FROM edges", BATCH_EDGES // 64):
        if size + len(src) > len(held):
            held[:size].sort()
            last = held[:size].searchsorted(held[size - 1] >> _STRIPE_SHIFT << _STRIPE_SHIFT)
            done = last if last > size // 2 else size
            yield held[:done]
            held[: size - done], size = held[done:size], size - done
        edges = held[size : size + len(src)]
        edges[:] = dst >> DST_BITS
        edges <<= 32
        edges |= src
        edges <<= DST_BITS
        edges |= dst & (1 << DST_BITS) - 1
        size += len(src)
    held[:size].sort()
    yield held[:size]
