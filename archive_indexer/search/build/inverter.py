"""Turns the texts of one part, or the names of one range of pages, into runs, in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_indexer.search import tokens as t
from archive_indexer.search.build.runs import (
    RECORD,
    SIZE,
    SKIP_DOCS,
    SKIP_POSITIONS,
    SPELL_NEXT,
    STATE,
    write_blocks,
    write_run,
)
from archive_indexer.search.tables import FIELDS, FOLDED_FILE, INFOBOX_POSTINGS, LENGTHS_FILE, LOOSE_FILE
from archive_indexer.search.tokens import LONGEST_TERM, Tokens, fold, tokenise, tokenise_in_pieces
from archive_indexer.search.words import language_bits, loose_names
from archive_scanners.native import (
    Ints,
    Ints32,
    Text,
    copy,
    kernel,
    new_bytes,
    new_ints,
    new_ints32,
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
    to_numpy,
)
from archive_scanners.parquet import TableWriter

# The fields of the progress.
TERMS, ITEMS, DOC, POSITION = range(4)
# The fields of a term's use.
HASH, LAST_DOC, PAGES, LANGUAGES, USE = range(5)

RUN_TOKENS = 8_000_000
RUN_TERMS = 500_000
#: A longer text gets runs of its own, one for each so many bytes, since Chinese can have a new term in three.
LONG_TEXT_BYTES = 3 * RUN_TERMS
#: Stands for the body, or a heading on a line that is one.
BY_LINE = -1
ANCHOR = FIELDS["name_postings"].index("anchor")
FOLDED_SCHEMA = pa.schema(
    [("name", pa.string()), ("doc_id", pa.int64()), ("title", pa.string()), ("is_alias", pa.bool_())]
)
LOOSE_SCHEMA = pa.schema([("name", pa.string()), ("doc_id", pa.int64()), ("is_alias", pa.bool_())])
NAMES_AT_ONCE, TEXT_BYTES_AT_ONCE = 16_384, 128 << 10


class Inverter(NamedTuple):
    #: A hash table: 0, or a term's number plus 1.
    slots: Ints32
    uses: Ints
    #: The terms, and among them the spelled words.
    terms: Strings
    stream: Ints32
    progress: Ints


class Batch(NamedTuple):
    """For each text."""

    docs: Ints
    #: BY_LINE, or the number of a field.
    fields: Ints
    #: The bit of its page's language.
    languages: Ints


@routine
def _term_number(inverter: Inverter, source: Strings, token: int, hashed: int) -> int:
    """Terms are told apart by their 64-bit hashes."""
    mask = len(inverter.slots) - 1
    slot = hashed & mask
    while inverter.slots[slot]:
        if inverter.uses[(inverter.slots[slot] - 1) * USE + HASH] == hashed:
            return inverter.slots[slot] - 1
        slot = slot + 1 & mask
    term, kept = inverter.progress[TERMS], inverter.terms
    kept.offsets[term + 1] = copy(
        kept.data, kept.offsets[term], source.data, source.offsets[token], source.offsets[token + 1]
    )
    inverter.slots[slot] = inverter.progress[TERMS] = term + 1
    use = part(inverter.uses, term * USE, (term + 1) * USE)
    use[HASH], use[LAST_DOC], use[PAGES], use[LANGUAGES] = hashed, -1, 0, 0
    return term


@routine
def _note_use(inverter: Inverter, word: int, doc: int, language: int) -> None:
    use = part(inverter.uses, word * USE, (word + 1) * USE)
    use[PAGES] += use[LAST_DOC] != doc
    use[LAST_DOC], use[LANGUAGES] = doc, use[LANGUAGES] | language


@kernel
def add_tokens(inverter: Inverter, tokens: Tokens, batch: Batch, lengths: Ints32) -> int:
    """Adds texts with ascending docs, and counts the tokens in each one's fields."""
    stream, progress, spelled = inverter.stream, inverter.progress, tokens.spelled
    items, token, width = progress[ITEMS], 0, len(lengths) // len(batch.docs)
    for row in range(len(batch.docs)):
        doc = batch.docs[row]
        if doc != progress[DOC]:
            stream[items] = ~((doc - progress[DOC]) << 2 | SKIP_DOCS)
            items, progress[DOC], progress[POSITION] = items + 1, doc, 0
        following = progress[POSITION]
        base = following + t.LINE_GAP if following else 0
        while token < tokens.ends[row]:
            fields = part(tokens.fields, token * t.FIELDS, (token + 1) * t.FIELDS)
            position = base + fields[t.POSITION]
            if position != following:
                stream[items] = ~((position - following + 1) << 2 | SKIP_POSITIONS)
                items += 1
            term = word = _term_number(inverter, tokens.terms, token, tokens.hashes[token])
            if fields[t.SPELLING]:
                hashed = c.hash_bytes(1, spelled.data, spelled.offsets[token], spelled.offsets[token + 1])
                word = _term_number(inverter, spelled, token, hashed)
                stream[items] = ~(fields[t.SPELLING] << 2 | SPELL_NEXT)
                items += 1
            _note_use(inverter, word, doc, batch.languages[row])
            field = batch.fields[row] if batch.fields[row] >= 0 else fields[t.IN_HEADING]
            stream[items] = term << 2 | field
            lengths[row * width + field] += 1 - fields[t.IS_EXTRA]
            items, token, following = items + 1, token + 1, position + 1
        progress[POSITION] = following
    progress[ITEMS] = items
    return items


def _new_inverter(terms: int, term_bytes: int, items: int) -> Inverter:
    return Inverter(
        np.zeros(1 << (3 * terms // 2).bit_length(), np.int32).data,
        new_ints(terms * USE),
        new_strings(terms, term_bytes),
        new_ints32(items),
        np.zeros(4, np.int64).data,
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
        self._first_doc = 0

    def add(self, docs: Any, fields: Any, texts: Strings, languages: Any = 0) -> Any:
        """Returns the number of tokens per text and field."""
        tokens = tokenise(texts)
        return self._add(self._with_room(tokens, len(docs), int(docs[0])), tokens, docs, fields, languages)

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
        self._first_doc, lengths = int(docs[0]), np.zeros((1, self._fields), np.int32)
        for run, (count, size) in enumerate(zip(counts.tolist(), sizes.tolist(), strict=True)):
            self._inverter = _new_inverter(count, size, 2 * count + 1)
            for tokens in tokenise_in_pieces(text):
                own = _taken(tokens, np.flatnonzero(_owners(tokens, runs) == run))
                if following := self._inverter.progress[POSITION]:
                    # The kernel takes a piece for another text, and puts it on a new line.
                    t.field(own, t.POSITION)[:] -= following + t.LINE_GAP
                lengths += self._add(self._inverter, own, docs, BY_LINE, languages)
            self.flush(f"-{run:03}")
        return lengths

    def _add(self, inverter: Inverter, tokens: Tokens, docs: Any, fields: Any, languages: Any) -> Any:
        lengths = np.zeros((len(docs), self._fields), np.int32)
        columns = (
            np.full(len(docs), each, np.int64).data for each in (docs - self._first_doc, fields, languages)
        )
        add_tokens(inverter, tokens, Batch(*columns), lengths)
        return lengths

    def _with_room(self, tokens: Tokens, texts: int, first_doc: int) -> Inverter:
        # A spelled token takes an item and a term more.
        count = len(tokens.hashes) + int(np.count_nonzero(t.field(tokens, t.SPELLING)))
        if (held := self._inverter) and (
            held.progress[ITEMS] + 2 * count + texts > len(held.stream)
            or held.progress[TERMS] + count > len(held.uses) // USE
            or first_doc - self._first_doc > 1 << 28
        ):
            self.flush()
        if self._inverter is None:
            terms = max(RUN_TERMS, count)
            self._first_doc = first_doc
            self._inverter = _new_inverter(
                terms, 2 * LONGEST_TERM * terms, max(RUN_TOKENS, 2 * count + texts)
            )
        return self._inverter

    def flush(self, suffix: str = "") -> None:
        inverter, self._inverter = self._inverter, None
        if inverter is None or not (count := inverter.progress[TERMS]):
            return
        terms, stream = to_arrow(inverter.terms, count), inverter.stream[: inverter.progress[ITEMS]]
        order = pc.array_sort_indices(terms)
        rows = to_numpy(order)
        states = np.zeros((count, STATE), np.int32)
        write_blocks(stream, states, new_bytes(0))
        offsets = offsets_of(states[rows, SIZE])
        states[:] = 0
        states[rows, SIZE] = offsets[:-1]
        blocks = new_bytes(offsets[-1])
        write_blocks(stream, states, blocks)
        path = self._out / f"{self._first_doc:012}{suffix}.run"
        ordered, uses = from_arrow(terms.take(order)).head(count), np.asarray(inverter.uses).reshape(-1, USE)
        records = np.empty(count, RECORD)
        records["term"], records["block"] = np.diff(ordered.offsets), np.diff(offsets)
        records["pages"], records["languages"] = uses[rows, PAGES], uses[rows, LANGUAGES]
        write_run(path, self._first_doc, records, ordered, blocks)


def index_texts(batches: Iterable[pa.RecordBatch], doc_ids: Any, languages: pa.Array, out: Path) -> None:
    """Writes the runs and the lengths of batches of `texts`, given the language of each of the pages."""
    bits = language_bits(languages)

    def columns(batch: pa.RecordBatch) -> tuple[Any, Any, pa.Array, Any]:
        docs = to_numpy(batch["doc_id"])
        return docs, BY_LINE, batch["text"], bits[doc_ids.searchsorted(docs)]

    _index("postings", map(columns, _long_apart(_gathered(batches))), out)


def index_infoboxes(
    batches: Iterable[tuple[Any, pa.Array]], doc_ids: Any, languages: pa.Array, out: Path
) -> None:
    """As `index_texts`, for batches of pages with the values of each as one text."""
    bits = language_bits(languages)
    _index(
        INFOBOX_POSTINGS, ((docs, 0, text, bits[doc_ids.searchsorted(docs)]) for docs, text in batches), out
    )


def _long_apart(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        long = np.flatnonzero(np.diff(from_arrow(batch["text"]).offsets) > LONG_TEXT_BYTES).tolist()
        for start, end in pairwise(sorted({0, *long, *(row + 1 for row in long), len(batch)})):
            yield batch[start:end]


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The row groups of `texts` are so small that the calls for each would cost more than its tokens."""
    held, size = [], 0
    for batch in batches:
        held.append(batch.select(["doc_id", "text"]))
        if (size := size + held[-1].nbytes) >= TEXT_BYTES_AT_ONCE:
            yield pa.concat_batches(held)
            held, size = [], 0
    if held:
        yield pa.concat_batches(held)


def index_names(path: Path, out: Path) -> None:
    """Writes the runs, the lengths and the folded titles of a file of names in the order of their docs."""
    with pq.ParquetFile(path) as file:
        names = file.read(use_threads=False).combine_chunks().to_batches()[0]
    docs, fields, bits = to_numpy(names["doc_id"]), to_numpy(names["field"]), language_bits(names["language"])
    batches = ((docs[rows], fields[rows], names["text"][rows], bits[rows]) for rows in _whole_docs(docs))
    _index("name_postings", batches, out)
    with (
        TableWriter(out / FOLDED_FILE, FOLDED_SCHEMA) as folded_writer,
        TableWriter(out / LOOSE_FILE, LOOSE_SCHEMA) as loose_writer,
    ):
        for rows in _whole_docs(docs):
            is_title = fields[rows] != ANCHOR
            titles = names["text"][rows].filter(numbers(is_title, pa.bool_()))
            folded = fold(from_arrow(titles))
            name = to_arrow(folded, len(titles))
            owners = {
                "doc_id": numbers(docs[rows][is_title], pa.int64()),
                "is_alias": numbers(fields[rows][is_title] != 0, pa.bool_()),
            }
            folded_writer.write(name=name, title=titles, **owners)
            for loose in loose_names(folded):
                other = to_arrow(loose, len(titles))
                differs = pc.not_equal(other, name)
                columns = {"name": other, **owners}
                loose_writer.write(**{key: column.filter(differs) for key, column in columns.items()})


def _whole_docs(docs: Any) -> Iterator[slice]:
    start = 0
    while start < len(docs):
        end = int(docs.searchsorted(docs[min(start + NAMES_AT_ONCE, len(docs)) - 1], "right"))
        yield slice(start, end)
        start = end


def _index(table: str, batches: Iterable[tuple[Any, Any, pa.Array, Any]], out: Path) -> None:
    names = FIELDS[table]
    runs = RunWriter(out, len(names))
    schema = pa.schema([("doc_id", pa.int64()), *((name, pa.int32()) for name in names)])
    with TableWriter(out / LENGTHS_FILE, schema) as writer:
        for docs, fields, texts, languages in batches:
            column = from_arrow(texts)
            start, end = column.offsets[0], column.offsets[-1]
            if table == "postings" and len(docs) == 1 and end - start > LONG_TEXT_BYTES:
                lengths = runs.add_long(docs, column.data[start:end], languages)
            else:
                lengths = runs.add(docs, fields, column, languages)
            counts = {
                name: numbers(column, pa.int32()) for name, column in zip(names, lengths.T, strict=True)
            }
            writer.write(doc_id=numbers(docs, pa.int64()), **counts)
    runs.flush()
