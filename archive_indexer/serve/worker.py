"""A worker process of the server. It follows the index by itself, and ends when its connection does."""

import gc
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from archive_indexer.index import Index
from archive_indexer.progress import Progress
from archive_indexer.search.pacing import TooSlow, within
from archive_indexer.serve.following import Follower
from archive_indexer.serve.workers import identity

#: Slow calls run at a lower priority, so that quick ones get the cores first.
NICENESS = 10
LOOK_SECONDS = 0.25


def work(connection: Connection, path: Path) -> None:
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    # The calls are its routes' functions, which no visitor should wait for.
    import_module("archive_indexer.serve.app")
    # A query makes thousands of objects and few cycles, and collections need not look at the modules again.
    gc.freeze()
    gc.set_threshold(20_000)
    # A priority cannot be raised again, so slow calls have a thread of their own.
    lowered = ThreadPoolExecutor(1, initializer=_lower_priority)
    with closing(Follower(path, Progress())) as follower, suppress(EOFError, OSError):
        connection.send("ready")
        while True:
            wanted, call, seconds = connection.recv()
            try:
                if seconds == math.inf:
                    connection.send(lowered.submit(_answer, follower, wanted, call, seconds).result())
                else:
                    connection.send(_answer(follower, wanted, call, seconds))
            except TooSlow:
                connection.send(None)
            except Exception:  # The server meets it too, and there it is reported with its traceback.
                connection.send([])


def _answer(
    follower: Follower, wanted: tuple[str, str], call: Callable[[Index], Any], seconds: float
) -> list[Any]:
    with follower.held() as index, within(seconds):
        return [call(index)] if identity(index) == wanted else []


def _lower_priority() -> None:
    """Only Linux gives each thread a priority of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(NICENESS)


def _end_with(server_pid: int) -> None:
    """If the server is killed, nothing else would stop a call that is under way."""
    while os.getppid() == server_pid:
        time.sleep(LOOK_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    work(Connection(int(sys.argv[1])), Path(sys.argv[2]))
