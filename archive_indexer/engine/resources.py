"""The cores, memory and temporary disk that a scan may use."""

import math
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from archive_indexer.engine.ulimits import process_limits
from archive_indexer.errors import OutOfResources, UsageError, require_positive
from archive_indexer.path_names import PathName
from archive_indexer.units import parse_size

MB = 10**6
#: This process while its database is idle, and the server that forks the workers.
COORDINATOR_BYTES = 250 * MB
#: Set by the largest web pages. A worker on a dump or on the postings takes less.
WORKER_BYTES = 450 * MB
#: Where no wheel has brought the kernels, the first scan runs two compilers before any worker.
COMPILERS_BYTES = 650 * MB
LEAST_BYTES = COORDINATOR_BYTES + max(WORKER_BYTES, COMPILERS_BYTES)
#: Of the machine's memory, what a scan takes when not told.
DEFAULT_SHARE = 0.6
#: DuckDB's limit is soft, so it is set this far below what is left.
DATABASE_SHARE = 0.7
#: A worker's share has room for this much of a decoder's history.
USUAL_HISTORY = 16 << 20
#: What this process holds for each input file throughout, and at most, while no worker is busy.
FILE_BYTES, FILE_PEAK_BYTES = 2000, 6000
#: Its share has room for so many.
USUAL_FILES = 10_000
CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@dataclass(frozen=True)
class Resources:
    workers: int
    database_threads: int
    database_bytes: int
    temp_dir: Path | None
    budget: int
    #: Whether --memory set the budget. If not, it grows where an input needs that.
    is_chosen: bool
    worker_bytes: int
    coordinator_bytes: int = COORDINATOR_BYTES

    def for_files(self, count: int) -> "Resources":
        """What is left once this process holds its account of so many input files."""
        if (more := count - USUAL_FILES) <= 0:
            return self
        own = COORDINATOR_BYTES + more * FILE_BYTES
        least = max(own + self.worker_bytes, COORDINATOR_BYTES + more * FILE_PEAK_BYTES)
        self._require(least, f"There are {count:,} input files", "Or join small files into larger ones.")
        budget = max(self.budget, least)
        workers = min(self.workers, (budget - own) // self.worker_bytes)
        return replace(
            self,
            workers=workers,
            database_threads=min(self.database_threads, workers),
            database_bytes=min(self.database_bytes, int((budget - own) * DATABASE_SHARE)),
            budget=budget,
            coordinator_bytes=own,
        )

    def workers_for(self, histories: Iterable[tuple[int, Path]]) -> int:
        """How many may read at once, given the memory that the decoder of each file fills."""
        large = sorted((each for each in histories if each[0] > USUAL_HISTORY), reverse=True)
        if not large:
            return self.workers
        self._require_room(*large[0])
        spare, sizes = self.budget - self.coordinator_bytes, [size for size, _ in large]
        counts = range(1, self.workers + 1)
        return max((n for n in counts if n * self.worker_bytes + sum(sizes[:n]) <= spare), default=1)

    def _require_room(self, history: int, path: Path) -> None:
        cause = f"{path}: unpacking it takes {-(-history // MB)}MB for the window that it was packed with"
        other = "Or unpack it first, or pack it with a smaller window."
        self._require(self.coordinator_bytes + self.worker_bytes + history, cause, other)

    def _require(self, size: int, cause: str, other: str) -> None:
        least = -(-size // MB)
        if least * MB > (allowed := _allowed_bytes()):
            raise OutOfResources(
                f"{cause}, so the run needs {least}MB, and this machine or its control group allows "
                f"{allowed // MB}MB. Give it more. {other}"
            )
        if self.is_chosen and least * MB > self.budget:
            raise UsageError(f"{cause}. The least that works is --memory {least}MB. {other}")


def plan_resources(
    workers: int | None, memory: int | str | None, temp_dir: PathName | None, helper_bytes: int = 0
) -> Resources:
    """`helper_bytes` is for a process that each worker starts. The least budget has room for one."""
    require_positive(workers=workers)
    require_plain_folder(temp_dir)
    chosen = None if memory is None else _chosen_budget(memory)
    if chosen is not None and chosen < LEAST_BYTES:
        raise UsageError(f"--memory {memory} is too little. The least that works is {LEAST_BYTES // MB}MB.")
    if (allowed := _allowed_bytes()) < LEAST_BYTES:
        raise OutOfResources(
            f"This machine or its control group allows {allowed // MB}MB of memory; "
            f"a scan needs {LEAST_BYTES // MB}MB."
        )
    budget = min(allowed, chosen or max(LEAST_BYTES, int(allowed * DEFAULT_SHARE)))
    spare, worker_bytes = budget - COORDINATOR_BYTES, WORKER_BYTES + helper_bytes
    threads = fitting = min(workers or usable_cores(), spare // worker_bytes)
    for limit in process_limits():
        # It binds each process apart, so it bounds the database and not the number of workers.
        spare = min(spare, limit.spare_bytes())
        threads = max(1, min(threads, spare // WORKER_BYTES))
    folder = None if temp_dir is None else _writable(Path(temp_dir))
    return Resources(
        fitting, threads, int(spare * DATABASE_SHARE), folder, budget, chosen is not None, worker_bytes
    )


def require_plain_folder(folder: PathName | None) -> None:
    path = str(Path(folder).absolute()) if folder else ""
    if ("\\" in path and re.search(r"[\[*?]", path)) or re.search("[\ud800-\udfff]", path):
        raise UsageError(
            f"{path}: DuckDB cannot read a path that is not UTF-8, or that has both a backslash and "
            "one of [ * ?. Choose another folder."
        )


def _writable(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"--temp-dir {folder} cannot be written ({error.strerror}). Name another.") from None
    return folder


def _chosen_budget(memory: int | str) -> int:
    if (size := parse_size(memory)) is None:
        raise UsageError(f"--memory takes a size such as 1500MB or 8GB, not {memory!r}.")
    return min(size, 1 << 50)


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _limits("cpu.max") + [
        quota + period
        for quota in _limits("cpu/cpu.cfs_quota_us")
        for period in _limits("cpu/cpu.cfs_period_us")
    ]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def _allowed_bytes() -> int:
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = _limits("memory.max") + _limits("memory/memory.limit_in_bytes")
    return min([machine, *(limit for (limit,) in limits)])


def _limits(name: str) -> list[list[int]]:
    """The numbers in a file of this process's control group and of each group above it."""
    # The first version of control groups has a tree for each controller, and the second one for all.
    controller, _, name = name.rpartition("/")
    group = Path()
    with suppress(OSError):
        for listed, path in re.findall(r"^\d+:([^:]*):/(.*)", MEMBERSHIP.read_text(), re.MULTILINE):
            group = Path(path) if controller in listed.split(",") else group
    found = []
    for folder in (group, *group.parents):
        with suppress(OSError, ValueError):  # "max" means no limit.
            found.append([int(word) for word in (CGROUPS / controller / folder / name).read_text().split()])
    return found
