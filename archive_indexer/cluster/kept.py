"""What the threads of a Dask worker share, and give back once no task has used it for a while."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

IDLE_SECONDS = 20


class Closable(Protocol):
    def close(self) -> None: ...


Key = TypeVar("Key", bound=Hashable)
Resource = TypeVar("Resource", bound=Closable)


class Kept(Generic[Key, Resource]):
    def __init__(self, make: Callable[[Key], Resource]) -> None:
        self._make, self._lock = make, threading.Lock()
        self._open: dict[Key, Resource] = {}
        self._users: Counter[Key] = Counter()
        self._timers: dict[Key, threading.Timer] = {}

    @contextmanager
    def use(self, key: Key) -> Iterator[Resource]:
        with self._lock:
            if timer := self._timers.pop(key, None):
                timer.cancel()
            if key not in self._open:
                self._open[key] = self._make(key)
            self._users[key] += 1
        try:
            yield self._open[key]
        finally:
            with self._lock:
                self._users[key] -= 1
                if not self._users[key]:
                    timer = self._timers[key] = threading.Timer(IDLE_SECONDS, self._expire, [key])
                    timer.daemon = True
                    timer.start()

    def _expire(self, key: Key) -> None:
        with self._lock:
            if self._timers.get(key) is threading.current_thread():
                del self._timers[key], self._users[key]
                self._open.pop(key).close()
