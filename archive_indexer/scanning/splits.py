"""Plans each input's splits, and scans those that the cache does not hold."""

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from archive_indexer.engine.cache import CacheEntry, digest, seal
from archive_indexer.engine.tasks import Task, Watch, largest_first
from archive_indexer.errors import DiskFull, InputError
from archive_scanners.errors import BadInput
from archive_scanners.formats import WIKITEXT_FILE
from archive_scanners.io.folders import Group
from archive_scanners.job import Job, Split

if TYPE_CHECKING:  # Workers import this module, and have no use for these.
    from archive_indexer.engine.steps import Engine
    from archive_indexer.scanning.identity import Identity

#: What workers import besides a scanner. Any of those may meet bzip2, and would only then import its decoder.
TASK_MODULES = (__name__, "archive_scanners.io.bzip2")
EXPANSION_MODULES = (
    "archive_scanners.mediawiki.expansion.split",
    "archive_scanners.mediawiki.expansion.store",
)
TEXT_MODULES = (
    "archive_indexer.scanning.texts",
    "archive_indexer.scanning.infoboxes",
    "archive_indexer.search.build.indexing",
    "archive_indexer.search.build.merge",
)
TEMPLATES_NOTED = 200
#: What the later steps write for each byte that the splits leave: of text, the table `texts`, the runs
#: and the postings; of the rest, the graph's tables and what their sorts spill.
PER_TEXT_BYTE, PER_OTHER_BYTE = 2.6, 1.5
#: The text and the other tables that running the templates will write for each byte of stored wikitext.
TEXT_PER_SOURCE_BYTE, OTHER_PER_SOURCE_BYTE = 0.44, 0.12
#: The estimate of the disk counts from this many splits on, or from this share of the input.
SAMPLE_SPLITS, SAMPLE_SHARE = 16, 0.1


def later_modules(runs_templates: bool, text: bool) -> tuple[str, ...]:
    """What workers import for the tasks that follow the scan."""
    return (*(EXPANSION_MODULES if runs_templates else ()), *(TEXT_MODULES if text else ()))


@dataclass(frozen=True)
class ScanTask:
    #: As "module:name". It is called with a Job and then `arguments`.
    scanner: str
    arguments: tuple[object, ...]
    path: Path
    split: Split
    allow_damaged: bool
    #: What its worker will need next. Importing that now spares replacing the workers then.
    later_modules: tuple[str, ...] = ()
    #: Of a site's group: what its key is made of besides its files, and the entries that may hold their rows.
    lineage: str | None = None
    earlier: tuple[Path, ...] = ()

    @property
    def span(self) -> tuple[str, str, str] | None:
        """The lineage, and the first and last name."""
        if self.lineage and isinstance(self.split, Group) and self.split.members:
            return self.lineage, self.split.members[0].name, self.split.members[-1].name
        return None

    @property
    def size(self) -> int:
        return self.split.end - self.split.start

    @property
    def modules(self) -> tuple[str, ...]:
        return *TASK_MODULES, self.scanner.partition(":")[0], *self.later_modules

    def __str__(self) -> str:
        return f"{self.path}, {self.split.described()}"

    def run(self, out: Path, progress: Callable[[int], None]) -> None:
        job = Job(
            self.path, self.split, out, self.allow_damaged, lambda at: progress(max(0, at - self.split.start))
        )
        job.earlier = self.earlier
        try:
            resolve_name(self.scanner)(job, *self.arguments)
        except BadInput as error:
            raise InputError(str(error)) from None
        tallies = {
            "counts": job.counts,
            "skipped": job.skipped,
            "problems": job.problems,
            "newest": job.newest,
            # As text, which takes a tenth of the memory while the run holds every entry.
            "members": json.dumps([] if self.lineage else job.member_tallies),
            "span": self.span,
        }
        seal(out, tallies | {"dropped_templates": dict(job.dropped_templates.most_common(TEMPLATES_NOTED))})


@dataclass
class ScannedFile:
    """One input: its splits' tasks and keys, and once scanned, their cache entries."""

    identity: "Identity"
    tasks: list[ScanTask]
    keys: list[str]
    entries: list[CacheEntry] = field(default_factory=list)

    def total(self, tally: str) -> Counter[str]:
        """One of a job's counters, over all splits."""
        total: Counter[str] = Counter()
        for entry in self.entries:
            total.update(entry.result[tally])
        return total

    @property
    def newest(self) -> int:
        return int(max(entry.result["newest"] for entry in self.entries))

    def problems(self) -> Iterator[tuple[Path, int, str]]:
        """The file, the byte and the reason."""
        for task, entry in zip(self.tasks, self.entries, strict=True):
            for offset, reason in entry.result["problems"]:
                yield *task.split.locate(task.path, offset), reason

    def member_tallies(self, split: int) -> list[tuple[int, dict[str, int], dict[str, int]]]:
        """What `Job.member_tallies` held for a group."""
        return list(map(tuple, json.loads(self.entries[split].result["members"])))


def plan_file(
    identity: "Identity",
    scanner: str,
    arguments: tuple[object, ...],
    splits: list[Split],
    allow_damaged: bool,
    later_modules: tuple[str, ...] = (),
) -> ScannedFile:
    from archive_indexer.scanning.identity import FolderIdentity
    from archive_indexer.scanning.release import scanning_code

    source = digest(scanning_code(), scanner, arguments, allow_damaged)
    lineage = source if isinstance(identity, FolderIdentity) else None
    tasks = [
        ScanTask(scanner, arguments, identity.path, split, allow_damaged, later_modules, lineage)
        for split in splits
    ]
    return ScannedFile(identity, tasks, [identity.split_key(source, split) for split in splits])


@dataclass(frozen=True)
class Batch:
    """Files that are scanned as one stage."""

    files: Sequence[ScannedFile]
    stage: str
    #: Whether cached splits will be read, and so must be checked.
    will_read: bool = True
    #: Called as soon as the files have their entries.
    check: Callable[[], object] = tuple
    #: Whether wikitext that the splits store will be rendered.
    text: bool = False

    @property
    def tasks(self) -> dict[str, ScanTask]:
        return {key: task for file in self.files for key, task in zip(file.keys, file.tasks, strict=True)}


def scan_files(engine: "Engine", *batches: Batch) -> None:
    """Fills in each file's entries. The batches share one queue, so that no worker waits between them."""
    sources = {key: file.identity for batch in batches for file in batch.files for key in file.keys}
    entries: dict[str, CacheEntry] = {}
    for batch in batches:
        entries |= engine.cached(batch.tasks, batch.will_read)
    missing = [largest_first(batch.tasks, without=entries) for batch in batches]
    queued = {key: task for tasks in missing for key, task in tasks.items()}
    queued |= _with_earlier(queued, engine)
    with engine.queue(queued, lambda key: sources[key].require_split_unchanged(queued[key].split)) as queue:
        for batch, tasks in zip(batches, missing, strict=True):
            if tasks:
                entries |= queue.finish(tasks, batch.stage, watch_disk(tasks, batch.text))
            for file in batch.files:
                file.entries = [entries[key] for key in file.keys]
            batch.check()


def _with_earlier(tasks: Mapping[str, ScanTask], engine: "Engine") -> dict[str, ScanTask]:
    """Tells each group of a site of the outdated entries that overlap it, so that it reads only changes."""
    spans = {key: task.span for key, task in tasks.items() if task.span}
    outdated, entries = defaultdict(list), {}
    for entry in engine.unasked() if spans else ():
        if span := entry.result.get("span"):
            outdated[span[0]].append((span[1], span[2], entry.folder))
            entries[entry.folder] = entry

    @cache
    def is_whole(folder: Path) -> bool:
        with suppress(OSError):
            return entries[folder].is_whole(read_files=True)
        return False

    found = {}
    for key, (lineage, first, last) in spans.items():
        overlapping = (folder for start, end, folder in outdated[lineage] if start <= last and first <= end)
        found[key] = replace(tasks[key], earlier=tuple(filter(is_whole, overlapping)))
    return found


def watch_disk(tasks: Mapping[str, Task], text: bool = False) -> Watch:
    disk = DiskEstimate(sum(task.size for task in tasks.values()), text)
    return lambda task, entry: disk.add(task.size, entry.folder)


class DiskEstimate:
    """Foresees a full disk from the first splits that a scan finishes.

    A file's size alone tells too little: a history dump or a crawl of videos yields a hundredth of what
    a dump of articles does. Splits are scanned in a scattered order, so the first few are a fair sample.
    """

    def __init__(self, input_bytes: int, text: bool = False) -> None:
        self._input_bytes, self._wants_text = input_bytes, text
        self._splits = self._scanned = self._text = self._other = self._sources = 0

    def add(self, input_bytes: int, folder: Path) -> None:
        """Takes in a finished split, and raises DiskFull if the rest cannot fit beside it."""
        sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
        self._text += sizes.pop("texts.parquet", 0)
        self._sources += sizes.pop(WIKITEXT_FILE, 0)
        self._other += sum(sizes.values())
        self._splits, self._scanned = self._splits + 1, self._scanned + input_bytes
        if self._splits < SAMPLE_SPLITS and self._scanned < SAMPLE_SHARE * self._input_bytes:
            return
        needed, free = self.still_needed(self._wants_text or self._text > 0), shutil.disk_usage(folder).free
        if needed > free:
            # Such a scan first removes what this one wrote, as the estimate allows for.
            rank_only = ", or rank with --no-text" if self.still_needed(False) <= free else ""
            raise DiskFull(
                f"This scan needs about {needed / 1e6:,.0f} MB more disk, and {free / 1e6:,.0f} MB is free. "
                f"Free some space, or choose another disk with -o{rank_only}.",
                needed - free,
            )

    def still_needed(self, with_text: bool) -> float:
        scale = self._input_bytes / max(1, self._scanned)
        text = (self._text + self._sources * TEXT_PER_SOURCE_BYTE) * with_text
        other = self._other + self._sources * OTHER_PER_SOURCE_BYTE
        in_all = self._sources + text * (1 + PER_TEXT_BYTE) + other * (1 + PER_OTHER_BYTE)
        return scale * in_all - self._text - self._other - self._sources
