"""Sorts and merges more links than SQL handles quickly, each as one 64-bit number: dst, src and its kind.

Batches are sorted into runs on disk. Each range of dst then takes its slice of every run.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_ranking.database import Database, Progress
from archive_ranking.schema import new_part, write_empty

#: The kinds of the view `pairs`.
ONLY_TYPED, TYPED, INCLUDED = range(3)
SRC_SHIFT, DST_SHIFT, ID_MASK, KIND_MASK = 2, 33, 2**31 - 1, 3
#: Ranges are planned from a count per dst, or beyond this many ids, per group of neighbours.
MOST_COUNTS = 1 << 20
#: A range takes about 200 MB, which DuckDB's limit does not count, so only a large limit allows several.
BYTES_PER_THREAD = 1 << 30
GROUP_ROWS = 1 << 17
SCHEMA = pa.schema([("src", pa.int64()), ("dst", pa.int64()), ("via_template", pa.bool_())])


def write_sorted(
    db: Database, range_rows: int, typed_only: bool, out: Path, progress: Progress | None
) -> int:
    """What the sections `write` and `included` of links.sql do, in files of about `range_rows` links.

    Returns the number of links.
    """
    written, last_id = 0, db.count("SELECT coalesce(max(doc_id), 0) FROM docs")
    db.execute("CREATE TABLE included_links (doc_id BIGINT, inlinks BIGINT)")
    with db.scratch() as scratch, ExitStack() as stack:
        pool = ThreadPoolExecutor(min(db.threads, 1 + db.memory_bytes // BYTES_PER_THREAD))
        stack.callback(pool.shutdown, cancel_futures=True)
        runs, starts = _write_runs(db, last_id, range_rows, scratch, pool)
        cuts = [_cuts(run, starts) for run in runs]

        def write(number: int, path: Path) -> tuple[int, Any, Any]:
            links = np.concatenate(
                [_read(run, *cut[number : number + 2]) for run, cut in zip(runs, cuts, strict=True)]
            )
            links.sort()
            links = _distinct(links, typed_only)
            return len(links), *_write_range(links, path)

        paths = [new_part(out, "links", number, len(starts)) for number in range(len(starts))]
        for rows, targets, counts in pool.map(write, range(len(starts)), paths):
            db.insert("included_links", doc_id=targets, inlinks=counts)
            written += rows
            if progress:
                progress(written)
    if not paths:
        write_empty(db, "links", out)
    return written


def _write_runs(
    db: Database, last_id: int, range_rows: int, folder: Path, pool: ThreadPoolExecutor
) -> tuple[list[Path], Any]:
    """Returns the runs, and the least number of each range."""
    shift = (last_id // MOST_COUNTS).bit_length()
    counts = np.zeros((last_id >> shift) + 1, np.int64)

    def write(src: Any, dst: Any, kind: Any, path: Path) -> None:
        links = dst.astype(np.uint64)
        links <<= DST_SHIFT - SRC_SHIFT
        links |= src.view(np.uint32)
        links <<= SRC_SHIFT
        links |= kind.view(np.uint8)
        links.sort()
        path.write_bytes(links.data)
        links >>= DST_SHIFT + shift
        counts[:] += np.bincount(links.view(np.int64), minlength=len(counts))

    runs: list[Path] = []
    # One batch is sorted while the database makes the next.
    writing = pool.submit(lambda: None)
    for batch in db.batches("SELECT src::INTEGER, dst::INTEGER, kind::TINYINT FROM pairs", range_rows):
        writing.result()
        runs.append(folder / str(len(runs)))
        writing = pool.submit(write, batch[0], batch[1], batch[2], runs[-1])
    writing.result()
    present = np.flatnonzero(counts)
    parts = (counts.cumsum() - counts)[present] // range_rows
    return runs, present[np.diff(parts, prepend=-1) > 0].astype(np.uint64) << shift + DST_SHIFT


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


def _write_range(links: Any, path: Path) -> tuple[Any, Any]:
    """Returns the pages that templates link to, and the numbers of those links."""
    dst = (links >> DST_SHIFT).view(np.int64)
    is_included = links.astype(np.uint8) & KIND_MASK == INCLUDED
    _write((links >> SRC_SHIFT & ID_MASK).view(np.int64), dst, is_included, path)
    if not is_included.any():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    starts = np.flatnonzero(np.append(True, dst[1:] != dst[:-1]))
    counts = np.add.reduceat(is_included, starts, dtype=np.int64)
    return dst[starts][counts > 0], counts[counts > 0]


def _write(src: Any, dst: Any, is_included: Any, path: Path) -> None:
    # From buffers, since `pa.array` imports pandas where that is installed.
    buffers = src, dst, np.packbits(is_included, bitorder="little")
    columns = [
        pa.Array.from_buffers(kind, len(src), [None, pa.py_buffer(buffer)])
        for kind, buffer in zip(SCHEMA.types, buffers, strict=True)
    ]
    pq.write_table(
        pa.Table.from_arrays(columns, schema=SCHEMA),
        path,
        row_group_size=GROUP_ROWS,
        compression="zstd",
        compression_level=1,
        use_dictionary=False,
        column_encoding=dict.fromkeys(["src", "dst"], "DELTA_BINARY_PACKED"),
        write_batch_size=GROUP_ROWS,
    )
