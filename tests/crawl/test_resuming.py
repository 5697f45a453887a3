import errno
import gzip
import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from operator import attrgetter

import pytest

import archive_indexer
from archive_indexer import IndexBusy, InputError, OutOfResources, UsageError
from archive_indexer.crawl.storage import warcs
from support import wait_until
from support.crawls import records, start, stored, tree
from support.sites import Served, page, plain

SEED = "http://a.test/0"


def assert_whole(folder, pages):
    files = sorted(folder.glob("*.warc.gz"))
    assert not list(folder.glob("*.open"))
    assert all(gzip.decompress(file.read_bytes()).endswith(b"\r\n\r\n") for file in files)
    assert list(stored(folder).values()) == [1] * pages


def test_after_kills_every_page_is_stored_exactly_once(web, crawl, folder):
    web.routes, chance = tree(400), random.Random(7)
    for _ in range(3):
        enough = len(web.log) + chance.randrange(20, 100)
        process = start(SEED, "-o", folder, "--delay", 0, "--warc-size", "30KB", sites=web)
        wait_until(lambda enough=enough: len(web.log) >= enough)
        process.kill()
        process.communicate()
        for growing in folder.glob("*.open"):
            growing.write_bytes(growing.read_bytes() + b"\x1f\x8b\x08torn")
    assert crawl(SEED).pages == 400
    assert_whole(folder, 400)
    check = [sys.executable, "-c", "from warcio.cli import main; main()", "check", *folder.glob("*.gz")]
    assert subprocess.run(check).returncode == 0


def test_a_second_crawl_is_refused_and_the_delay_holds_over_a_kill(web, crawl, folder):
    web.routes = {"/0": [Served(wait=60), page()]}
    process = start(SEED, "-o", folder, "--delay", 0, sites=web)
    wait_until(lambda: len(web.log) == 2)
    with pytest.raises(IndexBusy, match="Another crawl"):
        crawl(SEED)
    process.kill()
    process.communicate()
    assert crawl(SEED, delay=0.3).seconds >= 0.3


def test_ctrl_c_closes_the_file_and_loses_no_request(web, crawl, folder):
    web.routes = tree(60)
    process = start(SEED, "-o", folder, "--delay", 0.05, sites=web)
    wait_until(lambda: len(web.log) > 5)
    process.send_signal(signal.SIGINT)
    _, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (130, False)
    assert_whole(folder, len(web.log) - 1)
    crawl(SEED)
    assert set(Counter(web.paths()).values()) == {1}
    assert_whole(folder, 60)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_file_size_limit_exits_5_and_the_crawl_continues(web, crawl, folder):
    noise = random.Random(1).randbytes(200_000).hex()
    web.routes = lambda hit: (html := tree(12)(hit)) and html + noise
    process = start(SEED, "-o", folder, "--delay", 0, sites=web)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    _, err = process.communicate()
    assert (process.returncode, "the same command continues" in err) == (5, True)
    crawl(SEED)
    assert_whole(folder, 12)


@pytest.mark.parametrize("step", ["WarcFiles.append", "WarcFiles.sync", "os.truncate", "Path.rename"])
def test_a_failure_at_any_step_of_writing_loses_and_doubles_nothing(web, crawl, folder, monkeypatch, step):
    web.routes, real, calls = tree(15), attrgetter(step)(warcs), iter(range(10**6))

    def fail_later(*arguments):
        if next(calls) >= 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(f"{warcs.__name__}.{step}", fail_later)
        with pytest.raises(OutOfResources):
            crawl(SEED, warc_size="2KB")
    crawl(SEED)
    assert_whole(folder, 15)


def test_a_finished_crawl_does_nothing_more(web, crawl, folder):
    web.routes = {"/": page("/no", "/gone"), "/robots.txt": plain("User-agent: *\nDisallow: /no")}
    first, files = crawl(), set(folder.iterdir())
    second = crawl()
    assert (second.requests, second.pages, second.refused, second.errors) == (0, 1, first.refused, 1)
    assert set(folder.iterdir()) == files


def test_closed_files_may_be_moved_away(web, crawl, folder):
    web.routes = tree(5)
    crawl(SEED, max_pages=2)
    next(folder.glob("*.warc.gz")).unlink()
    assert crawl(SEED).new_pages == 3
    assert web.paths().count("/robots.txt") == 2


def test_a_narrower_scope_and_another_policy_apply_to_the_queue(web, crawl):
    web.routes = {"/": page("/a", "/b", "http://b.test/"), "/a": page("/c", "/d", "/e"), "/b": page("/f")}
    crawl(domains="test", policy="bfs", max_pages=1)
    crawl(policy="bfs", max_pages=3)
    crawl(policy="opic")
    assert web.paths()[1:] == ["/", "/a", "/b", "/f", "/c", "/d", "/e"]


def test_foreign_files_are_left_alone(web, crawl, folder):
    folder.mkdir()
    foreign = [folder / name for name in ("notes.txt", "crawl-00001.warc.gz.open")]
    for path in foreign:
        path.write_text("mine")
    web.routes = tree(2)
    crawl(SEED)
    crawl(SEED)
    assert [path.read_text() for path in foreign] == ["mine", "mine"]


def test_an_index_or_a_file_is_no_place_for_a_crawl(crawl, folder):
    folder.write_text("")
    with pytest.raises(UsageError, match="Cannot write the crawl"):
        crawl()
    folder.unlink()
    folder.mkdir()
    (folder / "archive-indexer.lock").touch()
    with pytest.raises(UsageError, match="is an index"):
        crawl()


def test_a_damaged_or_newer_state_is_refused(web, crawl, folder):
    web.routes = tree(1)
    crawl(SEED)
    with closing(sqlite3.connect(folder / ".crawl/state.sqlite")) as state:
        state.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="another version"):
        crawl(SEED)
    (folder / ".crawl/state.sqlite").write_text("junk" * 100)
    with pytest.raises(InputError, match="damaged"):
        crawl(SEED)


def test_a_revisit_asks_conditionally_and_stores_only_changes(web, crawl, folder, tmp_path):
    def tagged(hit):
        if hit.headers.get("if-none-match") == '"1"' and hit.headers.get("if-modified-since") == "Monday":
            return Served(status=304)
        return Served(page("/same", "/news", "/gone"), headers={"ETag": '"1"', "Last-Modified": "Monday"})

    web.routes = {"/": tagged, "/same": page(), "/news": [page(), page("/new")], "/gone": [page(), None]}
    web.routes["/new"] = page()
    crawl()
    assert crawl(revisit="1h").requests == 0
    result = crawl(revisit=0)
    assert (result.changed, result.unchanged, result.new_pages) == (2, 2, 1)
    originals = {each.fields["WARC-Record-ID"]: each for each in records(folder, "response")}
    profiles = {}
    for revisit in records(folder, "revisit"):
        fields, original = revisit.fields, originals[revisit.fields["WARC-Refers-To"]]
        assert fields["WARC-Refers-To-Target-URI"] == original.url == revisit.url
        assert fields["WARC-Refers-To-Date"] == original.fields["WARC-Date"]
        assert fields["WARC-Payload-Digest"] == original.fields["WARC-Payload-Digest"]
        profiles[revisit.url] = fields["WARC-Profile"].rpartition("/")[2], fields.get("WARC-Truncated")
    assert profiles == {
        "http://a.test/": ("server-not-modified", None),
        "http://a.test/same": ("identical-payload-digest", "length"),
    }
    archive_indexer.scan(folder, output=tmp_path / "index", workers=1, text=False, live_only=True)
    rows = archive_indexer.open_index(tmp_path / "index").sql("SELECT captures FROM pages ORDER BY url")
    assert rows["captures"].to_pylist() == [2, 1, 2, 2]


def test_a_page_that_changes_is_due_sooner(web, crawl, folder):
    web.routes = {"/": page("/news"), "/news": lambda hit: page(text=str(hit.start))}
    crawl()
    crawl(revisit=0)
    with closing(sqlite3.connect(folder / ".crawl/state.sqlite")) as state, state:
        state.execute("UPDATE urls SET checked = checked - 40 * 60")
    web.log.clear()
    crawl(revisit="1h")
    assert web.paths() == ["/news"]


def test_a_revisit_goes_past_max_pages_and_obeys_new_rules(web, crawl):
    web.routes = {"/": page("/a", "/b", "/c"), "/a": page(), "/b": page(), "/c": page()}
    crawl(max_pages=3)
    web.routes["/robots.txt"] = plain("User-agent: *\nDisallow: /a")
    web.log.clear()
    assert crawl(max_pages=3, revisit=0).ended == "max-pages"
    assert web.paths() == ["/robots.txt", "/", "/b"]
