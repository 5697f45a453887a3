"""`sql -o`, and `show --text`."""

import csv
import gzip
import io
import json
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from archive_indexer import UsageError, open_index
from archive_indexer.export import results
from support.indexes import build_index

TITLES = "SELECT rank, title FROM pages ORDER BY rank DESC"
FAILS_LATE = "SELECT if(range < 3000000, 1, error('too far')) AS n FROM range(4000000)"


def written(index, query, format):
    stream = io.BytesIO()
    result = index.sql_export(query, stream, format=format)
    assert (result.path, result.bytes) == (None, stream.tell())
    return stream.getvalue()


def test_each_suffix_gives_its_format(command, index, tmp_path):
    expected = index.sql(TITLES).to_pylist()
    for name in ("it's [a].csv", "a.parquet", "a.jsonl.gz"):
        assert command("sql", TITLES, "-o", name).out == f"Wrote 16 rows to {name}\n"
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == expected
    lines = gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).splitlines()
    assert list(map(json.loads, lines)) == expected
    lines = (tmp_path / "it's [a].csv").read_text().splitlines()
    assert (lines[0], lines[-1], lines[10]) == ("rank,title", '1,"Wren"', '7,"\'=1+1"')


def test_the_format_can_be_named_and_the_summary_printed(command, generations, tmp_path):
    summary = json.loads(command("sql", "SELECT 1 AS n", "-o", "a", "--format", "csv", "--bom", "--json").out)
    assert summary == {"path": "a", "format": "csv", "rows": 1, "bytes": 7, "generation": generations.new}
    assert (tmp_path / "a").read_bytes() == b"\xef\xbb\xbfn\n1\n"
    assert command("sql", "SELECT 1 AS n", "--format", "csv").out == "n\n1\n"


def test_any_names_and_values_reach_csv(index):
    query = """SELECT 1 AS a, -2 AS a, sum(3), 'é;' AS "x"",y", [1, 2] AS "=l", {'k': 'v'} AS s,
        'ab'::BLOB AS b, NULL AS n, DATE '2020-01-02' AS d; -- the end"""
    assert list(csv.reader(io.StringIO(written(index, query, "csv").decode()))) == [
        ["a", "a_1", "sum(3)", 'x",y', "'=l", "s", "b", "n", "d"],
        ["1", "-2", "3", "é;", "[1,2]", '{"k":"v"}', "6162", "", "2020-01-02"],
    ]


def test_parquet_keeps_what_it_can_hold_and_gets_text_for_the_rest(index):
    query = "SELECT sum(3) AS s, [{'k': 1}] AS l, INTERVAL 2 DAY AS i, [i] AS li, '101'::BIT AS b, NULL AS n"
    assert pq.read_table(io.BytesIO(written(index, query, "parquet"))).to_pylist() == [
        {"s": Decimal(3), "l": [{"k": 1}], "i": "2 days", "li": '["2 days"]', "b": "101", "n": None}
    ]


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT * EXCLUDE (hugeint) FROM test_all_types()",
        "DESCRIBE pages;",
        "EXPLAIN SELECT 1",
        "PIVOT (SELECT kind FROM pages) ON kind",
        "FROM pages LIMIT 0",
    ],
)
def test_every_kind_of_query_and_type_is_written(index, query, format):
    data, expected = written(index, query, format), index.sql(query)
    if format == "csv":
        names, *rows = csv.reader(io.StringIO(data.decode()))
    else:
        rows = pq.read_table(io.BytesIO(data))
        names = rows.column_names
    assert (names, len(rows)) == (expected.column_names, len(expected))


@pytest.mark.parametrize("format", results.FORMATS)
def test_an_endless_result_is_streamed(index, format, monkeypatch):
    class Enough(Exception):
        pass

    class Short(io.BytesIO):
        def write(self, data):
            if super().write(data) and self.tell() > 50_000:
                raise Enough

    monkeypatch.setattr(results, "BATCH_BYTES", 50_000)
    with pytest.raises(Enough):
        index.sql_export("FROM range(1000000000000)", Short(), format=format)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FAILS_LATE, "-o", "old.parquet"), "too far"),
        (("SELECT nothing", "-o", "old.parquet"), "nothing"),
        (("COPY pages TO 'b.csv'", "-o", "old.parquet"), "with -o"),
        ((TITLES, "-o", "a.txt"), "End it in .jsonl, .csv or .parquet"),
        ((TITLES, "--format", "titles"), "takes jsonl, csv or parquet"),
        ((TITLES, "-o", "-", "--json"), "cannot share stdout"),
    ],
)
def test_a_failure_leaves_the_old_file(command, tmp_path, arguments, message):
    (tmp_path / "old.parquet").write_text("old")
    result = command("sql", *arguments)
    assert (result.code, result.out, message in result.err) == (2, "", True)
    assert "Cannot write" not in result.err
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"old.parquet": "old"}


def test_the_index_is_never_written(index, generations):
    with pytest.raises(UsageError, match="inside an index"):
        index.sql_export(TITLES, generations.path / "current/pages/more.parquet")


def test_show_prints_the_article(command, index):
    text = "Bird 1.\n\n## More\n\nIt flies."
    assert command("show", "Tyto alba", "--text").out == f"Barn owl\n\n{text}\n"
    plain, full = (json.loads(command("show", "Barn owl", "--json", *more).out) for more in ([], ["--text"]))
    assert "text" not in plain
    assert full == plain | {"summary": "Bird 1.", "text": text}
    assert index.show("Barn owl", text=True).text == text


def test_an_index_without_text_has_no_article_to_show(tmp_path):
    build_index(tmp_path / "index")
    with open_index(tmp_path / "index") as index, pytest.raises(UsageError, match="--no-text"):
        index.show("Barn owl", text=True)
