"""What `scan` says and leaves behind when it cannot use what it is given."""

import bz2
import gzip
import json
import os

import pytest

from archive_indexer import InputError, UsageError, open_index, scan
from archive_indexer.engine.resources import plan_resources
from archive_indexer.units import parse_size
from support import SAMPLES
from support.dumps import command, command_process, dump, page, scan_text, write

GOOD = dump(page("Owl", "[[Kite]]"), page("Kite"))
INDEX_FILE = bz2.compress(b"600:1:Owl\n600:2:Kite\n")


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return scan_text(tmp_path_factory.mktemp("before"), GOOD)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n", "not recognised"),
        (b"<!DOCTYPE html><title>404</title>", "web page"),
        (INDEX_FILE, "index of a multistream dump"),
        (GOOD[:-20].encode(), r"byte \d+: the dump is cut short.*--allow-damaged"),
        (GOOD[:150].encode(), "siteinfo"),
        (gzip.compress(GOOD.encode())[:-6], r"byte \d+"),
        (bz2.compress(GOOD.encode())[:99], r"loses its header. Fetch the file again.$"),
        (dump().encode(), "no pages"),
        (dump(page("File:A", ns=6)).encode(), r"--namespaces.* 6 \(File: 1\)"),
        (dump(page("Q1", model="wikibase-item")).encode(), "no wikitext"),
    ],
)
def test_an_unusable_file_is_named_and_the_previous_index_stands(tmp_path, before, content, says):
    with pytest.raises(InputError, match=f"bad.bin.*{says}"):
        scan(write(tmp_path / "bad.bin", content), output=before.path)
    assert (before.path / "current").resolve().name == before.generation


def test_a_multistream_index_beside_its_dump_is_passed_over(tmp_path):
    paths = [write(tmp_path / "index.txt.bz2", INDEX_FILE), write(tmp_path / "d.xml", GOOD)]
    assert scan(paths, output=tmp_path / "out").skipped == {"file passed over": 1}


def test_views_among_the_archives_are_known_by_their_content(tmp_path):
    write(tmp_path / "in/d.xml", GOOD)
    write(tmp_path / "in/index.txt.bz2", INDEX_FILE)
    write(tmp_path / "in/pageviews.md", "Fetch them again in May.\n")
    views = write(tmp_path / "in/top.tsv", "title\tviews\nOwl\t3\n")
    assert scan(tmp_path / "in", output=tmp_path / "out", text=False).warnings == [
        f"{views} was passed over, since it is no archive. If it holds views, give it with --freq."
    ]


@pytest.mark.parametrize("name", ["SHA256SUMS", "enwiki-20250101-sha1sums.txt"])
def test_a_list_of_checksums_is_no_problem_unless_it_lists_nothing(tmp_path, name):
    folder, out = tmp_path / "dumps", tmp_path / "out"
    paths = [write(folder / "d.xml", GOOD), write(folder / name, f"{'0' * 40}  other.xml\n")]
    for given in (folder, paths):
        assert scan(given, output=out).skipped == {}
        with open_index(out) as index:
            assert index.sql("FROM problems").num_rows == 0
    with pytest.raises(InputError, match="list of checksums"):
        scan(paths[1], output=out)
    write(paths[1], "<html>Not found</html>")
    assert scan(folder, output=out).skipped == {"file passed over": 1}


@pytest.mark.parametrize("views", ["title\tviews\nNo such page\t3\n", "fr Owl 3 0\nfr Kite 4 0\n"])
def test_views_that_match_no_page(tmp_path, views):
    with pytest.raises(InputError, match=r"elsewhere.txt.*match no page"):
        scan_text(tmp_path, GOOD, freq=write(tmp_path / "elsewhere.txt", views))
    assert not (tmp_path / "index" / "current").exists()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"freq": "missing.tsv"}, InputError),
        ({"freq": SAMPLES / "birds.xml.bz2"}, InputError),
        ({"weights": {"nothing": 1}}, UsageError),
        ({"profile": SAMPLES / "birds-views.tsv"}, UsageError),
        ({"namespaces": "Category"}, UsageError),
        ({"freq_combine": "mean"}, UsageError),
        ({"workers": 0}, UsageError),
        ({"memory": "10MB"}, UsageError),
        ({"memory": "plenty"}, UsageError),
        ({"base_url": "example.org"}, UsageError),
        ({"temp_dir": SAMPLES / "birds.wiki"}, UsageError),
    ],
)
def test_what_can_be_checked_is_checked_before_the_index_is_touched(tmp_path, options, error):
    with pytest.raises(error):
        scan_text(tmp_path, GOOD, **options)
    assert not (tmp_path / "index").exists()


def test_a_folder_that_duckdb_cannot_read_is_refused(tmp_path):
    with pytest.raises(UsageError, match="backslash"):
        scan(SAMPLES / "birds.xml.bz2", output=tmp_path / "a\\b[c]")


def test_a_pipe_is_refused_without_waiting_on_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe or device"):
        scan(tmp_path / "pipe", output=tmp_path / "index")


def test_stubs_and_a_missing_address_are_warned_of(tmp_path):
    content = (
        '<mediawiki><page><title>A</title><revision><text bytes="9" id="1"/></revision></page></mediawiki>'
    )
    address, text = scan_text(tmp_path, content).warnings
    assert "--base-url" in address
    assert "no text" in text


def test_workers_fit_the_memory():
    assert (parse_size("1.5 GB"), parse_size("2GiB"), parse_size("512m")) == (
        1_500_000_000,
        2 << 30,
        512_000_000,
    )
    assert 1 < plan_resources(64, "2GB", None).workers < 10


def test_the_command_exits_3_without_a_traceback(tmp_path):
    done = command_process("scan", "missing.xml", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (3, "")
    assert "missing.xml" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_command_prints_a_summary_or_one_json_document(tmp_path):
    arguments = ("scan", SAMPLES / "birds.xml.bz2", "--freq", SAMPLES / "birds-views.tsv")
    assert "Red kite" in command(*arguments, cwd=tmp_path).stdout
    result = json.loads(command(*arguments, "--weight", "links=2", "--json", cwd=tmp_path).stdout)
    assert (result["status"], result["pages"], result["splits"]) == (
        "published",
        60,
        {"total": 1, "reused": 1},
    )
