"""Turns texts into runs of postings, in bounded memory."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_indexer.search import tokens as t
from archive_indexer.search.build.runs import (
    LONGEST_ITEM,
    RECORD,
    SIZE,
    STATE,
    put_item,
    write_blocks,
    write_run,
)
from archive_indexer.search.build.sorting import sorted_rows
from archive_indexer.search.characters import GROWTH, LETTER, kind_at
from archive_indexer.search.tokens import Tokens, tokenise_in_pieces
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    copy,
    find_byte,
    kernel,
    new_bytes,
    new_ints,
    part,
    routine,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import (
    Strings,
    from_arrow,
    new_strings,
    numbers,
    offsets_of,
    to_arrow,
)

# The fields of the progress. DOC counts from 1 at the first doc, and FORM is scratch space.
TERMS, STREAMED, FIRST_DOC, DOC, POSITION, SLOTS, FORM = range(7)
# The fields of a term's use, after those of its state. The bits of its languages take two.
COUNTED_DOC, PAGES, LANGUAGES, MORE_LANGUAGES, USE = range(STATE, STATE + 5)
#: A token's form is its term's number, its spelled word's number and its spelling, in one integer.
TERM_SHIFT, WORD_SHIFT = 36, 8
BYTES_AHEAD = 1024
CACHE_LINE = 64

#: For some five million tokens, and little enough for malloc to keep it for the next run.
STREAM_BYTES = 31 << 20
RUN_TERMS = 500_000
#: A power of two, and few enough to stay in the processor's cache.
KNOWN_WORDS = 1 << 17
#: The most bytes of terms and spelled words that a byte of text gives.
TERM_GROWTH = GROWTH + 4
#: A longer text gets runs of its own, one for each so many bytes, since Chinese can have a new term in three.
LONG_TEXT_BYTES = 3 * RUN_TERMS
#: Stands for the body, or a heading on a line that is one.
BY_LINE = -1


class Inverter(NamedTuple):
    #: A hash table: 0, or a term's number plus 1. Only the first SLOTS are in use, since fewer are faster.
    slots: Ints32
    #: A cache of words as they were typed: pairs of a hash and the complement of a form.
    known: Ints
    hashes: Ints
    uses: Ints32
    #: The terms, and among them the spelled words.
    terms: Strings
    stream: Bytes
    progress: Ints


class Batch(NamedTuple):
    """For each text."""

    docs: Ints
    #: BY_LINE, or the number of a field.
    fields: Ints
    #: The bit of its page's language.
    languages: Ints
    #: For the first text of a doc, the bytes and the number of all its texts. For any other, 0.
    sizes: Ints


class Row(NamedTuple):
    """One text of a batch."""

    #: The position at which it starts.
    base: int
    field: int
    language: int
    lengths: Ints32


class Reading(NamedTuple):
    """Scratch space."""

    tokens: Tokens
    cursor: Ints
    #: Of the next pieces of text: their starts and ends, their hashes or 0, and their forms or -1.
    edges: Ints
    hashes: Ints
    forms: Ints


@routine
def _use(inverter: Inverter, term: int) -> Ints32:
    return part(inverter.uses, term * USE, (term + 1) * USE)


@routine
def _double_slots(inverter: Inverter) -> None:
    inverter.progress[SLOTS] *= 2
    slots = part(inverter.slots, 0, inverter.progress[SLOTS])
    for slot in range(len(slots)):
        slots[slot] = 0
    for term in range(inverter.progress[TERMS]):
        slot = inverter.hashes[term] & len(slots) - 1
        while slots[slot]:
            slot = slot + 1 & len(slots) - 1
        slots[slot] = term + 1


@routine
def _term_number(inverter: Inverter, source: Strings, token: int) -> int:
    """Terms are told apart by their 64-bit hashes."""
    start, end = source.offsets[token], source.offsets[token + 1]
    hashed, mask = c.quick_hash(source.data, start, end, 0), inverter.progress[SLOTS] - 1
    slot = hashed & mask
    while inverter.slots[slot]:
        if inverter.hashes[inverter.slots[slot] - 1] == hashed:
            return inverter.slots[slot] - 1
        slot = slot + 1 & mask
    term, kept = inverter.progress[TERMS], inverter.terms
    kept.offsets[term + 1] = copy(kept.data, kept.offsets[term], source.data, start, end)
    inverter.slots[slot] = inverter.progress[TERMS] = term + 1
    inverter.hashes[term], use = hashed, _use(inverter, term)
    for field in range(USE):
        use[field] = 0
    if 2 * term >= mask:
        _double_slots(inverter)
    return term


@routine
def _start_row(inverter: Inverter, doc: int) -> int:
    """Returns the position at which this text of the doc starts."""
    progress = inverter.progress
    if doc - progress[FIRST_DOC] + 1 != progress[DOC]:
        progress[DOC], progress[POSITION] = doc - progress[FIRST_DOC] + 1, 0
    return progress[POSITION] + t.LINE_GAP if progress[POSITION] else 0


@routine
def _put_tokens(inverter: Inverter, row: Row, position: int, in_heading: int, forms: Ints) -> int:
    """They take one position after another. Returns their field."""
    progress, doc, at = inverter.progress, inverter.progress[DOC], inverter.progress[STREAMED]
    field, position = row.field if row.field >= 0 else in_heading, row.base + position
    for token in range(len(forms)):
        form = forms[token]
        term, style, use = form >> TERM_SHIFT, field | (form & 0xFF) << 2, _use(inverter, _word_of(form))
        at = put_item(inverter.stream, at, term, _use(inverter, term), doc, position + token, style)
        if use[COUNTED_DOC] != doc:
            use[COUNTED_DOC], use[PAGES] = doc, use[PAGES] + 1
            use[LANGUAGES] |= row.language
            use[MORE_LANGUAGES] |= row.language >> 32
    progress[STREAMED], progress[POSITION] = at, position + len(forms)
    return field


@routine
def _word_of(form: int) -> int:
    return (form & (1 << TERM_SHIFT) - 1) >> WORD_SHIFT


@routine
def _add_token(inverter: Inverter, row: Row, tokens: Tokens, token: int) -> int:
    """Returns its form."""
    fields, form = (
        part(tokens.fields, token * t.FIELDS, (token + 1) * t.FIELDS),
        part(inverter.progress, FORM, FORM + 1),
    )
    term = _term_number(inverter, tokens.terms, token)
    word = _term_number(inverter, tokens.spelled, token) if fields[t.SPELLING] else term
    form[0] = term << TERM_SHIFT | word << WORD_SHIFT | fields[t.SPELLING]
    field = _put_tokens(inverter, row, fields[t.POSITION], fields[t.IN_HEADING], form)
    row.lengths[field] += 1 - fields[t.IS_EXTRA]
    return form[0]


@kernel
def add_tokens(inverter: Inverter, tokens: Tokens, language: int, lengths: Ints32) -> int:
    """Adds more tokens of the one text of a run, and counts those in each field."""
    for token in range(len(tokens.hashes)):
        _add_token(inverter, Row(0, BY_LINE, language, lengths), tokens, token)
    return 0


@routine
def _look_ahead(inverter: Inverter, text: Text, at: int, reading: Reading) -> tuple[int, int]:
    """Lists the next pieces of a text. Returns their number, and where to go on.

    Waiting for memory costs more than all else, and loops without branches wait for many places at once.
    """
    known, edges, hashes, forms = inverter.known, reading.edges, reading.hashes, reading.forms
    count, at = t.list_pieces(text, at, edges)
    for piece in range(count):
        start, end = edges[2 * piece], edges[2 * piece + 1]
        hashes[piece] = c.quick_hash(text, start, end, c.CASE_BITS) if t.stands_alone(text, start, end) else 0
    for piece in range(count):
        entry = hashes[piece] >> 32 & len(known) - 2
        forms[piece] = ~known[entry + 1] | -(known[entry] != hashes[piece])
    fetched = 0
    for piece in range(count):
        if forms[piece] < 0:
            # The typed word's hash is mostly that of its term.
            fetched += inverter.slots[hashes[piece] & inverter.progress[SLOTS] - 1]
        else:
            fetched += inverter.uses[(forms[piece] >> TERM_SHIFT) * USE]
    # It is never read, but making it brings its sources into the cache.
    forms[count] = fetched
    return count, at


@routine
def _add_text(inverter: Inverter, row: Row, text: Text, reading: Reading) -> None:
    """The tokeniser reads only what is not known. It looks back at one token, which is kept as the first."""
    known, (tokens, cursor, edges, hashes, forms) = inverter.known, reading
    last, line_end = part(tokens.fields, 0, t.FIELDS), find_byte(text, c.NEWLINE, 0, len(text))
    at = listed = cursor[t.COUNT] = last[t.START] = last[t.END] = 0
    tokens.terms.offsets[1] = tokens.spelled.offsets[1] = 0
    t.start_text(text, cursor)
    while listed < len(text):
        count, listed = _look_ahead(inverter, text, listed, reading)
        following = 0
        while (piece := following) < count:
            start, end, following = edges[2 * piece], edges[2 * piece + 1], piece + 1
            while line_end < start:
                line_end = find_byte(text, c.NEWLINE, t.end_line(text, line_end, cursor), len(text))
            if forms[piece] >= 0 and start >= at:
                while following < count and forms[following] >= 0 and edges[2 * following] < line_end:
                    following += 1
                own = part(forms, piece, following)
                field = _put_tokens(inverter, row, cursor[t.NEXT_POSITION], cursor[t.HEADING], own)
                row.lengths[field] += len(own)
                cursor[t.NEXT_POSITION] += len(own)
                last[t.START] = edges[2 * following - 2]
                last[t.END] = at = edges[2 * following - 1]
            while at < end:
                first, cursor[t.COUNT] = max(at, start), 1
                at = t.read_on(text, first, tokens, cursor)
                for token in range(1, cursor[t.COUNT]):
                    form = _add_token(inverter, row, tokens, token)
                    fields = part(tokens.fields, token * t.FIELDS, (token + 1) * t.FIELDS)
                    last[t.START], last[t.END] = fields[t.START], fields[t.END]
                is_whole = hashes[piece] != 0 and first == start and at == end
                if is_whole and cursor[t.COUNT] == 2 and kind_at(text, start) == LETTER:
                    entry = hashes[piece] >> 32 & len(known) - 2
                    known[entry], known[entry + 1] = hashes[piece], ~form


@routine
def _has_room(inverter: Inverter, doc: int, size: int) -> bool:
    """Texts have no more tokens and spelled words than bytes."""
    progress, terms = inverter.progress, inverter.terms
    return (
        progress[STREAMED] + LONGEST_ITEM * size <= len(inverter.stream)
        and progress[TERMS] + size <= len(inverter.hashes)
        and terms.offsets[progress[TERMS]] + TERM_GROWTH * size <= len(terms.data)
        and doc - progress[FIRST_DOC] < 1 << 28
    )


@kernel
def add_texts(
    inverter: Inverter, texts: Strings, batch: Batch, first: int, reading: Reading, lengths: Ints32
) -> int:
    """Adds texts with ascending docs, and counts the tokens in each one's fields.

    It starts at the `first`, and returns the one for which there was no room.
    """
    width = len(lengths) // len(batch.docs)
    for at in range(first, len(batch.docs)):
        if batch.sizes[at] and not _has_room(inverter, batch.docs[at], batch.sizes[at]):
            return at
        base, own = _start_row(inverter, batch.docs[at]), part(lengths, at * width, len(lengths))
        text = part(texts.data, texts.offsets[at], texts.offsets[at + 1])
        _add_text(inverter, Row(base, batch.fields[at], batch.languages[at], own), text, reading)
    return len(batch.docs)


def _new_inverter(first_doc: int, terms: int, term_bytes: int, stream_bytes: int) -> Inverter:
    uses = np.empty(terms * USE + CACHE_LINE, np.int32)
    return Inverter(
        np.zeros(2 << terms.bit_length(), np.int32).data,
        np.zeros(2 * KNOWN_WORDS, np.int64).data,
        new_ints(terms),
        # So that no use lies across two lines of the processor's cache.
        uses[-uses.ctypes.data % CACHE_LINE // uses.itemsize :].data,
        new_strings(terms, term_bytes),
        new_bytes(stream_bytes),
        np.array([0, 0, first_doc, 1, 0, 1, 0], np.int64).data,
    )


def _owners(tokens: Tokens, runs: int) -> Any:
    """By high bits, since the low ones choose the slot."""
    return (np.asarray(tokens.hashes) >> 32) % runs


def _taken(tokens: Tokens, rows: Any) -> Tokens:
    """A copy of some tokens of one text."""
    return Tokens(
        tokens.terms.take(rows),
        tokens.spelled.take(rows),
        np.asarray(tokens.hashes)[rows].data,
        np.asarray(tokens.fields).reshape(-1, t.FIELDS)[rows].ravel().data,
        np.array([len(rows)], np.int64).data,
    )


class RunWriter:
    """Takes texts in the order of their doc ids. All texts of one doc come in one call."""

    def __init__(self, out: Path, fields: int) -> None:
        self._out, self._fields = out, fields
        self._inverter: Inverter | None = None

    def add(self, docs: Any, fields: Any, texts: Strings, languages: Any = 0) -> Any:
        """Returns the number of tokens per text and field."""
        text_bytes, firsts = np.diff(texts.offsets), np.flatnonzero(np.diff(docs, prepend=-1))
        sizes = np.zeros(len(docs), np.int64)
        sizes[firsts] = np.add.reduceat(text_bytes + 1, firsts)
        batch = Batch(*(np.full(len(docs), each, np.int64).data for each in (docs, fields, languages, sizes)))
        ahead = (new_ints(BYTES_AHEAD) for _ in range(3))
        reading = Reading(t.scratch(int(text_bytes.max()) + 1), new_ints(4), *ahead)
        lengths, done = np.zeros((len(docs), self._fields), np.int32), 0
        while done < len(docs):
            if self._inverter is None:
                size = batch.sizes[done]
                terms, stream = max(RUN_TERMS, size), max(STREAM_BYTES, LONGEST_ITEM * size)
                self._inverter = _new_inverter(batch.docs[done], terms, 2 * TERM_GROWTH * terms, stream)
            if (done := add_texts(self._inverter, texts, batch, done, reading, lengths)) < len(docs):
                self.flush()
        return lengths

    def add_long(self, docs: Any, text: Text, languages: Any) -> Any:
        """As `add`, for the only text of one doc.

        A term's postings in one doc must lie in one run, so the runs share out the terms, by their hashes.
        """
        self.flush()
        runs = -(-len(text) // LONG_TEXT_BYTES)
        counts, sizes = np.zeros(runs, np.int64), np.zeros(runs, np.int64)
        for tokens in tokenise_in_pieces(text):
            owners = _owners(tokens, runs)
            np.add.at(counts, owners, 1 + (t.field(tokens, t.SPELLING) != 0))
            np.add.at(sizes, owners, np.diff(tokens.terms.offsets) + np.diff(tokens.spelled.offsets))
        lengths = np.zeros((1, self._fields), np.int32)
        for run, (count, size) in enumerate(zip(counts.tolist(), sizes.tolist(), strict=True)):
            self._inverter = _new_inverter(int(docs[0]), count, size, LONGEST_ITEM * count)
            for tokens in tokenise_in_pieces(text):
                own = _taken(tokens, np.flatnonzero(_owners(tokens, runs) == run))
                add_tokens(self._inverter, own, int(languages[0]), lengths)
            self.flush(f"-{run:03}")
        return lengths

    def flush(self, suffix: str = "") -> None:
        inverter, self._inverter = self._inverter, None
        if inverter is None or not (count := inverter.progress[TERMS]):
            return
        terms, stream = to_arrow(inverter.terms, count), inverter.stream[: inverter.progress[STREAMED]]
        rows = sorted_rows(inverter.terms.head(count))
        uses = np.asarray(inverter.uses[: count * USE]).reshape(-1, USE).take(rows, 0)
        offsets, places = offsets_of(uses[:, SIZE]), np.empty(count, np.int32)
        places[rows] = offsets[:-1]
        blocks = new_bytes(offsets[-1])
        write_blocks(stream, places, blocks)
        first_doc = inverter.progress[FIRST_DOC]
        ordered = from_arrow(terms.take(numbers(rows, pa.int32()))).head(count)
        records = np.empty(count, RECORD)
        records["term"], records["block"] = np.diff(ordered.offsets), np.diff(offsets)
        records["pages"], records["languages"] = uses[:, PAGES], uses.view(np.int64)[:, LANGUAGES // 2]
        write_run(self._out / f"{first_doc:012}{suffix}.run", first_doc, records, ordered, blocks)
