"""Reads the records that a byte range of one WARC or ARC file owns.

A split begins only at a place that is known to start a record, and the one before it reads up to that
same place. In a compressed file, frames prove themselves. In a plain one nothing nearby tells a record
from one in an archived archive, so the headers are followed from the start of the file.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from archive_scanners.job import Job, Split
from archive_scanners.web.records.buffer import Buffer, Piece, PlainBuffer
from archive_scanners.web.records.frames import Frames
from archive_scanners.web.records.framing import Framing
from archive_scanners.web.records.layout import Layout
from archive_scanners.web.records.record import Record
from archive_scanners.web.records.tally import Tally


@dataclass(frozen=True)
class AlignedSplit(Split):
    """A split of a plain file that is known to start at a record, which spares it the walk there."""


def read_range(layout: Layout, split: Split, tally: Tally) -> Iterator[Record]:
    if layout.container == "plain":
        yield from _read_plain(layout, split, tally)
    elif layout.frames and layout.per_record:
        yield from _read_frames(layout, layout.frames, split, tally)
    elif split.start == 0:
        for buffer in _runs(layout.pieces(), layout, tally):
            yield from Framing(buffer, layout, tally).records()


def record_starts(layout: Layout) -> Iterator[int]:
    """The offsets of a plain file's records. Damage is left for the split that owns it to report."""
    stored = layout.stored
    unheard = Tally(Job(stored.path, Split(0, stored.size), Path(), allow_damaged=True))
    for record in Framing(PlainBuffer(stored, 0, unheard.progress), layout, unheard).records():
        unheard.job.problems.clear()
        yield record.position


def _read_plain(layout: Layout, split: Split, tally: Tally) -> Iterator[Record]:
    start = split.start
    if start and not isinstance(split, AlignedSplit):
        start = next((offset for offset in record_starts(layout) if offset >= split.start), split.end)
    if start < split.end:
        yield from Framing(PlainBuffer(layout.stored, start, tally.progress), layout, tally).records(
            split.end
        )


def _read_frames(layout: Layout, frames: Frames, split: Split, tally: Tally) -> Iterator[Record]:
    grammar = layout.grammar
    start = frames.first_entry(split.start, split.end, grammar) if split.start else 0
    if start is None:
        return
    for buffer in _runs(frames.pieces(start, grammar), layout, tally):
        if (offset := buffer.offset) >= split.end:
            buffer.load()
            if grammar.starts(buffer.data, 0) and frames.is_proven(offset):
                return
        yield from Framing(buffer, layout, tally).records()


def _runs(pieces: Iterator[Piece], layout: Layout, tally: Tally) -> Iterator[Buffer]:
    """Cuts the data where no record can go on: after damage, and before the frame of another record."""
    ahead = next(pieces, None)

    def run() -> Iterator[Piece]:
        nonlocal ahead
        while piece := ahead:
            tally.progress(piece.offset)
            yield piece
            ahead = next(pieces, None)
            if piece.damage or (ahead and layout.per_record and _interrupts(ahead, layout)):
                return

    while ahead:
        yield Buffer(run(), ahead.offset)


def _interrupts(piece: Piece, layout: Layout) -> bool:
    return piece.opens_frame and (piece.damage is not None or layout.grammar.starts(piece.data, 0))
