"""Every release opens the indexes that earlier ones wrote, and refuses those of later formats."""

import json
import os

import pytest

from archive_indexer import open_index
from archive_indexer.cli.app import COMMANDS
from archive_indexer.store.manifest import FORMAT_VERSION
from support import SAMPLES
from support.operating import FORMATS, command, frozen_copy

# Spelt out, so that a change to today's schema cannot change what is expected of format 1.
COLUMNS = {
    "pages": "rank doc_id key url host title source kind language page_id revision_id namespace timestamp "
    "length content_digest views popularity rank_offset doc_rank pagerank inlinks outlinks slash_depth "
    "is_wiki score captures first_seen gone_at mime warc_filename warc_record_offset",
    "links": "src dst via_template",
    "redirects": "url title doc_id",
    "categories": "doc_id category",
    "texts": "doc_id summary text",
    "hosts": "host domain pages pagerank",
    "host_links": "src_host dst_host links",
    "problems": "file position reason",
    "postings": "term doc_id body heading positions",
    "name_postings": "term doc_id title alias anchor positions",
    "search_lengths": "doc_id body heading title alias anchor",
    "search_names": "name doc_id title is_alias",
    "search_docs": "doc_id url title",
}


@pytest.fixture
def index(tmp_path):
    return frozen_copy(tmp_path)


def test_each_format_has_a_frozen_index_with_its_link():
    for version in range(1, FORMAT_VERSION + 1):
        frozen = FORMATS / f"format-{version}"
        assert sorted(os.listdir(frozen)) == ["current", "generations"]
        assert os.readlink(frozen / "current").startswith("generations/")


def test_it_verifies(index):
    assert command("verify", "-i", index, "--json").json()["faults"] == []


def test_every_table_and_column_is_read(index):
    with open_index(index) as handle:
        tables = {name: handle.sql(f"FROM {name}") for name in handle.info().tables}
    assert {name: " ".join(table.column_names) for name, table in tables.items()} == COLUMNS
    assert [name for name, table in tables.items() if not table.to_pylist()] == ["problems"]
    assert [len(tables[name]) for name in ("pages", "texts", "links", "redirects")] == [68, 68, 471, 13]
    assert set(tables["pages"]["warc_filename"].to_pylist()) == {None, "/data/club.warc.gz"}


def test_the_reading_commands_answer(index):
    with open_index(index) as handle:
        assert handle.top(3)["title"].to_pylist() == ["Red kite", "Guided walks", "European robin"]
        assert len(handle.top(99, host="club.example.org")) == len(handle.top(99, where="source = 'web'")) > 0
        assert handle.top(1, hosts=True).num_rows == 1
        page = handle.show("Barn owl")
        assert (page.rank, page.views, len(page.best_inlinks)) == (4, 37_410, 10)
        assert sum(term.contribution for term in page.terms) == pytest.approx(page.score)
        assert handle.show(page.aliases[0]).key == page.key
        [hit] = handle.search('"forked tail" +kite', 1).to_pylist()
        assert (hit["title"], "forked tail" in hit["snippet"]) == ("Red kite", True)
        assert handle.search("barn o", 1, prefix=True)["title"].to_pylist() == ["Barn owl"]
        assert {os.path.dirname(each["path"]) for each in handle.info().inputs} == {"/data"}
    for arguments in (["top"], ["show", "Barn owl"], ["search", "barn owl"], ["info"]):
        result = command(*arguments, "-i", index)
        assert (result.code, "Barn owl" in result.out) == (0, True)


def test_a_newer_column_asks_for_a_scan_and_then_selects_changes(index, tmp_path):
    distinct = ["--where", "duplicate_of IS NULL"]
    for arguments in (
        ["top", *distinct],
        ["search", "kite", *distinct],
        ["sql", "SELECT p.duplicate_of FROM pages p"],
    ):
        result = command(*arguments, "-i", index)
        assert (result.code, "column duplicate_of. To get it, scan again" in result.err) == (2, True)
    assert command("scan", SAMPLES / "birds.xml.bz2", "--no-text", "-o", index).code == 0
    assert "scan again" not in command("sql", "SELECT duplicate_of FROM links", "-i", index).err
    changes = []
    for where in ([], distinct):
        output = tmp_path / f"{len(where)}.jsonl"
        assert command("export", "--since", "previous", *where, "-o", output, "-i", index).code == 0
        changes.append(output.read_text())
    assert changes[0] == changes[1] != ""


def test_a_scan_builds_on_it_and_can_go_back_to_it(index):
    frozen = (index / "current").resolve().name
    assert command("scan", SAMPLES / "birds.xml.bz2", "--no-text", "-o", index).code == 0
    assert command("verify", "-i", index).code == 0
    assert command("rollback", "-i", index, "--json").json()["generation"] == frozen


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"crawl", "fetch"}))
def test_every_command_refuses_a_newer_format(index, tmp_path, name):
    path = index / "current/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": FORMAT_VERSION + 1}))
    before = {file: file.read_bytes() for file in (index / "generations").rglob("*.*") if file.is_file()}
    arguments = {
        "scan": [SAMPLES / "birds.xml.bz2"],
        "show": ["Barn owl"],
        "search": ["owl"],
        "sql": ["FROM pages"],
        "export": ["-o", tmp_path / "pages.jsonl"],
        "report": ["-o", tmp_path / "report.html"],
    }
    result = command(name, *arguments.get(name, []), "-o" if name == "scan" else "-i", index)
    assert (result.code, result.out) == (3, "")
    assert f"format_version {FORMAT_VERSION + 1}, which is newer" in result.err
    assert "Upgrade" in result.err
    assert {file: file.read_bytes() for file in before} == before
    assert not (index / "damaged").exists()
