"""What a crawl's files have lost is noticed and fetched again, and no pause outlasts a day."""

import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

import archive_indexer
from archive_indexer import InputError
from archive_indexer.cli.app import run
from support import wait_until
from support.crawls import Warnings, start, stored, tree
from support.sites import Served, page, redirect

SEED, DAY = "http://a.test/0", 86_400


def amend(folder, script):
    with closing(sqlite3.connect(folder / ".crawl/state.sqlite")) as state:
        state.executescript(script)


def as_released(folder):
    amend(folder, "DELETE FROM facts WHERE name = 'keeps_sizes' OR name LIKE 'closed_size_%'")


def assert_mended(crawl, folder, pages, path, **options):
    progress = Warnings()
    result = crawl(SEED, progress=progress, max_pages_per_host=pages, **options)
    assert (result.pages, result.errors, list(stored(folder).values())) == (pages, 0, [1] * pages)
    assert crawl(SEED, progress=progress).requests == 0
    assert [path.name in each for each in progress.messages] == [True]


@pytest.mark.parametrize(("left", "is_released"), [(None, False), (None, True), (0.5, False)])
def test_the_open_file_of_a_killed_run_is_removed_or_cut(web, crawl, folder, left, is_released):
    web.routes = lambda hit: Served(wait=60) if len(web.log) > 20 else tree(40)(hit)
    process = start(SEED, "-o", folder, "--delay", 0.01, sites=web)
    wait_until(lambda: len(web.log) > 20)
    process.kill()
    process.communicate()
    [path] = folder.glob("*.open")
    os.truncate(path, int(path.stat().st_size * left / 2)) if left else path.unlink()
    if is_released:
        as_released(folder)
    web.routes = tree(40)
    assert_mended(crawl, folder, 40, path)


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize(("which", "left"), [(0, 0.5), (1, 0), (-1, 0.5)])
def test_a_closed_file_is_cut(web, crawl, folder, which, left, is_released):
    web.routes = tree(12)
    crawl(SEED, warc_size="4KB")
    path = sorted(folder.glob("*.gz"))[which]
    os.truncate(path, int(path.stat().st_size * left))
    if is_released:
        as_released(folder)
    assert_mended(crawl, folder, 12, path)


@pytest.mark.parametrize("is_released", [False, True])
def test_closed_files_that_are_gone_are_named_and_fetched_on_request(web, crawl, folder, is_released):
    web.routes = tree(5)
    crawl(SEED)
    [path], progress = folder.glob("*.gz"), Warnings()
    path.unlink()
    if is_released:
        as_released(folder)
    assert crawl(SEED, progress=progress).requests == 0
    [warning] = progress.messages
    assert all(words in warning for words in (path.name, "5 pages", "--refetch-missing"))
    assert_mended(crawl, folder, 5, path, refetch_missing=True)


def test_a_released_file_that_comes_back_is_whole(web, crawl, folder, tmp_path):
    web.routes, progress = tree(12), Warnings()
    crawl(SEED, warc_size="4KB")
    as_released(folder)
    away = (path := min(folder.glob("*.gz"))).rename(tmp_path / "away")
    crawl(SEED)
    away.rename(path)
    assert (crawl(SEED, progress=progress).requests, progress.messages) == (0, [])


def test_a_lost_page_behind_a_redirect_is_stored_in_full_under_revisit(web, crawl, folder):
    web.routes = {"/0": redirect("/a"), "/a": page("/b"), "/b": page()}
    crawl(SEED)
    next(folder.glob("*.gz")).unlink()
    assert crawl(SEED, refetch_missing=True, revisit=0).pages == 2
    assert stored(folder) == {"http://a.test/a": 1, "http://a.test/b": 1}


def test_the_open_file_is_removed_during_the_run(web, crawl, folder):
    removed = []

    def routes(hit):
        if hit.path == "/7" and not removed:
            removed.extend(folder.glob("*.open"))
            removed[0].unlink()
        return tree(12)(hit)

    web.routes = routes
    with pytest.raises(InputError, match="same command fetches its pages again"):
        crawl(SEED)
    assert_mended(crawl, folder, 12, removed[0])


def test_a_file_that_is_damaged_within_is_left_as_it_is(web, crawl, folder):
    web.routes = tree(5)
    crawl(SEED)
    [path] = folder.glob("*.gz")
    path.write_bytes(damaged := path.read_bytes()[1:])
    with pytest.raises(InputError, match="remove it and pass --refetch-missing"):
        crawl(SEED)
    assert path.read_bytes() == damaged


def test_a_pause_lasts_a_day_at_most_and_is_named_everywhere(web, crawl, folder, capsys):
    busy = Served(status=429, headers={"Retry-After": "Fri, 31 Dec 9999 23:59:59 GMT"})
    web.routes, progress = {"/": page("/a"), "/a": [busy, page()]}, Warnings()
    end = crawl(progress=progress).paused["a.test"]
    assert datetime.fromisoformat(end).timestamp() == pytest.approx(time.time() + DAY, abs=60)
    amend(folder, f"UPDATE hosts SET paused_until = last + {365 * DAY}")  # As the release stored it.
    files, requests = set(folder.rglob("*")), len(web.log)
    run(["crawl", "--explain", "http://a.test/a", "-o", str(folder), "--json"])
    explained, told = json.loads(capsys.readouterr().out), f"a.test asks to be left alone until {end}"
    assert (explained["allowed"], explained["rule"], set(folder.rglob("*"))) == (False, told, files)
    assert crawl(progress=progress).paused == {"a.test": end}
    assert (progress.messages, len(web.log)) == ([f"{told}."] * 2, requests)
    amend(folder, f"UPDATE hosts SET last = last - {DAY}, paused_until = last + {364 * DAY}")
    assert archive_indexer.explain_crawl("http://a.test/a", output=folder).allowed
    assert crawl().pages == 2
