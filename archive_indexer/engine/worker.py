"""The workers and the server that forks them: `python -m archive_indexer.engine.worker FD MODULE...`.

The server imports the tasks' modules once, so a worker starts at no cost and shares that memory.
"""

import gc
import os
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

from archive_indexer.engine.tasks import POLL_SECONDS, prepare
from archive_indexer.errors import IndexerError
from archive_indexer.progress import Progress, Unit


class Announced(Progress):
    """Passes a stage to the parent, and then each amount done."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @contextmanager
    def stage(
        self, name: str, total: int | None = None, unit: Unit = "steps"
    ) -> Iterator[Callable[[int], None]]:
        self._connection.send((name, total, unit))
        yield self._connection.send


def serve(connection: Connection) -> None:
    """Answers modules to import with None, "fork" and a socket with a pid, and a pid with its exit code."""
    while True:
        request = connection.recv()
        if isinstance(request, list):
            connection.send(_outcome(_prepare, request, Announced(connection)))
        elif isinstance(request, int):
            os.kill(request, signal.SIGKILL)
            connection.send(os.waitstatus_to_exitcode(os.waitpid(request, 0)[1]))
        else:
            with Connection(recv_handle(connection)) as theirs:
                connection.send(_fork(theirs, connection))


def _prepare(modules: list[str], progress: Progress) -> None:
    prepare(modules, progress)
    _link_kernels()


def _link_kernels() -> None:
    from archive_scanners.native import load_compiled

    load_compiled()


def _fork(theirs: Connection, servers: Connection) -> int:
    gc.freeze()  # So that collecting garbage does not copy the shared pages.
    with warnings.catch_warnings(action="ignore"):  # The other thread only waits, and holds no lock.
        if pid := os.fork():
            return pid
    try:
        servers.close()
        _end_with_parent()
        gc.set_threshold(50_000)  # Parsed templates are many small objects that live long.
        gc.enable()
        work(theirs)
    finally:
        os._exit(0)


def work(connection: Connection) -> None:
    """Answers each (task, folder) with the amount done now and then, and at last with None or an error."""
    next_report = 0.0

    def report(done: int) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + POLL_SECONDS
            connection.send(done)

    while True:
        task, out = connection.recv()
        connection.send(_outcome(task.run, out, report))


def _outcome(call: Callable[..., None], *arguments: object) -> Exception | None:
    """Only errors that are sure to survive pickling travel as they are."""
    try:
        call(*arguments)
    except (IndexerError, OSError) as error:
        return error
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(f"A worker failed:\n{traceback.format_exc()}")
    return None


def _end_with_parent() -> None:
    def wait() -> None:
        # The parent never writes to this pipe, so reading returns only once it is gone, however it ended.
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait, daemon=True).start()


def main(connection: int, preload: Sequence[str]) -> None:
    gc.disable()
    # A group of its own, out of reach of the terminal's Ctrl-C, and with nothing else in it to kill.
    with suppress(PermissionError):
        os.setpgid(0, 0)
    _end_with_parent()
    for module in preload:
        import_module(module)
    if preload:
        # While the parent still reads its inputs. Any error comes again when it asks for this.
        _outcome(_link_kernels)
    with suppress(EOFError, ConnectionError):
        serve(Connection(connection))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
