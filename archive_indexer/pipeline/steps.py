"""Does the work that the cache lacks: tasks in parallel, and steps in the database."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from archive_indexer.pipeline.disk_estimate import DiskEstimate
from archive_indexer.pipeline.release import step_code
from archive_indexer.pipeline.runner import Runner
from archive_indexer.pipeline.task import Task
from archive_indexer.progress import Progress
from archive_indexer.store.cache import Cache, Entry, digest, seal
from archive_ranking.database import Database

#: Writes into a folder, reports the amount done, and returns a dataclass of counts or nothing.
Build = Callable[[Path, Callable[[int], None]], Any]
#: Makes sure of the work's inputs, and is called only if the work has to be done.
Prepare = Callable[[], object]
First = TypeVar("First")
Second = TypeVar("Second")


def step_key(name: str, *sources: object) -> str:
    return f"{name}-{digest(step_code(), sources)}"


class Steps:
    def __init__(
        self, cache: Cache, db: Database, runner: Runner, progress: Progress, side: "Steps | None" = None
    ) -> None:
        self.db, self._side = db, side
        self._cache, self._runner, self._progress = cache, runner, progress
        #: The keys of the tasks that this run had to do.
        self.done: set[str] = set()

    def both(
        self, first: Callable[["Steps"], First], second: Callable[["Steps"], Second]
    ) -> tuple[First, Second]:
        """Runs two chains of steps, at the same time if there is a side database. The second has no tasks."""
        if self._side is None:
            second_result = second(self)
            return first(self), second_result
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(second, self._side)
            try:
                return first(self), future.result()
            except BaseException:
                self._side.db.cancel()
                raise

    def run(
        self, key: str, stage: str, build: Build, prepare: Prepare = tuple, total: int | None = None
    ) -> Entry:
        if entry := self._cache.get(key):
            return entry
        prepare()
        out = self._cache.attempt()
        with self._shown(stage).stage(stage, total) as advance:
            result = build(out, advance)
            seal(out, asdict(result) if result else {})
        return self._cache.commit(key, out)

    def run_tasks(
        self,
        tasks: Mapping[str, Task],
        stage: str,
        prepare: Prepare = tuple,
        read_files: bool = True,
        approve: Callable[[str], None] = lambda key: None,
        estimate_disk: bool = False,
    ) -> dict[str, Entry]:
        """Each key's entry. `approve` is called with a finished task's key, and raises to keep it out."""
        entries = {key: entry for key in tasks if (entry := self._cache.get(key, read_files))}
        # Largest first, so that no worker is left alone with a long one at the end. Keys are hashes, so
        # those of a size come scattered, which keeps the estimates of time and disk fair.
        keys = sorted(tasks.keys() - entries.keys(), key=lambda key: (-tasks[key].size.bit_length(), key))
        if not keys:
            return entries
        prepare()
        missing, amounts, total = [tasks[key] for key in keys], [0] * len(keys), 0
        size = sum(task.size for task in missing)
        disk = DiskEstimate(size)
        self._runner.prepare(missing, self._progress)
        with self._shown(stage).stage(stage, size, "bytes") as advance:

            def report(number: int, amount: int) -> None:
                nonlocal total
                total, amounts[number] = total + amount - amounts[number], amount
                advance(total)

            with closing(self._runner.run(missing, self._cache.attempt, report)) as finished:
                for number, sealed in finished:
                    approve(keys[number])
                    entries[keys[number]] = self._cache.commit(keys[number], sealed)
                    report(number, missing[number].size)
                    if estimate_disk:
                        disk.add(missing[number].size, entries[keys[number]].folder)
        self.done.update(keys)
        return {key: entries[key] for key in tasks}

    def _shown(self, stage: str) -> Progress:
        """Work too short to mention has no stage."""
        return self._progress if stage else Progress()
