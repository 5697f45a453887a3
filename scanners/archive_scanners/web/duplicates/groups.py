"""Puts the web pages into groups of copies, and chooses the copy that stands for each."""

import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_scanners.native import new_ints
from archive_scanners.native.columns import from_arrow, numbers, to_numpy
from archive_scanners.parquet import TableWriter
from archive_scanners.web.duplicates.likeness import KEYS, Texts, check_canonicals, choose_leaders
from archive_scanners.web.duplicates.signatures import BINS, EMPTY, MARK, WIDTH

SCHEMA = pa.schema([("doc_id", pa.int64()), ("duplicate_of", pa.int64())])

#: A shingle belongs to a site's frame if it stands under a tenth of the site's titles, within these bounds.
#: Fewer titles may be those of one page's views, or of a manual's versions.
FRAME_TITLES = 6, 20
#: A large site's frames are sought in this many of its texts at a time.
FRAME_TEXTS = 4096
SKETCHES_AT_ONCE = 4096


class Pages(NamedTuple):
    """The web pages that have a text, with the plainest URL first."""

    doc_id: Any
    #: Pages with the same text have the same number. The numbers have no gaps, and go by host.
    text: Any
    #: The place of its sketch: the split, shifted by 32 bits, and the row of `captures`.
    position: Any
    host: Any
    title: Any
    is_titled: Any
    is_root: Any
    is_gone: Any
    #: The row of the page that it names as canonical, or -1.
    canonical: Any


def write_groups(captures: Sequence[Path], listed: Path, name: str, out: Path) -> None:
    """Takes each split's `captures` and a file of `Pages`. Writes a row per copy that another stands for."""
    with pq.ParquetFile(listed) as file:
        table = file.read(list(Pages._fields), use_threads=False)
    pages = Pages(*(to_numpy(column.combine_chunks()) for column in table.columns))
    _, firsts = np.unique(pages.text, return_index=True)
    # On disk, since the sketches of a large crawl need not fit in memory.
    with tempfile.TemporaryFile(dir=out) as scratch:
        scratch.truncate(len(firsts) * WIDTH * 4)
        _copy_sketches(captures, pages.position[firsts], scratch)
        sketches = np.asarray(np.memmap(scratch, np.int32, "r+", shape=(len(firsts), WIDTH)))
        _mark_frames(sketches, pages.host[firsts], pages.title[firsts])
        texts = Texts(sketches.ravel().data, pages.host[firsts], pages.is_titled[firsts].astype(np.uint8))
        standing = _standing_copies(pages, texts)
    copies = np.flatnonzero(standing != np.arange(len(standing)))
    with TableWriter(out / name, SCHEMA) as writer:
        writer.write(
            doc_id=numbers(pages.doc_id[copies], pa.int64()),
            duplicate_of=numbers(pages.doc_id[standing[copies]], pa.int64()),
        )


def _copy_sketches(captures: Sequence[Path], positions: Any, scratch: Any) -> None:
    """Writes them, where a map would end the process on a full disk."""
    texts = positions.argsort()
    positions = positions[texts]
    for split in np.unique(positions >> 32).tolist():
        first = split << 32
        with pq.ParquetFile(captures[split]) as file:
            for batch in file.iter_batches(SKETCHES_AT_ONCE, columns=["sketch"], use_threads=False):
                wanted, rows = (
                    slice(*positions.searchsorted([first, first + len(batch)])),
                    from_arrow(batch[0]),
                )
                for text, row in zip(
                    texts[wanted].tolist(), (positions[wanted] - first).tolist(), strict=True
                ):
                    scratch.seek(text * WIDTH * 4)
                    scratch.write(rows.row(row))
                first += len(batch)
    scratch.flush()


def _mark_frames(sketches: Any, hosts: Any, titles: Any) -> None:
    bounds = np.flatnonzero(np.diff(hosts, prepend=-1, append=-1))
    for host in np.flatnonzero(np.diff(bounds) >= FRAME_TITLES[0]):
        start, end = bounds[host : host + 2]
        cuts = np.linspace(start, end, -((start - end) // FRAME_TEXTS) + 1).astype(np.int64)
        for low, high in pairwise(cuts):
            _mark_frame(sketches[low:high, :BINS], titles[low:high])


def _mark_frame(bins: Any, titles: Any) -> None:
    _, one_per_title = np.unique(titles, return_index=True)
    least = int(np.clip(len(one_per_title) // 10, *FRAME_TITLES))
    shingles = bins + (np.arange(BINS) << 32)
    counted = np.sort(shingles[one_per_title], axis=None)
    frame = np.unique(counted[least - 1 :][counted[least - 1 :] == counted[: 1 - least]])
    if len(frame):
        bins[(frame.take(frame.searchsorted(shingles), mode="clip") == shingles) & (bins != EMPTY)] |= MARK


def _standing_copies(pages: Pages, texts: Texts) -> Any:
    """For each page, the row of the page that stands for it, which may be its own."""
    rows, count = np.arange(len(pages.text)), len(texts.hosts)
    naming = np.flatnonzero((pages.canonical >= 0) & (pages.canonical != rows))
    named, is_like = pages.canonical[naming], np.zeros(len(naming), bool)
    # Many a site names its home page on every page, so that link vouches for nothing.
    check_canonicals(texts, pages.text[naming], pages.text[named], pages.is_root[named] == 0, is_like)
    naming, named = naming[is_like], named[is_like]
    best_first = np.lexsort(
        (pages.canonical != rows, np.isin(rows, naming), ~np.isin(rows, named), pages.is_gone)
    )
    _, places = np.unique(pages.text[best_first], return_index=True)
    vouched, leaders = np.full(count, -1), np.full(count, -1)
    vouches = (pages.text[naming] != pages.text[named]) & (pages.is_root[named] == 0)
    vouching, plainest = np.unique(pages.text[naming[vouches]], return_index=True)
    vouched[vouching] = pages.text[named[vouches][plainest]]
    choose_leaders(
        texts, places.argsort(), vouched, leaders, np.zeros(2 * KEYS * count, np.int64), new_ints(KEYS)
    )
    return best_first[places][leaders][pages.text]
