"""Processes that answer calls beside the server, whose own threads would take turns at one interpreter.

They only save time. Whatever one of them does not answer, the server answers itself.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, TypeVar

from archive_indexer.errors import UsageError
from archive_indexer.index import Index
from archive_indexer.progress import Progress

_T = TypeVar("_T")

#: The event loop cannot keep many more busy, and each takes memory.
MOST_BY_DEFAULT, MOST_WORKERS = 4, 16
RESTART_SECONDS = 1.0
#: Huge pages would be mostly empty, and buffers that go back to the system are zeroed anew for each query.
_SETTINGS = {
    "NUMPY_MADVISE_HUGEPAGE": "0",
    "MIMALLOC_ALLOW_THP": "0",
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
    # Or each thread that takes over after a slow call would grow a heap of its own.
    "MALLOC_ARENA_MAX": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def worker_count(asked: int | None) -> int:
    if asked is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, MOST_BY_DEFAULT)
    if not 0 <= asked <= MOST_WORKERS:
        raise UsageError(f"--workers must be from 0 to {MOST_WORKERS}, but is {asked}.")
    return asked


def identity(index: Index) -> tuple[str, str]:
    """The same in two processes if they have the same generation open."""
    return os.path.realpath(index.path), index.generation


class Workers:
    """`count` of them, and one that stands in while another has a slow call. Threads may share them."""

    def __init__(self, path: Path, count: int, progress: Progress) -> None:
        self.count, self._path, self._progress = count, path.absolute(), progress
        self._idle: list[Connection] = []
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._starting, self._closing = threading.Lock(), threading.Event()
        self._keepers = [
            threading.Thread(target=self._keep_one, name="keeper", daemon=True)
            for _ in range(count + 1 if count else 0)
        ]
        for keeper in self._keepers:
            keeper.start()

    def run(self, call: Callable[[Index], _T], index: Index) -> _T:
        """`call(index)`, by an idle worker if one has that generation open."""
        answer = self._ask(call, index)
        return answer[0] if answer else call(index)

    def close(self) -> None:
        """Workers only read, so they need no warning, even during a call."""
        with self._starting:
            self._closing.set()
            for process in self._processes:
                process.kill()
        for keeper in self._keepers:
            keeper.join()
        while self._idle:
            self._idle.pop().close()

    def _ask(self, call: Callable[[Index], _T], index: Index) -> list[_T]:
        try:
            # The one used last, so that the others' caches stay empty until they are needed.
            connection = self._idle.pop()
        except IndexError:
            return []
        answer: list[Any] = []
        try:
            with suppress(pickle.PicklingError, AttributeError, TypeError):
                connection.send((identity(index), call))
                answer = connection.recv()
        except (EOFError, OSError):
            connection.close()
            return []
        self._idle.append(connection)
        return answer

    def _keep_one(self) -> None:
        """Replaces its worker when that dies. One that cannot even start is not tried again."""
        try:
            while not self._closing.is_set():
                self._run_one()
                self._closing.wait(RESTART_SECONDS)
        except (EOFError, OSError):
            if not self._closing.is_set():
                self._progress.warn("A worker process could not start, so the server is slower under load.")

    def _run_one(self) -> None:
        ours, theirs = Pipe()
        with theirs, self._starting:
            if self._closing.is_set():
                return
            process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "archive_indexer.serve.worker",
                    str(theirs.fileno()),
                    self._path,
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_SETTINGS | os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                # Ctrl-C is for the server, which lets the calls under way end.
                process_group=0,
            )
            self._processes.add(process)
        with process:
            ours.recv()
            self._idle.append(ours)
        with self._starting:
            self._processes.remove(process)
