"""A worker process of the server. It follows the index by itself, and ends when its connection does."""

import gc
import os
import sys
import threading
import time
from contextlib import closing, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from archive_indexer.progress import Progress
from archive_indexer.serve.following import Follower
from archive_indexer.serve.workers import identity

#: A call that has used this much CPU runs on at a lower priority, so that quick ones get the cores first.
SLOW_SECONDS, NICENESS, LOOK_SECONDS = 0.1, 10, 0.05


class _Shift(threading.Thread):
    """Answers calls until one has been slow. A priority cannot be raised again, so another takes over."""

    def __init__(self, connection: Connection, follower: Follower) -> None:
        super().__init__(daemon=True)
        self._connection, self._follower = connection, follower
        self._call_started: float | None = None
        self._is_lowered = self.wants_relief = False

    def run(self) -> None:
        with suppress(EOFError, OSError):
            while not self._is_lowered:
                wanted, call = self._connection.recv()
                self._call_started = time.process_time()
                _answer(self._connection, self._follower, wanted, call)
                self._call_started = None
            self.wants_relief = True

    def watch(self, server_pid: int) -> None:
        """Returns when the thread has ended. Only Linux gives each thread a priority of its own."""
        while self.is_alive():
            self.join(LOOK_SECONDS)
            if os.getppid() != server_pid:
                # The server was killed, and nothing else would stop a call that is under way.
                os._exit(0)
            started = self._call_started
            is_slow = started is not None and time.process_time() - started > SLOW_SECONDS
            if is_slow and not self._is_lowered and self.native_id and sys.platform == "linux":
                self._is_lowered = True
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, self.native_id, os.nice(0) + NICENESS)


def work(connection: Connection, path: Path) -> None:
    server_pid = os.getppid()
    # The calls are its routes' functions, which no visitor should wait for.
    import_module("archive_indexer.serve.app")
    # A query makes thousands of objects and few cycles, and collections need not look at the modules again.
    gc.freeze()
    gc.set_threshold(20_000)
    with closing(Follower(path, Progress())) as follower, suppress(EOFError, OSError):
        connection.send("ready")
        while True:
            shift = _Shift(connection, follower)
            shift.start()
            shift.watch(server_pid)
            if not shift.wants_relief:
                return


def _answer(connection: Connection, follower: Follower, wanted: tuple[str, str], call: Any) -> None:
    """Sends a list with the result, or an empty one."""
    try:
        with follower.held() as index:
            answer = [call(index)] if identity(index) == wanted else []
        connection.send(answer)
    except Exception:  # The server meets it too, and there it is reported with its traceback.
        connection.send([])


if __name__ == "__main__":
    work(Connection(int(sys.argv[1])), Path(sys.argv[2]))
