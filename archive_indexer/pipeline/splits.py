"""Plans each input's splits, and scans those that the cache does not hold."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from archive_indexer.pipeline.identity import Identity, code_digest
from archive_indexer.pipeline.kernels import prepare_kernels
from archive_indexer.pipeline.pool import run_here, run_in_workers
from archive_indexer.pipeline.task import Task
from archive_indexer.progress import Progress
from archive_indexer.store.cache import Cache, Entry, digest
from archive_scanners.compression import plan_splits, whole

#: Less input than this is scanned sooner than a worker starts.
WORTH_WORKERS = 256 << 10


@dataclass
class ScannedFile:
    """One input: its splits' tasks and keys, and once scanned, their cache entries."""

    identity: Identity
    tasks: list[Task]
    keys: list[str]
    entries: list[Entry] = field(default_factory=list)

    def total(self, tally: str) -> Counter[str]:
        """The "counts" or the "skipped" of all splits together."""
        return sum((Counter(entry.result[tally]) for entry in self.entries), Counter())

    @property
    def newest(self) -> int:
        return int(max(entry.result["newest"] for entry in self.entries))


def plan_file(
    identity: Identity, scanner: str, arguments: tuple[object, ...], splittable: bool, allow_damaged: bool
) -> ScannedFile:
    splits = plan_splits(identity.path) if splittable else [whole(identity.path)]
    tasks = [Task(scanner, arguments, identity.path, split, allow_damaged) for split in splits]
    source = digest(code_digest("archive_scanners"), identity.sha256, scanner, arguments, allow_damaged)
    return ScannedFile(identity, tasks, [digest(source, split) for split in splits])


class SplitScanner:
    def __init__(self, cache: Cache, workers: int, progress: Progress) -> None:
        self._cache, self._workers, self._progress = cache, workers, progress

    def scan(self, files: Sequence[ScannedFile], stage: str, will_read: bool = True) -> int:
        """Fills in each file's entries, checked if they will be read, and returns how many were reused."""
        work = {
            key: (task, file.identity)
            for file in files
            for key, task in zip(file.keys, file.tasks, strict=True)
        }
        entries = {key: entry for key in work if (entry := self._cache.get(key, will_read))}
        reused = sum(key in entries for file in files for key in file.keys)
        # Largest first, so that no worker is left alone with a long one at the end.
        if missing := sorted(
            (key for key in work if key not in entries), key=lambda key: -(work[key][0].size >> 16)
        ):
            entries |= self._run(missing, [work[key] for key in missing], stage)
        for file in files:
            file.entries = [entries[key] for key in file.keys]
        return reused

    def _run(self, keys: list[str], work: list[tuple[Task, Identity]], stage: str) -> dict[str, Entry]:
        tasks = [task for task, _ in work]
        prepare_kernels(self._progress)
        size = sum(task.size for task in tasks)
        entries, done, total = {}, [0] * len(tasks), 0
        with self._progress.stage(stage, size, "bytes") as advance:

            def report(number: int, amount: int) -> None:
                nonlocal total
                total, done[number] = total + amount - done[number], amount
                advance(total)

            if size < WORTH_WORKERS:
                finished = run_here(tasks, self._cache.attempt, report)
            else:
                finished = run_in_workers(tasks, self._workers, self._cache.attempt, report)
            with closing(finished):
                for number, sealed in finished:
                    work[number][1].require_unchanged()
                    entries[keys[number]] = self._cache.commit(keys[number], sealed)
                    report(number, tasks[number].size)
        return entries
