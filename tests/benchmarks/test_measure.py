"""Real commands that use a known amount of CPU or memory, however busy the machine is."""

import contextlib
import sys
import time

import psutil
import pytest

from benchmarks.errors import BenchmarkError
from benchmarks.measure import Cost, best, best_of, measure

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs PSS or the adoption of orphans")

PRELUDE = """
import os, sys, time
def burn(seconds):
    while time.process_time() < seconds:
        pass
"""


def python(code, *arguments):
    return [sys.executable, "-S", "-c", PRELUDE + code, *arguments]


def test_cpu_includes_children_and_grandchildren_once_each(tmp_path):
    cost = measure(python("child = os.fork() or os.fork()\nburn(0.2)\nif child: os.wait()"), tmp_path)
    assert 0.6 <= cost.cpu_seconds < 0.8


@linux_only
def test_cpu_includes_a_worker_that_outlives_the_command(tmp_path):
    cost = measure(python("if not os.fork(): os.setsid(); burn(0.2)"), tmp_path)
    assert cost.cpu_seconds >= 0.2
    assert cost.wall_seconds >= 0.2


def test_waiting_counts_as_wall_time_only(tmp_path):
    cost = measure(["sleep", "0.3"], tmp_path)
    assert cost.wall_seconds >= 0.3
    assert cost.cores_busy < 0.2


@linux_only
def test_memory_is_summed_over_processes_and_shared_pages_count_once(tmp_path):
    code = "shared = b'x' * 40_000_000\nos.fork()\nown = b'y' * 30_000_000\ntime.sleep(2)"
    assert 100e6 <= measure(python(code), tmp_path).peak_bytes < 135e6


def test_commands_take_turns_in_empty_folders_that_are_then_removed(tmp_path):
    code = """
assert not os.listdir()
os.mkdir('index')
print('x' * 1_000_000)
with open(os.environ['JOURNAL'], 'a') as journal:
    journal.write(sys.argv[1])
"""
    journal = tmp_path / "journal"
    costs = best_of({name: python(code, name) for name in "ab"}, 3, tmp_path, {"JOURNAL": str(journal)})
    assert list(costs) == ["a", "b"]
    assert journal.read_text() == "ababab"
    assert list(tmp_path.iterdir()) == [journal]


def test_best_has_the_times_of_one_run_and_the_highest_peak():
    assert best([Cost(5, 2, 10), Cost(4, 3, 20), Cost(6, 4, 30)]) == Cost(4, 3, 30)


def test_a_failed_command_gives_its_message_and_no_figure(tmp_path):
    with pytest.raises(BenchmarkError, match=r"failed:\nno pages\nIt ended with status 3"):
        measure(python("print('no pages', file=sys.stderr); sys.exit(3)"), tmp_path)


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(BenchmarkError, match="absent was not found"):
        measure([tmp_path / "absent"], tmp_path)


@linux_only
def test_a_worker_that_never_ends_is_reported_and_stopped(tmp_path):
    pid_file = tmp_path / "pid"
    with pytest.raises(BenchmarkError, match="left processes running"):
        measure(["sh", "-c", 'sleep 600 & echo $! > "$0"', pid_file], tmp_path, grace_seconds=0.1)
    assert ends(int(pid_file.read_text()))


def ends(pid):
    """A signal takes effect a moment after it is sent."""
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(1000):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.01)
    return not psutil.pid_exists(pid)
