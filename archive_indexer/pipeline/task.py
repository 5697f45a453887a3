"""The one unit of parallel work: scan a split into a folder. It is plain data, so it can run anywhere."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from archive_indexer.store.cache import seal
from archive_scanners.job import Job, Split


@dataclass(frozen=True)
class Task:
    #: "module:function", called with a Job and then `arguments`.
    scanner: str
    arguments: tuple[object, ...]
    path: Path
    split: Split
    allow_damaged: bool

    @property
    def size(self) -> int:
        return self.split.end - self.split.start

    def run(self, out: Path, progress: Callable[[int], None]) -> None:
        """Leaves `out` sealed. Progress is in bytes of the split."""
        job = Job(
            self.path, self.split, out, self.allow_damaged, lambda at: progress(max(0, at - self.split.start))
        )
        module, _, name = self.scanner.partition(":")
        getattr(import_module(module), name)(job, *self.arguments)
        seal(
            out,
            {"counts": job.counts, "skipped": job.skipped, "problems": job.problems, "newest": job.newest},
        )
