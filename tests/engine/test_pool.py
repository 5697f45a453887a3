"""Worker processes: their errors, their deaths and their end."""

import itertools
import os
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from archive_indexer import OutOfResources, Progress
from archive_indexer.engine.cache import MARKER, read_checked
from archive_indexer.engine.pool import Pool
from archive_indexer.engine.tasks import Call

STARTS_A_WORKER = """
import signal, sys, threading
from pathlib import Path
from archive_indexer import engine
from archive_indexer.engine.pool import local_runner
from archive_indexer.engine.tasks import Call

out = Path(sys.argv[1])
signal.signal(signal.SIGTERM, print)
{setup}
with open(out / "lock", "w"), local_runner(1, 1 << 20, ["support.worker_acts"], ["csv"]) as runner:
    list(runner.run([Call("support.worker_acts:inherited", (), 1, "")], lambda: out, print))
"""
OWN = "engine.is_own_process = True"


def run(tmp_path, *calls, workers=2):
    tasks = [Call(f"support.worker_acts:{name}", arguments, 1, "the input") for name, *arguments in calls]
    folders = (tmp_path / f"attempt-{number}" for number in itertools.count())

    def new_folder():
        folder = next(folders)
        folder.mkdir()
        return folder

    before = set(psutil.Process().children(recursive=True))
    try:
        with closing(Pool(workers)) as pool:
            pool.prepare(tasks, Progress())
            done = dict(pool.run(tasks, new_folder, lambda *_: None))
    finally:
        assert set(psutil.Process().children(recursive=True)) <= before
    return [read_checked(done[number] / MARKER)["result"] for number in range(len(tasks))]


def test_tasks_share_the_given_number_of_workers(tmp_path):
    pids = {result["pid"] for result in run(tmp_path, *[("own_pid",)] * 6)}
    assert len(pids) == 2
    assert os.getpid() not in pids


@pytest.mark.parametrize("victim", ["worker", "server"])
def test_a_task_is_retried_after_a_death(tmp_path, victim):
    assert len(run(tmp_path, ("kill_once", victim, tmp_path / "done"), *[("own_pid",)] * 3)) == 4
    assert (tmp_path / "done").exists()


def test_a_task_that_keeps_killing_its_worker_is_named(tmp_path):
    with pytest.raises(OutOfResources, match=f"the input: 3 workers died on it .{signal.strsignal(9)}"):
        run(tmp_path, ("die",), ("sleep",))


def test_a_bug_in_one_worker_stops_the_others(tmp_path):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        run(tmp_path, ("sleep",), ("divide", 0))


@pytest.mark.parametrize(
    ("setup", "is_copy"),
    [
        (OWN, sys.platform == "linux"),
        ("", False),
        (f"{OWN}; import duckdb", False),
        (f"{OWN}; threading.Thread(target=threading.Event().wait, daemon=True).start()", False),
    ],
)
def test_only_the_untouched_command_forks_its_server_which_keeps_no_file_or_handler(tmp_path, setup, is_copy):
    program = [sys.executable, "-c", STARTS_A_WORKER.format(setup=setup), tmp_path]
    path = os.pathsep.join(sys.path)
    done = subprocess.run(program, env=os.environ | {"PYTHONPATH": path}, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    seen = read_checked(tmp_path / MARKER)["result"]
    assert seen == {"is_copy": is_copy, "files": [], "sigterm": str(signal.SIG_DFL)}
