"""What was decoded for earlier queries, since most queries share a common word with those."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

#: For each table.
KEPT_BYTES = 48 << 20

_T = TypeVar("_T")


class Kept(Generic[_T]):
    """The values that were used last, up to `room` times KEPT_BYTES. Threads may share it."""

    def __init__(self, room: int = 1) -> None:
        self._room, self._bytes = room, 0
        #: With their sizes. The one that was used longest ago comes first.
        self._values: OrderedDict[Hashable, tuple[_T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> _T | None:
        if (found := self._values.get(key)) is None:
            return None
        try:  # noqa: SIM105
            # One step for the interpreter, so a use needs no lock.
            self._values.move_to_end(key)
        except KeyError:
            pass
        return found[0]

    def size_of(self, key: Hashable) -> int:
        return self._values.get(key, (None, 0))[1]

    def put(self, key: Hashable, value: _T, size: int) -> None:
        with self._lock:
            self._bytes += size - self.size_of(key)
            self._values[key] = value, size
            while self._bytes > self._room * KEPT_BYTES:
                self._bytes -= self._values.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
            self._bytes = 0
