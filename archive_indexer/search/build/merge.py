"""Merges runs into a table of postings. All runs are cut at the same terms, and each range becomes a file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import getsize
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_indexer.search.build.runs import (
    CUT,
    Columns,
    Slices,
    read_between,
    read_blocks,
    read_directory,
    read_slices,
)
from archive_indexer.search.build.small_groups import GroupWriter
from archive_indexer.search.build.sorting import is_before, sorted_rows
from archive_indexer.search.build.vocabulary import write_words
from archive_indexer.search.parquet_pages import DELTA, DELTA_LENGTHS, DICTIONARY
from archive_indexer.search.tables import FIELDS, WORDS_FILE
from archive_scanners.native import (
    Bytes,
    Ints,
    kernel,
    new_ints,
    new_ints32,
    part,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import (
    Strings,
    from_arrow,
    from_list,
    new_strings,
    numbers,
    to_arrow,
)

#: A range is this share of all runs, within these bounds. The upper one bounds a worker's memory.
RANGES, SMALLEST_RANGE, LARGEST_RANGE = 8, 2 << 20, 24 << 20
SAMPLES_PER_RANGE = 64
#: For each run in turn, a cut before each range and one after the last.
CUTS_FILE = "cuts"

#: Blocks are decoded about this many bytes at a time, however common a term is.
CHUNK_BYTES = 2 << 20
#: They are read in larger amounts, since each reading may open every run. Most ranges need only one.
LOAD_BYTES = 32 << 20
#: A query reads whole row groups. So a term with many rows has groups of its own, of up to GROUP_ROWS, and
#: the other terms share groups of about SHARED_ROWS.
GROUP_ROWS, SHARED_ROWS = 16_384, 3072


def plan_ranges(runs: Sequence[str], out: Path) -> dict[str, int]:
    starts = _first_terms(runs)
    bounds, counts = from_list(starts), np.empty(len(starts) + 1, np.int64)
    with (out / CUTS_FILE).open("wb") as file:
        for directory in map(read_directory, runs):
            count_before(directory.terms, bounds, counts)
            file.write(directory.cuts(counts).tobytes())
    return {"ranges": len(starts)}


def _read_cuts(plan: Path, runs: int, number: int) -> tuple[Any, Any]:
    """Where a range starts and ends in each run, given the `out` folder of `plan_ranges`."""
    cuts = np.memmap(plan / CUTS_FILE, CUT, "r").reshape(runs, -1)
    return np.array(cuts[:, number]), np.array(cuts[:, number + 1])


def _first_terms(runs: Sequence[str]) -> list[bytes]:
    """The terms that start ranges of about equal size. The first range starts before all terms."""
    step = min(max(sum(map(getsize, runs)) // RANGES, SMALLEST_RANGE), LARGEST_RANGE) // SAMPLES_PER_RANGE
    samples: list[bytes] = []
    before = 0
    for path in runs:
        samples += read_directory(path).samples(-before % step, step)
        before += getsize(path)
    return [b"", *dict.fromkeys(sorted(samples)[SAMPLES_PER_RANGE::SAMPLES_PER_RANGE])]


@kernel
def count_before(terms: Strings, bounds: Strings, out: Ints) -> int:
    """Of sorted terms, how many come before each of the sorted bounds, and at last how many there are."""
    term, count = 0, len(terms.offsets) - 1
    for bound in range(len(out) - 1):
        while term < count and is_before(terms, term, bounds, bound, 0):
            term += 1
        out[bound] = term
    out[len(out) - 1] = count
    return count


def merge_range(table: str, runs: Sequence[str], plan: Path, number: int, out: Path) -> None:
    """`plan` is the `out` folder of `plan_ranges`."""
    (out / table).mkdir()
    cuts = _read_cuts(plan, len(runs), number) if runs else (np.empty(0, CUT),) * 2
    blocks = _sort_blocks(read_slices(runs, *cuts), out / WORDS_FILE)
    with postings_writer(table, out / table / f"part-{number:05}.parquet") as writer:
        for columns, starts in _postings(runs, blocks, cuts[0]["first_doc"], len(FIELDS[table])):
            writer.write(pa.record_batch(columns, writer.schema), starts)


def postings_writer(table: str, path: Path) -> GroupWriter:
    columns = {
        "term": (pa.dictionary(pa.int32(), pa.string()), DICTIONARY),
        "doc_id": (pa.int64(), DELTA),
        **dict.fromkeys(FIELDS[table], (pa.int32(), DICTIONARY)),
        **dict.fromkeys(("positions", "spellings"), (pa.binary(), DELTA_LENGTHS)),
    }
    schema = pa.schema(pa.field(name, kind, nullable=False) for name, (kind, _) in columns.items())
    return GroupWriter(path, schema, [encoding for _, encoding in columns.values()], ["term", "doc_id"])


class Blocks(NamedTuple):
    """The blocks of a range, in the order of their terms and then of their docs."""

    vocabulary: pa.Array
    #: Per block: its term's number in `vocabulary`, its run, and where in that file it lies.
    term_numbers: Any
    sources: Any
    starts: Any
    sizes: Any


def _sort_blocks(slices: Slices, words_file: Path) -> Blocks:
    """Writes the range's words on the way."""
    terms = to_arrow(slices.terms, len(slices.sizes))
    # The sort is stable and the runs are in doc order, so each term's postings come out in doc order.
    order = sorted_rows(slices.terms)
    terms = terms.take(numbers(order, pa.int32()))
    is_new = np.empty(len(order), bool)
    mark_changes(from_arrow(terms), is_new)
    firsts = np.flatnonzero(is_new)
    write_words(
        terms.filter(numbers(is_new, pa.bool_())),
        np.add.reduceat(slices.records["pages"][order], firsts),
        np.bitwise_or.reduceat(slices.records["languages"][order], firsts),
        words_file,
    )
    has_block = slices.sizes[order] > 0
    vocabulary, order = terms.filter(numbers(is_new & has_block, pa.bool_())), order[has_block]
    term_numbers = np.cumsum(is_new[has_block]) - 1
    return Blocks(vocabulary, term_numbers, slices.sources[order], slices.starts[order], slices.sizes[order])


def _postings(
    runs: Sequence[str], blocks: Blocks, run_docs: Any, width: int
) -> Iterator[tuple[list[pa.Array], list[int]]]:
    """Some rows at a time, with the first row of each of their groups."""
    vocabulary, term_numbers, sources, starts, sizes = blocks
    if not len(sizes):
        return
    first_docs = run_docs[sources]
    for load in _pieces(sizes, LOAD_BYTES):
        data, starts[load] = _load(runs, sources[load], starts[load], sizes[load])
        for piece in _pieces(sizes[load], CHUNK_BYTES):
            chunk = slice(load.start + piece.start, load.start + piece.stop)
            found = _new_columns(int(sizes[chunk].sum()), width)
            rows = read_blocks(data, starts[chunk], sizes[chunk], first_docs[chunk], width, found)
            terms = term_numbers[chunk].astype(np.int32).take(found.blocks[:rows])
            yield _arrays(found, width, terms, vocabulary), _group_bounds(terms)[:-1]


def _pieces(sizes: Any, piece_bytes: int) -> list[slice]:
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // piece_bytes)) + 1
    return [slice(*bounds) for bounds in pairwise([0, *cuts, len(sizes)])]


def _new_columns(block_bytes: int, width: int) -> Columns:
    most = block_bytes // 2
    counts = np.zeros(most * width, np.int32).data
    return Columns(
        new_ints32(most),
        new_ints(most),
        counts,
        new_strings(most, block_bytes),
        new_strings(most, block_bytes),
    )


def _load(runs: Sequence[str], sources: Any, starts: Any, sizes: Any) -> tuple[bytearray, Any]:
    """Reads blocks, which lie side by side in each run, and gives where each is in the result."""
    lengths = np.bincount(sources, sizes, len(runs)).astype(np.int64)
    firsts, present = np.full(len(runs), starts.max()), np.flatnonzero(lengths)
    np.minimum.at(firsts, sources, starts)
    [data] = read_between(
        [runs[at] for at in present.tolist()], [(firsts[present], (firsts + lengths)[present])]
    )
    return data, starts + (np.cumsum(lengths) - lengths - firsts)[sources]


def _arrays(found: Columns, width: int, terms: Any, vocabulary: pa.Array) -> list[pa.Array]:
    rows = len(terms)
    counts = np.asarray(found.counts[: rows * width]).reshape(rows, width)
    return [
        pa.DictionaryArray.from_arrays(numbers(terms, pa.int32()), vocabulary, safe=False),
        numbers(found.docs[:rows], pa.int64()),
        *(numbers(column, pa.int32()) for column in counts.T),
        *(to_arrow(column, rows).view(pa.binary()) for column in (found.positions, found.spellings)),
    ]


def _group_bounds(terms: Any) -> list[int]:
    ends = np.append(np.flatnonzero(terms[1:] != terms[:-1]) + 1, len(terms))
    sizes = np.diff(ends, prepend=0)
    is_large, bounds = sizes >= SHARED_ROWS, {0, len(terms)}
    for end, size in zip(ends[is_large].tolist(), sizes[is_large].tolist(), strict=True):
        bounds.update(np.linspace(end - size, end, -(-size // GROUP_ROWS) + 1, dtype=int).tolist())
    small, cuts = ends[~is_large], sorted(bounds)
    for start, end in pairwise(cuts):
        within = small[slice(*small.searchsorted([start, end], "right"))]
        if len(within):
            wanted = np.linspace(start, end, round((end - start) / SHARED_ROWS) + 1)[1:-1]
            bounds.update(within[within.searchsorted(wanted)].tolist())
    return sorted(bounds)


@kernel
def mark_changes(terms: Strings, changes: Bytes) -> int:
    """Flags each row that differs from the one before."""
    for row in range(len(changes)):
        term = part(terms.data, terms.offsets[row], terms.offsets[row + 1])
        changes[row] = row == 0 or not c.equals(terms.data, terms.offsets[row - 1], terms.offsets[row], term)
    return 0
