"""Reads postings: how often a word is in each page, and where in those pages that ask for it."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from archive_indexer.search.collection import Collection
from archive_indexer.search.parquet_pages import Blobs, read_varint
from archive_indexer.search.sorted_table import Group
from archive_indexer.search.tables import ALL_FIELDS, FIELDS
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    kernel,
    new_ints,
    new_ints32,
    pinned,
    routine,
)

#: The weight of an occurrence of the word as it was typed.
FULL = 128
ANY_LANGUAGE = -1
EVERY_FIELD = (1 << len(ALL_FIELDS)) - 1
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
_NO_COUNTS = new_ints32(0)
_NO_DOCS = new_ints(0)
_NO_STRINGS = pinned(Blobs(b"", _NO_COUNTS))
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


class Piece(NamedTuple):
    """A variant's rows in one row group."""

    variant: Variant
    group: Group
    start: int
    end: int


class Rows(NamedTuple):
    docs: Ints
    #: The counts of the table's fields. One that it lacks is empty.
    first: Ints32
    second: Ints32
    third: Ints32
    spellings: Blobs


class Pages(NamedTuple):
    #: For each field and then each doc id, what one occurrence there adds to a count.
    factors: Ints32
    languages: Bytes
    #: Empty if all are.
    allowed: Bytes


class Tally(NamedTuple):
    """Room for one query's sums. The first two are by doc id, and 0 between queries."""

    counts: Ints32
    scores: Ints32
    #: The docs that have a count, and those that have a score.
    touched: Ints32
    candidates: Ints32
    #: Once IS_CLOSED, only the candidates are counted.
    state: Ints


def new_tally(size: int) -> Tally:
    counts, scores = np.zeros((2, size), np.int32)
    return pinned(
        Tally(counts.data, scores.data, new_ints32(size), new_ints32(size), np.zeros(3, np.int64).data)
    )


@routine
def _row_weight(weighting: Weighting, spellings: Blobs, row: int) -> int:
    if not len(weighting.by_spelling):
        return weighting.weight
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


@kernel
def add_counts(
    rows: Rows,
    start: int,
    end: int,
    first_field: int,
    fields: int,
    among: Ints,
    weighting: Weighting,
    pages: Pages,
    tally: Tally,
) -> int:
    """Adds the weighted counts of some rows. `fields` has a bit for each that is wanted.

    Unless `among` is empty, the rows are of one term, and those of other docs than these may be skipped.
    """
    size, touched, is_closed = len(pages.languages), tally.state[TOUCHED], tally.state[IS_CLOSED]
    fields >>= first_field
    row, place = start - 1, _first_from(among, 0, len(among), rows.docs[start])
    while row + 1 < end:
        row += 1
        if len(among):
            place = _first_from(among, place, len(among), rows.docs[row])
            row = _first_from(rows.docs, row, end, among[place]) if place < len(among) else end
            if row == end:
                break
        doc = rows.docs[row]
        if (is_closed and not tally.scores[doc]) or (len(pages.allowed) and not pages.allowed[doc]):
            continue
        if weighting.languages != ANY_LANGUAGE and not weighting.languages >> pages.languages[doc] & 1:
            continue
        at = first_field * size + doc
        count = rows.first[row] * pages.factors[at] if fields & 1 else 0
        if len(rows.second) and rows.second[row] and fields & 2:
            count += rows.second[row] * pages.factors[at + size]
        if len(rows.third) and rows.third[row] and fields & 4:
            count += rows.third[row] * pages.factors[at + 2 * size]
        count = (count * _row_weight(weighting, rows.spellings, row) + FULL - 1) >> 7
        if count:
            if not tally.counts[doc]:
                tally.touched[touched] = doc
                touched += 1
            tally.counts[doc] = min(tally.counts[doc] + count, 1 << 30)
    tally.state[TOUCHED] = touched
    return touched


@kernel
def read_occurrences(
    docs: Ints,
    terms: Ints32,
    positions: Blobs,
    spellings: Blobs,
    start: int,
    end: int,
    weighting: Weighting,
    pages: Pages,
    wanted: Ints,
    base: int,
    out: Ints,
) -> int:
    """Of the ascending docs `wanted`. `base` holds the word and the first position.

    `terms` numbers each row's term, and is empty if they all have the same.
    """
    count, row, term_end, place = 0, start, start, 0
    while row < end:
        if row == term_end:
            term_end, place = row + 1 if len(terms) else end, 0
            while term_end < end and terms[term_end] == terms[row]:
                term_end += 1
        place = _first_from(wanted, place, len(wanted), docs[row])
        if place == len(wanted):
            row = term_end
        elif wanted[place] > docs[row]:
            row = _first_from(docs, row, term_end, wanted[place])
        else:
            if weighting.languages >> pages.languages[docs[row]] & 1:
                count = _read_row(
                    positions, spellings, row, weighting, base + (place << PAGE_SHIFT), out, count
                )
            row += 1
    return count


@routine
def _read_row(
    positions: Blobs, spellings: Blobs, row: int, weighting: Weighting, occurrence: int, out: Ints, count: int
) -> int:
    at, weight, is_spelled = positions.offsets[row], weighting.weight, len(weighting.by_spelling)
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

    collection: Collection
    variants: Sequence[Variant]
    #: About how many pages have it, if the vocabulary says.
    known_pages: float | None = None

    @_Remembered
    def pages(self) -> float:
        if self.known_pages is not None:
            return self.known_pages
        rows = dict.fromkeys(FIELDS, 0)
        for piece in self._pieces:
            rows[piece.variant.table] += piece.end - piece.start
        most, pages = max(rows.values()), self.collection.pages
        # The terms of a range share pages, and the more so the commoner they are.
        return (
            most
            if all(each.low == each.high for each in self.variants)
            else -pages * math.expm1(-_PAGES_PER_ROW * most / pages)
        )

    def count(self, pages: Pages, tally: Tally, among: Any = None, fields: int = EVERY_FIELD) -> None:
        """Adds to the tally's counts. It may skip the docs that are not `among` some ascending ones."""
        is_sparse = among is not None and len(among) * _ROWS_PER_LOOK_UP < self.pages
        for variant, group, start, end in self._pieces_among(among):
            names = FIELDS[variant.table]
            rows = self._rows(variant, group)
            first_field = ALL_FIELDS.index(names[0])
            few = among if is_sparse and variant.low == variant.high else _NO_DOCS
            add_counts(rows, start, end, first_field, fields, few, variant.weighting, pages, tally)

    def occurrences(self, number: int, docs: Any, pages: Pages) -> Iterator[Any]:
        """In pieces, for up to PAGES_AT_ONCE ascending docs. `number` is the word's in the query."""
        for variant, group, start, end in self._pieces_among(docs):
            table = self.collection.tables[variant.table]
            having, column = table.read(group, "doc_id", "positions")
            terms = _NO_COUNTS if variant.low == variant.high else table.read(group, "term")[0].numbers
            positions, spellings = column.strings, self._spellings(variant, group)
            out = np.empty(positions.offsets[end] - positions.offsets[start] + 1, np.int64)
            base = number << WORD_SHIFT | _STARTS[variant.table] << POSITION_SHIFT
            count = read_occurrences(
                having.numbers,
                terms,
                positions,
                spellings,
                start,
                end,
                variant.weighting,
                pages,
                docs,
                base,
                out,
            )
            yield out[:count].copy()

    @property
    def has_many_pieces(self) -> bool:
        return len(self._pieces) > _FEW_PIECES

    def _rows(self, variant: Variant, group: Group) -> Rows:
        docs, *counts = self.collection.tables[variant.table].read(group, "doc_id", *FIELDS[variant.table])
        if docs.rows is None:
            numbers = [*(each.numbers for each in counts), _NO_COUNTS, _NO_COUNTS]
            docs.rows = pinned(Rows(docs.numbers, numbers[0], numbers[1], numbers[2], _NO_STRINGS))
        rows: Rows = docs.rows
        return Rows(*rows[:-1], self._spellings(variant, group)) if variant.weighting.by_spelling else rows

    def _spellings(self, variant: Variant, group: Group) -> Blobs:
        table = self.collection.tables[variant.table]
        return table.read(group, "spellings")[0].strings if variant.weighting.by_spelling else _NO_STRINGS

    @_Remembered
    def _pieces(self) -> list[Piece]:
        return [piece for variant in self.variants for piece in self._pieces_of(variant)]

    def _pieces_of(self, variant: Variant) -> Iterator[Piece]:
        table = self.collection.tables[variant.table]
        for group in table.groups(variant.low, variant.high):
            bounds, number = table.bounds(group[0]), group[1]
            if variant.low <= bounds.firsts[number] and bounds.lasts[number] <= variant.high:
                yield Piece(variant, group, 0, bounds.rows[number])
                continue
            # A group of several terms is small, and one call for all that will be wanted of it costs least.
            names = [
                "term",
                "doc_id",
                *FIELDS[variant.table],
                "positions",
                *["spellings"][: len(variant.weighting.by_spelling)],
            ]
            terms = table.read(group, *names)[0]
            # The rows are sorted, so the dictionary, which lists terms as they come, is too.
            numbers = terms.rows_from(variant.low.encode(), variant.high.encode() + b"\0")
            start, end = bisect_left(terms.numbers, numbers.start), bisect_left(terms.numbers, numbers.stop)
            if start < end:
                yield Piece(variant, group, start, end)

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
        tables, unknown = self.collection.tables, (0, self.collection.size)
        return np.array(
            [tables[piece.variant.table].statistics(piece.group, 1) or unknown for piece in self._pieces]
        ).T
