"""Merges runs into a table of postings, one range of terms to a file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_indexer.search.build.blocks import Columns, mark_changes, read_blocks
from archive_indexer.search.build.ranges import read_cuts
from archive_indexer.search.build.runs import read_between, read_slices
from archive_indexer.search.tables import FIELDS
from archive_scanners.native import new_ints, new_ints32
from archive_scanners.native.columns import from_arrow, new_strings, numbers, to_arrow, to_numpy

#: Blocks are decoded about this many bytes at a time, however common a term is.
CHUNK_BYTES = 2 << 20
#: They are read in larger amounts, since each reading may open every run. Most ranges need only one.
LOAD_BYTES = 32 << 20
#: A query reads whole row groups, so they are small.
GROUP_ROWS = 16_384


def merge_range(table: str, runs: Sequence[str], plan: Path, number: int, out: Path) -> None:
    """`plan` is the `out` folder of `plan_ranges`."""
    fields = FIELDS[table]
    schema = pa.schema(
        pa.field(name, kind, nullable=False)
        for name, kind in [
            ("term", pa.dictionary(pa.int32(), pa.string())),
            ("doc_id", pa.int64()),
            *((field, pa.int32()) for field in fields),
            ("positions", pa.binary()),
        ]
    )
    (out / table).mkdir()
    with pq.ParquetWriter(
        out / table / f"part-{number:05}.parquet",
        schema,
        store_schema=False,
        use_dictionary=["term"],
        write_statistics=["term"],
        column_encoding={"doc_id": "DELTA_BINARY_PACKED", "positions": "DELTA_LENGTH_BYTE_ARRAY"},
        # Steps between positions hardly compress.
        compression={name: "none" if name == "positions" else "zstd" for name in schema.names},
    ) as writer:
        for columns in _row_groups(runs, *read_cuts(plan, len(runs), number), len(fields)) if runs else ():
            writer.write_batch(pa.record_batch(columns, schema))


def _row_groups(runs: Sequence[str], lows: Any, highs: Any, width: int) -> Iterator[list[pa.Array]]:
    slices = read_slices(runs, lows, highs)
    if not len(slices.sizes):
        return
    terms = to_arrow(slices.terms, len(slices.sizes))
    # The sort is stable and the runs are in doc order, so each term's postings come out in doc order.
    by_term = pc.array_sort_indices(terms)
    terms, order = terms.take(by_term), to_numpy(by_term)
    is_new = np.empty(len(order), bool)
    mark_changes(from_arrow(terms), is_new)
    vocabulary, term_numbers = terms.filter(numbers(is_new, pa.bool_())), np.cumsum(is_new) - 1
    sources, starts, sizes = slices.sources[order], slices.starts[order], slices.sizes[order]
    first_docs = lows["first_doc"][sources]
    del slices, terms
    for load in _pieces(sizes, LOAD_BYTES):
        data, starts[load] = _load(runs, sources[load], starts[load], sizes[load])
        for piece in _pieces(sizes[load], CHUNK_BYTES):
            chunk = slice(load.start + piece.start, load.start + piece.stop)
            found = _new_columns(int(sizes[chunk].sum()), width)
            rows = read_blocks(data, starts[chunk], sizes[chunk], first_docs[chunk], width, found)
            yield from _cut(found, rows, width, term_numbers[chunk], vocabulary)


def _pieces(sizes: Any, piece_bytes: int) -> list[slice]:
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // piece_bytes)) + 1
    return [slice(*bounds) for bounds in pairwise([0, *cuts, len(sizes)])]


def _new_columns(block_bytes: int, width: int) -> Columns:
    most = block_bytes // 2
    counts = np.zeros(most * width, np.int32).data
    return Columns(new_ints32(most), new_ints(most), counts, new_strings(most, block_bytes))


def _load(runs: Sequence[str], sources: Any, starts: Any, sizes: Any) -> tuple[bytearray, Any]:
    """Reads blocks, which lie side by side in each run, and gives where each is in the result."""
    lengths = np.bincount(sources, sizes, len(runs)).astype(np.int64)
    firsts, present = np.full(len(runs), starts.max()), np.flatnonzero(lengths)
    np.minimum.at(firsts, sources, starts)
    [data] = read_between(
        [runs[at] for at in present.tolist()], [(firsts[present], (firsts + lengths)[present])]
    )
    return data, starts + (np.cumsum(lengths) - lengths - firsts)[sources]


def _cut(
    found: Columns, rows: int, width: int, term_numbers: Any, vocabulary: pa.Array
) -> Iterator[list[pa.Array]]:
    terms = term_numbers[np.asarray(found.blocks[:rows])]
    counts = np.asarray(found.counts[: rows * width]).reshape(rows, width)
    others = [
        numbers(found.docs[:rows], pa.int64()),
        *(numbers(column, pa.int32()) for column in counts.T),
        to_arrow(found.positions, rows).view(pa.binary()),
    ]
    for start, end in pairwise(np.linspace(0, rows, -(-rows // GROUP_ROWS) + 1, dtype=int).tolist()):
        first, last = int(terms[start]), int(terms[end - 1])
        indices = numbers(terms[start:end] - first, pa.int32())
        term = pa.DictionaryArray.from_arrays(indices, vocabulary[first : last + 1], safe=False)
        yield [term, *(column[start:end] for column in others)]
