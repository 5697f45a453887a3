"""Processes that answer calls beside the server, whose own threads would take turns at one interpreter.

They only save time. Whatever one of them does not answer, the server answers itself.
"""

import asyncio
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from archive_indexer.engine.resources import usable_cores
from archive_indexer.errors import UsageError
from archive_indexer.index import Index
from archive_indexer.progress import Progress
from archive_indexer.search.pacing import TooSlow

_T = TypeVar("_T")

#: The event loop cannot keep many more busy, and each takes memory.
MOST_BY_DEFAULT, MOST_WORKERS = 4, 16
RESTART_SECONDS = 1.0
#: A slow call waits this long for a worker, since in the server's own process it would slow every request.
SPARE_SECONDS = 2.0
#: Huge pages would be mostly empty, and buffers that go back to the system are zeroed anew for each query.
_SETTINGS = {
    "NUMPY_MADVISE_HUGEPAGE": "0",
    "MIMALLOC_ALLOW_THP": "0",
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
    # Or the thread for slow calls would grow a heap of its own.
    "MALLOC_ARENA_MAX": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_identities: WeakKeyDictionary[Index, tuple[str, str]] = WeakKeyDictionary()


def worker_count(asked: int | None) -> int:
    if asked is None:
        return min(usable_cores(), MOST_BY_DEFAULT)
    if not 0 <= asked <= MOST_WORKERS:
        raise UsageError(f"--workers must be from 0 to {MOST_WORKERS}, but is {asked}.")
    return asked


def identity(index: Index) -> tuple[str, str]:
    """The same in two processes if they have the same generation open."""
    if index not in _identities:
        _identities[index] = os.path.realpath(index.path), index.generation
    return _identities[index]


class Workers:
    """`count` of them, and some `spares` for slow calls."""

    def __init__(self, path: Path, count: int, progress: Progress) -> None:
        self.count, self._path, self._progress = count, path.absolute(), progress
        self.spares = (count + 1) // 2
        self._idle: list[Connection] = []
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._starting, self._closing = threading.Lock(), threading.Event()
        self._keepers = [
            threading.Thread(target=self._keep_one, name="keeper", daemon=True)
            for _ in range(count + self.spares)
        ]
        for keeper in self._keepers:
            keeper.start()

    async def ask(self, call: Callable[[Index], _T], index: Index, seconds: float) -> list[_T]:
        """`[call(index)]` if an idle worker has that generation open, or else an empty list.

        Raises `TooSlow` if a search needs more than `seconds` of CPU. It must not be cancelled.
        """
        # Quick calls take the one used last, whose caches are warm. Slow ones would flush those.
        is_slow = seconds == math.inf
        patience = time.monotonic() + SPARE_SECONDS
        while is_slow and self._processes and not self._idle and time.monotonic() < patience:
            await asyncio.sleep(0.01)
        try:
            request = pickle.dumps((identity(index), call, seconds))
            connection = self._idle.pop(0 if is_slow else -1)
        except (IndexError, pickle.PicklingError, AttributeError, TypeError):
            return []
        try:
            connection.send_bytes(request)
            await _readable(connection)
            answer: list[_T] | None = connection.recv()
        except (EOFError, OSError):
            connection.close()
            return []
        self._idle.insert(0 if is_slow else len(self._idle), connection)
        if answer is None:
            raise TooSlow
        return answer

    def close(self) -> None:
        """Workers only read, so they need no warning, even during a call."""
        with self._starting:
            self._closing.set()
            for process in self._processes:
                process.kill()
        for keeper in self._keepers:
            keeper.join()
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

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
        try:
            with process:
                ours.recv()
                self._idle.append(ours)
        finally:
            with self._starting:
                self._processes.remove(process)


async def _readable(connection: Connection) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection.fileno(), ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(connection.fileno())
