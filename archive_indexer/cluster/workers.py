"""Runs calls on a cluster's workers, and examines each worker that joins."""

import asyncio
import os
import pickle
import time
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from archive_indexer.cluster import failures
from archive_indexer.cluster.loop import LoopThread
from archive_indexer.cluster.remote import packed, require_unchanged
from archive_indexer.errors import IndexerError

SURVEY_SECONDS = 0.25
#: A scheduler or worker that is silent for this long counts as gone.
ANSWER_SECONDS = 30
#: How long a run lasts without any worker, since one may be restarting.
NEXT_WORKER_SECONDS = 30


class Answer(NamedTuple):
    """What a worker gave when it was examined, or its error, and when that arrived on our monotonic clock."""

    value: Any
    arrived: float


class Cluster:
    """Its coroutines run on `loop`."""

    def __init__(self, client: Any, address: str, loop: LoopThread) -> None:
        self.client, self.loop, self._address = client, loop, address
        #: Those that are fit, by address.
        self.workers: dict[str, Answer] = {}
        self.threads = 0
        self._examination = packed(require_unchanged)
        self._surveying = asyncio.Lock()

    async def require(self, examine: Callable[..., Any], *arguments: object) -> None:
        """Calls this on each worker, now and when one joins. Its error completes "The Dask worker …"."""
        async with self._surveying:
            self._examination, self.workers = packed(examine, *arguments), {}
        await self.survey()

    async def call(self, function: Callable[..., Any], *arguments: object, **placing: Any) -> Any:
        """The result of a Dask task. Cancelling the call abandons the task."""
        try:
            key = f"archive_indexer-{os.urandom(16).hex()}"
            future = self.client.submit(pickle.loads, packed(function, *arguments), key=key, **placing)
            try:
                return await future
            finally:
                future.release()
        except Exception:
            await self.survey()  # An unfit worker or a lost scheduler is the better explanation.
            raise

    async def watch(self) -> NoReturn:
        """Raises once the cluster can no longer do the work."""
        while True:
            await self.wait_for_workers(NEXT_WORKER_SECONDS)
            await asyncio.sleep(SURVEY_SECONDS)

    async def wait_for_workers(self, patience: float) -> None:
        give_up = time.monotonic() + patience
        await self.survey()
        while not self.workers:
            if time.monotonic() > give_up:
                raise failures.no_workers(self._address)
            await asyncio.sleep(SURVEY_SECONDS)
            await self.survey()

    async def survey(self) -> None:
        """Brings `workers` and `threads` up to date."""
        async with self._surveying:
            threads = await self._threads()
            joined = sorted(threads.keys() - self.workers.keys())
            answers = await asyncio.gather(*map(self._examine, joined))
            found = self.workers | dict(zip(joined, answers, strict=True))
            if any(isinstance(answer.value, Exception) for answer in answers):
                threads = await self._threads()  # A worker that died meanwhile is no fault.
            found = {worker: answer for worker, answer in found.items() if worker in threads}
            for worker, answer in found.items():
                if isinstance(answer.value, Exception):
                    raise _refusal(worker, answer.value)
            self.workers, self.threads = found, sum(threads.values())

    async def _threads(self) -> dict[str, int]:
        if self.client.status != "running":
            raise failures.scheduler_lost(self._address)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return dict(await self.client.nthreads())
        except (OSError, RuntimeError):
            raise failures.scheduler_lost(self._address) from None

    async def _examine(self, worker: str) -> Answer:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                value = (await self.client.run(pickle.loads, self._examination, workers=[worker]))[worker]
        except Exception as error:
            value = error
        return Answer(value, time.monotonic())


def _refusal(worker: str, error: Exception) -> IndexerError:
    if isinstance(error, IndexerError):
        return type(error)(f"The Dask worker {worker} {error}")
    return (
        failures.silent_worker(worker) if isinstance(error, OSError) else failures.unfit_worker(worker, error)
    )
