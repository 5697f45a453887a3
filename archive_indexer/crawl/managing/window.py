"""The Selective Repeat window through which schedules pass.

Replies may come in any order, but leave the window in serial order, so that pages are committed in the
order in which they were chosen. A schedule that is still unanswered after its grace steps aside, and is
committed whenever it arrives.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from archive_indexer.crawl.messages import Reply, Schedule
from archive_indexer.crawl.storage.hosts import Host

GRACE = 0.5
#: Each client may have this many schedules in all, counting those that have left the window.
MAX_PER_CLIENT = 8


@dataclass(slots=True)
class Flight:
    schedule: Schedule
    hosts: list[Host]
    #: How many of its requests may add a page.
    new_pages: int
    grace_ends: float
    lost_at: float
    reply: Reply | None = None
    arrived: float = 0.0


class Window:
    def __init__(self, width: int) -> None:
        self._width = width
        self._inside: dict[int, Flight] = {}
        self._aside: dict[int, Flight] = {}

    def __len__(self) -> int:
        return len(self._inside) + len(self._aside)

    def __iter__(self) -> Iterator[Flight]:
        return iter([*self._aside.values(), *self._inside.values()])

    @property
    def free(self) -> int:
        return min(self._width - len(self._inside), self._width * MAX_PER_CLIENT - len(self))

    def add(self, flight: Flight) -> None:
        self._inside[flight.schedule.serial] = flight

    def receive(self, reply: Reply, now: float) -> None:
        """Drops a second reply, and one to a schedule that was given up."""
        flight = self._inside.get(reply.serial) or self._aside.get(reply.serial)
        if flight and flight.reply is None:
            flight.reply, flight.arrived = reply, now

    def take(self, now: float) -> list[Flight]:
        """Removes the schedules that can be committed, and those without a reply that are lost."""
        for serial, flight in list(self._inside.items()):
            if flight.reply is None and flight.grace_ends <= now:
                self._aside[serial] = self._inside.pop(serial)
        over = [serial for serial, flight in self._aside.items() if flight.reply or flight.lost_at <= now]
        taken = [self._aside.pop(serial) for serial in sorted(over)]
        while self._inside and self._inside[first := next(iter(self._inside))].reply:
            taken.append(self._inside.pop(first))
        return taken

    def next_event(self) -> float:
        """When `take` may next find something, unless a reply comes first."""
        graces = (flight.grace_ends for flight in self._inside.values() if flight.reply is None)
        return min((*graces, *(flight.lost_at for flight in self._aside.values())), default=math.inf)
