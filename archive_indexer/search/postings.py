"""Reads postings: how often a word is in each page, and where in those pages that ask for it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from archive_indexer.search.pacing import check_pace
from archive_indexer.search.parquet_pages import Blobs, read_varint
from archive_indexer.search.posting_rows import Postings, Rows
from archive_indexer.search.sorted_table import Group
from archive_indexer.search.tables import FIELDS
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    kernel,
    new_ints,
    new_ints32,
    part,
    pinned,
    retyped,
    routine,
)

#: The weight of an occurrence of the word as it was typed.
FULL = 128
ANY_LANGUAGE = -1
#: An occurrence is one number, which holds from the top: a page's place in some list, a position in the
#: page, the number of a word in the query, and a weight.
PAGE_SHIFT, POSITION_SHIFT, WORD_SHIFT = 50, 18, 8
#: As many as that number has room for.
PAGES_AT_ONCE = 4096
#: Positions in a page's names count from here, beyond those in any text.
NAMES_START = 1 << 31
#: And those in its infoboxes from here.
INFOBOX_START = 3 << 30
_STARTS = dict(zip(FIELDS, (0, NAMES_START, INFOBOX_START), strict=True))
# The fields of a tally's state.
TOUCHED, CANDIDATES, IS_CLOSED = range(3)

#: Up to this many, looking through them all costs less than choosing among them.
_FEW_PIECES = 8
_NO_DOCS = new_ints(0)
#: Looking a doc up in a term's rows costs about as much as passing over this many.
_ROWS_PER_LOOK_UP = 16
#: The pages that have a term of a range, for each of its rows.
_PAGES_PER_ROW = 0.75


class Weighting(NamedTuple):
    """What an occurrence of a term counts as."""

    weight: int = FULL
    #: A bit for each language in whose pages it counts.
    languages: int = ANY_LANGUAGE
    #: If not empty, the weight of each spelling instead.
    by_spelling: Text = b""


class Variant(NamedTuple):
    """The terms from `low` to `high` in one table, as a way to write a word. Mostly they are one term."""

    table: str
    low: str
    high: str
    weighting: Weighting = Weighting()


class Span(NamedTuple):
    """Some rows, and what they count as."""

    start: int
    end: int
    weighting: Weighting


class Piece(NamedTuple):
    """A variant's rows in one row group."""

    variant: Variant
    group: Group
    span: Span


class Pages(NamedTuple):
    languages: Bytes
    #: Empty if all are.
    allowed: Bytes

    def only(self, allowed: Any) -> "Pages":
        return pinned(Pages(self.languages, allowed))


class Tally(NamedTuple):
    """Room for one query's sums. The first two are by doc id, and 0 between queries."""

    counts: Ints32
    scores: Ints32
    #: The docs that have a count, and those that have a score.
    touched: Ints32
    candidates: Ints32
    #: Room for a list of one term's rows.
    listed: Ints32
    #: Once IS_CLOSED, only the candidates are counted.
    state: Ints


def new_tally(size: int) -> Tally:
    counts, scores = np.zeros((2, size), np.int32)
    # With one place to spare: kernels write a doc after the last, and only then decide whether it stays.
    touched, candidates, listed = (new_ints32(size + 1) for _ in range(3))
    return pinned(Tally(counts.data, scores.data, touched, candidates, listed, np.zeros(3, np.int64).data))


@routine
def _row_weight(weighting: Weighting, spellings: Blobs, row: int) -> int:
    if not len(weighting.by_spelling):
        return weighting.weight
    if not len(spellings.offsets):
        return weighting.by_spelling[0]
    start, end, total = spellings.offsets[row], spellings.offsets[row + 1], 0
    for at in range(start, end):
        total += weighting.by_spelling[spellings.data[at]]
    # Rounded up, so that one match among many others still counts.
    return (total + end - start - 1) // (end - start) if end > start else weighting.by_spelling[0]


@routine
def _first_from(values: Ints, low: int, high: int, wanted: int) -> int:
    """Of ascending values. It steps out from `low`, near which the answer mostly is."""
    step = 1
    while low + step < high and values[low + step] < wanted:
        low, step = low + step, 2 * step
    high = min(high, low + step)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[middle] < wanted else (low, middle)
    return low


_first_row = retyped(_first_from, values=Ints32)


@routine
def _add(tally: Tally, touched: int, doc: int, count: int) -> int:
    """Without a branch, which the processor could not predict."""
    before = tally.counts[doc]
    tally.touched[touched], tally.counts[doc] = doc, min(before + count, 1 << 30)
    return touched + ((before == 0) & (count != 0))


@routine
def _add_row(rows: Rows, row: int, weighting: Weighting, pages: Pages, tally: Tally, touched: int) -> int:
    doc = rows.docs[row]
    if (tally.state[IS_CLOSED] and not tally.scores[doc]) or (len(pages.allowed) and not pages.allowed[doc]):
        return touched
    if weighting.languages != ANY_LANGUAGE and not weighting.languages >> pages.languages[doc] & 1:
        return touched
    weight = _row_weight(weighting, rows.spellings, row)
    return _add(tally, touched, doc, (rows.counts[row] * weight + FULL - 1) >> 7)


@routine
def _add_among(rows: Rows, span: Span, among: Ints, pages: Pages, tally: Tally, touched: int) -> int:
    """Of one term's rows, those of the ascending docs, and perhaps some others."""
    row, place = span.start, 0
    while row < span.end:
        place = _first_from(among, place, len(among), rows.docs[row])
        row = _first_row(rows.docs, row, span.end, among[place]) if place < len(among) else span.end
        if row < span.end:
            touched, row = _add_row(rows, row, span.weighting, pages, tally, touched), row + 1
    return touched


@routine
def _add_all(rows: Rows, span: Span, pages: Pages, tally: Tally, touched: int) -> int:
    weighting = span.weighting
    is_spelled = len(weighting.by_spelling) > 0 and len(rows.spellings.offsets) > 0
    if is_spelled or len(pages.allowed) or weighting.languages != ANY_LANGUAGE:
        for row in range(span.start, span.end):
            touched = _add_row(rows, row, weighting, pages, tally, touched)
        return touched
    docs, counts = part(rows.docs, span.start, span.end), part(rows.counts, span.start, span.end)
    weight = _row_weight(weighting, rows.spellings, 0)
    for row in range(len(docs)):
        touched = _add(tally, touched, docs[row], (counts[row] * weight + FULL - 1) >> 7)
    return touched


@routine
def _add_candidates(rows: Rows, span: Span, pages: Pages, tally: Tally, touched: int) -> int:
    """Of a closed tally. Their rows are listed first, without a branch."""
    docs, listed = part(rows.docs, span.start, span.end), part(tally.listed, 0, span.end - span.start + 1)
    count = 0
    for row in range(len(docs)):
        listed[count] = row
        count += tally.scores[docs[row]] != 0
    for at in range(count):
        touched = _add_row(rows, span.start + listed[at], span.weighting, pages, tally, touched)
    return touched


@kernel
def add_counts(rows: Rows, span: Span, among: Ints, pages: Pages, tally: Tally) -> int:
    """Unless `among` is empty, the rows of other docs than these may be skipped."""
    touched, term = tally.state[TOUCHED], _first_row(rows.starts, 0, len(rows.starts), span.start)
    while rows.starts[term] < span.end:
        own, term = Span(rows.starts[term], rows.starts[term + 1], span.weighting), term + 1
        first = _first_from(among, 0, len(among), rows.docs[own.start])
        wanted = _first_from(among, first, len(among), rows.docs[own.end - 1] + 1) - first
        if len(among) and wanted * _ROWS_PER_LOOK_UP < own.end - own.start:
            touched = _add_among(rows, own, among, pages, tally, touched)
        elif tally.state[IS_CLOSED]:
            touched = _add_candidates(rows, own, pages, tally, touched)
        else:
            touched = _add_all(rows, own, pages, tally, touched)
    tally.state[TOUCHED] = touched
    return touched


@kernel
def read_occurrences(rows: Rows, span: Span, pages: Pages, wanted: Ints, base: int, out: Ints) -> int:
    """Of the ascending docs `wanted`. `base` holds the word and the first position."""
    count, row, term_end, term, place = 0, span.start, span.start, 0, 0
    while row < span.end:
        if row == term_end:
            term = _first_row(rows.starts, term, len(rows.starts), row + 1)
            term_end, place = rows.starts[term], 0
        place = _first_from(wanted, place, len(wanted), rows.docs[row])
        if place == len(wanted):
            row = term_end
        elif wanted[place] > rows.docs[row]:
            row = _first_row(rows.docs, row, term_end, wanted[place])
        else:
            if span.weighting.languages >> pages.languages[rows.docs[row]] & 1:
                count = _read_row(rows, row, span.weighting, base + (place << PAGE_SHIFT), out, count)
            row += 1
    return count


@routine
def _read_row(rows: Rows, row: int, weighting: Weighting, occurrence: int, out: Ints, count: int) -> int:
    positions, spellings = rows.positions, rows.spellings
    is_spelled = len(weighting.by_spelling) > 0 and len(spellings.offsets) > 0
    at, weight = positions.offsets[row], 0 if is_spelled else _row_weight(weighting, spellings, row)
    spelling, last = (spellings.offsets[row], spellings.offsets[row + 1] - 1) if is_spelled else (0, 0)
    while at < positions.offsets[row + 1]:
        step, at = read_varint(positions.data, at)
        occurrence += step << POSITION_SHIFT
        if is_spelled:
            weight = weighting.by_spelling[spellings.data[spelling] if spelling <= last else 0]
            spelling += spelling < last
        out[count] = occurrence + weight
        count += weight > 0
    return count


@kernel
def find_phrase(
    occurrences: Ints, bounds: Ints, words: Ints, positions: Ints, cursors: Ints, found: Bytes
) -> int:
    """Marks the pages in which each of `words` stands at its position, give or take the same amount.

    A word's occurrences ascend between two of the `bounds`. A page is left at its first match.
    """
    for token in range(len(words)):
        cursors[token] = bounds[words[token]]
    at, end = cursors[0], bounds[words[0] + 1]
    while at < end:
        first, token = (occurrences[at] >> POSITION_SHIFT) - positions[0], 1
        while token < len(words):
            wanted, last = first + positions[token], bounds[words[token] + 1]
            cursor = cursors[token] = _first_from(occurrences, cursors[token], last, wanted << POSITION_SHIFT)
            if cursor == last or occurrences[cursor] >> POSITION_SHIFT != wanted:
                break
            token += 1
        page = occurrences[at] >> PAGE_SHIFT
        found[page] = token == len(words)
        at = _first_from(occurrences, at, end, page + 1 << PAGE_SHIFT) if found[page] else at + 1
    return 0


_T = TypeVar("_T")


class _Remembered(Generic[_T]):
    """A `cached_property` without Python 3.11's lock, at which one slow word would hold up every other."""

    def __init__(self, function: Callable[[Any], _T]) -> None:
        self._function = function

    def __get__(self, owner: Any, kind: Any = None) -> _T:
        if owner is None:
            return self  # type: ignore[return-value]
        value = vars(owner)[self._function.__name__] = self._function(owner)
        return value


@dataclass(frozen=True, eq=False)
class Word:
    """All that a word of a query stands for."""

    postings: Postings
    variants: Sequence[Variant]
    #: About how many pages have it, if the vocabulary says.
    known_pages: float | None = None

    @_Remembered
    def pages(self) -> float:
        if self.known_pages is not None:
            return self.known_pages
        rows = dict.fromkeys(FIELDS, 0)
        for piece in self._pieces:
            rows[piece.variant.table] += piece.span.end - piece.span.start
        most, pages = max(rows.values()), self.postings.collection.pages
        # The terms of a range share pages, and the more so the commoner they are.
        return (
            most
            if all(each.low == each.high for each in self.variants)
            else -pages * math.expm1(-_PAGES_PER_ROW * most / pages)
        )

    def count(self, pages: Pages, tally: Tally, among: Any = None, field: str | None = None) -> None:
        """Adds to the tally's counts. It may skip the docs that are not `among` some ascending ones."""
        few = among if among is not None and self.is_sparse(len(among)) else _NO_DOCS
        for variant, group, span in self._pieces_among(among):
            check_pace()
            if field is None:
                rows = self.postings.block(variant.table, group).rows
            elif field in FIELDS[variant.table]:
                rows = self.postings.in_field(variant.table, group, field)
            else:
                continue
            add_counts(rows, span, few, pages, tally)

    def occurrences(self, number: int, docs: Any, pages: Pages) -> Iterator[Any]:
        """In pieces, for up to PAGES_AT_ONCE ascending docs. `number` is the word's in the query."""
        for variant, group, span in self._pieces_among(docs):
            check_pace()
            rows = self.postings.block(variant.table, group).rows
            offsets = rows.positions.offsets
            out = np.empty(offsets[span.end] - offsets[span.start] + 1, np.int64)
            base = number << WORD_SHIFT | _STARTS[variant.table] << POSITION_SHIFT
            if count := read_occurrences(rows, span, pages, docs, base, out):
                yield out[:count].copy()

    def is_sparse(self, docs: int) -> bool:
        """Whether so many docs are sooner looked up than found by passing over all rows."""
        return docs * _ROWS_PER_LOOK_UP < self.pages

    @property
    def has_many_pieces(self) -> bool:
        return len(self._pieces) > _FEW_PIECES

    @_Remembered
    def _pieces(self) -> list[Piece]:
        return [piece for variant in self.variants for piece in self._pieces_of(variant)]

    def _pieces_of(self, variant: Variant) -> Iterator[Piece]:
        table = self.postings.collection.tables[variant.table]
        for group in table.groups(variant.low, variant.high):
            bounds, number = table.bounds(group[0]), group[1]
            start, end = 0, bounds.rows[number]
            if bounds.firsts[number] < variant.low or variant.high < bounds.lasts[number]:
                check_pace()
                rows, terms = self.postings.block(variant.table, group)
                numbers = terms.rows_from(variant.low.encode(), variant.high.encode() + b"\0")
                start, end = rows.starts[numbers.start], rows.starts[numbers.stop]
            if start < end:
                yield Piece(variant, group, pinned(Span(start, end, variant.weighting)))

    def _pieces_among(self, docs: Any) -> list[Piece]:
        if docs is None or not self.has_many_pieces:
            return self._pieces
        firsts, lasts = self._doc_bounds
        return [
            self._pieces[at]
            for at in np.flatnonzero(docs.searchsorted(firsts) < docs.searchsorted(lasts, "right"))
        ]

    @_Remembered
    def _doc_bounds(self) -> Any:
        """From the statistics of each piece's row group, which an index of the first release lacks."""
        tables, unknown = self.postings.collection.tables, (0, self.postings.collection.size)
        return np.array(
            [tables[piece.variant.table].statistics(piece.group, 1) or unknown for piece in self._pieces]
        ).T
