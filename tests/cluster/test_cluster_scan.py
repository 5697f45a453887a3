"""A scan on a cluster is a local scan, whatever happens to the workers."""

import bz2
import os
import random
import re
import signal
import subprocess
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from archive_indexer import InputError, OutOfResources, Progress, UsageError, scan
from archive_indexer.cluster import connection
from archive_indexer.cluster.connection import connect
from archive_indexer.cluster.scanning import ClusterRunner
from archive_indexer.engine.tasks import Call
from support import SAMPLES, warcs
from support.clusters import OTHER_VERSION, Endless, descendants, is_gone, wait_for
from support.dumps import dump, every_row, page, rows, write
from support.indexes import PROGRAM

BIRDS = SAMPLES / "birds.xml.bz2"


class Watching(Progress):
    """Calls back at each report of the scanning stage."""

    def __init__(self, on_amount=lambda amount: None):
        self.on_amount, self.amounts, self.total = on_amount, [], None

    @contextmanager
    def stage(self, name, total=None, unit="steps"):
        is_scanning = name.startswith("Scanning")
        self.total = total if is_scanning else self.total
        yield self._note if is_scanning else lambda done: None

    def _note(self, amount):
        self.amounts.append(amount)
        self.on_amount(amount)


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """More splits than the workers take at once, and the result of a local scan."""
    folder, rng = tmp_path_factory.mktemp("big"), random.Random(1)
    words = [rng.randbytes(4).hex() for _ in range(3000)]
    for part in range(12):
        pages = (
            page(f"P{n}", f"[[P{rng.randrange(240)}]] " + " ".join(rng.choices(words, k=500)), id=n + 1)
            for n in range(part * 20, part * 20 + 20)
        )
        write(folder / f"in/{part}.xml.bz2", bz2.compress(dump(*pages).encode(), 1))
    return SimpleNamespace(path=folder / "in", sums=sums(scan(folder / "in", output=folder / "index")))


def sums(index):
    tables = ("pages", "links", "texts", "postings")
    return [rows(index, f"SELECT count(*), sum(hash(t)) FROM {table} t") for table in tables]


@contextmanager
def running(dask, folder, *tasks):
    with connect(dask.address) as cluster:
        yield ClusterRunner(cluster).run(tasks, lambda: folder, lambda number, done: None)


def act(name, *arguments):
    return Call(f"support.worker_acts:{name}", arguments, 1, "Acting")


def test_every_format_gives_the_local_rows_and_shares_the_local_cache(dask, tmp_path):
    inputs, freq = [BIRDS, SAMPLES / "club.warc.gz"], SAMPLES / "birds-views.tsv"
    local = scan(inputs, freq=freq, output=tmp_path / "local")
    index = tmp_path / "it's [an] index*"
    remote = scan(inputs, freq=freq, output=index, cluster=dask.address)
    assert any(map(descendants, dask.workers))
    assert every_row(remote) == every_row(local)
    assert {"texts", "postings"} <= set(every_row(remote))
    assert sorted(os.listdir(index / "cache/entries")) == sorted(os.listdir(local.path / "cache/entries"))
    assert scan(inputs, freq=freq, output=index).status == "unchanged"
    again = scan(inputs, output=local.path, cluster=dask.address)
    assert again.splits["reused"] == again.splits["total"]


def test_a_killed_worker_changes_nothing(dask, big, tmp_path):
    watching = Watching(lambda amount: len(dask.workers) == 2 and dask.kill(dask.workers[0]))
    assert sums(scan(big.path, output=tmp_path, cluster=dask.address, progress=watching)) == big.sums
    assert len(dask.workers) == 1
    assert watching.amounts == sorted(watching.amounts)
    assert watching.amounts[-1] == watching.total


def test_a_bad_input_gets_the_local_message(dask, tmp_path):
    cut = write(tmp_path / "cut.xml", dump(page("Owl", "hoots"), page("Kite", "soars"))[:-60])
    with pytest.raises(InputError) as local:
        scan(cut, output=tmp_path / "index")
    with pytest.raises(InputError) as remote:
        scan(cut, output=tmp_path / "index", cluster=dask.address)
    assert str(remote.value) == str(local.value)


@pytest.mark.skipif(
    not os.path.exists("/proc/self/cwd"), reason="needs a path that differs between processes"
)
def test_a_path_that_workers_cannot_see_is_named(dask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here = Path("/proc/self/cwd")
    write(tmp_path / "only-here.xml", dump(page("Owl")))
    with pytest.raises(
        InputError, match=r"worker tcp://\S+ cannot read \S+only-here.xml .*shared file system"
    ):
        scan(here / "only-here.xml", output=tmp_path / "index", cluster=dask.address)
    with pytest.raises(InputError, match=r"worker tcp://\S+ cannot write to \S+/index/.*shared file system"):
        scan(BIRDS, output=here / "index", cluster=dask.address)
    write(dask.workers[0].log.parent / "only-here.xml", dump(page("Another owl")))
    with pytest.raises(InputError, match="sees another file at"):
        scan(here / "only-here.xml", output=tmp_path / "index", cluster=dask.address)


@pytest.mark.parametrize("victim", ["worker", "server"])
def test_a_task_outlives_its_process(dask, tmp_path, victim):
    with running(dask, tmp_path, act("kill_once", victim, tmp_path / "killed")) as finished:
        [(_, sealed)] = finished
    assert (sealed / "entry.json").exists()


def test_a_task_that_keeps_killing_its_process_is_named(dask, tmp_path):
    with (
        running(dask, tmp_path, act("die")) as finished,
        pytest.raises(OutOfResources, match="Acting: 3 proc"),
    ):
        list(finished)


def test_a_run_that_is_closed_at_its_last_result_leaves_the_runner_fit_for_the_next(dask, tmp_path):
    with connect(dask.address) as cluster:
        runner = ClusterRunner(cluster)
        for _ in range(3):
            with closing(runner.run([act("own_pid")] * 10, lambda: tmp_path, lambda *_: None)) as finished:
                sealed = dict(islice(finished, 10))
            assert [(sealed[number] / "entry.json").exists() for number in range(10)] == [True] * 10


def test_views_for_another_wiki_end_a_scan_whose_archives_are_under_way(dask, big, tmp_path):
    views, index = write(tmp_path / "pageviews-20240101-000000", "de Eule 5 0\n"), tmp_path / "index"
    with pytest.raises(InputError, match="views match no page"):
        scan(big.path, freq=views, output=index, cluster=dask.address)
    assert sums(scan(big.path, output=index, cluster=dask.address)) == big.sums


def test_a_late_worker_of_another_version_ends_the_run(dask, tmp_path):
    with running(dask, tmp_path, act("own_pid"), act("sleep")) as finished:
        next(finished)
        dask.add_worker(OTHER_VERSION)
        with pytest.raises(UsageError, match=r"another version of archive-indexer: 0\.0\.1"):
            next(finished)


def test_a_scheduler_that_falls_silent_ends_the_run(dask, tmp_path, monkeypatch):
    try:
        with running(dask, tmp_path, act("own_pid")) as finished:
            monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.2)
            dask.scheduler.send_signal(signal.SIGSTOP)
            with pytest.raises(OutOfResources, match="has stopped answering"):
                next(finished)
    finally:
        dask.scheduler.send_signal(signal.SIGCONT)


def test_abandoned_tasks_are_stopped_and_progress_comes_from_within_them(dask, tmp_path):
    def interrupt(number, amount):
        pids.append(amount)
        raise KeyboardInterrupt

    pids = []
    with connect(dask.address) as cluster, pytest.raises(KeyboardInterrupt):
        list(ClusterRunner(cluster).run([Endless()], lambda: tmp_path, interrupt))
    wait_for(lambda: not psutil.pid_exists(pids[0]))


@contextmanager
def scan_under_way(dask, big, index):
    """The command, paused after its first split."""
    line = [*PROGRAM, "scan", big.path, "-o", index, "--cluster", dask.address]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: process.poll() is not None or list(index.glob("cache/entries/*")))
            process.send_signal(signal.SIGSTOP)
            yield process
        finally:
            process.kill()


def last_words(process):
    """The exit code and the last line, after nothing but progress."""
    process.send_signal(signal.SIGCONT)
    errors = process.communicate(timeout=120)[1]
    assert not re.search("Traceback|distributed|tornado|asyncio|Warning", errors)
    return process.returncode, errors.splitlines()[-1]


def test_ctrl_c_stops_quietly_and_the_next_scan_resumes(dask, big, tmp_path):
    with scan_under_way(dask, big, tmp_path) as process:
        process.send_signal(signal.SIGINT)
        assert last_words(process) == (130, "Interrupted.")
    result = scan(big.path, output=tmp_path, cluster=dask.address)
    assert result.splits["reused"] >= 1
    assert sums(result) == big.sums


def test_a_scheduler_that_dies_ends_the_scan_with_one_line(own_dask, big, tmp_path):
    worker = own_dask.add_worker()
    with scan_under_way(own_dask, big, tmp_path / "index") as process:
        started = descendants(worker)
        own_dask.scheduler.kill()
        code, message = last_words(process)
    assert (code, f"scheduler at {own_dask.address} has stopped answering" in message) == (5, True)
    own_dask.kill(worker)
    wait_for(lambda: all(map(is_gone, started)))


def test_losing_every_worker_ends_the_run(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "NEXT_WORKER_SECONDS", 0)
    with running(dask, tmp_path, act("own_pid"), act("sleep")) as finished:
        next(finished)
        for worker in list(dask.workers):
            dask.kill(worker)
        with pytest.raises(OutOfResources, match="has no workers"):
            next(finished)


def test_small_files_in_groups_give_the_local_rows(dask, tmp_path):
    for n in range(100):
        warcs.warc(tmp_path / f"in/{n}.warc.gz", warcs.response(f"https://example.org/{n}", f"<p>Page {n}"))
        write(tmp_path / f"views/{n}.csv", f"url,views\nhttps://example.org/{n},{n}\n")
    options = {"freq": tmp_path / "views", "text": False}
    local = scan(tmp_path / "in", output=tmp_path / "local", **options)
    remote = scan(tmp_path / "in", output=tmp_path / "remote", cluster=dask.address, **options)
    assert remote.splits["total"] < 50
    assert every_row(remote) == every_row(local)
    assert rows(remote, "SELECT count(DISTINCT warc_filename), sum(views) FROM pages") == [(100, 4950)]
