"""What runs on a Dask worker."""

import os
import threading
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from archive_indexer.pipeline.kernels import prepare
from archive_indexer.pipeline.release import scanning_code, step_code
from archive_indexer.pipeline.task import Task
from archive_indexer.progress import Progress
from archive_indexer.version import __version__

REPORT_SECONDS = 1.0

_preparing = threading.Lock()


class OtherRelease(Exception):
    """A worker that joined late runs other code than the parent."""


def release() -> str:
    return f"{__version__} (build {scanning_code()[:6]}{step_code()[:6]})"


def unseen(sizes: Mapping[Path, int]) -> Path | None:
    """The first of the files that this machine cannot read, or sees with another size."""
    return next(
        (path for path, size in sizes.items() if not os.access(path, os.R_OK) or path.stat().st_size != size),
        None,
    )


def can_write_beside(path: Path) -> bool:
    return path.exists() and os.access(path.parent, os.W_OK)


@cache
def _prepared(modules: tuple[str, ...]) -> None:
    prepare(modules, Progress())


def run_task(task: Task, folder: Path, expected_release: str, topic: str, number: int) -> Path:
    """Returns the sealed folder. Its name is this attempt's own, as Dask may run a task twice."""
    from distributed import get_worker

    if release() != expected_release:
        raise OtherRelease(get_worker().address, release())
    with _preparing:
        _prepared(task.modules)
    out, next_report = folder / os.urandom(8).hex(), time.monotonic() + REPORT_SECONDS
    out.mkdir()

    def report(done: int) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + REPORT_SECONDS
            out.stat()  # Raises once the parent has stopped and cleared its scratch folder.
            get_worker().log_event(topic, [number, done])

    task.run(out, report)
    return out
