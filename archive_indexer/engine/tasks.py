"""The unit of parallel work, which fills a folder and seals it, and the queue that takes it into the cache.

A task is plain data, so it can run in this process, in a pool or on a cluster.
"""

from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol, TypeVar

from archive_indexer.engine.cache import Cache, CacheEntry, seal
from archive_indexer.progress import Progress

#: How often a task's progress is passed on, and how often it looks whether anyone still waits for it.
POLL_SECONDS = 0.2

#: Called with a task's number and the amount of it that is done.
Report = Callable[[int, int], None]
#: Each task's number with its sealed folder, as they finish. Closing it stops the work.
Finished = Generator[tuple[int, Path], None, None]
#: Called with a finished task's key, and raises to keep it out of the cache.
Approve = Callable[[str], None]


class Task(Protocol):
    @property
    def size(self) -> int:
        """The bytes to read, in which progress is counted."""

    @property
    def modules(self) -> tuple[str, ...]:
        """What to import before workers are forked."""

    def run(self, out: Path, progress: Callable[[int], None]) -> None: ...


Kind = TypeVar("Kind", bound=Task)
#: Called with each finished task and its entry, and raises to end the run.
Watch = Callable[[Task, CacheEntry], None]


@dataclass(frozen=True)
class Call:
    """A task that calls a function with `arguments` and then the folder to write in."""

    #: As "module:name", so that the parent need not import it.
    function: str
    arguments: tuple[object, ...]
    size: int
    description: str

    @property
    def modules(self) -> tuple[str, ...]:
        return (self.function.partition(":")[0],)

    def __str__(self) -> str:
        return self.description

    def run(self, out: Path, progress: Callable[[int], None]) -> None:
        seal(out, resolve_name(self.function)(*self.arguments, out) or {})


class Runner:
    """Runs tasks in this process, one after the other. Its subclasses run them elsewhere."""

    def require_access(self, inputs: Iterable[Path], scratch: Path) -> None:
        """Raises unless the tasks will be able to read the one and write in the other."""

    def at_most(self, workers: Callable[[], int]) -> AbstractContextManager[None]:
        """Runs no more tasks at once within the block. `workers` raises if not even one fits."""
        workers()
        return nullcontext()

    def keeping_workers(self) -> AbstractContextManager[None]:
        """Within the block, workers and their memory stay between stages, so that the next starts warm."""
        return nullcontext()

    def prepare(self, tasks: Sequence[Task], progress: Progress) -> None:
        """Does what is needed once before these tasks can run."""
        prepare(modules_of(tasks), progress)

    def run(self, tasks: Sequence[Task], new_folder: Callable[[], Path], report: Report) -> Finished:
        for number, task in enumerate(tasks):
            out = new_folder()
            task.run(out, partial(report, number))
            yield number, out


def modules_of(tasks: Sequence[Task]) -> list[str]:
    return sorted({module for task in tasks for module in task.modules})


def run_in_parallel(
    tasks: Sequence[Task],
    start: Callable[[int, Task, Callable[[int], None]], Future[Path]],
    workers: Callable[[], int],
    report: Report,
    alarms: Sequence[Future[Any]] = (),
) -> Finished:
    """The loop of a runner that has workers. An alarm that raises ends it.

    `start` takes a task's number, the task, and a function that any thread may call with the amount done.
    """
    waiting = enumerate(tasks)
    running: dict[Future[Path], int] = {}
    amounts: dict[int, int] = {}
    try:
        while True:
            # Twice what runs at once, so that no worker waits for this thread.
            for number, task in islice(waiting, max(0, 2 * max(1, workers()) - len(running))):
                running[start(number, task, partial(amounts.__setitem__, number))] = number
            if not running:
                return
            done, _ = wait([*alarms, *running], POLL_SECONDS, FIRST_COMPLETED)
            for future, number in list(running.items()):
                if future in done:
                    del running[future]
                    yield number, future.result()
                elif amount := amounts.pop(number, 0):
                    report(number, amount)
            for alarm in done.intersection(alarms):
                alarm.result()
    finally:
        for future in (*alarms, *running):
            future.cancel()


def largest_first(tasks: Mapping[str, Kind], without: Collection[str] = ()) -> dict[str, Kind]:
    """So that no worker is left alone with a long one at the end.

    Keys are hashes, so those of a size come scattered, which keeps the estimates of time and disk fair.
    """
    keys = sorted(tasks.keys() - set(without), key=lambda key: (-tasks[key].size.bit_length(), key))
    return {key: tasks[key] for key in keys}


class TaskQueue:
    """Closing it stops the work."""

    def __init__(
        self,
        tasks: Mapping[str, Task],
        cache: Cache,
        runner: Runner,
        shown: Callable[[str], Progress],
        approve: Approve,
    ) -> None:
        self._tasks, self._keys = tasks, list(tasks)
        self._cache, self._shown, self._approve = cache, shown, approve
        self._finished = runner.run(list(tasks.values()), cache.attempt, self._report)
        self._amounts = dict.fromkeys(tasks, 0)
        self._entries: dict[str, CacheEntry] = {}
        self._awaited: Collection[str] = ()
        self._advance: Callable[[int], None] = lambda done: None
        self._total = 0

    def finish(
        self, keys: Collection[str], stage: str, watch: Watch = lambda *_: None
    ) -> dict[str, CacheEntry]:
        """Waits for these tasks, and shows each to `watch`. Idle workers start on later ones meanwhile."""
        self._awaited, self._total = keys, sum(self._amounts[key] for key in keys)
        size = sum(self._tasks[key].size for key in keys)
        early = [key for key in keys if key in self._entries]
        later = filter(keys.__contains__, map(self._commit, self._finished))
        with self._shown(stage).stage(stage, size, "bytes") as self._advance:
            for key in islice(chain(early, later), len(keys)):
                watch(self._tasks[key], self._entries[key])
        return {key: self._entries[key] for key in keys}

    def close(self) -> None:
        self._finished.close()

    def _commit(self, finished: tuple[int, Path]) -> str:
        number, sealed = finished
        key = self._keys[number]
        self._approve(key)
        self._entries[key] = self._cache.commit(key, sealed)
        self._report(number, self._tasks[key].size)
        return key

    def _report(self, number: int, amount: int) -> None:
        key = self._keys[number]
        # A task that is tried again starts from nothing, but the bar does not go back.
        gain = max(0, amount - self._amounts[key])
        self._amounts[key] += gain
        if key in self._awaited:
            self._total += gain
            self._advance(self._total)


def prepare(modules: Sequence[str], progress: Progress) -> None:
    """Imports what tasks need, and readies its kernels before any worker calls them."""
    from archive_scanners.native import compile_missing

    for module in modules:
        import_module(module)
    compile_missing(progress)
