"""A worker process of the server. It follows the index by itself, and ends when its connection does."""

import gc
import sys
from contextlib import closing, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from archive_indexer.progress import Progress
from archive_indexer.serve.following import Follower
from archive_indexer.serve.workers import identity


def work(connection: Connection, path: Path) -> None:
    # The calls are its routes' functions, which no visitor should wait for.
    import_module("archive_indexer.serve.app")
    # A query makes thousands of objects and few cycles, and collections need not look at the modules again.
    gc.freeze()
    gc.set_threshold(20_000)
    with closing(Follower(path, Progress())) as follower, suppress(EOFError, OSError):
        connection.send("ready")
        while True:
            _answer(connection, follower, *connection.recv())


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
