"""`export --max-bytes`."""

import io
import json
import random

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from archive_indexer import LeftOut
from archive_indexer.export import budget, rows
from archive_indexer.export.formats import Format
from archive_indexer.query.database import Database

FILES = [
    ("a.jsonl", {"text": True}),
    ("a.jsonl.gz", {"text": True}),
    ("a.csv", {"bom": True}),
    ("a.csv.gz", {"bom": True}),
    ("a.parquet", {"text": True}),
    ("a.txt", {"bom": True}),
]


@pytest.mark.parametrize(("name", "options"), FILES)
def test_the_file_is_that_of_the_most_pages_that_fit(index, tmp_path, name, options):
    path = tmp_path / name
    index.export(path, top=9, **options)
    nine = path.read_bytes()
    result = index.export(path, max_bytes=len(nine), **options)
    assert (path.read_bytes(), result.rows, result.left_out) == (nine, 9, LeftOut(7, 10, 0))
    result = index.export(path, max_bytes=len(nine) - 1, **options)
    assert (result.rows, result.bytes < len(nine)) == (8, True)


@pytest.mark.parametrize("name", ["a.parquet", "a.csv.gz"])
def test_many_batches_of_pages_with_several_rows_are_measured_closely(generations, tmp_path, name):
    chance, format = random.Random(19), Format.choose(tmp_path / name, None, False)
    tables = []
    for start in range(0, 120, 6):
        ranks = [rank for rank in range(start, start + 6) for _ in range(chance.randint(1, 3))]
        tables.append(pa.table({"rank": ranks, "text": [chance.randbytes(300).hex() for _ in ranks]}))
    schema, every_rank = tables[0].schema, pa.concat_tables(tables)["rank"].to_pylist()
    with Database(generations.path) as database:

        def size(parts):
            return sum(map(len, format.encode(database, schema, parts)))

        for pages in (6, 7, 64, 119):
            parts = [each.filter(pc.field("rank") < pages) for each in tables]
            exact = size(filter(len, parts))
            for limit, expected in ((exact - 1, pages - 1), (exact + 100, pages)):
                kept = list(budget.Budget(limit, database, format, schema).fit(tables))
                assert size(kept) <= limit
                assert pa.concat_tables(kept)["rank"].to_pylist() == [r for r in every_rank if r < expected]


def test_pages_past_the_budget_are_not_read(index, exported, monkeypatch):
    expected, read, page_rows = exported(top=5, text=True), [], rows.page_rows
    size = index.export(io.BytesIO(), top=5, text=True).bytes
    monkeypatch.setattr(budget, "FIRST_ROUND", 2)
    monkeypatch.setattr(rows, "page_rows", lambda *a: read.append(len(a[1])) or page_rows(*a))
    assert (exported(max_bytes=size, text=True), read) == (expected, [2, 8])


def test_stdout_is_cut_too_and_the_cut_is_told(command):
    result = command("export", "-o", "-", "--format", "titles", "--max-bytes", "25B")
    assert (result.code, result.out) == (0, "Wren\nBarn owl\nRed kite\n")
    assert "left out 13 pages, from rank 4 on" in result.err


def test_the_budget_cuts_what_the_other_options_chose(command, tmp_path):
    (tmp_path / "keep.txt").write_text("Robin\nParis\n")
    arguments = ("export", "-o", "a.txt", "--top", "1", "--include", "keep.txt", "--json", "--max-bytes")
    result = command(*arguments, "12")
    assert (tmp_path / "a.txt").read_text() == "Wren\nParis\n"
    assert json.loads(result.out)["left_out"] == {"pages": 1, "from_rank": 6, "included": 1}
    assert "no room for 1 page of --include" in result.err
    result = command(*arguments, "1kB")
    assert (tmp_path / "a.txt").read_text() == "Wren\nParis\nRobin\n"
    assert (json.loads(result.out)["left_out"], result.err) == (None, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o old.txt --max-bytes 4", "only the first page (rank 1) takes 5 bytes"),
        ("-o - --format csv --max-bytes 400", "Nothing fits"),
        ("-o a.parquet --top 0 --max-bytes 100", "a file without pages"),
        ("-o a.jsonl --since previous --max-bytes 1GB", "cannot go with --since"),
        ("-o old.txt --max-bytes 1,5MB", "takes a size"),
        ("-o old.txt --max-bytes 0", "takes a size"),
    ],
)
def test_a_refusal_writes_nothing(command, tmp_path, arguments, message):
    (tmp_path / "old.txt").write_text("old")
    result = command("export", *arguments.split())
    assert (result.code, result.out, message in result.err) == (2, "", True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"old.txt": "old"}
