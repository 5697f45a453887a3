"""The tables of postings against a plain count, through many runs, ranges and row groups."""

import random
from bisect import bisect_left
from collections import defaultdict
from types import SimpleNamespace

import duckdb
import numpy as np
import pytest

from archive_indexer.search import tokens
from archive_indexer.search.build import inverter, merge
from archive_indexer.search.build.sorting import sorted_rows
from archive_indexer.search.posting_rows import Postings
from archive_indexer.search.postings import PAGE_SHIFT, POSITION_SHIFT, Pages, Variant, Word
from archive_indexer.search.sorted_table import SortedTable
from archive_scanners.native.columns import from_list


@pytest.mark.parametrize("seed", range(3))
def test_merged_runs_hold_every_occurrence_in_order(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    for module, name, value in [
        (inverter, "STREAM_BYTES", 20_000),
        (merge, "CHUNK_BYTES", 700),
        (merge, "GROUP_ROWS", 50),
        (merge, "SHARED_ROWS", 20),
        (merge, "LARGEST_RANGE", 8000),
    ]:
        monkeypatch.setattr(module, name, value)
    vocabulary = [f"{rng.choice('aж')}{number}" for number in range(300)]
    writer, expected = inverter.RunWriter(tmp_path, 2), defaultdict(lambda: defaultdict(list))
    for doc in sorted(rng.sample(range(5_000_000), 150)):
        words = rng.choices(vocabulary, [1 / n for n in range(1, 301)], k=rng.randrange(200))
        lengths = writer.add(np.array([doc]), inverter.BY_LINE, from_list([" ".join(words).encode()]))
        assert lengths.tolist() == [[len(words), 0]]
        for position, word in enumerate(words):
            expected[word][doc].append(position)
    writer.flush()
    runs = sorted(map(str, tmp_path.glob("*.run")))
    for number in range(merge.plan_ranges(runs, tmp_path)["ranges"]):
        (tmp_path / str(number)).mkdir()
        merge.merge_range("postings", runs, tmp_path, number, tmp_path / str(number))
    files = sorted(tmp_path.glob("*/postings/*"), key=lambda path: path.name)
    assert min(len(runs), len(files)) > 3
    with duckdb.connect() as connection:
        stored = connection.read_parquet(list(map(str, files))).select("term, doc_id, body").fetchall()
    assert stored == sorted(
        (term, doc, len(at)) for term, docs in expected.items() for doc, at in docs.items()
    )
    table = SortedTable(files, ["term"])
    collection = SimpleNamespace(
        tables={"postings": table}, pages=150, size=5_000_000, languages=np.zeros(5_000_000, np.uint8)
    )
    pages, postings = (
        Pages(collection.languages, b""),
        Postings(collection, np.ones((2, 5_000_000), np.int32)),
    )
    for term in [*vocabulary[::7], "", "a", "я"]:
        word, docs = Word(postings, [Variant("postings", term, term)]), expected[term]
        assert word.pages == len(docs)
        some = np.array(list(docs)[::2], np.int64)
        found = [each for piece in word.occurrences(0, some, pages) for each in piece.tolist()]
        assert [(each >> PAGE_SHIFT, each >> POSITION_SHIFT & 0xFFFF) for each in found] == [
            (number, at) for number, doc in enumerate(some.tolist()) for at in docs[doc]
        ]
    table.close()


def test_postings_hold_each_token_at_its_position_with_its_spelling(tmp_path):
    rng, writer, expected = random.Random(1), inverter.RunWriter(tmp_path, 2), defaultdict(list)
    for doc in range(200):
        text = "".join(
            rng.choices(["ma ", "má ", "mà ", "C++ ", "c ", "ma-c ", "2020", "年", "に"], k=rng.randrange(9))
        )
        writer.add(np.array([doc]), inverter.BY_LINE, from_list([text.encode()]))
        found = tokens.tokenise(from_list([text.encode()]))
        for row, each in enumerate(
            zip(*(tokens.field(found, n) for n in (tokens.POSITION, tokens.SPELLING)), strict=True)
        ):
            expected[found.terms.row(row).decode(), doc].append(each)
    writer.flush()
    runs = list(map(str, tmp_path.glob("*.run")))
    merge.plan_ranges(runs, tmp_path)
    merge.merge_range("postings", runs, tmp_path, 0, tmp_path)
    stored = duckdb.connect().read_parquet(str(tmp_path / "postings/*")).fetchall()
    assert [row[:2] for row in stored] == sorted(expected)
    for term, doc, body, heading, steps, spellings in stored:
        positions, spelled = zip(*expected[term, doc], strict=True)
        assert (body, heading, tuple(np.cumsum(list(steps)))) == (len(positions), 0, positions)
        assert spellings == bytes(spelled if len(set(spelled)) > 1 else filter(None, spelled[:1]))


def test_runs_are_cut_where_sorting_would_put_each_bound():
    rng = random.Random(0)
    for _ in range(200):
        terms, bounds = (
            sorted({bytes(rng.choices(b"a\xd0", k=rng.randrange(4))) for _ in range(rng.randrange(9))})
            for _ in range(2)
        )
        numbers = np.empty(len(bounds) + 1, np.int64)
        merge.count_before(from_list(terms), from_list(bounds), numbers)
        assert numbers.tolist() == [*(bisect_left(terms, bound) for bound in bounds), len(terms)]


@pytest.mark.parametrize("seed", range(3))
def test_words_that_came_before_are_indexed_as_the_tokeniser_reads_them(tmp_path, seed):
    rng = random.Random(seed)
    parts = [*"aAc1éЖก雨한Ａ .,+#'’·-\n\t\xa0\u0301", " ", " ", " ", "net", "000", "++", "\n## ", "x" * 70]
    text, docs = "".join(rng.choices(parts, k=30_000)).encode(), np.array([0])
    for name in ("known", "read"):
        (tmp_path / name).mkdir()
    known, read = inverter.RunWriter(tmp_path / "known", 2), inverter.RunWriter(tmp_path / "read", 2)
    lengths = known.add(docs, inverter.BY_LINE, from_list([text]), 1)
    known.flush()
    assert lengths.tolist() == read.add_long(docs, text, [1]).tolist()
    [first], [second] = (list((tmp_path / name).iterdir()) for name in ("known", "read"))
    assert first.read_bytes() == second.read_bytes()


def test_terms_sort_by_their_bytes_and_equal_ones_keep_their_order():
    rng = random.Random(0)
    terms = [bytes(rng.choices(b"\0ab\xff", k=rng.randrange(8))) for _ in range(3000)]
    assert sorted_rows(from_list(terms)).tolist() == sorted(range(3000), key=terms.__getitem__)
