"""Lets a caller give up a search that turns out slow, so as to run it where it holds up no other."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_limits: ContextVar[tuple[float, Event | None] | None] = ContextVar("limits", default=None)


class TooSlow(Exception):
    """The handle stays usable."""


@contextmanager
def within(seconds: float, stop: Event | None = None) -> Iterator[None]:
    """Searches in the block raise `TooSlow` once this thread has used that much CPU, or `stop` is set."""
    token = _limits.set((time.thread_time() + seconds, stop))
    try:
        yield
    finally:
        _limits.reset(token)


def check_pace() -> None:
    if limits := _limits.get():
        deadline, stop = limits
        if time.thread_time() > deadline or (stop and stop.is_set()):
            raise TooSlow
