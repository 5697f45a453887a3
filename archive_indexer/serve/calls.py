"""Runs the handlers' library calls off the event loop, so that a slow one holds up no other."""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from aiohttp import web

from archive_indexer.errors import IndexerError
from archive_indexer.index import Index
from archive_indexer.search.pacing import TooSlow, within
from archive_indexer.serve.following import Follower
from archive_indexer.serve.workers import Workers

_P = ParamSpec("_P")
_T = TypeVar("_T")

#: Calls take turns, since many at once only slow each other. One that lasts gives up its turn and runs on.
#: With workers, there is a turn for each instead.
TURNS, TURN_SECONDS = 4, 0.1
MOST_RUNNING, MOST_WAITING = 32, 512
#: A search that has used this much CPU is given up, and starts again in the lane of the slow ones.
QUICK_SECONDS = 0.03
#: In a large index every search takes longer, so it may also use this many times the lower quartile of
#: recent calls. With the median, slow searches would pass for usual as soon as they were the majority.
TIMES_USUAL, RECENT_CALLS = 6, 32
MOST_WAITING_SLOW = 64


class Overloaded(IndexerError):
    """Becomes a 503."""


class _Lane:
    """A queue of calls, and the bounds on those that run."""

    def __init__(self, turns: int, most_running: int, most_waiting: int) -> None:
        self.waiting, self._most_waiting = 0, most_waiting
        self.running: set[asyncio.Task[Any]] = set()
        self._turns, self._places = asyncio.Semaphore(turns), asyncio.Semaphore(most_running)

    async def run(self, work: Callable[[], Coroutine[Any, Any, _T]]) -> _T:
        """If its client hangs up, a waiting call is dropped, and a running one counts until it ends."""
        await self._wait_for_turn()
        loop, has_turn = asyncio.get_running_loop(), True

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                self._turns.release()

        def end(task: "asyncio.Task[_T]") -> None:
            task.exception()  # Nobody may be left to read it, which asyncio would log.
            timer.cancel()
            end_turn()
            self._places.release()
            self.running.remove(task)

        timer, task = loop.call_later(TURN_SECONDS, end_turn), loop.create_task(work())
        self.running.add(task)
        task.add_done_callback(end)
        await asyncio.wait([task])  # Unlike a plain await, this does not pass a cancellation on.
        return task.result()

    async def _wait_for_turn(self) -> None:
        if self.waiting >= self._most_waiting:
            raise Overloaded("The server has too many requests. Try again in a moment.")
        self.waiting += 1
        try:
            await self._turns.acquire()
            try:
                await self._places.acquire()
            except asyncio.CancelledError:
                self._turns.release()
                raise
        finally:
            self.waiting -= 1


class Calls:
    """Only the event loop's thread may use it, but for `abandon`."""

    def __init__(self, follower: Follower, workers: Workers) -> None:
        self.follower, self._workers = follower, workers
        slow = workers.spares or 1
        self._quick = _Lane(workers.count or TURNS, MOST_RUNNING, MOST_WAITING)
        self._slow = _Lane(slow, slow, MOST_WAITING_SLOW)
        self._pool = ThreadPoolExecutor(MOST_RUNNING + slow, "call")
        self._abandoned = threading.Event()
        self._recent_seconds = deque([0.0] * RECENT_CALLS, RECENT_CALLS)

    @property
    def waiting(self) -> int:
        return self._quick.waiting + self._slow.waiting

    async def run(self, call: Callable[[Index], _T]) -> _T:
        seconds = max(QUICK_SECONDS, TIMES_USUAL * sorted(self._recent_seconds)[RECENT_CALLS // 4])
        try:
            return await self._quick.run(partial(self._answer, call, seconds))
        except TooSlow:
            return await self._slow.run(partial(self._answer, call, math.inf))

    def abandon(self) -> None:
        """Ends all calls with a 503. Only SQL that runs in this process is left to run out."""
        self._abandoned.set()
        self._workers.close()

    async def close(self) -> None:
        """Waits for the running calls."""
        if running := self._quick.running | self._slow.running:
            await asyncio.wait(running)
        self._pool.shutdown()

    async def _answer(self, call: Callable[[Index], _T], seconds: float) -> _T:
        start = time.monotonic()
        with self.follower.held() as index:
            if not (answer := await self._workers.ask(call, index, seconds)):
                loop = asyncio.get_running_loop()
                answer = [await loop.run_in_executor(self._pool, self._answer_here, call, index, seconds)]
        self._recent_seconds.append(time.monotonic() - start)
        return answer[0]

    def _answer_here(self, call: Callable[[Index], _T], index: Index, seconds: float) -> _T:
        try:
            if not self._abandoned.is_set():
                with within(seconds, self._abandoned):
                    return call(index)
        except TooSlow:
            if not self._abandoned.is_set():
                raise
        raise Overloaded("The server is stopping. Try again in a moment.")


CALLS = web.AppKey("calls", Calls)


async def ask(
    request: web.Request, call: Callable[Concatenate[Index, _P], _T], /, *args: _P.args, **keywords: _P.kwargs
) -> _T:
    """The result of `call(index, ...)` on the current generation.

    A handler asks once, so that all it shows is of one generation. `call` is a module's function or a method
    of `Index`, and takes and gives plain data: it may run in another process or twice, and the handle may be
    closed once it returns.
    """
    return await request.app[CALLS].run(partial(_apply, call, args, keywords))


def _apply(call: Callable[..., _T], args: tuple[Any, ...], keywords: dict[str, Any], index: Index) -> _T:
    return call(index, *args, **keywords)
