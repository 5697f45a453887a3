"""Schedules: how they are made from the best URLs that are due, and the window through which they pass.

The window is that of Selective Repeat. Replies may come in any order, but leave it in serial order, so that
pages are committed in the order in which they were chosen. A schedule that is still unanswered after its
grace steps aside, and is committed whenever it arrives.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from archive_indexer.crawl.cookies import Jars
from archive_indexer.crawl.managing.gate import Gate
from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.messages import Reply, Request, Schedule
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.corpus import QUEUED, REVISIT_PRIORITY, Corpus, KnownUrl
from archive_indexer.crawl.storage.state import Host, Hosts

GRACE = 0.5
#: Each client may have this many schedules in all, counting those that have left the window.
MAX_PER_CLIENT = 8

#: A host's part of a schedule grows by one URL for each this many that it has given. Its first pages
#: tell the most about the order of the rest.
_RAMP = 16


@dataclass(slots=True)
class SentSchedule:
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
        self._inside: dict[int, SentSchedule] = {}
        self._aside: dict[int, SentSchedule] = {}

    def __len__(self) -> int:
        return len(self._inside) + len(self._aside)

    def __iter__(self) -> Iterator[SentSchedule]:
        return iter([*self._aside.values(), *self._inside.values()])

    @property
    def free(self) -> int:
        return min(self._width - len(self._inside), self._width * MAX_PER_CLIENT - len(self))

    def add(self, sent: SentSchedule) -> None:
        self._inside[sent.schedule.serial] = sent

    def receive(self, reply: Reply, now: float) -> None:
        """Drops a second reply, and one to a schedule that was given up."""
        sent = self._inside.get(reply.serial) or self._aside.get(reply.serial)
        if sent and sent.reply is None:
            sent.reply, sent.arrived = reply, now

    def take(self, now: float) -> list[SentSchedule]:
        """Removes the schedules that can be committed, and those without a reply that are lost."""
        for serial, sent in list(self._inside.items()):
            if sent.reply is None and sent.grace_ends <= now:
                self._aside[serial] = self._inside.pop(serial)
        over = [serial for serial, sent in self._aside.items() if sent.reply or sent.lost_at <= now]
        taken = [self._aside.pop(serial) for serial in sorted(over)]
        while self._inside and self._inside[first := next(iter(self._inside))].reply:
            taken.append(self._inside.pop(first))
        return taken

    def next_event(self) -> float:
        """When `take` may next find something, unless a reply comes first."""
        graces = (sent.grace_ends for sent in self._inside.values() if sent.reply is None)
        return min((*graces, *(sent.lost_at for sent in self._aside.values())), default=math.inf)


def least_priority(room: float) -> float:
    """Without room for new pages, there are still revisits and their robots.txt."""
    return -math.inf if room > 0 else REVISIT_PRIORITY


class Planner:
    def __init__(
        self,
        settings: Settings,
        corpus: Corpus,
        scheduler: Scheduler,
        hosts: Hosts,
        gate: Gate,
        jars: Jars,
        transit: float,
    ) -> None:
        self._settings, self._corpus, self._scheduler, self._hosts = settings, corpus, scheduler, hosts
        self._gate, self._jars, self._transit = gate, jars, transit
        # A schedule's hosts start together, which would be a burst.
        self._size = 1 if settings.max_rate else settings.bundle_size
        self._serial = 0

    def plan(self, now: float, free_clients: int, room: float) -> SentSchedule | None:
        """Reserves hosts for a schedule of at most `room` new pages. None if all their URLs are refused."""
        count = min(self._size, math.ceil(self._scheduler.count_due(now) / free_clients))
        reserved = self._reserve(count, least_priority(room))
        available = [entry for host in reserved for entry in self._next_urls(host, now)]
        chosen, new_pages = [], 0
        for entry in sorted(available, key=lambda entry: (-entry.priority, entry.id))[: self._size]:
            if entry.state == QUEUED and (not entry.is_new or new_pages < room):
                chosen.append(entry)
                new_pages += entry.is_new
        used = {entry.host for entry in chosen}
        for host in reserved:
            if host.id not in used:
                self._scheduler.release(host)
        return self._schedule(chosen, [host for host in reserved if host.id in used], now) if chosen else None

    def _reserve(self, count: int, least: float) -> list[Host]:
        """A host that is slow or untried goes alone, so that it holds up no other."""
        reserved: list[Host] = []
        while len(reserved) < count and (host := self._scheduler.best_host(least)):
            if reserved and not (_is_quick(host) and _is_quick(reserved[0])):
                break
            self._scheduler.reserve(host)
            reserved.append(host)
        return reserved

    def _next_urls(self, host: Host, now: float) -> list[KnownUrl]:
        best = self._scheduler.best_of(host, self._share(host))
        if best and best[0].is_for_robots:
            best = best[:1]
        passed = [entry for entry in best if self._gate.passes(entry, now)]
        # The gate may just have learnt of a Crawl-delay.
        return passed[: self._share(host)] if self._scheduler.due(host) <= now else []

    def _share(self, host: Host) -> int:
        """As many URLs as the host can be expected to give well within the grace."""
        if host.latency is None:
            return 1
        in_time = int(GRACE / 2 / (self._scheduler.delay(host) + host.latency + 1e-6))
        left = self._settings.max_pages_per_host - host.fetched
        return max(1, min(self._size, in_time, 1 + host.fetched // _RAMP, left))

    def _schedule(self, entries: list[KnownUrl], hosts: list[Host], now: float) -> SentSchedule:
        self._serial += 1
        # The last request may start this late, and then takes no longer than the timeout.
        span = self._transit + GRACE + self._settings.timeout
        requests = tuple(map(self._request, entries))
        jars = {host.name: self._jars.of(host.name, now) for host in hosts}
        schedule = Schedule(self._serial, requests, self._settings.rules, time.time() + span, jars)
        is_slow = (hosts[0].latency or 0) > GRACE
        new_pages = sum(entry.is_new for entry in entries)
        return SentSchedule(
            schedule, hosts, new_pages, now + (0 if is_slow else GRACE), now + span + self._transit
        )

    def _request(self, entry: KnownUrl) -> Request:
        is_revisit = entry.checked is not None and not entry.is_for_robots
        capture = self._corpus.capture(entry.id) if is_revisit else None
        delay = self._scheduler.delay(self._hosts[entry.host])
        return Request(entry.id, entry.url, delay, capture.conditions if capture else ())


def _is_quick(host: Host) -> bool:
    return host.latency is not None and host.latency <= GRACE
