"""A run: the postings of some consecutive pages, sorted by term, in a file that is read by ranges.

The file holds the first doc id and the number of terms, a record for each term, the terms, and the blocks.
A block is a term's postings as a series of varints, each a step in the position, a step in the doc id, or a
new field and spelling. A spelled word stands among the terms, with a record but no block.
"""

import os
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.build.encodings import put_int32, put_varint
from archive_indexer.search.parquet_pages import read_int32, read_varint
from archive_scanners.native import Bytes, Ints, Ints32, Text, copy, kernel, part, routine
from archive_scanners.native.columns import Strings, offsets_of

DOC_STEP, NEW_STYLE = 1, 3
# The fields of a term's state. Its docs count from 1, so that a cleared state has seen none.
SIZE, LAST_DOC, LAST_POSITION, LAST_STYLE, STATE = range(5)
#: Blocks are made from a stream. For each token, that has four bytes with the number of its term and the size
#: of its varints, and then those. Together they take at most this many bytes.
LONGEST_ITEM = 16
_HEADER = struct.Struct("<2q")
#: The size of a term and of its block, the pages that spell it so, and a bit for each of their languages.
RECORD = np.dtype([("term", "<i4"), ("block", "<i4"), ("pages", "<i4"), ("languages", "<i8")])
#: A cut through a run: where its file has a term's record, that term and its block.
CUT = np.dtype([("records", "<i8"), ("terms", "<i8"), ("blocks", "<i8"), ("first_doc", "<i8")])


class Directory(NamedTuple):
    """All of a run but its blocks."""

    first_doc: int
    terms: Strings
    block_offsets: Any

    def cuts(self, numbers: Any) -> Any:
        """A CUT before each of these terms."""
        terms_at = _HEADER.size + RECORD.itemsize * (len(self.block_offsets) - 1)
        cuts = np.empty(len(numbers), CUT)
        cuts["records"] = _HEADER.size + RECORD.itemsize * numbers
        cuts["terms"] = terms_at + np.asarray(self.terms.offsets)[numbers]
        cuts["blocks"] = terms_at + len(self.terms.data) + self.block_offsets[numbers]
        cuts["first_doc"] = self.first_doc
        return cuts

    def samples(self, first: int, step: int) -> list[bytes]:
        """The term at byte `first`, and then at every `step` bytes, of terms and blocks together."""
        ends = self.terms.offsets + self.block_offsets + RECORD.itemsize * np.arange(len(self.block_offsets))
        return [
            self.terms.row(number - 1) for number in ends.searchsorted(range(first, ends[-1], step), "right")
        ]


class Slices(NamedTuple):
    """The terms of several runs within one range, run after run, with each one's block."""

    terms: Strings
    #: Per term: the number of its run, and where in that file its block starts.
    sources: Any
    starts: Any
    sizes: Any
    records: Any


class Columns(NamedTuple):
    #: Per posting: the number of the block that it came from.
    blocks: Ints32
    docs: Ints
    #: A count per field and posting.
    counts: Ints32
    positions: Strings
    #: A byte for each position, or one for all if they are alike, or none if they are all plain.
    spellings: Strings


def write_run(path: Path, first_doc: int, records: Any, terms: Strings, blocks: Any) -> None:
    with path.open("wb") as file:
        file.writelines(
            [_HEADER.pack(first_doc, len(records)), records.view(np.uint8).data, terms.data, blocks]
        )


def read_directory(path: str) -> Directory:
    with open(path, "rb") as file:
        first_doc, count = _HEADER.unpack(file.read(_HEADER.size))
        records = np.frombuffer(file.read(count * RECORD.itemsize), RECORD)
        terms, blocks = offsets_of(records["term"]), offsets_of(records["block"])
        return Directory(first_doc, Strings(memoryview(file.read(terms[-1])), terms.data), blocks)


def read_slices(runs: Sequence[str], lows: Any, highs: Any) -> Slices:
    """What lies between two cuts of each run."""
    stored, terms = read_between(runs, [(lows[name], highs[name]) for name in ("records", "terms")])
    records = np.frombuffer(stored, RECORD)
    term_sizes, block_sizes = records["term"], records["block"].astype(np.int64)
    sources = np.repeat(np.arange(len(runs)), (highs["records"] - lows["records"]) // RECORD.itemsize)
    shifts = lows["blocks"] - offsets_of(highs["blocks"] - lows["blocks"])[:-1]
    starts = offsets_of(block_sizes)[:-1] + shifts[sources]
    return Slices(
        Strings(memoryview(terms), offsets_of(term_sizes).data), sources, starts, block_sizes, records
    )


def read_between(runs: Sequence[str], bounds: Sequence[tuple[Any, Any]]) -> list[bytearray]:
    """For each pair of starts and ends, those bytes of every run in a row.

    Every range visits every run, so this loop is all that a merge does per pair of them.
    """
    wanted = [(bytearray(), starts.tolist(), (ends - starts).tolist()) for starts, ends in bounds]
    for number, path in enumerate(runs):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            for data, starts, sizes in wanted:
                data += os.pread(descriptor, sizes[number], starts[number])
        finally:
            os.close(descriptor)
    return [data for data, _, _ in wanted]


@routine
def put_item(stream: Bytes, at: int, term: int, state: Ints32, doc: int, position: int, style: int) -> int:
    """A style is a field, and above its two bits a spelling. Returns where the item ends."""
    item, end = part(stream, at, at + LONGEST_ITEM), 4
    if state[LAST_DOC] != doc:
        end = put_varint(item, end, (doc - state[LAST_DOC]) << 2 | DOC_STEP)
        state[LAST_DOC], state[LAST_POSITION], state[LAST_STYLE] = doc, 0, 0
    if state[LAST_STYLE] != style:
        end, state[LAST_STYLE] = put_varint(item, end, style << 2 | NEW_STYLE), style
    step, state[LAST_POSITION] = (position - state[LAST_POSITION]) << 1, position
    if step < 1 << 14:
        # Whether it takes one byte or two cannot be predicted.
        item[end + 1], item[end] = step >> 7, step | (step >= 0x80) << 7
        end += 1 + (step >= 0x80)
    else:
        end = put_varint(item, end, step)
    put_int32(item, 0, term << 4 | end - 4)
    state[SIZE] += end - 4
    return at + end


@kernel
def write_blocks(stream: Text, places: Ints32, out: Bytes) -> int:
    """Appends each item's varints at the place of its term, which moves on."""
    at = 0
    while at < len(stream):
        head = read_int32(stream, at)
        term, size = head >> 4, head & 15
        varints, room = part(stream, at + 4, at + 4 + size), part(out, places[term], places[term] + size)
        if size > 4:
            copy(room, 0, varints, 0, size)
        else:
            # Some are copied twice, which is faster than telling sizes apart.
            middle, last = size >> 1, size - 1
            room[0], room[last >> 1] = varints[0], varints[last >> 1]
            room[middle], room[last] = varints[middle], varints[last]
        places[term] += size
        at += 4 + size
    return 0


@kernel
def read_blocks(data: Text, starts: Ints, sizes: Ints, first_docs: Ints, width: int, out: Columns) -> int:
    """Writes a row per posting of the given blocks, and returns their number."""
    row, size, spelled = -1, 0, 0
    for block in range(len(starts)):
        at, end, doc = starts[block], starts[block] + sizes[block], first_docs[block] - 1
        field = spelling = count = 0
        while at < end:
            value, at = read_varint(data, at)
            if not value & 1:
                size = out.positions.offsets[row + 1] = put_varint(out.positions.data, size, value >> 1)
                out.counts[row * width + field] += 1
                if spelling or spelled > out.spellings.offsets[row]:
                    spelled = out.spellings.offsets[row + 1] = _add_spelling(
                        out.spellings, row, count, spelling
                    )
                count += 1
            elif value & 3 == NEW_STYLE:
                field, spelling = value >> 2 & 3, value >> 4
            else:
                row, doc, field, spelling, count = row + 1, doc + (value >> 2), 0, 0, 0
                out.blocks[row], out.docs[row], out.spellings.offsets[row + 1] = block, doc, spelled
    return row + 1


@routine
def _add_spelling(spellings: Strings, row: int, earlier: int, spelling: int) -> int:
    """Given how many occurrences came before in this row. Returns where the row now ends."""
    start, end = spellings.offsets[row], spellings.offsets[row + 1]
    if end - start <= 1 and earlier:
        common = spellings.data[start] if end > start else 0
        if common == spelling:
            return end
        for at in range(start, start + earlier):
            spellings.data[at] = common
    spellings.data[start + earlier] = spelling
    return start + earlier + 1
