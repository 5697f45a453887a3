"""Makes the next schedule out of the best URLs that are due."""

import math
import time

from archive_indexer.crawl.managing.gate import Gate
from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.managing.window import GRACE, Flight
from archive_indexer.crawl.messages import Request, Schedule
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.corpus import Corpus
from archive_indexer.crawl.storage.entries import QUEUED, REVISIT_PRIORITY, Entry
from archive_indexer.crawl.storage.hosts import Host, Hosts

#: A host's part of a schedule grows by one URL for each this many that it has given. Its first pages
#: tell the most about the order of the rest.
_RAMP = 16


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
        transit: float,
    ) -> None:
        self._settings, self._corpus, self._scheduler, self._hosts = settings, corpus, scheduler, hosts
        self._gate, self._transit = gate, transit
        # A schedule's hosts start together, which would be a burst.
        self._size = 1 if settings.max_rate else settings.bundle_size
        self._serial = 0

    def plan(self, now: float, free_clients: int, room: float) -> Flight | None:
        """Lends hosts to a schedule of at most `room` new pages. None if all their URLs were turned away."""
        count = min(self._size, math.ceil(self._scheduler.count_due(now) / free_clients))
        lent = self._lend(count, least_priority(room))
        offered = [entry for host in lent for entry in self._offer(host, now)]
        chosen, new_pages = [], 0
        for entry in sorted(offered, key=lambda entry: (-entry.priority, entry.id))[: self._size]:
            if entry.state == QUEUED and (not entry.is_new or new_pages < room):
                chosen.append(entry)
                new_pages += entry.is_new
        used = {entry.host for entry in chosen}
        for host in lent:
            if host.id not in used:
                self._scheduler.release(host)
        return self._flight(chosen, [host for host in lent if host.id in used], now) if chosen else None

    def _lend(self, count: int, least: float) -> list[Host]:
        """A host that is slow or untried goes alone, so that it holds up no other."""
        lent: list[Host] = []
        while len(lent) < count and (host := self._scheduler.best_host(least)):
            if lent and not (_is_quick(host) and _is_quick(lent[0])):
                break
            self._scheduler.lend(host)
            lent.append(host)
        return lent

    def _offer(self, host: Host, now: float) -> list[Entry]:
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

    def _flight(self, entries: list[Entry], hosts: list[Host], now: float) -> Flight:
        self._serial += 1
        # The last request may start this late, and then takes no longer than the timeout.
        span = self._transit + GRACE + self._settings.timeout
        requests = tuple(map(self._request, entries))
        schedule = Schedule(self._serial, requests, self._settings.rules, time.time() + span)
        is_slow = (hosts[0].latency or 0) > GRACE
        new_pages = sum(entry.is_new for entry in entries)
        return Flight(schedule, hosts, new_pages, now + (0 if is_slow else GRACE), now + span + self._transit)

    def _request(self, entry: Entry) -> Request:
        is_revisit = entry.checked is not None and not entry.is_for_robots
        capture = self._corpus.capture(entry.id) if is_revisit else None
        delay = self._scheduler.delay(self._hosts[entry.host])
        return Request(entry.id, entry.url, delay, capture.conditions if capture else ())


def _is_quick(host: Host) -> bool:
    return host.latency is not None and host.latency <= GRACE
