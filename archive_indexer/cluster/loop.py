"""An event loop on a thread of its own."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

Result = TypeVar("Result")
CLOSE_SECONDS = 1


class LoopThread:
    def __init__(self) -> None:
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        # Failures that matter come back through `start`. The rest are of connections that are given up.
        self._loop.set_exception_handler(lambda loop, context: None)
        self.thread = threading.Thread(target=self._serve, name="cluster", daemon=True)
        self.thread.start()

    def start(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        """Cancelling the future cancels the work."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        future = self.start(work)
        try:
            # A signal may land on any thread, and then it does not end a wait of the main one.
            while not future.done():
                wait([future], 0.1)
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        """Cancels all that still runs."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self.thread.join(CLOSE_SECONDS)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())
