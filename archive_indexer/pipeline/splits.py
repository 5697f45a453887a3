"""Plans each input's splits, and scans those that the cache does not hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from archive_indexer.pipeline.identity import Identity
from archive_indexer.pipeline.release import scanning_code
from archive_indexer.pipeline.steps import Steps
from archive_indexer.pipeline.task import ScanTask
from archive_indexer.store.cache import Entry, digest
from archive_scanners.job import Split


@dataclass
class ScannedFile:
    """One input: its splits' tasks and keys, and once scanned, their cache entries."""

    identity: Identity
    tasks: list[ScanTask]
    keys: list[str]
    entries: list[Entry] = field(default_factory=list)

    def total(self, tally: str) -> Counter[str]:
        """One of a job's counters, over all splits."""
        total: Counter[str] = Counter()
        for entry in self.entries:
            total.update(entry.result[tally])
        return total

    @property
    def newest(self) -> int:
        return int(max(entry.result["newest"] for entry in self.entries))


def plan_file(
    identity: Identity, scanner: str, arguments: tuple[object, ...], splits: list[Split], allow_damaged: bool
) -> ScannedFile:
    tasks = [ScanTask(scanner, arguments, identity.path, split, allow_damaged) for split in splits]
    source = digest(scanning_code(), identity.sha256, scanner, arguments, allow_damaged)
    return ScannedFile(identity, tasks, [digest(source, split) for split in splits])


def scan_files(files: Sequence[ScannedFile], stage: str, steps: Steps, will_read: bool = True) -> None:
    """Fills in each file's entries, whose files are checked if they will be read."""
    tasks = {key: task for file in files for key, task in zip(file.keys, file.tasks, strict=True)}
    sources = {key: file.identity for file in files for key in file.keys}
    entries = steps.run_tasks(
        tasks,
        stage,
        read_files=will_read,
        approve=lambda key: sources[key].require_unchanged(),
        estimate_disk=True,
    )
    for file in files:
        file.entries = [entries[key] for key in file.keys]
