"""Runs a scan's tasks on a cluster that shares its file system."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from distributed import KilledWorker, get_worker

from archive_indexer.cluster.connection import RESUME, Cluster
from archive_indexer.cluster.remote import Kept, is_abandoned
from archive_indexer.engine.pool import ATTEMPTS, Abandoned, Workers, WorkersDied
from archive_indexer.engine.tasks import Finished, Report, Runner, Task, run_in_parallel
from archive_indexer.errors import InputError, OutOfResources, UsageError
from archive_indexer.progress import Progress
from archive_indexer.scanning.media import Libraries, installed_version

#: One for all scans, since a scheduler never forgets a topic.
PROGRESS_TOPIC = "archive-indexer-progress"
REPORT_SECONDS = 0.5
_SHARED = "Every worker needs the inputs and the index at the same paths, on a shared file system."

_workers = Kept[None, Workers](lambda _: Workers())


class ClusterRunner(Runner):
    def __init__(self, cluster: Cluster, libraries: Libraries = ()) -> None:
        self._cluster, self._libraries = cluster, libraries
        #: What takes the amount done of each task under way, by a name that no other scan uses.
        self._notes: dict[str, Callable[[int], None]] = {}
        cluster.loop.run(self._follow_progress())

    def require_access(self, inputs: Iterable[Path], scratch: Path) -> None:
        # A new name, so that a folder with the same path on the worker's own disk does not pass.
        folder = scratch / os.urandom(8).hex()
        folder.mkdir()
        stamps = {path: _stamp(path) for path in inputs}
        self._cluster.loop.run(self._cluster.require(_require_access, stamps, folder, self._libraries))

    def at_most(self, workers: Callable[[], int]) -> AbstractContextManager[None]:
        """The budget is for this machine alone."""
        return nullcontext()

    def prepare(self, tasks: Sequence[Task], progress: Progress) -> None:
        """Each worker prepares itself, at its first task."""

    def run(self, tasks: Sequence[Task], new_folder: Callable[[], Path], report: Report) -> Finished:
        cluster = self._cluster

        def start(number: int, task: Task, note: Callable[[int], None]) -> Future[Path]:
            return cluster.loop.start(self._run(task, new_folder(), note, number))

        watch = cluster.loop.start(cluster.watch())
        yield from run_in_parallel(tasks, start, lambda: cluster.threads, report, [watch])

    async def _run(self, task: Task, folder: Path, note: Callable[[int], None], number: int) -> Path:
        name = os.urandom(8).hex()
        self._notes[name] = note
        try:
            sealed: Path = await self._cluster.call(_run_task, task, folder, name, priority=-number)
        except KilledWorker:
            raise OutOfResources(f"{task}: Dask workers keep dying on it. See their logs. {RESUME}") from None
        finally:
            del self._notes[name]
        await self._cluster.survey()  # The work of one that has just joined counts only if it is fit.
        return sealed

    async def _follow_progress(self) -> None:
        def pass_on(event: tuple[float, tuple[str, int]]) -> None:
            name, amount = event[1]
            if note := self._notes.get(name):
                note(amount)

        self._cluster.client.subscribe_topic(PROGRESS_TOPIC, pass_on)


def _stamp(path: Path) -> tuple[int, int]:
    # Opening it makes NFS ask the server, where stat alone may answer from its cache.
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
    return status.st_size, int(status.st_mtime)


def _require_access(stamps: Mapping[Path, tuple[int, int]], new_folder: Path, libraries: Libraries) -> None:
    for name, wanted in libraries:
        if (version := installed_version(name)) != wanted:
            has = f"has {name} {version}" if version else f"lacks {name}"
            raise UsageError(
                f"{has}, and --media needs the same on every machine: pip install {name}=={wanted}"
            )
    for path, expected in stamps.items():
        try:
            found = _stamp(path)
        except OSError as error:
            raise InputError(f"cannot read {path} ({error.strerror}). {_SHARED}") from None
        if found != expected:
            raise InputError(f"sees another file at {path}, or the file is still changing. {_SHARED}")
    try:
        (new_folder / os.urandom(8).hex()).touch()
    except OSError as error:
        raise InputError(f"cannot write to {new_folder.parent} ({error.strerror}). {_SHARED}") from None


def _run_task(task: Task, folder: Path, name: str) -> Path:
    """On a Dask worker. Returns the sealed folder."""
    next_report = 0.0

    def tick(done: int) -> None:
        nonlocal next_report
        if is_abandoned():
            raise Abandoned
        if done and time.monotonic() >= next_report:
            next_report = time.monotonic() + REPORT_SECONDS
            get_worker().log_event(PROGRESS_TOPIC, [name, done])

    def new_folder() -> Path:
        # With a name of this attempt's own, as Dask may run a task twice.
        out = folder / os.urandom(8).hex()
        out.mkdir()
        return out

    try:
        with _workers.use(None) as workers:
            return workers.run(task, new_folder, tick)
    except WorkersDied:
        raise OutOfResources(
            f"{task}: {ATTEMPTS} processes of the Dask worker {get_worker().address} died on it. "
            f"If memory ran out, give the worker fewer --nthreads. {RESUME}"
        ) from None
