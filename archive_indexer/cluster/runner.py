"""Runs a scan's tasks on a cluster that shares its file system."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from distributed import KilledWorker, wait
from distributed.comm import CommClosedError

from archive_indexer.cluster import remote
from archive_indexer.cluster.connection import (
    NEXT_WORKER_SECONDS,
    other_release,
    require_workers,
    scheduler_lost,
)
from archive_indexer.errors import InputError, OutOfResources
from archive_indexer.pipeline.runner import Finished, Report, Runner
from archive_indexer.pipeline.task import Task
from archive_indexer.progress import Progress

SHARED = "Every worker needs the inputs and the index at the same paths as here, on a shared file system."
POLL_SECONDS = 1


class ClusterRunner(Runner):
    def __init__(self, client: Any) -> None:
        self._client = client

    def require_access(self, inputs: Iterable[Path], scratch: Path) -> None:
        client = self._client
        for worker, path in client.run(remote.unseen, {path: path.stat().st_size for path in inputs}).items():
            if path:
                raise InputError(f"{path}: the Dask worker {worker} cannot see it. {SHARED}")
        # A new name, so that a folder of the same path on the worker's own disk does not pass.
        token = scratch / os.urandom(8).hex()
        token.touch()
        for worker, can_write in client.run(remote.can_write_beside, token).items():
            if not can_write:
                raise InputError(
                    f"{scratch}: the Dask worker {worker} cannot see it or write to it. {SHARED}"
                )

    def prepare(self, tasks: Sequence[Task], progress: Progress) -> None:
        """Each worker prepares itself, at its first task."""

    def run(self, tasks: Sequence[Task], new_folder: Callable[[], Path], report: Report) -> Finished:
        client, topic = self._client, f"archive-indexer-{os.urandom(8).hex()}"
        waiting, amounts = iter(enumerate(tasks)), dict[int, int]()
        running: dict[Any, int] = {}
        client.subscribe_topic(topic, lambda event: amounts.update([event[1]]))
        try:
            while True:
                # Twice what runs at once, so that no worker waits for this process.
                room = 2 * require_workers(client, NEXT_WORKER_SECONDS) - len(running)
                for number, task in islice(waiting, max(0, room)):
                    arguments = (task, new_folder(), remote.release(), topic, number)
                    running[client.submit(remote.run_task, *arguments, pure=False, priority=-number)] = number
                if not running:
                    return
                with suppress(TimeoutError):
                    wait(list(running), POLL_SECONDS, "FIRST_COMPLETED")
                for future, number in list(running.items()):
                    if future.done():
                        del running[future]
                        yield number, _result(future, tasks[number])
                    elif number in amounts:
                        report(number, amounts[number])
        except (CancelledError, ConnectionError, CommClosedError):
            raise scheduler_lost() from None


def _result(future: Any, task: Task) -> Path:
    try:
        return Path(future.result())
    except remote.OtherRelease as error:
        raise other_release(*error.args) from None
    except KilledWorker:
        raise OutOfResources(
            f"{task}: Dask workers keep dying on it. Give them a higher --memory-limit. "
            "The next run resumes from the finished work."
        ) from None
