"""More pages than are reranked, in more row groups than are kept."""

import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from archive_indexer import open_index
from archive_indexer.search import kept, postings, results, scoring, snippets, sorted_table, tokens
from archive_indexer.search.query import parse_query
from archive_scanners.native.columns import from_list
from support.dumps import dump, page, scan_text

WORDS = [f"w{n}" for n in range(300)]
FILLER = "filler " * 250
QUERIES = ["w0", "w0 w1 w2", "w1 w250 w299", '"w0 w1" w9', "w3 w4 | w200", "w7 -w150"]


@pytest.fixture(scope="module")
def texts():
    rng, weights = random.Random(5), [1 / (n + 1) for n in range(len(WORDS))]
    made = {f"Page {n}": " ".join(rng.choices(WORDS, weights, k=rng.randrange(5, 400))) for n in range(900)}
    return made | {
        "Scattered": f"vacuum {FILLER} vacuum {FILLER} vacuum",
        "Section": f"{FILLER} vacuum filler vacuum filler vacuum {FILLER[14:]}",
    }


@pytest.fixture(scope="module")
def folder(texts, tmp_path_factory):
    return scan_text(tmp_path_factory.mktemp("many"), dump(*(page(*each) for each in texts.items()))).path


@pytest.fixture
def index(folder):
    with open_index(folder) as opened:
        yield opened


@pytest.mark.parametrize("query", QUERIES)
def test_a_longer_list_starts_with_the_shorter(index, query):
    everything = index.search(query, n=100_000).to_pylist()
    for n in (0, 1, 10, 150):
        assert index.search(query, n=n).to_pylist() == everything[:n]


def test_every_match_is_listed_with_a_snippet_that_shows_why(index, texts):
    wanted = {"w1", "w250", "w299"}
    hits = index.search("w1 w250 w299", n=100_000).to_pylist()
    assert {hit["title"] for hit in hits} == {
        title for title, text in texts.items() if wanted & set(text.split())
    }
    assert all(wanted & set(hit["snippet"].split()) for hit in hits)


def test_a_rare_word_outweighs_any_number_of_common_ones(index):
    assert set(index.search("w0 w1 w2 w3 vacuum", n=2)["title"].to_pylist()) == {"Scattered", "Section"}


def test_skipping_pages_without_a_chance_changes_no_result(folder, monkeypatch):
    rng = random.Random(1)
    queries = [
        " ".join(rng.choices(WORDS, [1 / (n + 1) ** 0.7 for n in range(300)], k=rng.randint(1, 7)))
        for _ in range(60)
    ]
    prune, closed_early = scoring.prune, []

    def watched(tally, standing, static, remaining, *rest):
        prune(tally, standing, static, remaining, *rest)
        closed_early.append(remaining and tally.state[postings.IS_CLOSED])

    with open_index(folder) as index:
        monkeypatch.setattr(scoring, "prune", watched)
        skipping = [index.search_rows(query, explain=True) for query in queries]
        monkeypatch.setattr(scoring, "prune", lambda *arguments: 0)
        assert [index.search_rows(query, explain=True) for query in queries] == skipping
    assert sum(map(bool, closed_early)) > 20


def test_a_word_that_a_phrase_repeats_is_read_once(index, texts, monkeypatch):
    occurrences, reads = postings.Word.occurrences, []
    monkeypatch.setattr(postings.Word, "occurrences", lambda *given: reads.append(1) or occurrences(*given))
    assert set(index.search(f'"{"filler " * 64}"')["title"].to_pylist()) == {"Scattered", "Section"}
    assert len(reads) == 2  # For the phrase, and for the proximity.
    assert index.search(f'"{"filler " * 251}"').num_rows == 0


def test_a_passage_about_the_query_beats_scattered_mentions(index):
    section, scattered = index.search("vacuum", explain=True).to_pylist()
    assert section["title"] == "Section"
    assert section["explain"]["proximity"] > scattered["explain"]["proximity"]


def test_the_positions_of_a_word_that_is_everywhere_count_only_in_phrases(index, texts):
    alone, among = (
        index.search_rows(query, 1, explain=True, where="title = 'Page 1'")[0]["snippet"]
        for query in (texts["Page 1"].split()[-1], f"w0 {texts['Page 1'].split()[-1]}")
    )
    assert alone == among
    found = index.search('"w0 w1"', n=1000)["title"].to_pylist()
    assert set(found) == {title for title, text in texts.items() if " w0 w1 " in f" {text} "}


def test_threads_share_a_handle_that_keeps_little(index, folder, monkeypatch):
    expected = [index.search(query) for query in QUERIES]
    monkeypatch.setattr(kept, "KEPT_BYTES", 50_000)
    with open_index(folder) as shared, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.search, QUERIES * 4)) == expected * 4


def test_a_slow_query_does_not_hold_up_another(index, monkeypatch):
    entered, released, snippet = threading.Event(), threading.Event(), results.snippet

    def slow(text, *span):
        if b"vacuum" in text:
            entered.set()
            assert released.wait(30)
        return snippet(text, *span)

    monkeypatch.setattr(results, "snippet", slow)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(index.search, "vacuum")
        assert entered.wait(30)
        assert index.search("w7").num_rows == 10
        released.set()
        assert waiting.result().num_rows == 2


def test_a_rare_word_reads_one_row_group_of_postings(index, monkeypatch):
    load, groups = sorted_table.SortedTable.load, set()

    def recorded(table, group, columns):
        if "body" in columns:
            groups.add(group)
        return load(table, group, columns)

    monkeypatch.setattr(sorted_table.SortedTable, "load", recorded)
    assert index.sql("SELECT count(*) FROM postings")[0][0].as_py() > 50_000
    assert (index.search("vacuum").num_rows, len(groups)) == (2, 1)


def test_a_passage_is_found_at_its_positions_in_any_text():
    rng = random.Random(3)
    pieces = ["kite ", "Wi-Fi ", "東京", "2020", "\n## ", ", ", "é", "แมว"]
    some = ["".join(["a ", *rng.choices(pieces, k=rng.randrange(300))]).encode() for _ in range(100)]
    passages, expected = [], []
    for text in some:
        found = tokens.tokenise(from_list([text]))
        positions, starts, ends = (
            tokens.field(found, each) for each in (tokens.POSITION, tokens.START, tokens.END)
        )
        first, last = sorted(rng.choices(positions.tolist(), k=2))
        passages.append((first, last))
        expected.append([starts[positions >= first][0], ends[positions <= last].max()])
    assert snippets.locate(some, passages) == expected


def test_spaces_in_a_query_do_not_part_words_that_are_written_without():
    (spaced,), (joined,) = (parse_query(text, False).alternatives for text in ("東京 大学", "東京大学"))
    assert {word[:2] for word in spaced.words} < {word[:2] for word in joined.words}


def test_the_command_loads_no_slow_library(folder):
    command = [sys.executable, "-X", "importtime", "-m", "archive_indexer", "search", "-i", folder, "w1 w2"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pyarrow" in imported
    assert not imported & {"duckdb", "numba", "pandas", "pyarrow.compute"}
