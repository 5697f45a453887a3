"""The command line only parses, calls the library and prints. Another front end can give the same JSON."""

import ast
import json
import shutil
from itertools import islice

import pytest

import archive_indexer as library
from support import ROOT
from support.operating import command, frozen_copy

#: What `cli/` may import beside itself. None of it reads an index or does a command's work.
HELPERS = {f"archive_indexer.{name}" for name in ("errors", "progress", "serialisation", "units")}
#: The store's numbers of a full disk, and its check of a path's encoding.
SINGLE_NAMES = {"FULL", "is_unicode"}
#: Each would be a way round the library.
BARRED = {"archive_indexer", "archive_ranking", "archive_scanners", "duckdb", "importlib", "json", "pyarrow"}


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                wrong = (each for each in names if (each.name, each.asname) != ("archive_indexer", "library"))
                yield from (each.name for each in wrong if each.name.split(".")[0] in BARRED)
            case ast.ImportFrom(module, names, level):
                is_free = module in HELPERS or f"{module}.".startswith("archive_indexer.cli.")
                if level or (module.split(".")[0] in BARRED and not is_free):
                    yield from (each.name for each in names if each.name not in SINGLE_NAMES)
            case ast.Attribute(ast.Name("library"), name) if name not in library.__all__:
                yield name
            case ast.Attribute(ast.Name("handle"), name) if name.startswith("_"):
                yield name


def test_the_command_line_uses_only_the_public_names():
    paths = sorted((ROOT / "archive_indexer/cli").rglob("*.py"))
    assert paths
    assert [(path.name, name) for path in paths for name in trespasses(path.read_bytes())] == []


@pytest.mark.parametrize(
    "line",
    [
        "from archive_indexer.query.database import Database",
        "def f():\n    from ..store import rollback",
        "from archive_indexer import query",
        "import archive_ranking.schema",
        "import json",
        "library.query.database",
        "handle._database",
    ],
)
def test_a_way_round_the_library_is_noticed(line):
    assert len(list(trespasses(line))) == 1


@pytest.fixture
def index(tmp_path):
    return frozen_copy(tmp_path)


def streamed(opened):
    with opened as rows:
        return library.to_json(rows)


ODD = "SELECT 1 AS a, 2 AS a, 'nan'::DOUBLE AS b, 1.5::DECIMAL AS c, chr(8238) AS d, DATE '2020-01-02' AS e"
CALLS = {
    ("top", "-n", "3"): lambda handle: streamed(handle.top_rows(3)),
    ("top", "--offset", "2"): lambda handle: streamed(handle.top_rows(offset=2)),
    ("search", "--host", "none.test", "owl"): lambda handle: library.to_json([]),
    ("search", "--host", "birds.example.org", "owl"): lambda handle: library.to_json(
        handle.search("owl", host="birds.example.org")
    ),
    ("top", "--hosts"): lambda handle: streamed(handle.top_rows(hosts=True)),
    ("sql", ODD): lambda handle: streamed(handle.sql_rows(ODD)),
    ("search", "owl", "--explain"): lambda handle: library.to_json(handle.search_rows("owl", explain=True)),
    ("search", "owl"): lambda handle: library.to_json(handle.search("owl")),
    ("show", "Barn owl"): lambda handle: library.to_json(handle.show("Barn owl")),
    ("info",): lambda handle: library.to_json(handle.info()),
    ("verify",): lambda handle: library.to_json(handle.verify()),
    ("diff", "current"): lambda handle: library.to_json(handle.diff("current")),
    ("simulate", "--policy", "bfs"): lambda handle: library.to_json(handle.simulate(policy="bfs")),
}


@pytest.mark.parametrize("arguments", CALLS, ids=lambda arguments: " ".join(arguments)[:24])
def test_the_library_gives_the_json_of_the_command(index, arguments):
    printed = command(*arguments, "-i", index, "--json")
    with library.open_index(index) as handle:
        assert (printed.code, printed.out) == (0, CALLS[arguments](handle))


def test_results_may_stand_inside_another_document(index):
    with library.open_index(index) as handle, handle.sql_rows(ODD) as rows:
        text = library.to_json({"rows": rows, "table": handle.sql(ODD), "page": handle.show("Barn owl")})
    document, row = (
        json.loads(text),
        {"a": 1, "a_1": 2, "b": None, "c": 1.5, "d": "\u202e", "e": "2020-01-02"},
    )
    assert (document["rows"], document["table"], document["page"]["rank"]) == ([row], [row], 4)
    assert "\u202e" not in text


def test_endless_rows_come_in_pieces_and_only_within_their_block(index):
    with library.open_index(index) as handle:
        with handle.sql_rows("FROM range(1000000000000)") as rows:
            first, second = islice(library.iter_json(rows), 2)
        with pytest.raises(library.UsageError, match="closed"):
            next(iter(rows))
    assert json.loads(f"{first}{second}]") == [{"range": number} for number in range(2000)]


def test_an_index_that_cannot_be_opened_is_verified_compared_and_rolled_back(index):
    sound = (index / "current").resolve()
    broken = shutil.copytree(sound, sound.with_name("29990101T000000.000Z"))
    (broken / "manifest.json").write_text("{")
    (index / "current").unlink()
    (index / "current").symlink_to(broken.relative_to(index))
    with pytest.raises(library.InputError, match="damaged"):
        library.open_index(index)
    assert [fault.where for fault in library.verify(index).faults] == ["manifest.json"]
    assert library.diff(index, sound.name, sound.name).new_generation == sound.name
    assert library.rollback(index).generation == sound.name
    assert library.verify(index).ok


def test_a_crawl_is_explained_with_the_defaults_of_crawl():
    explanation = library.explain_crawl("http://a.test/", domains="b.test")
    assert (explanation.allowed, explanation.rule) == (False, "outside --domain")
