"""Sorts and merges more links than SQL handles quickly, each as one 64-bit number: dst, src and its kind.

Batches are sorted into runs on disk. Each range of dst then takes its slice of every run.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_ranking.database import Database, Progress
from archive_ranking.schema import new_part, table_files, write_empty

#: The kinds of the view `pairs`.
ONLY_TYPED, TYPED, INCLUDED = range(3)
SRC_SHIFT, DST_SHIFT, ID_MASK, KIND_MASK = 2, 33, 2**31 - 1, 3
#: Ranges are planned from a count per dst, or beyond this many ids, per group of neighbours.
MOST_COUNTS = 1 << 20
GROUP_ROWS = 1 << 17
SCHEMA = pa.schema([("src", pa.int64()), ("dst", pa.int64()), ("via_template", pa.bool_())])


def write_sorted(
    db: Database, range_rows: int, typed_only: bool, out: Path, progress: Progress | None
) -> int:
    """What the sections `write` and `included` of links.sql do, in files of about `range_rows` links.

    Returns the number of links.
    """
    written = 0
    db.execute("CREATE TABLE included_links (doc_id BIGINT, inlinks BIGINT)")
    for number, links in enumerate(_sorted_ranges(db, range_rows)):
        links = _distinct(links, typed_only)
        dst = (links >> DST_SHIFT).view(np.int64)
        is_included = links.astype(np.uint8) & KIND_MASK == INCLUDED
        _write(
            (links >> SRC_SHIFT & ID_MASK).view(np.int64), dst, is_included, new_part(out, "links", number)
        )
        if is_included.any():
            starts = np.flatnonzero(np.append(True, dst[1:] != dst[:-1]))
            counts = np.add.reduceat(is_included, starts, dtype=np.int64)
            db.insert("included_links", doc_id=dst[starts][counts > 0], inlinks=counts[counts > 0])
        written += len(links)
        if progress:
            progress(written)
    if not table_files(out, "links"):
        write_empty(db, "links", out)
    return written


def _sorted_ranges(db: Database, range_rows: int) -> Iterator[Any]:
    last_id = db.count("SELECT coalesce(max(doc_id), 0) FROM docs")
    with db.scratch() as scratch:
        shift = (last_id // MOST_COUNTS).bit_length()
        runs, counts = _write_runs(db, last_id, shift, range_rows, scratch)
        present = np.flatnonzero(counts)
        parts = (counts.cumsum() - counts)[present] // range_rows
        starts = present[np.diff(parts, prepend=-1) > 0].astype(np.uint64) << shift + DST_SHIFT
        cuts = [_cuts(run, starts) for run in runs]
        for number in range(len(starts)):
            links = np.concatenate(
                [_read(run, *cut[number : number + 2]) for run, cut in zip(runs, cuts, strict=True)]
            )
            links.sort()
            yield links


def _write_runs(
    db: Database, last_id: int, shift: int, run_rows: int, folder: Path
) -> tuple[list[Path], Any]:
    runs: list[Path] = []
    counts = np.zeros((last_id >> shift) + 1, np.int64)
    for src, dst, kind in db.batches("SELECT src::INTEGER, dst::INTEGER, kind::TINYINT FROM pairs", run_rows):
        links = dst.astype(np.uint64)
        links <<= DST_SHIFT - SRC_SHIFT
        links |= src.view(np.uint32)
        links <<= SRC_SHIFT
        links |= kind.view(np.uint8)
        links.sort()
        counts += np.bincount((links >> DST_SHIFT + shift).view(np.int64), minlength=len(counts))
        runs.append(folder / str(len(runs)))
        runs[-1].write_bytes(links.data)
    return runs, counts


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
