"""Worker processes answer as the server would, and it does without them when they cannot."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from operator import methodcaller

import psutil
import pytest

from archive_indexer import Index, PageNotFound, Server, UsageError, open_index
from archive_indexer.serve import workers as module
from archive_indexer.serve.workers import Workers
from archive_indexer.store.generation import discard_unless_held
from support import wait_until
from support.dumps import dump, page, scan_text
from support.serving import Log, serving


def answering(index):
    return os.getpid(), index.generation


def end_unless_in(pid, index):
    if os.getpid() != pid:
        os._exit(1)
    return "answered"


def niceness(index):
    return os.getpid(), os.nice(0)


def work_until_lowered(index):
    usual, deadline = os.nice(0), time.monotonic() + 30
    while os.nice(0) == usual and time.monotonic() < deadline:
        pass
    return niceness(index)


def wait_for_worker(workers, index):
    wait_until(lambda: workers.run(answering, index)[0] != os.getpid())


@pytest.fixture(scope="module")
def started(birds_index):
    with open_index(birds_index) as index, closing(Workers(birds_index, 1, Log())) as workers:
        yield workers, index


def test_a_worker_gives_the_same_rows_and_errors(started):
    workers, index = started
    wait_for_worker(workers, index)
    assert workers.run(methodcaller("search_rows", "owl"), index) == index.search_rows("owl") != []
    with pytest.raises(PageNotFound, match="No such bird"):
        workers.run(partial(Index.show, title_or_url="No such bird"), index)
    assert workers.run(lambda index: os.getpid(), index) == os.getpid()


@pytest.mark.skipif(sys.platform != "linux" or os.nice(0) == 19, reason="Needs a thread's own priority")
def test_a_slow_call_gives_way_and_the_next_one_does_not(started):
    workers, index = started
    wait_for_worker(workers, index)
    pid, lowered = workers.run(work_until_lowered, index)
    assert lowered > os.nice(0)
    wait_until(lambda: len(workers._idle) == 2)
    for _ in range(2):
        workers._idle.reverse()
        assert workers.run(niceness, index)[1] == os.nice(0)
    assert psutil.pid_exists(pid)


def test_workers_that_die_lose_no_call_and_are_replaced(started):
    workers, index = started
    for _ in range(3):
        wait_for_worker(workers, index)
        assert workers.run(partial(end_unless_in, os.getpid()), index) == "answered"


def test_they_answer_only_of_the_servers_generation_and_let_go_of_it(tmp_path):
    def scan_night(night):
        scan_text(tmp_path, dump(page("Owl", f"The owl of night{night}.", id=1)), workers=1)
        return open_index(tmp_path / "index")

    with scan_night(1) as old, closing(Workers(tmp_path / "index", 1, Log())) as workers:
        wait_for_worker(workers, old)
        with scan_night(2) as new:
            assert workers.run(answering, new)[1] == new.generation
            wait_for_worker(workers, new)
            assert workers.run(answering, old)[1] == old.generation
        old.close()
        wait_until(lambda: discard_unless_held(old.path, tmp_path / "trash"))


def test_the_pages_and_the_api_are_answered_by_workers(birds, birds_index, monkeypatch):
    answers, real = [], Workers._ask
    monkeypatch.setattr(Workers, "_ask", lambda *given: answers.append(real(*given)) or answers[-1])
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


@pytest.mark.parametrize("count", [-1, 17])
def test_a_number_of_workers_past_the_limits_is_refused(birds_index, count):
    with pytest.raises(UsageError, match="--workers must be from 0 to 16"):
        Server(birds_index, port=0, workers=count)


KILLED_DURING_A_CALL = """
import operator, pathlib, sys, time
from archive_indexer import Progress, open_index
from archive_indexer.serve.workers import Workers
workers = Workers(pathlib.Path(sys.argv[1]), 1, Progress())
while not workers._idle:
    time.sleep(0.01)
print(flush=True)
endless = operator.methodcaller("sql", "SELECT max(hash(range)) FROM range(1000000000000000)")
workers.run(endless, open_index(sys.argv[1]))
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
