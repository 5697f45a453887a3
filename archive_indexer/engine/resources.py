"""The cores, memory and temporary disk that a scan may use."""

import math
import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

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
CGROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Resources:
    workers: int
    database_threads: int
    database_bytes: int
    temp_dir: Path | None


def plan_resources(
    workers: int | None, memory: int | str | None, temp_dir: PathName | None, helper_bytes: int = 0
) -> Resources:
    """`helper_bytes` is for a process that each worker starts. The least budget has room for one."""
    require_positive(workers=workers)
    require_plain_folder(temp_dir)
    budget = _default_budget() if memory is None else _chosen_budget(memory)
    if budget < LEAST_BYTES:
        raise UsageError(f"--memory {memory} is too little. The least that works is {LEAST_BYTES // MB}MB.")
    cores = workers or usable_cores()
    spare = budget - COORDINATOR_BYTES
    fitting = min(cores, spare // (WORKER_BYTES + helper_bytes))
    folder = None if temp_dir is None else _writable(Path(temp_dir))
    return Resources(fitting, fitting, int(spare * DATABASE_SHARE), folder)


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


def _default_budget() -> int:
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    allowed = min(
        [machine, *(limit for (limit,) in _limits("memory.max") + _limits("memory/memory.limit_in_bytes"))]
    )
    if allowed < LEAST_BYTES:
        raise OutOfResources(
            f"This machine allows {allowed // MB}MB of memory; a scan needs {LEAST_BYTES // MB}MB."
        )
    return max(LEAST_BYTES, int(allowed * DEFAULT_SHARE))


def _limits(name: str) -> list[list[int]]:
    """The numbers in a file of this process's control group and of each group above it."""
    group = Path()
    with suppress(OSError, IndexError):
        group = Path(re.findall(r"^0::/(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)[0])
    found = []
    for folder in (group, *group.parents):
        with suppress(OSError, ValueError):  # "max" means no limit.
            found.append([int(word) for word in (CGROUPS / folder / name).read_text().split()])
    return found
