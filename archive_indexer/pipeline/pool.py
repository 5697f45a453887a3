"""Runs tasks in worker processes, and replaces a worker that dies.

Workers are fresh interpreters. Unlike those of multiprocessing, they never import the caller's script,
so the library needs no `if __name__ == "__main__"`, and one death does not end the others.
"""

import os
import signal
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from functools import partial
from multiprocessing.connection import Pipe, wait
from pathlib import Path

from archive_indexer.errors import OutOfResources
from archive_indexer.pipeline.task import Task

ATTEMPTS = 3
#: Called with a task's number and the bytes of it that are done.
Report = Callable[[int, int], None]
#: Each task's number with its sealed folder, as they finish. Closing it stops the work.
Finished = Generator[tuple[int, Path], None, None]

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}


class Worker:
    number: int
    out: Path

    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "archive_indexer.pipeline.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                # Out of reach of the terminal's Ctrl-C, which the parent handles.
                process_group=0,
            )

    def start(self, number: int, task: Task, out: Path) -> None:
        self.number, self.out = number, out
        try:
            self.connection.send((task, out))
        except ConnectionError:
            self.process.kill()  # Noticed, like any death, when its answer is read.

    def stop(self) -> int:
        self.process.kill()
        self.connection.close()
        self.process.communicate()
        return self.process.returncode


def run_here(tasks: Sequence[Task], new_folder: Callable[[], Path], report: Report) -> Finished:
    for number, task in enumerate(tasks):
        out = new_folder()
        task.run(out, partial(report, number))
        yield number, out


def run_in_workers(
    tasks: Sequence[Task], workers: int, new_folder: Callable[[], Path], report: Report
) -> Finished:
    waiting = deque(range(len(tasks)))
    deaths: Counter[int] = Counter()
    busy: list[Worker] = []

    def employ(worker: Worker) -> None:
        if waiting:
            number = waiting.popleft()
            worker.start(number, tasks[number], new_folder())
        else:
            busy.remove(worker)
            worker.stop()

    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                busy.append(Worker())
                employ(busy[-1])
            ready = wait([worker.connection for worker in busy])
            for worker in [worker for worker in busy if worker.connection in ready]:
                number, out = worker.number, worker.out
                try:
                    message = worker.connection.recv()
                except (EOFError, OSError):
                    busy.remove(worker)
                    deaths[number] += 1
                    _allow_retry(tasks[number], deaths[number], worker.stop())
                    waiting.appendleft(number)
                    continue
                if isinstance(message, BaseException):
                    raise message
                if message is None:
                    employ(worker)
                    yield number, out
                else:
                    report(number, message)
    finally:
        for worker in busy:
            worker.stop()


def _allow_retry(task: Task, deaths: int, code: int) -> None:
    if deaths >= ATTEMPTS:
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        raise OutOfResources(
            f"{task.path}, bytes {task.split.start} to {task.split.end}: {deaths} workers died scanning this "
            f"part ({how}). If memory ran out, use fewer --workers or a lower --memory. "
            "The next run resumes from the finished parts."
        )
