"""Steps, which declare what they read. Their cache keys, and which may run at once, follow from that."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from archive_indexer.engine.cache import Cache, CacheEntry, digest, seal
from archive_indexer.engine.tasks import (
    POLL_SECONDS,
    Approve,
    Call,
    Runner,
    Task,
    TaskQueue,
    Watch,
    largest_first,
)
from archive_indexer.progress import Progress
from archive_ranking.database import Database


@dataclass(frozen=True)
class Keyed:
    """A value that `key` stands for in cache keys: one that holds paths, or is long to write out."""

    value: Any
    key: object
    #: Makes sure of the value. It is called once, and only if work that reads it has to be done.
    prepare: Callable[[], object] = tuple


@dataclass(frozen=True, eq=False)
class Step:
    """`build` is called with what `reads` lists, and so cannot depend on anything that its key omits.

    A step in the database gets a `Work` first, fills its folder, and returns a dataclass of counts or
    nothing. Its result is that folder's cache entry. A step that `runs_tasks` gets a `RunTasks` first, and
    returns its tasks' entries in named lists. It is called on every run, and its tasks are what is cached.
    A step `in_parts` is alike, but gets a `RunParts`, and fills several folders at once in the database.
    """

    build: Callable[..., Any]
    #: Earlier steps, for their results, and functions that take a value from the run's context.
    reads: Sequence["Step | Callable[[Any], object]"]
    #: What progress shows. Work too short to mention has no stage.
    stage: str = ""
    runs_tasks: bool = False
    in_parts: bool = False
    #: Where this is false of the context, the step's result is None.
    wanted: Callable[[Any], object] = lambda context: True
    #: Called with the context and the result, cached or not, and raises to end the run.
    check: Callable[[Any, Any], object] = lambda context, result: None
    #: The amount at which the stage's progress ends, given what the step reads.
    total: Callable[..., int | None] = lambda *values: None

    @property
    def name(self) -> str:
        return self.build.__name__

    @property
    def earlier(self) -> list["Step"]:
        return [each for each in self.reads if isinstance(each, Step)]


def step(*reads: Step | Callable[[Any], object], **options: Any) -> Callable[[Callable[..., Any]], Step]:
    """Makes a function a step. The options are the other fields of `Step`."""
    return lambda build: Step(build, reads, **options)


class Work(NamedTuple):
    db: Database
    out: Path
    advance: Callable[[int], None]


#: Runs the tasks that the cache lacks, under the name of a stage, and returns every task's entry.
RunTasks = Callable[[Sequence[Call], str], list[CacheEntry]]

#: Fills the folders of the parts that the cache lacks, which it is given by their numbers.
FillParts = Callable[[Database, Mapping[int, Path], Callable[[int], None]], None]
#: Takes, for each part, all that it depends on, and returns every part's entry.
RunParts = Callable[[Sequence[Sequence[object]], FillParts], list[CacheEntry]]


class Lane(NamedTuple):
    """A database, in which one step runs at a time, and where that shows its progress."""

    db: Database
    progress: Progress


class Engine:
    """Does the work that the cache lacks. `code` stands for the code that does it."""

    def __init__(self, cache: Cache, runner: Runner, code: str, main: Lane, side: Lane | None = None) -> None:
        self._cache, self._runner, self._code = cache, runner, code
        self._main, self._side = main, side
        # A step in either lane may have to redo a damaged task that it reads.
        self._runner_lock = threading.RLock()
        self._prepared: set[Callable[[], object]] = {tuple}
        #: The keys of the tasks that this run had to do.
        self.done: set[str] = set()

    def run_steps(
        self, steps: Sequence[Step], context: Any, done: Mapping[Step, Any] | None = None
    ) -> dict[Step, Any]:
        """Each step's result. Of those that are ready and not `done`, the first in `steps` starts first."""
        schedule = _Schedule(steps, context, done or {}, has_side=self._side is not None)

        def work(lane: Lane) -> None:
            try:
                while step := schedule.take(lane is self._main):
                    values = [
                        schedule.results[each] if isinstance(each, Step) else each(context)
                        for each in step.reads
                    ]
                    result = self.run_step(step, values, lane)
                    step.check(context, result)
                    schedule.finish(step, result)
            except BaseException:
                schedule.stop()
                raise

        if self._side is None:
            work(self._main)
            return schedule.results
        with ThreadPoolExecutor(1) as thread:
            side = thread.submit(work, self._side)
            try:
                work(self._main)
                # With a timeout, since a signal that lands on another thread does not wake this one.
                while wait([side], POLL_SECONDS).not_done:
                    pass
            except BaseException:
                schedule.stop()
                self._side.db.cancel()
                raise
            side.result()
        return schedule.results

    def run_step(self, step: Step, values: Sequence[object], lane: Lane | None = None) -> Any:
        """The result of one step, given a value for each thing that it reads."""
        if step.runs_tasks:
            return step.build(lambda tasks, stage: self.run_calls(tasks, stage, values), *_plain(values))
        if step.in_parts:
            return step.build(partial(self._run_parts, step, values, lane or self._main), *_plain(values))
        key = self._key(step.name, values)
        if entry := self._cache.get(key):
            return entry
        self._prepare(values)
        db, progress = lane or self._main
        out, arguments = self._cache.attempt(), _plain(values)
        with (progress if step.stage else Progress()).stage(step.stage, step.total(*arguments)) as advance:
            counts = db.run(lambda: step.build(Work(db, out, advance), *arguments))
            seal(out, asdict(counts) if counts else {})
        return self._cache.commit(key, out)

    def _run_parts(
        self,
        step: Step,
        read: Sequence[object],
        lane: Lane,
        parts: Sequence[Sequence[object]],
        fill: FillParts,
    ) -> list[CacheEntry]:
        keys = [self._key(step.name, part) for part in parts]
        entries = self.cached(keys)
        if missing := {key: number for number, key in enumerate(keys) if key not in entries}:
            self._prepare(read)
            folders = {number: self._cache.attempt() for number in missing.values()}
            with lane.progress.stage(step.stage, len(folders)) as advance:
                lane.db.run(lambda: fill(lane.db, folders, advance))
                for key, number in missing.items():
                    seal(folders[number], {})
                    entries[key] = self._cache.commit(key, folders[number])
        return [entries[key] for key in keys]

    def cached(self, keys: Iterable[str], read_files: bool = True) -> dict[str, CacheEntry]:
        return {key: entry for key in keys if (entry := self._cache.get(key, read_files))}

    def unasked(self) -> Iterable[CacheEntry]:
        return self._cache.unasked()

    def queue(self, tasks: Mapping[str, Task], approve: Approve = lambda key: None) -> closing[TaskQueue]:
        """Starts on tasks whose keys the caller has made."""
        if tasks:
            self._runner.prepare(list(tasks.values()), self._main.progress)
        self.done.update(tasks)
        return closing(TaskQueue(tasks, self._cache, self._runner, self._shown, approve))

    def run_calls(
        self,
        calls: Sequence[Call],
        stage: str,
        read: Sequence[object],
        holds: Callable[[int, CacheEntry], bool] = lambda number, entry: True,
        watch: Callable[[Mapping[str, Task]], Watch] = lambda tasks: lambda *_: None,
    ) -> list[CacheEntry]:
        """Each call's entry. `holds` is for calls that read more than their keys say, and can reject one.

        `watch` is given the calls that have to run, and returns what sees each of them finish.
        """
        keys = [
            self._key(call.function.partition(":")[2], [call.function, *call.arguments]) for call in calls
        ]
        found = self.cached(keys)
        entries = {key: found[key] for at, key in enumerate(keys) if key in found and holds(at, found[key])}
        tasks = {
            key: replace(call, arguments=_plain(call.arguments))
            for key, call in zip(keys, calls, strict=True)
        }
        if missing := largest_first(tasks, without=entries):
            self._prepare(read)
            with self._runner_lock, self.queue(missing) as queue:
                entries |= queue.finish(missing, stage, watch(missing))
        return [entries[key] for key in keys]

    def _key(self, name: str, values: Sequence[object]) -> str:
        return f"{name}-{digest(self._code, _key_of(values))}"

    def _prepare(self, values: Sequence[object]) -> None:
        for value in values:
            # Only the first call takes the lock, which the main lane holds for as long as its tasks run.
            if isinstance(value, Keyed) and value.prepare not in self._prepared:
                with self._runner_lock:
                    if value.prepare not in self._prepared:
                        value.prepare()
                        self._prepared.add(value.prepare)

    def _shown(self, stage: str) -> Progress:
        return self._main.progress if stage else Progress()


class _Schedule:
    """Hands out the steps whose earlier steps have finished.

    Only the main lane runs tasks. With a side lane, the steps that lead most directly to tasks come first.
    The workers then start soon, and the side lane has the other steps to do meanwhile.
    """

    def __init__(self, steps: Sequence[Step], context: Any, done: Mapping[Step, Any], has_side: bool) -> None:
        self.results = {step: None for step in steps if not step.wanted(context)} | dict(done)
        self._waiting = [step for step in steps if step not in self.results]
        #: How many steps lie between each and the nearest one that runs tasks.
        self._distances = {step: 0 if step.runs_tasks else math.inf for step in steps}
        for number, step in reversed(list(enumerate(steps))):
            if unlisted := set(step.earlier) - set(steps[:number]):
                raise ValueError(f"the step {unlisted.pop().name} must be listed before {step.name}")
            for earlier in step.earlier if step in self._waiting else ():
                self._distances[earlier] = min(self._distances[earlier], self._distances[step] + 1)
        self._has_side = has_side
        self._changed = threading.Condition()

    def take(self, is_main: bool) -> Step | None:
        """Waits for a step that the lane may run. None once there will be no more."""
        with self._changed:
            while mine := [each for each in self._waiting if is_main or not each.runs_tasks]:
                if ready := [each for each in mine if all(map(self.results.__contains__, each.earlier))]:
                    step = min(ready, key=self._distances.__getitem__) if self._has_side else ready[0]
                    self._waiting.remove(step)
                    return step
                # With a timeout, since a signal that lands on another thread does not wake this one.
                self._changed.wait(POLL_SECONDS)
            return None

    def finish(self, step: Step, result: object) -> None:
        with self._changed:
            self.results[step] = result
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._waiting.clear()
            self._changed.notify_all()


def entries_of(result: CacheEntry | Mapping[str, Sequence[CacheEntry]] | None) -> list[CacheEntry]:
    """The cache entries in a step's result."""
    if isinstance(result, Mapping):
        return [entry for entries in result.values() for entry in entries]
    return [result] if result else []


def _key_of(value: object) -> object:
    if isinstance(value, Keyed):
        return _key_of(value.key)
    if isinstance(value, CacheEntry):
        return value.key
    if isinstance(value, Mapping):
        return _key_of(list(value.items()))
    return [_key_of(each) for each in value] if isinstance(value, list | tuple) else value


def _plain(values: Sequence[object]) -> tuple[Any, ...]:
    return tuple(value.value if isinstance(value, Keyed) else value for value in values)
