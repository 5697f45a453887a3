"""Runs a coroutine for a caller that is not async, and lets Ctrl-C end it cleanly."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

Result = TypeVar("Result")


def on_own_loop(work: Callable[[threading.Event], Coroutine[Any, Any, Result]]) -> Result:
    """Runs on another thread, so the caller may have a loop, and Ctrl-C cannot strike inside a commit.

    Ctrl-C sets the event that `work` is given, and is raised once that has ended. A second does not wait.
    """
    stop, outcome = threading.Event(), Future[Result]()

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(work(stop)))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="crawl", daemon=True).start()
    try:
        _wait_for(outcome)
    except BaseException:
        stop.set()
        _wait_for(outcome)
        raise
    return outcome.result()


def _wait_for(outcome: Future[Any]) -> None:
    # A signal may land on any thread, and then it does not end a wait of the main one.
    while not outcome.done():
        wait([outcome], 0.1)
