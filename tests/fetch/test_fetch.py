"""`fetch` against a mirror that stalls, cuts, refuses and publishes half a run."""

import bz2
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

import archive_indexer
from archive_indexer import IndexBusy, InputError, Progress, UsageError, scan
from archive_indexer.cli.app import run
from archive_indexer.fetch import client
from archive_indexer.fetch import folder as folders
from support.mirror import MULTISTREAM, TABLES, XML, halves, serving

EDITED = XML.replace(b"forked tail", b"FORKED tail")
PARTS = {f"pages-articles{n}.xml-p{n}p{n}9.bz2": bz2.compress(half) for n, half in enumerate(halves(XML), 1)}


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)
    with serving() as server:
        yield server


@pytest.fixture
def wiki(tmp_path):
    return tmp_path / "the [wiki]'s"


@pytest.fixture
def fetch(mirror, wiki):
    def call(**options):
        mirror.asked.clear()
        return archive_indexer.fetch("enwiki", wiki, **{"days": 3, "mirror": mirror.url} | options)

    return call


def held(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def dumps(wiki):
    return sorted(name for name in os.listdir(wiki / "dumps") if "sums" not in name.lower())


def test_the_command_says_the_size_first_and_a_second_run_downloads_nothing(mirror, wiki, capsys):
    name, views = mirror.add_dump("20250101"), [mirror.add_views(3), mirror.add_views(2)]
    mirror.add_views(4)
    words = [
        "fetch",
        "enwiki",
        "-o",
        str(wiki),
        "--days",
        "3",
        "--mirror",
        mirror.url,
        "--contact",
        "a@b.org",
    ]
    assert run([*words, "--json"]) == 0
    printed = capsys.readouterr()
    result, size = json.loads(printed.out), sum(len(mirror.files[mirror.path_of(n)]) for n in (name, *views))
    assert (result["dump_files"], result["view_files"], result["downloaded_bytes"]) == ([name], views, size)
    assert result["late_days"] == [str(datetime.now(UTC).date() - timedelta(1))]
    assert printed.err.index(f"To download: {size / 1000:.1f} kB") < printed.err.index("Downloading")
    assert "No views yet for" in printed.err
    assert mirror.agents == {f"archive-indexer/{archive_indexer.__version__} (+a@b.org)"}
    mirror.asked.clear()
    assert (run(words), mirror.asked, os.listdir(wiki / "partial")) == (0, [], [])
    assert "enwiki of 2025-01-01 (1 file) and 2 days of views" in capsys.readouterr().out


@pytest.mark.parametrize("answers_head", [True, False])
def test_it_resumes_after_cuts_and_stalls(mirror, fetch, wiki, monkeypatch, answers_head):
    monkeypatch.setattr(client, "TIMEOUT", 0.5)
    name, mirror.answers_head = mirror.add_dump("20250101"), answers_head
    cuts = [("cut", 100 * n) for n in range(1, 8)]
    mirror.faults[name] = [*cuts, ("stall", 900), (503, None), ("no ranges",)]
    mirror.faults["enwiki-20250101-sha1sums.txt"] = [("cut", 50)]
    fetch()
    assert [start for _, start in mirror.asked] == [*range(0, 800, 100), 900, 900]
    assert bz2.decompress((wiki / "dumps" / name).read_bytes()) == XML


def test_it_pauses_as_asked_and_leaves_a_server_that_asks_for_long(mirror, fetch):
    name = mirror.add_dump("20250101")
    mirror.faults[name] = [(429, "0.4")]
    fetch()
    *_, refused, served = (moment for each, moment in mirror.times if each == name)
    assert served - refused >= 0.4
    name = mirror.add_dump("20250201")
    mirror.add_views(1)
    mirror.faults[name] = [(503, "Fri, 01 Jan 2100 00:00:00 GMT")]
    with pytest.raises(InputError, match="asks for a pause"):
        fetch()
    assert mirror.asked == [(name, 0)]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("refuses all", "403 Forbidden.*--contact"),
        ("refuses views", "user.bz2: the server answered 403"),
        ("refuses a part", "p50p99.xml.bz2: the server answered 403"),
        ("stays busy", "503 .* in 5 attempts"),
        ("stays cut", "cut, in 5 attempts"),
        ("damaged part", "its checksum differs"),
        ("damaged views", "no whole bzip2"),
        ("empty", "no complete dump"),
    ],
)
def test_a_failure_leaves_what_was_there(mirror, fetch, wiki, fault, message):
    mirror.add_dump("20250101")
    mirror.add_views(2)
    fetch()
    (wiki / "views/pageviews-20200101-user.bz2").write_text("old")
    before = held(wiki / "dumps"), held(wiki / "views")
    name = mirror.add_views(1) if "views" in fault else mirror.add_export("2025-02-01")[1]
    if fault.startswith("damaged"):
        mirror.files[mirror.path_of(name)] = mirror.files[mirror.path_of(name)][:-9]
    elif fault == "empty":
        mirror.files.clear()
    elif fault == "refuses all":
        mirror.refusal = 403
    else:
        mirror.faults[name] = [
            {"stays busy": (503, None), "stays cut": ("cut", 9)}.get(fault, (403, None))
        ] * 9
    with pytest.raises(InputError, match=message):
        fetch()
    assert (held(wiki / "dumps"), held(wiki / "views")) == before


def test_one_bad_day_holds_up_no_other_but_two_in_a_row_end_the_run(mirror, fetch, wiki):
    mirror.add_dump("20250101")
    days = [mirror.add_views(ago) for ago in range(1, 6)]
    mirror.faults = {days[number]: [(403, None)] for number in (0, 2, 3)}
    with pytest.raises(InputError, match="403"):
        fetch(days=5)
    assert os.listdir(wiki / "views") == [days[1]]


def test_it_takes_the_newest_dump_that_is_complete(mirror, fetch, wiki):
    def taken():
        files = fetch(days=0).dump_files
        assert files == dumps(wiki)
        return files

    january = mirror.add_dump("20250101")
    mirror.add_run("20250201", {"site_stats.sql.gz": b"x"})
    assert taken() == [january]
    first = dict([min(PARTS.items())])
    for jobs in (None, {"articlesdump": ("in-progress", first)}, {"articlesdump": ("done", PARTS)}):
        mirror.add_run("20250201", first, jobs)
        assert taken() == [january]
    parts = mirror.add_run("20250201", PARTS, {"articlesdump": ("done", PARTS)})
    assert taken() == parts
    mirror.add_run("20250201", PARTS | {MULTISTREAM: bz2.compress(XML)}, {"articlesdump": ("done", PARTS)})
    mirror.add_export("2025-02-01")
    assert (taken(), mirror.asked) == (parts, [])
    for absent in (-1, -2):
        export = mirror.add_export("2025-03-01")
        del mirror.files[[path for path in mirror.files if "2025-03" in path][absent]]
        assert taken() == parts
    mirror.add_export("2025-03-01")
    assert taken() == export
    assert sorted(os.listdir(wiki / "dumps")) == ["SHA256SUMS", *export]
    mirror.files = {path: data for path, data in mirror.files.items() if "2025-03" not in path}
    assert (taken(), mirror.asked) == (export, [])
    april = mirror.add_dump("20250401")
    assert taken() == [april]
    assert sorted(os.listdir(wiki / "dumps")) == [april, "enwiki-20250401-sha1sums.txt"]


def test_mirrors_that_list_no_folders_and_keep_other_apart(mirror, fetch):
    old, mirror.lists_folders = mirror.add_dump("20200101"), False
    assert fetch().dump_files == [old]
    with serving() as other:
        other.lists_folders = False
        export, views = other.add_export(f"{datetime.now(UTC):%Y-%m}-01"), other.add_views(1)
        assert fetch(views_mirror=other.url + "/").downloaded == [*export, views]


def test_tables_come_from_a_run_that_has_them_all(mirror, fetch, wiki):
    name = mirror.add_dump("20250101", tables=TABLES)
    tables = [f"enwiki-20250101-{table}.sql.gz" for table in TABLES]
    assert fetch().downloaded == [name]
    mirror.add_dump("20250201", tables=TABLES[:2])
    result = fetch(tables=True)
    assert result.downloaded == tables
    assert "The dump of 2025-02-01 does not have all its SQL tables on the mirror yet." in result.notes
    export = mirror.add_export("2025-01-20")
    assert fetch(tables=True).downloaded == export
    assert (fetch(tables=True).status, dumps(wiki)) == ("unchanged", export + sorted(tables))
    assert fetch().dump_files == dumps(wiki) == [f"enwiki-20250201-{MULTISTREAM}"]


@pytest.mark.parametrize(
    "name", ["../../enwiki-2025-02-01-p1p2.xml.bz2", "{}/a.xml.bz2", "dewiki-p1p2.xml.bz2"]
)
def test_a_list_with_a_strange_name_is_not_followed(mirror, fetch, tmp_path, wiki, name):
    good = mirror.add_dump("20250101")
    mirror.add_export("2025-02-01", more=f"{'0' * 64}  {name.format(tmp_path)}\n")
    assert "passed over" in fetch().notes[0]
    assert (mirror.asked, os.listdir(tmp_path)) == ([(good, 0)], [wiki.name])


@pytest.mark.parametrize("kind", ["plain", "linked", "no exchange"])
def test_it_takes_over_an_old_folder_and_removes_only_its_own(mirror, fetch, wiki, monkeypatch, kind):
    wiki.mkdir()
    if kind == "linked":
        (wiki.parent / "elsewhere").mkdir()
        (wiki / "dumps").symlink_to("../elsewhere")
    elif kind == "no exchange":
        monkeypatch.setattr(folders, "exchange", lambda *_: False)
    name, views = mirror.add_dump("20250301"), mirror.add_views(1)
    ours = [f"dumps/enwiki-20250{n}01-{end}" for n in (1, 2) for end in (MULTISTREAM, "sha1sums.txt")]
    ours += ["views/pageviews-20200101-user.bz2", f"partial/enwiki-20250201-{MULTISTREAM}"]
    theirs = ["dumps/enwiki-20250101-notes.txt", f"dumps/enwikibooks-20250101-{MULTISTREAM}", "dumps/.a"]
    theirs += [f"dumps/kept/enwiki-20240101-{MULTISTREAM}", "dumps/SHA256SUMS", "views/a.tsv", "partial/b"]
    for path in ours + theirs:
        (wiki / path).parent.mkdir(exist_ok=True)
        (wiki / path).write_text("text\n")
    (wiki / "partial" / name).write_bytes(bz2.compress(XML)[:700])
    (wiki / "partial" / views).write_bytes(b"BZh9 of an earlier edition")
    fetch()
    assert mirror.asked == [(name, 700), (views, 26), (views, 0)]
    assert [path for path in ours if (wiki / path).exists()] == []
    assert {(wiki / path).read_text() for path in theirs} == {"text\n"}
    assert sorted(os.listdir(wiki)) == [".fetch", "dumps", "partial", "views"]
    assert (fetch().status, (wiki / "dumps").is_symlink()) == ("unchanged", kind == "linked")


def test_a_spoilt_dump_and_views_that_were_published_again_are_fetched_anew(mirror, fetch, wiki):
    name, views = mirror.add_dump("20250101"), mirror.add_views(1)
    fetch()
    os.utime(wiki / "dumps" / name, (time.time() + 9,) * 2)
    assert fetch().downloaded == []
    (wiki / "dumps" / name).write_bytes((wiki / "dumps" / name).read_bytes()[::-1])
    os.utime(wiki / "dumps" / name, (time.time() + 9,) * 2)
    mirror.add_views(1, 1234567890)
    assert fetch().downloaded == [name, views]
    assert b"1234567890" in bz2.decompress((wiki / "views" / views).read_bytes())


def test_a_full_disk_is_told_before_any_download(mirror, fetch, monkeypatch):
    mirror.add_dump("20250101")
    usage = shutil.disk_usage("/")._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(InputError, match="the disk has 100 B free"):
        fetch()
    assert mirror.asked == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"wiki": "../a"},
        {"wiki": "en.wikipedia.org"},
        {"output": "s3://b/w"},
        {"days": -1},
        {"contact": "a\nb"},
    ]
    + [{"views_mirror": url} for url in ("file:///srv", "mirror")],
)
def test_wrong_usage(mirror, tmp_path, monkeypatch, wrong):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError):
        archive_indexer.fetch(**{"wiki": "enwiki", "output": "w", "mirror": mirror.url} | wrong)
    assert (mirror.times, os.listdir()) == ([], [])


def test_a_second_fetch_is_refused_and_a_killed_one_resumes(mirror, fetch, wiki):
    old = mirror.add_dump("20250101")
    mirror.add_views(1)
    fetch()
    export = mirror.add_export("2025-02-01", EDITED)
    mirror.faults[export[1]], part = [("stall", 800)], wiki / "partial" / export[1]
    words = ["-m", "archive_indexer", "fetch", "enwiki", "-o", wiki, "--days", "3", "--mirror", mirror.url]
    with subprocess.Popen([sys.executable, *words]) as first:
        try:
            while client.length_of(part) < 800 and first.poll() is None:
                time.sleep(0.02)
            with pytest.raises(IndexBusy, match=f"holds the folder .*process {first.pid}"):
                fetch()
        finally:
            first.kill()
    assert dumps(wiki) == [old]
    assert (fetch().dump_files, mirror.asked) == (export, [(export[1], 800)])


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_stop_at_any_step_of_the_swap_leaves_one_dump(mirror, fetch, wiki, monkeypatch, can_exchange):
    old = mirror.add_export("2025-01-01")
    fetch(days=0)
    (wiki / "dumps/mine").write_text("mine")
    before = shutil.copytree(wiki, wiki.with_name("before"))
    new, copies, sync = mirror.add_export("2025-02-01", EDITED), [], folders.sync

    def copy_as_if_killed(path):
        copies.append(shutil.copytree(wiki, before.with_name(f"copy {len(copies)}")))

    monkeypatch.setattr(folders, "sync", copy_as_if_killed)
    if not can_exchange:
        monkeypatch.setattr(folders, "exchange", lambda *_: False)
    fetch(days=0)
    monkeypatch.setattr(folders, "sync", sync)
    mixed = [copy for copy in copies if dumps(copy) not in ([*old, "mine"], [*new, "mine"])]
    assert (len(copies) > 4, bool(mixed)) == (True, not can_exchange)
    for copy in mixed:
        with pytest.raises(InputError, match="stopped while replacing"):
            scan(copy / "dumps", output=copy / "index")
    for copy in copies:
        archive_indexer.fetch("enwiki", copy, days=0, mirror=mirror.url)
        assert held(copy / "dumps") == held(wiki / "dumps")
        assert sorted(os.listdir(copy)) == sorted(os.listdir(wiki))
        assert (os.listdir(copy / "partial"), (copy / ".fetch/mixed").exists()) == ([], False)


def test_a_scan_ends_on_the_old_dump_while_a_fetch_waits_to_swap(mirror, fetch, wiki):
    old = mirror.add_dump("20250101")
    mirror.add_views(2)
    fetch()
    export, waiting = mirror.add_export("2025-02-01", EDITED), threading.Event()

    class Waiting(Progress):
        @contextmanager
        def stage(self, name, total=None, unit="steps"):
            if name.startswith("Waiting"):
                waiting.set()
            yield lambda done: None

    fetching = threading.Thread(target=fetch, kwargs={"progress": Waiting()})

    class Interrupted(Progress):
        @contextmanager
        def stage(self, name, total=None, unit="steps"):
            if not fetching.ident:
                fetching.start()
                assert waiting.wait(60)
            assert dumps(wiki) == [old]
            yield lambda done: None

    options = {"freq": wiki / "views", "output": wiki / "index", "text": False, "templates": "rules"}
    first = scan(wiki / "dumps", progress=Interrupted(), **options)
    fetching.join()
    assert dumps(wiki) == export
    second = scan(wiki / "dumps", **options)
    assert (second.pages, second.views["matched_views"], second.warnings) == (first.pages, 2, [])
