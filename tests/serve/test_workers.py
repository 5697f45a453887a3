"""Worker processes answer as the server would, and it does without them when they cannot."""

import asyncio
import math
import os
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from functools import partial
from operator import methodcaller

import psutil
import pytest

from archive_indexer import Index, Server, UsageError, open_index
from archive_indexer.search.pacing import TooSlow
from archive_indexer.serve import workers as module
from archive_indexer.serve.workers import Workers
from archive_indexer.store.generation import discard_unless_held
from support import wait_until
from support.dumps import dump, page, scan_text
from support.serving import Log, serving


def answering(index):
    return os.getpid(), index.generation


def end(index):
    os._exit(1)


def niceness(index):
    return os.getpid(), os.nice(0)


def ask(workers, call, index, seconds=60):
    return asyncio.run(workers.ask(call, index, seconds))


def wait_for_worker(workers, index):
    wait_until(lambda: ask(workers, answering, index))


@pytest.fixture(scope="module")
def started(birds_index):
    with open_index(birds_index) as index, closing(Workers(birds_index, 1, Log())) as workers:
        yield workers, index


def test_a_worker_gives_the_same_rows_and_leaves_errors_to_the_server(started):
    workers, index = started
    wait_for_worker(workers, index)
    assert ask(workers, methodcaller("search_rows", "owl"), index) == [index.search_rows("owl")] != [[]]
    assert ask(workers, partial(Index.show, title_or_url="No such bird"), index) == []
    assert ask(workers, lambda index: "cannot be sent", index) == []


def test_a_search_that_is_given_up_leaves_its_worker_as_it_was(started):
    workers, index = started
    search = methodcaller("search_rows", "red ki* of prey")
    wait_for_worker(workers, index)
    with pytest.raises(TooSlow):
        ask(workers, search, index, seconds=0)
    assert ask(workers, search, index) == [search(index)] != [[]]


@pytest.mark.skipif(sys.platform != "linux" or os.nice(0) == 19, reason="Needs a thread's own priority")
def test_slow_calls_have_a_worker_of_their_own_and_give_way(started):
    workers, index = started
    wait_until(lambda: len(workers._idle) == 2)
    [slow], [quick], [again] = (ask(workers, niceness, index, each) for each in (math.inf, 60, math.inf))
    assert slow == again
    assert slow[0] != quick[0]
    assert slow[1] > quick[1] == os.nice(0)
    workers._idle.reverse()
    assert ask(workers, niceness, index) == [(slow[0], os.nice(0))]


def test_workers_that_die_leave_their_call_to_the_server_and_are_replaced(started):
    workers, index = started
    for _ in range(3):
        wait_for_worker(workers, index)
        assert ask(workers, end, index) == []


def test_they_answer_only_of_the_servers_generation_and_let_go_of_it(tmp_path):
    def scan_night(night):
        scan_text(tmp_path, dump(page("Owl", f"The owl of night{night}.", id=1)), workers=1)
        return open_index(tmp_path / "index")

    with scan_night(1) as old, closing(Workers(tmp_path / "index", 1, Log())) as workers:
        wait_for_worker(workers, old)
        with scan_night(2) as new:
            assert all(each[1] == new.generation for each in ask(workers, answering, new))
            wait_for_worker(workers, new)
            assert all(each[1] == old.generation for each in ask(workers, answering, old))
        old.close()
        wait_until(lambda: discard_unless_held(old.path, tmp_path / "trash"))


def test_the_pages_and_the_api_are_answered_by_workers(birds, birds_index, monkeypatch):
    answers, real = [], Workers.ask

    async def recorded(*given):
        answers.append(await real(*given))
        return answers[-1]

    monkeypatch.setattr(Workers, "ask", recorded)
    key = birds.get("/api/search", q="owl").json["hits"][0]["key"]
    asked = {"/": {}, "/search": {"q": "owl"}, "/page": {"key": key}, "/api/search": {"q": "owl"}}
    with serving(birds_index, workers=1) as client:
        wait_until(lambda: client.get("/api/search", q="owl") and answers[-1])
        for path, parameters in asked.items():
            text = client.get(path, **parameters).text
            assert answers[-1], path
            assert text == birds.get(path, **parameters).text


def test_workers_that_cannot_start_are_reported(birds_index, monkeypatch):
    monkeypatch.setattr(module.sys, "executable", shutil.which("false"))
    log = Log()
    with serving(birds_index, workers=1, progress=log) as client:
        wait_until(lambda: log.warnings)
        assert client.get("/api/search", q="owl").json["hits"]
    assert "could not start" in log.warnings[0]


def test_a_slow_call_does_not_wait_for_workers_that_could_not_start(birds_index, monkeypatch):
    monkeypatch.setattr(module.sys, "executable", shutil.which("false"))
    monkeypatch.setattr(module, "SPARE_SECONDS", math.inf)
    with open_index(birds_index) as index, closing(Workers(birds_index, 1, Log())) as workers:
        assert asyncio.run(asyncio.wait_for(workers.ask(answering, index, math.inf), 30)) == []


@pytest.mark.parametrize("count", [-1, 17])
def test_a_number_of_workers_past_the_limits_is_refused(birds_index, count):
    with pytest.raises(UsageError, match="--workers must be from 0 to 16"):
        Server(birds_index, port=0, workers=count)


KILLED_DURING_A_CALL = """
import asyncio, operator, pathlib, sys, time
from archive_indexer import Progress, open_index
from archive_indexer.serve.workers import Workers
workers = Workers(pathlib.Path(sys.argv[1]), 1, Progress())
while not workers._idle:
    time.sleep(0.01)
print(flush=True)
endless = operator.methodcaller("sql", "SELECT max(hash(range)) FROM range(1000000000000000)")
asyncio.run(workers.ask(endless, open_index(sys.argv[1]), 60))
"""


def test_a_busy_worker_ends_with_a_killed_server(birds_index):
    def have_ended():
        return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in children)

    def cpu_seconds():
        return sum(each.cpu_times().user for each in children)

    with subprocess.Popen(
        [sys.executable, "-c", KILLED_DURING_A_CALL, birds_index], stdout=subprocess.PIPE
    ) as server:
        server.stdout.readline()
        children = psutil.Process(server.pid).children()
        try:
            before = cpu_seconds()
            wait_until(lambda: cpu_seconds() > before + 1)
            server.kill()
            wait_until(have_ended)
        finally:
            server.kill()
            for each in children:
                with suppress(psutil.Error):
                    each.kill()
