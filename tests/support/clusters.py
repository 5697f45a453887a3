"""Real Dask schedulers and workers, as processes that listen on loopback only."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from support.sites import PROXY_VARIABLES

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
#: These feed the dashboard and the logs, many times a second.
NO_SELF_WATCHING = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
}
#: Preludes that make a process differ from this one.
NOT_INSTALLED = "import sys; sys.modules['archive_indexer'] = None"
OTHER_VERSION = "import archive_indexer.version as v; v.__version__ = '0.0.1'"
HOUR_BEHIND = """
import time
wall, steady = time.time, time.monotonic
time.time, time.monotonic = lambda: wall() - 3600, lambda: steady() + 7200
"""


def wait_for(condition):
    give_up = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.01)
    return found


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Endless:
    """A task that reports its pid as the amount done."""

    size, modules = 1, ()

    def run(self, out, progress):
        progress(os.getpid())
        time.sleep(600)


class Dask:
    """Its scheduler has no archive-indexer, which it must not need."""

    def __init__(self, folder):
        self._folder, self._started, self.workers = folder, [], []
        file = folder / "scheduler.json"
        self.scheduler = self._start(NOT_INSTALLED, "scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, prelude="", *options, wait=True):
        options = ("--nthreads", "2", "--no-nanny", "--local-directory", self._folder, *options)
        worker = self._start(prelude, "worker", self.address, *options)
        self.workers.append(worker)
        if wait:
            self.wait_for_workers()
        return worker

    def wait_for_workers(self):
        wait_for(lambda: all("Registered to" in worker.log.read_text() for worker in self.workers))

    def kill(self, worker):
        self.workers.remove(worker)
        worker.kill()
        worker.wait()

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()

    def _start(self, prelude, *arguments):
        program = f"import gc; gc.set_threshold(200_000)\n{prelude}\nfrom dask.__main__ import main\nmain()"
        log = self._folder / f"{len(self._started)}.log"
        environment = {name: value for name, value in os.environ.items() if name not in PROXY_VARIABLES}
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        environment |= NO_SELF_WATCHING
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, "-c", program, *map(str, arguments), *LOOPBACK],
                cwd=self._folder,
                env=environment,
                stdout=file,
                stderr=file,
            )
        process.log = log
        self._started.append(process)
        return process
