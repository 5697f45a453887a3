"""The parent's end of the worker processes, which run tasks and are replaced when they die.

Workers are forked from a server that has imported what the tasks need. Unlike multiprocessing's, this
server never imports the caller's script, so the library needs no `if __name__ == "__main__"`.
"""

import os
import shutil
import signal
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import NamedTuple

from archive_indexer.engine import launch
from archive_indexer.engine.tasks import (
    POLL_SECONDS,
    Finished,
    Report,
    Runner,
    Task,
    modules_of,
    run_in_parallel,
)
from archive_indexer.engine.ulimits import memory_remedy
from archive_indexer.errors import OutOfResources
from archive_indexer.progress import Progress

ATTEMPTS = 3
#: Less input than this is read sooner than a worker starts.
WORTH_WORKERS = 256 << 10
#: With more, the imports that a forked server spares do not count, and the steps want their own allocator.
WORTH_FORKING = 1 << 30

#: What talking to a dead process raises.
_DEAD = (EOFError, OSError)


class WorkersDied(Exception):
    """Every attempt at a task ended with its worker's death. The argument says how the last one died."""


class Abandoned(Exception):
    """Nobody waits for this task any more."""


class _Died(Exception):
    """Has the exit code, or None if the worker only went down with its server."""


class ForkServer:
    """A call raises EOFError or OSError if the server has died."""

    def __init__(self, preload: Sequence[str], shared: Sequence[str]) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            if shared and launch.can_fork():
                self._process = launch.fork(theirs.fileno(), shared, preload)
            else:
                self._process = launch.spawn(theirs.fileno(), preload)

    def prepare(self, modules: Collection[str], progress: Progress) -> Exception | None:
        """Returns the error with which that failed, if any."""
        self._connection.send(list(modules))
        answer = self._connection.recv()
        while isinstance(answer, tuple):
            with progress.stage(*answer) as advance:
                while isinstance(answer := self._connection.recv(), int):
                    advance(answer)
        error: Exception | None = answer
        return error

    def fork(self) -> tuple[int, Connection]:
        """A new worker's pid, and the connection to it."""
        ours, theirs = Pipe()
        try:
            with theirs:
                self._connection.send("fork")
                send_handle(self._connection, theirs.fileno(), self._process.pid)
            return self._connection.recv(), ours
        except BaseException:
            ours.close()
            raise

    def stop(self, worker: int) -> int:
        """Ends a worker, if it still runs, and returns its exit code."""
        self._connection.send(worker)
        code: int = self._connection.recv()
        return code

    def close(self) -> int:
        """Ends the server with all of its workers, and returns its exit code."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._connection.close()
        return self._process.wait()


class _Worker(NamedTuple):
    server: ForkServer
    pid: int
    connection: Connection


class Workers:
    """A worker process for each thread that is in `run`. The threads are a pool's or a Dask worker's.

    In the threads themselves, tasks would take turns at the interpreter and be impossible to stop.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._server: ForkServer | None = None
        self._prepared: set[str] = set()
        self._idle: list[_Worker] = []

    def start(self, preload: Sequence[str] = (), shared: Sequence[str] = ()) -> ForkServer:
        with self._lock:
            self._server = self._server or ForkServer(preload, shared)
            return self._server

    def prepare(self, modules: Collection[str], progress: Progress) -> None:
        """If the server dies of this, the next task starts another and counts the death."""
        with self._lock, suppress(_Died):
            self._prepare(modules, progress)

    def run(self, task: Task, new_folder: Callable[[], Path], tick: Callable[[int], None]) -> Path:
        """The sealed folder. `tick` gets the amount done several times a second, and raises to stop it."""
        deaths = 0
        while True:
            try:
                return self._attempt(task, new_folder, tick)
            except _Died as death:
                (code,) = death.args
                deaths += code is not None
                if deaths >= ATTEMPTS:
                    raise WorkersDied(signal.strsignal(-code) if code < 0 else f"exit code {code}") from None

    def dismiss_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._dismiss(self._idle.pop())

    def close(self) -> None:
        self._end_server()

    def _attempt(self, task: Task, new_folder: Callable[[], Path], tick: Callable[[int], None]) -> Path:
        tick(0)
        out, worker = new_folder(), self._hire(task)
        try:
            _converse(worker.connection, task, out, tick)
        except _Died:
            code = self._dismiss(worker)
            shutil.rmtree(out, ignore_errors=True)
            raise _Died(code) from None
        except BaseException:
            self._dismiss(worker)
            raise
        with self._lock:
            if worker.server is self._server:
                self._idle.append(worker)
            else:
                worker.connection.close()
        return out

    def _prepare(self, modules: Collection[str], progress: Progress) -> None:
        if self._prepared.issuperset(modules):
            return
        server = self.start()
        try:
            error = server.prepare(modules, progress)
        except _DEAD:
            raise _Died(self._end_server()) from None
        if error:
            raise error
        self._prepared.update(modules)
        self.dismiss_idle()  # They lack these modules, and would each import a copy.

    def _hire(self, task: Task) -> _Worker:
        with self._lock:
            self._prepare(task.modules, Progress())
            if self._idle:
                return self._idle.pop()
            server = self.start()
            try:
                return _Worker(server, *server.fork())
            except _DEAD:
                raise _Died(self._end_server()) from None

    def _dismiss(self, worker: _Worker) -> int | None:
        with self._lock, worker.connection:
            try:
                return worker.server.stop(worker.pid) if worker.server is self._server else None
            except _DEAD:
                return self._end_server()

    def _end_server(self) -> int | None:
        with self._lock:
            server, self._server, self._prepared = self._server, None, set()
            while self._idle:
                self._idle.pop().connection.close()
            return server.close() if server else None


def _converse(connection: Connection, task: Task, out: Path, tick: Callable[[int], None]) -> None:
    """Raises the task's own error, if it has one."""
    with suppress(ConnectionError):  # Noticed, like any death, when the answer is read.
        connection.send((task, out))
    message: int | Exception | None = 0
    while isinstance(message, int):
        tick(message)
        try:
            if connection.poll(POLL_SECONDS):
                message = connection.recv()
        except _DEAD:
            raise _Died(None) from None
    if message:
        raise message


class Pool(Runner):
    """Runs tasks in worker processes on this machine."""

    def __init__(self, size: int) -> None:
        self._size, self.workers = size, Workers()
        self._keeps_workers = False

    @contextmanager
    def at_most(self, workers: Callable[[], int]) -> Iterator[None]:
        usual, self._size = self._size, min(self._size, workers())
        try:
            yield
        finally:
            self._size = usual

    @contextmanager
    def keeping_workers(self) -> Iterator[None]:
        self._keeps_workers = True
        try:
            yield
        finally:
            self._keeps_workers = False
            self.workers.dismiss_idle()

    def prepare(self, tasks: Sequence[Task], progress: Progress) -> None:
        self.workers.prepare(modules_of(tasks), progress)

    def run(self, tasks: Sequence[Task], new_folder: Callable[[], Path], report: Report) -> Finished:
        abandoned = threading.Event()
        unfinished = set(range(len(tasks)))

        def work(number: int, task: Task, note: Callable[[int], None]) -> Path:
            def tick(done: int) -> None:
                if abandoned.is_set():
                    raise Abandoned
                note(done)

            try:
                return self.workers.run(task, new_folder, tick)
            except WorkersDied as how:
                remedy = memory_remedy("If memory ran out, use fewer --workers or a lower --memory.")
                raise OutOfResources(
                    f"{task}: {ATTEMPTS} workers died on it ({how}). {remedy} "
                    "The next run resumes from the finished work."
                ) from None
            finally:
                unfinished.discard(number)

        def start(number: int, task: Task, note: Callable[[int], None]) -> Future[Path]:
            return threads.submit(work, number, task, note)

        threads = ThreadPoolExecutor(self._size)
        try:
            yield from run_in_parallel(tasks, start, lambda: self._size, report)
        finally:
            abandoned.set()
            if unfinished:  # Otherwise the server is kept for the next stage.
                self.workers.close()
            threads.shutdown()
            if not self._keeps_workers:
                self.workers.dismiss_idle()

    def close(self) -> None:
        self.workers.close()


@contextmanager
def local_runner(
    workers: int, input_bytes: int, preload: Sequence[str] = (), shared: Sequence[str] = ()
) -> Iterator[Runner]:
    """With `preload`, the server starts at once and imports those modules.

    `shared` are modules that both it and this process are likely to need.
    """
    if input_bytes < WORTH_WORKERS:
        yield Runner()
        return
    with closing(Pool(workers)) as pool:
        if preload:
            pool.workers.start(preload, shared if input_bytes < WORTH_FORKING else ())
        yield pool
