"""Runs the handlers' library calls off the event loop, so that a slow one holds up no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from aiohttp import web

from archive_indexer.errors import IndexerError
from archive_indexer.index import Index
from archive_indexer.serve.following import Follower
from archive_indexer.serve.workers import Workers

_P = ParamSpec("_P")
_T = TypeVar("_T")

#: Calls take turns, since many at once only slow each other. One that lasts gives up its turn and runs on.
#: With workers, there is a turn for each instead.
TURNS, TURN_SECONDS = 4, 0.1
MOST_RUNNING, MOST_WAITING = 32, 512


class Overloaded(IndexerError):
    """Becomes a 503."""


class Calls:
    """Only the event loop's thread may use it."""

    def __init__(self, follower: Follower, workers: Workers) -> None:
        self.follower, self._workers = follower, workers
        self.waiting = 0
        self._pool = ThreadPoolExecutor(MOST_RUNNING, "call")
        self._turns = asyncio.Semaphore(workers.count or TURNS)
        self._threads = asyncio.Semaphore(MOST_RUNNING)

    async def run(self, call: Callable[[Index], _T]) -> _T:
        """If its client hangs up, a waiting call is dropped, and a running one counts until it ends."""
        await self._wait_for_turn()
        loop, has_turn = asyncio.get_running_loop(), True

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                self._turns.release()

        def end(future: "asyncio.Future[_T]") -> None:
            future.exception()  # Nobody may be left to read it, which asyncio would log.
            timer.cancel()
            end_turn()
            self._threads.release()

        timer = loop.call_later(TURN_SECONDS, end_turn)
        future = loop.run_in_executor(self._pool, self._on_current, call)
        future.add_done_callback(end)
        await asyncio.wait([future])  # Unlike a plain await, this does not pass a cancellation on.
        return future.result()

    def close(self) -> None:
        """Waits for the running calls."""
        self._pool.shutdown()

    async def _wait_for_turn(self) -> None:
        if self.waiting >= MOST_WAITING:
            raise Overloaded("The server has too many requests. Try again in a moment.")
        self.waiting += 1
        try:
            await self._turns.acquire()
            try:
                await self._threads.acquire()
            except asyncio.CancelledError:
                self._turns.release()
                raise
        finally:
            self.waiting -= 1

    def _on_current(self, call: Callable[[Index], _T]) -> _T:
        with self.follower.held() as index:
            return self._workers.run(call, index)


CALLS = web.AppKey("calls", Calls)


async def ask(
    request: web.Request, call: Callable[Concatenate[Index, _P], _T], /, *args: _P.args, **keywords: _P.kwargs
) -> _T:
    """The result of `call(index, ...)` on the current generation.

    A handler asks once, so that all it shows is of one generation. `call` is a module's function or a method
    of `Index`, and takes and gives plain data: it may run in another process, and the handle may be closed
    once it returns.
    """
    return await request.app[CALLS].run(partial(_apply, call, args, keywords))


def _apply(call: Callable[..., _T], args: tuple[Any, ...], keywords: dict[str, Any], index: Index) -> _T:
    return call(index, *args, **keywords)
