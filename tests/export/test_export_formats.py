"""What an export holds, and where it may go."""

import csv
import gzip
import json
import os
import random
import re
import resource
import shutil
import subprocess

import pyarrow.parquet as pq
import pytest

from archive_indexer import InputError, UsageError, open_index, scan
from archive_indexer.export import reordering, rows
from support import dumps
from support.dumps import dump, page, scan_text, write
from support.indexes import PROGRAM, build_index
from support.warcs import response, warc


def test_a_jsonl_row_is_the_row_of_top_with_aliases_categories_and_text(command):
    best = json.loads(command("top", "-n", 100, "--json").out)
    lines = [json.loads(line) for line in command("export", "-o", "-", "--text").out.splitlines()]
    assert [{name: row[name] for name in best[0]} for row in lines] == best
    assert list(lines[1].items())[len(best[0]) :] == [
        ("aliases", ["Church owl", "Tyto alba"]),
        ("categories", ["Birds", "Raptors"]),
        ("summary", "Bird 1."),
        ("text", "Bird 1.\n\n## More\n\nIt flies."),
    ]
    assert (lines[0]["aliases"], lines[0]["categories"]) == ([], [])


def test_the_filters_are_those_of_top(exported):
    chosen = exported(category="category:raptors", host="EN.wikipedia.org", where="page_id > 1", top=1)
    assert [row["title"] for row in chosen] == ["Red kite"]


def test_every_format_holds_the_same_pages(index, exported, tmp_path):
    expected = exported(text=True)
    for name in ("a.JSONL.gz", "a.parquet", "a.csv"):
        index.export(tmp_path / name, text=True)
    assert (
        list(map(json.loads, gzip.decompress((tmp_path / "a.JSONL.gz").read_bytes()).splitlines()))
        == expected
    )
    stored = pq.read_table(tmp_path / "a.parquet").to_pylist()
    assert [row | {"timestamp": row["timestamp"].isoformat()} for row in stored] == expected
    with open(tmp_path / "a.csv", newline="", encoding="utf-8") as file:
        cells = [(float(r["score"]), json.loads(r["aliases"]), r["text"]) for r in csv.DictReader(file)]
    assert cells == [(row["score"], row["aliases"], row["text"]) for row in expected]
    index.export(tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text("utf-8").splitlines() == [row["title"] for row in expected]


def test_an_empty_export_is_a_valid_file(index, tmp_path):
    for name in ("a.jsonl", "a.parquet", "a.csv", "a.txt"):
        assert index.export(tmp_path / name, where="false").rows == 0
    assert pq.read_table(tmp_path / "a.parquet").column_names == (
        tmp_path / "a.csv"
    ).read_text().strip().split(",")
    assert (tmp_path / "a.jsonl").read_bytes() == (tmp_path / "a.txt").read_bytes() == b""


def test_formulas_stay_text_in_csv_and_can_be_restored(tmp_path, exported):
    risky = ["=1+1", "+44", "-ism", "@home", "\tx", "\rx", "'=x"]
    titles = [*risky, "'Til dawn", 'a,"b"\n=c', "x\u2028y\x85z"]
    build_index(tmp_path / "index", titles)
    with open_index(tmp_path / "index") as handle:
        handle.export(tmp_path / "a.csv", top=len(titles), bom=True)
        assert [row["title"] for row in exported(handle)][: len(titles)] == titles
        count = handle.export(tmp_path / "a.txt").rows
    lines = (tmp_path / "a.txt").read_text("utf-8").splitlines()
    assert (len(lines), lines[-1][:8]) == (count, "https://")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfrank,")
    with open(tmp_path / "a.csv", newline="", encoding="utf-8-sig") as file:
        cells = [row["title"] for row in csv.DictReader(file)]
    assert cells == ["'" + title if title in risky else title for title in titles]
    assert [re.sub(r"^'(?='*[=+\-@\t\r\n])", "", cell) for cell in cells] == titles


def test_negative_numbers_stay_numbers_and_the_web_has_aliases(tmp_path):
    moved = response("https://a.test/old", status=301, headers={"Location": "/"})
    archive = warc(tmp_path / "a.warc.gz", response("https://a.test/", "<title>-1</title><p>Hello"), moved)
    with open_index(scan(archive, output=tmp_path / "index", weights={"doc_rank": -1}).path) as handle:
        handle.export(tmp_path / "a.csv", text=True)
    [row] = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert float(row["score"]) < 0
    assert (row["title"], row["aliases"], row["text"]) == ("'-1", '["https://a.test/old"]', "Hello")


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    """Texts in several row groups, in another order than their ranks."""
    chance = random.Random(6)
    pages = [
        page(f"P{n}", f"{n} " + "wörd " * chance.randrange(1500) + f"[[Category:C{n % 7}]][[Category:D{n}]]")
        for n in range(300)
    ]
    pages += [page(f"R{n}", redirect=f"P{chance.randrange(300)}") for n in range(400)]
    return scan_text(tmp_path_factory.mktemp("shuffled"), dump(*pages), shard_rows=70).path


@pytest.mark.parametrize("where", ["true", "hash(title) % 3 = 0"])
def test_rows_that_spill_equal_a_plain_join(shuffled, exported, monkeypatch, tmp_path, where):
    monkeypatch.setattr(reordering, "RUN_BYTES", 1000)
    monkeypatch.setattr(reordering, "PIECE_BYTES", 9000)
    monkeypatch.setattr(rows, "BATCH_BYTES", 100_000)
    with open_index(shuffled) as handle:
        lines = exported(handle, text=True, where=where, temp_dir=tmp_path)
    assert [(r["rank"], r["text"], r["aliases"], r["categories"]) for r in lines] == dumps.rows(
        shuffled,
        f"""SELECT rank, text,
            array(SELECT r.title FROM redirects r WHERE r.doc_id = p.doc_id ORDER BY 1),
            array(SELECT category FROM categories c WHERE c.doc_id = p.doc_id ORDER BY 1)
        FROM pages p JOIN texts USING (doc_id) WHERE {where} ORDER BY rank""",
    )
    assert not os.listdir(tmp_path)


def test_each_needed_text_group_is_read_once_and_no_other(shuffled, exported, monkeypatch):
    reads, read = [], pq.ParquetFile.read_row_group

    def counted(file, group, columns, **options):
        reads.extend([group] if "text" in columns else [])
        return read(file, group, columns, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_group", counted)
    monkeypatch.setattr(rows, "BATCH_BYTES", 100_000)
    with open_index(shuffled) as handle:
        groups = sum(pq.read_metadata(file).num_row_groups for file in (handle.path / "texts").iterdir())
        exported(handle, text=True, top=1)
        assert len(reads) == 1 < groups
        exported(handle, text=True)
    assert len(reads) == 1 + groups


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o a.xlsx", "does not tell the format"),
        ("-o a.csv --format xml", "--format takes"),
        ("-o a.parquet.gz", "compressed already"),
        ("-o a.jsonl.zst --format jsonl", "cannot write .zst"),
        ("-o a.jsonl --bom", "--bom is for"),
        ("-o a.txt --text", "no room for text"),
        ("-o a.txt --since previous", "no room for the kind"),
        ("-o - --json", "cannot share stdout"),
        ("-o . --format csv", "is a folder"),
        ("-o absent/a.csv", "No such file"),
        ("-o a.csv --where nothing", "nothing"),
    ],
)
def test_wrong_usage_writes_nothing(command, arguments, message):
    result = command("export", *arguments.split())
    assert (result.code, result.out, os.listdir()) == (2, "", [])
    assert message in result.err


def test_text_needs_an_index_with_text(tmp_path):
    build_index(tmp_path / "index")
    with open_index(tmp_path / "index") as handle, pytest.raises(UsageError, match="--no-text"):
        handle.export(tmp_path / "a.csv", text=True)


def test_the_index_is_not_written_into(index, generations, tmp_path):
    (tmp_path / "link").symlink_to(index.path / "pages")
    inside = ["current/a.csv", f"generations/{generations.old}/manifest.json", "cache/a.csv"]
    for path in (tmp_path / "link/a.parquet", *(generations.path / name for name in inside)):
        with pytest.raises(UsageError, match="inside an index"):
            index.export(path, format="csv")


def test_a_file_keeps_its_link_and_mode_and_old_drafts_go(command, tmp_path):
    write(tmp_path / "real", "old").chmod(0o600)
    write(tmp_path / ".archive-indexer-draft-00", "killed")
    (tmp_path / "a.txt").symlink_to("real")
    summary = json.loads(command("export", "-o", "a.txt", "--top", 1, "--json").out)
    assert (summary["path"], summary["format"], summary["rows"]) == ("a.txt", "titles", 1)
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("Wren\n", 0o600)
    assert sorted(os.listdir()) == ["a.txt", "real"]


def test_an_interrupted_export_leaves_the_old_file(index, tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        index.export(write(tmp_path / "a.csv", "good"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["good"]


def test_damaged_text_is_named_and_leaves_the_old_file(shuffled, tmp_path):
    copy = shutil.copytree(shuffled / "current", tmp_path / "copy")
    shard = next((copy / "texts").iterdir())
    shard.write_bytes(bytes(300) + shard.read_bytes()[300:])
    with open_index(copy) as handle, pytest.raises(InputError, match="damaged: texts/"):
        handle.export(write(tmp_path / "out/a.jsonl", "good"), text=True)
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["good"]


def test_a_full_disk_exits_5_and_leaves_the_old_file(shuffled, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    result = dumps.command_process(
        "export", "-i", shuffled, "-o", write(tmp_path / "a.csv", "good"), preexec_fn=limit
    )
    assert (result.returncode, result.stderr.count("\n")) == (5, 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["good"]


def test_stdout_ends_quietly_with_its_reader(shuffled):
    arguments = [*PROGRAM, "export", "-o", "-", "--text", "-i", shuffled]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["rank"] == 1
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
