"""Writes the search tables of a made-up wiki directly, since inverting billions of tokens takes too long.

Words are Zipfian and independent of each other. Every word is in the vocabulary, but only the queried ones
have postings, and only the pages that are found have a text. Each table has its real shape.
"""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_indexer import scan
from archive_indexer.scanning.texts import ROW_GROUP_BYTES, texts_writer
from archive_indexer.search.build.merge import GROUP_ROWS, postings_writer
from archive_indexer.search.tables import FIELDS
from archive_indexer.store.layout import CURRENT, MANIFEST
from archive_indexer.store.manifest import read_intact
from archive_ranking import pages as ranked_pages
from archive_ranking import search as search_sorts
from archive_ranking.database import Database
from archive_ranking.schema import new_part
from benchmarks.archives import numbered, write_dump

#: The word of rank r is this share of all tokens, over r.
ZIPF = 0.065
#: A page that has a word at all tends to have it about this often.
BURST = 2
#: Per table of postings, a page's mean number of tokens.
TOKENS = {"postings": 700, "name_postings": 28}
#: Lengths, and a word's positions where a page has it, repeat after this many pages.
PERIOD = 1 << 16
#: As in a scan, whose parts hold about 2 million tokens.
PART_PAGES, SHARD_ROWS = 3000, 1_000_000
#: Words are of consonants that no English stemmer takes for an ending.
LETTERS, WORD_LENGTH = np.frombuffer(b"bcfhjkmpqvwxz", np.uint8), 7
GROUP_PAGES = round(ROW_GROUP_BYTES / (TOKENS["postings"] * (WORD_LENGTH + 1)))
_SIZES = np.random.default_rng(0).lognormal(0, 1.1, PERIOD)
LENGTHS = {table: np.ceil(_SIZES / _SIZES.mean() * mean).astype(np.int32) for table, mean in TOKENS.items()}

PAGES = """
CREATE TABLE batch AS
SELECT sample.* REPLACE (
    made.rank AS rank, made.doc_id AS doc_id, made.title AS title, 10 - log10(made.rank) AS score,
    'https://wiki.test/wiki/' || replace(made.title, ' ', '_') AS url,
    'wiki.test/wiki/' || replace(made.title, ' ', '_') AS key, md5(made.title) AS content_digest
)
FROM sample, made
WHERE made.rank > $before AND made.rank <= $before + $rows
ORDER BY made.rank
"""
SOURCES = """
CREATE VIEW piece AS
SELECT doc_id, 'https://wiki.test/wiki/' || replace(title, ' ', '_') AS url, title FROM made;
CREATE VIEW folded AS SELECT title AS name, doc_id, title, false AS is_alias FROM made;
CREATE VIEW loose AS
SELECT replace(title, ' ', '') AS name, doc_id, false AS is_alias FROM made WHERE rank % 10 = 0;
CREATE VIEW text_lengths AS SELECT doc_id, body, 0 AS heading FROM made;
CREATE VIEW name_lengths AS SELECT doc_id, 2 AS title, 0 AS alias, anchor FROM made;
"""


def words(ranks: Any) -> pa.Array:
    """Scattered over the alphabet, so that a word's neighbours are of any frequency."""
    base = len(LETTERS)
    numbers = np.asarray(ranks, np.int64) * 38_782_577 % base**WORD_LENGTH
    letters = LETTERS[np.stack([numbers // base**at % base for at in range(WORD_LENGTH)], axis=1)]
    return pa.array(letters.view(f"S{WORD_LENGTH}").ravel()).cast(pa.string())


class Corpus:
    """Starts from a scan of one page, which gives the tables' schemas and the manifest."""

    def __init__(self, folder: Path, pages: int) -> None:
        self.folder, self._pages = folder, pages
        self.generation, self.sample = folder / "generation", folder / "sample" / CURRENT

    def write_tables(self, queried: Iterable[int]) -> dict[int, int]:
        """With no text but the sample's. Returns how many pages' texts have each of the queried ranks."""
        self.generation.mkdir()
        scan(
            write_dump(self.folder / "sample.xml", numbered(["A page."])),
            output=self.sample.parent,
            workers=1,
        )
        ranks = sorted(set(queried), key=lambda rank: words([rank])[0].as_py())
        rows = {
            table: {rank: self._write_postings(table, rank, number) for number, rank in enumerate(ranks)}
            for table in TOKENS
        }
        with Database(2 << 30, 2, self.folder) as db:
            self._write_pages(db)
            self._write_words(db, rows)
        shutil.copytree(self.sample / "texts", self.generation / "texts")
        self._write_manifest()
        return rows["postings"]

    def write_texts(self, found: Iterable[int]) -> None:
        """Pages that share a row group with a found one have a text too. All others have an empty one."""
        groups = {doc // GROUP_PAGES for doc in found}
        vocabulary = words(np.exp(np.random.default_rng(0).uniform(0, 1 / ZIPF, 1 << 20))).to_pylist()
        part_pages = PART_PAGES - PART_PAGES % GROUP_PAGES
        shutil.rmtree(self.generation / "texts")
        (self.generation / "texts").mkdir()
        for first in range(0, self._pages, part_pages):
            docs = range(first, min(first + part_pages, self._pages))
            texts = [_text(doc, vocabulary) if doc // GROUP_PAGES in groups else "" for doc in docs]
            given = {"doc_id": np.array(docs), "summary": [text[:200] for text in texts], "text": texts}
            with texts_writer(self.generation / "texts" / f"part-{first:012}-made.parquet") as writer:
                columns = [given.get(name, pa.nulls(len(docs))) for name in writer.schema.names]
                writer.write(pa.record_batch(columns, writer.schema), range(0, len(docs), GROUP_PAGES))
        self._write_manifest()

    def _write_postings(self, table: str, rank: int, number: int) -> int:
        with postings_writer(table, new_part(self.generation, table, number)) as writer:
            rows = pa.Table.from_batches(_postings(table, rank, self._pages, writer.schema), writer.schema)
            for group in rows.combine_chunks().to_batches(GROUP_ROWS):
                writer.write(group)
        return len(rows)

    def _write_pages(self, db: Database) -> None:
        rng, docs, out = np.random.default_rng(1), np.arange(self._pages), self.generation
        made = {
            "doc_id": docs,
            "rank": rng.permutation(self._pages) + 1,
            "title": pc.binary_join_element_wise(
                words(rng.zipf(1.2, len(docs)) % len(docs)), words(docs), " "
            ),
            "body": LENGTHS["postings"][docs % PERIOD],
            "anchor": LENGTHS["name_postings"][docs % PERIOD],
        }
        db.connection.register("made", pa.table(made))
        db.expose("sample", [self._sample_file("pages")])
        db.execute(SOURCES)
        db.execute(search_sorts.SQL["no_infobox_lengths"])
        for table in ("docs", "names", "loose_names", "lengths"):
            db.execute(search_sorts.SQL[f"{table}_write"], path=new_part(out, f"search_{table}"))
        for number, before in enumerate(range(0, self._pages, SHARD_ROWS)):
            statements = f"{PAGES}; {ranked_pages.SQL['write']}; DROP TABLE batch"
            db.execute(statements, before=before, rows=SHARD_ROWS, path=new_part(out, "pages", number))

    def _write_words(self, db: Database, rows: dict[str, dict[int, int]]) -> None:
        """As many words as pages, and at least the queried ones."""
        ranks = np.union1d(np.arange(1, self._pages), list(rows["postings"]))
        for table, view in (("postings", "text_words"), ("name_postings", "name_words")):
            pages = np.ceil(self._pages * -np.expm1(-TOKENS[table] * ZIPF / BURST / ranks)).astype(np.int32)
            pages[ranks.searchsorted(list(rows[table]))] = list(rows[table].values())
            db.connection.register(table, pa.table({"key": words(ranks), "pages": pages}))
            db.execute(f"CREATE VIEW {view} AS SELECT *, '~' AS word, false AS is_stem FROM {table}")
        db.execute(search_sorts.SQL["no_infobox_words"])
        db.execute(search_sorts.SQL["words"])
        db.execute(
            "CREATE VIEW words AS SELECT key, word, is_stem, max(texts) AS texts, max(names) AS names, "
            "0 AS infoboxes FROM all_words GROUP BY ALL"
        )
        db.execute(search_sorts.SQL["words_write"], path=new_part(self.generation, "search_words"))

    def _write_manifest(self) -> None:
        """Search checks the files' sizes, and only `verify` their checksums."""
        files = {
            path.relative_to(self.generation).as_posix(): {"size": path.stat().st_size, "sha256": ""}
            for path in self.generation.glob("*/*.parquet")
        }
        (self.generation / MANIFEST).write_text(
            replace(read_intact(self.sample), files=files, counts={"links": 1}).to_json()
        )

    def _sample_file(self, table: str) -> Path:
        return next((self.sample / table).iterdir())


def _postings(table: str, rank: int, pages: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    rng, lengths = np.random.default_rng([rank, TOKENS[table]]), LENGTHS[table][:pages]
    expected = lengths * ZIPF / rank
    chances = -np.expm1(-expected / BURST)
    counts = np.minimum(1 + rng.poisson(expected / chances - 1), lengths).astype(np.int32)
    positions, term = _positions(rng, counts, lengths), words([rank])
    for first in range(0, pages, PERIOD):
        having = rng.random(len(lengths), np.float32) < chances
        having[0] |= not first  # A file without rows would stand for an empty table.
        rows = np.flatnonzero(having[: pages - first])
        zeros = np.zeros(len(rows), np.int32)
        columns = {
            "term": pa.DictionaryArray.from_arrays(zeros, term),
            "doc_id": first + rows,
            **{field: counts[rows] if field in ("body", "anchor") else zeros for field in FIELDS[table]},
            "positions": positions.take(rows),
            "spellings": pa.repeat(b"", len(rows)),
        }
        yield pa.record_batch(columns, schema)


def _positions(rng: np.random.Generator, counts: Any, lengths: Any) -> pa.Array:
    """Per page, steps that stay within its length, as varints of one or two bytes."""
    steps = 1 + (rng.random(counts.sum()) * np.repeat(lengths // counts, counts)).astype(np.int64) % 0x3FFF
    is_long = steps >= 0x80
    pairs = np.stack([steps & 0x7F | is_long << 7, steps >> 7], axis=1).astype(np.uint8)
    data = pairs[np.stack([np.ones_like(is_long), is_long], axis=1)]
    offsets = np.append(0, np.cumsum(1 + is_long)[np.cumsum(counts) - 1]).astype(np.int32)
    return pa.Array.from_buffers(pa.binary(), len(counts), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def _text(doc: int, vocabulary: list[str]) -> str:
    """A snippet is found by its position, so any words of the page's length will do."""
    length = int(LENGTHS["postings"][doc % PERIOD]) + 1
    start = doc * 7919 % (len(vocabulary) - length)
    return " ".join(vocabulary[start : start + length])
