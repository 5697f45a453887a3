import pickle
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import pytest

import archive_indexer
from archive_indexer import InputError, PageNotFound, UsageError, open_index
from archive_indexer.query.database import Database
from archive_indexer.query.near_names import near_names
from archive_ranking.schema import TABLES
from support.indexes import DE, EN, TITLES, build_index, wiki_url

PAGES = len(TITLES) + 2


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("handle") / 'it\'s [a] "b" *? rank=7 ē'
    build_index(path)
    return path


@pytest.fixture(scope="module")
def index(folder):
    with open_index(folder) as handle:
        yield handle


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "index", symlinks=True)


def ranks(table):
    return table["rank"].to_pylist()


def test_top_has_every_column_in_rank_order(index):
    assert index.top().column_names == list(TABLES["pages"])
    assert ranks(index.top()) == list(range(1, 11))
    assert ranks(index.top(0)) == []
    assert len(index.top(10**30)) == PAGES


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"where": "kind = 'article' -- no main page"}, [2, 3]),
        ({"where": "rank = 1 OR rank = 3", "category": "Birds of prey"}, [3]),
        ({"where": "title LIKE '%?' OR title = '$n'"}, [7]),
        ({"category": "birds_of_prey"}, [2, 3]),
        ({"category": "Category:Birds of prey"}, [2, 3]),
        ({"category": "kategorie:birds of prey"}, [2, 3]),
        ({"host": "DE.wikipedia.org"}, [PAGES - 1]),
        ({"host": "https://bücher.example/"}, [PAGES]),
        ({"host": "["}, []),
    ],
)
def test_top_filters(index, filters, expected):
    assert ranks(index.top(2, **filters)) == expected


@pytest.mark.parametrize("category", ["x' OR 'a' = 'a", ""])
def test_an_unknown_category_gives_no_pages_and_a_warning(index, category):
    with pytest.warns(archive_indexer.CategoryWarning, match="No category is named"):
        assert ranks(index.top(2, category=category)) == []


@pytest.mark.parametrize(
    "where",
    ["", "nope = 1", "true) OR (true", "true; SELECT 1", "true, false", "title > 3", "$x", "'\udcff'"],
)
def test_where_is_one_valid_expression(index, where):
    with pytest.raises(UsageError):
        index.top(where=where)


@pytest.mark.parametrize(
    "query",
    [
        "/* é */ FROM pages; -- all",
        "(SELECT 'as (copy' AS copy)",
        "SHOW TABLES",
        "DESCRIBE pages",
        "SUMMARIZE links",
        "EXPLAIN ANALYZE FROM categories",
        "PIVOT pages ON kind USING count(*) GROUP BY host",
        "WITH copy AS (FROM redirects) FROM copy",
    ],
)
def test_sql_runs_what_reads(index, query):
    assert len(index.sql(query)) > 0


@pytest.mark.parametrize(
    "query",
    [
        "COPY pages TO '{}'",
        "EXPLAIN ANALYZE COPY pages TO '{}'",
        "WITH a AS (COPY pages TO '{}') FROM a",
        "SELECT 1; COPY pages TO '{}'",
        "ATTACH '{}'",
        *("DROP VIEW pages", "DELETE FROM pages", "SET threads = 1", "", "-- nothing"),
    ],
)
def test_sql_refuses_what_writes(index, query, tmp_path):
    with pytest.raises(UsageError):
        index.sql(query.format(tmp_path / "out.parquet"))
    assert list(tmp_path.iterdir()) == []
    assert len(index.sql("FROM pages")) == PAGES


def test_sql_errors_carry_duckdbs_message(index):
    with pytest.raises(UsageError, match=r'"titel" not found'):
        index.sql("SELECT titel FROM pages")
    with pytest.raises(UsageError, match="does not exist"):
        index.sql("FROM query")


def test_sql_joins_a_users_file_and_stays_offline_in_utc(index, tmp_path):
    (tmp_path / "mine.csv").write_text("title,n\nRed kite,1\n")
    assert ranks(index.sql(f"FROM pages JOIN '{tmp_path}/mine.csv' USING (title)")) == [3]
    names = ("autoload_known_extensions", "autoinstall_known_extensions", "TimeZone")
    settings = index.sql("SELECT " + ", ".join(f"current_setting('{name}')" for name in names))
    assert list(settings.to_pylist()[0].values()) == [False, False, "UTC"]


@pytest.mark.parametrize(
    ("text", "rank"),
    [
        *[(text, 2) for text in ("Barn owl", " barn_owl", "Barn%20owl", "BARN OWL", "Barn owl#Diet")],
        *[(text, 2) for text in ("tyto_alba", "TYTO ALBA", EN + "Tyto_alba", "en.wikipedia.org:2")],
        *[("red kite", 3), ("red Kite", 4), ("AC/DC", 5), ("100%25 bird", 6), ("1066", 9), ("οδοσ", 10)],
        *[("e\u0304rglis", 8), ("%C4%92rglis", 8), (EN + "Ērglis", 8), (EN + "%c4%92rglis", 8)],
        *[(EN + "AC%2FDC", 5), (EN + "Who's_there?", 7), (wiki_url("100%25 bird"), 6)],
        ("http://EN.m.wikipedia.org/wiki/barn_owl?oldformat=1#Diet", 2),
        ("en.wikipedia.org/w/index.php?title=Red+kite&action=history", 3),
        ("https://en.wikipedia.org/?curid=4", 4),
        ("https://de.m.wikipedia.org/wiki/BARN_OWL", PAGES - 1),
        ("http://www.bücher.example:80/café?q=1#top", PAGES),
    ],
)
def test_show_finds(index, text, rank):
    assert index.show(text).rank == rank


def test_show_explains(index):
    page = index.show("Tyto alba")
    assert list(page.columns) == list(TABLES["pages"])
    assert (page.redirected_from, page.aliases, page.categories) == (
        "Tyto alba",
        ["Tyto alba"],
        ["Birds of prey"],
    )
    assert [link.title for link in page.best_inlinks] == ["Main Page", "Red kite"]
    assert [term.value for term in page.terms] == pytest.approx([page.doc_rank, 2 / PAGES])
    assert sum(term.share for term in page.terms) == pytest.approx(1)
    assert [other.url for other in index.show("Barn owl").namesakes] == [DE + "Barn_owl"]
    assert pickle.loads(pickle.dumps(page)) == page


def test_by_key_accepts_nothing_else(index):
    page = index.show("Red kite")
    assert index.show(page.key, by_key=True) == page
    for name in (page.title, page.url, f" {page.key}", ""):
        with pytest.raises(PageNotFound, match="No page has the key"):
            index.show(name, by_key=True)


@pytest.mark.parametrize(("direction", "own", "other"), [("in", "dst", "src"), ("out", "src", "dst")])
def test_links_are_paged_by_rank(index, direction, own, other):
    for page in index.top(3).to_pylist():
        query = f"SELECT key FROM links JOIN pages ON doc_id = {other} WHERE {own} = {page['doc_id']}"
        expected = index.sql(query + " ORDER BY rank")["key"].to_pylist()
        found = [index.links(page["key"], direction, 1, offset=at) for at in range(len(expected) + 1)]
        assert [each.key for some in found for each in some] == expected
        best = getattr(index.show(page["key"]), f"best_{direction}links")
        assert [each.key for each in best] == expected[:10]


def test_show_leaves_a_long_scan_of_links_to_the_caller(index, monkeypatch):
    monkeypatch.setattr("archive_indexer.query.neighbours.MOST_LINKS_READ", -1)
    page = index.show("Red kite")
    assert page.best_outlinks is None
    assert "Barn owl" in [each.title for each in index.links(page.key, "out")]


@pytest.mark.parametrize("text", ["Barn owel", EN + "Barn_owel", "owl"])
def test_show_suggests_near_titles(index, text):
    with pytest.raises(PageNotFound, match='Near titles: "Barn owl"'):
        index.show(text)


def test_a_part_of_an_accented_name_brings_it_up(folder):
    with Database(folder) as database:
        assert near_names(database, "SELECT 'History of Rēzekne'", "rēzekne", 0.85) == ["History of Rēzekne"]


def test_show_takes_any_text(index):
    pieces = [
        "",
        "http://",
        EN,
        "[",
        "]",
        "%",
        "%ff",
        "'",
        "\0",
        ":",
        "#",
        "?curid=",
        "9" * 30,
        ".",
        "_",
        "İ",
    ]
    rng = random.Random(1)
    for text in ["", *("".join(rng.choices(pieces, k=3)) for _ in range(20))]:
        with pytest.raises(PageNotFound):
            index.show(text)


def test_threads_share_a_handle(folder):
    with open_index(folder) as handle, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: len(handle.top(n)), range(12))) == list(range(12))


def test_a_handle_stays_on_its_generation(copy, monkeypatch):
    monkeypatch.chdir(copy.parent)
    with open_index() as old:
        monkeypatch.chdir(copy)
        build_index(copy, ["One", "Two"])
        with open_index(copy) as new, open_index(old.path) as same:
            assert [len(handle.top(99)) for handle in (old, same, new)] == [PAGES, PAGES, 4]
    with pytest.raises(UsageError, match="closed"):
        old.top()


def test_plain_duckdb_reads_the_shards_in_order(copy):
    with duckdb.connect() as connection:
        rows = connection.execute(f"SELECT rank FROM '{copy}/current/pages/*.parquet'").fetchall()
    assert [rank for (rank,) in rows] == list(range(1, PAGES + 1))


def test_reading_writes_nothing_and_ignores_stray_files(copy):
    (copy / "current/pages/stray.parquet").write_text("not in the manifest")
    before = {path: path.lstat().st_mtime_ns for path in [copy, *copy.rglob("*")]}
    with open_index(copy) as handle:
        assert handle.show("Red kite").rank == 3
    assert {path: path.lstat().st_mtime_ns for path in [copy, *copy.rglob("*")]} == before


@pytest.mark.parametrize("shard", [0, 1])
@pytest.mark.parametrize("harm", ["remove", "cut", "zero", "scramble"])
def test_a_damaged_shard_is_bad_input_not_bad_sql(copy, harm, shard):
    path = sorted((copy / "current/pages").iterdir())[shard]
    data = path.read_bytes()
    path.unlink()
    with suppress(KeyError):
        harmed = {
            "cut": data[:-9],
            "zero": bytes(len(data)),
            "scramble": data[:4] + b"\xff" * 99 + data[103:],
        }
        path.write_bytes(harmed[harm])
    with open_index(copy) as handle:
        assert handle.info().counts["pages"] == PAGES
        with pytest.raises(InputError, match="damaged"):
            handle.sql("FROM pages")


def test_a_missing_index_says_what_to_do(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "absent", tmp_path / "file"):
        with pytest.raises(InputError, match="no index at"):
            open_index(path)


def test_the_folder_around_an_index_names_the_index(copy, tmp_path):
    around = tmp_path / "around"
    around.mkdir()
    copy.rename(around / "index")
    with pytest.raises(InputError, match="around/index is one"):
        open_index(around)


def test_the_package_loads_its_names_only_when_asked():
    code = "import sys, archive_indexer.__main__; print([m for m in sys.modules if 'archive_' in m])"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "archive_indexer.cli" not in loaded
    assert loaded.count("'archive_") == 2
    assert all(getattr(archive_indexer, name) for name in archive_indexer.__all__)
    assert not hasattr(archive_indexer, "nothing")
