"""The server runs beside real scans."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from archive_indexer import Index, rollback
from archive_indexer.serve import following
from archive_indexer.store.generation import discard_unless_held
from archive_indexer.store.layout import generation_ids
from support import wait_until
from support.dumps import dump, page, scan_text
from support.serving import Log, serving


def scan_night(folder, night, **options):
    scan_text(folder, dump(page("Owl", f"The owl of night{night}.", id=1)), workers=1, **options)
    return (folder / "index/current").resolve().name


@pytest.fixture(scope="module")
def two_nights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    return folder / "index", scan_night(folder, 1), scan_night(folder, 2)


@pytest.fixture
def nights(two_nights, tmp_path, monkeypatch):
    monkeypatch.setattr(following, "LOOK_INTERVAL", 0.02)
    monkeypatch.setattr(following, "RETRY_INTERVAL", 0.1)
    return shutil.copytree(two_nights[0], tmp_path / "index", symlinks=True), *two_nights[1:]


def wait_for(client, **wanted):
    wait_until(lambda: wanted.items() <= client.get("/api/health").json.items())


def point_at(index, generation):
    (index / "next").symlink_to(f"generations/{generation}")
    os.replace(index / "next", index / "current")


@contextmanager
def under_load(client):
    """Yields the generations and snippets that were seen together. Any failed request fails the test."""
    seen, stop = set(), threading.Event()

    def keep_asking():
        while not stop.wait(0.005):
            found, read = client.get("/api/search", q="owl"), client.get("/api/page", key="Owl")
            assert (found.status, read.status) == (200, 200), (found.text, read.text)
            seen.add((found.json["generation"], found.json["hits"][0]["snippet"]))

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking) for _ in range(2)]
        try:
            yield seen
        finally:
            stop.set()
            for each in askers:
                each.result()


def test_it_follows_a_rollback_and_scans_and_lets_the_old_be_pruned(nights):
    index, first, second = nights
    log = Log()
    with serving(index, progress=log) as client, under_load(client) as seen:
        wait_until(lambda: second in dict(seen.copy()))
        rollback(index)
        wait_until(lambda: first in dict(seen.copy()))
        third = scan_night(index.parent, 3, keep=1)
        wait_until(lambda: third in dict(seen.copy()))
        fourth = scan_night(index.parent, 4, keep=1)
        wait_until(lambda: fourth in dict(seen.copy()))
        assert set(generation_ids(index)) <= {third, fourth}
    ids = [first, second, third, fourth]
    assert seen == {(each, f"The owl of night{night}.") for night, each in enumerate(ids, 1)}
    assert (log.warnings, log.notes) == (
        [],
        [f"Serving generation {each}." for each in (first, third, fourth)],
    )


def test_a_request_keeps_its_generation_until_it_is_answered(nights, monkeypatch):
    index, first, second = nights
    real, started, go_on = Index.show, threading.Event(), threading.Event()

    def show(*arguments, **options):
        started.set()
        assert go_on.wait(60)
        return real(*arguments, **options)

    def prune():
        return discard_unless_held(index / "generations" / second, index.parent / "trash")

    monkeypatch.setattr(Index, "show", show)
    with serving(index) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.get, "/api/page", key="Owl")
        assert started.wait(60)
        rollback(index)
        wait_for(client, generation=first)
        is_pruned = prune()
        go_on.set()
        assert not is_pruned
        assert slow.result().json["text"] == "The owl of night2."
        wait_until(prune)


@pytest.mark.parametrize("files", ["manifest.json", "pages/*", "postings/*"])
def test_a_damaged_generation_is_passed_over_until_it_is_mended(nights, files):
    index, first, second = nights
    point_at(index, first)
    file = next((index / "generations" / second).glob(files))
    whole, log = file.read_bytes(), Log()
    file.write_bytes(whole[:20])
    with serving(index, progress=log) as client, under_load(client):
        point_at(index, second)
        wait_until(lambda: client.get("/api/health").json["problem"])
        wait_for(client, ok=True, generation=first)
        [warning] = log.warnings
        assert "damaged" in warning
        assert first in warning
        file.write_bytes(whole)
        wait_for(client, generation=second, problem=None)


def test_it_recovers_from_an_index_that_was_missing(nights):
    index, first, _ = nights
    with serving(index) as client:
        away = index.rename(index.with_name("away"))
        wait_for(client, ok=False)
        answer = client.get("/api/page", key="Owl")
        assert (answer.status, client.get("/api/health").status) == (503, 503)
        assert str(index.parent) not in answer.text
        point_at(away, first)
        away.rename(index)
        wait_for(client, ok=True, generation=first, problem=None)
        assert client.get("/api/page", key="Owl").json["text"] == "The owl of night1."


def test_damage_to_the_served_generation_shows_in_its_health(nights):
    index, first, _ = nights
    log = Log()
    with serving(index, progress=log) as client:
        next(index.glob("current/texts/*")).write_bytes(b"")
        assert client.get("/api/page", key="Owl").status == 503
        wait_for(client, ok=False)
        assert "damaged" in log.warnings[0]
        rollback(index)
        wait_for(client, ok=True, generation=first)


def test_one_generation_that_is_named_stays(nights):
    index, first, second = nights
    with serving(index / "generations" / second) as named, serving(index / "current") as linked:
        rollback(index)
        wait_for(linked, generation=first)
        assert named.get("/api/search", q="owl").json["generation"] == second
