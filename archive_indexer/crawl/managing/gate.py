"""Lets a URL pass once its site's robots.txt is known and allows it.

robots.txt is queued like any URL, and so is each hop of its redirects. Its rules are read from the
Corpus, which is how they outlast a run.
"""

from collections import OrderedDict
from collections.abc import Callable

from archive_indexer.crawl.managing.discovery import Discovery
from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.robots import Robots
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.corpus import (
    BLOCKED,
    FAILED,
    LATER,
    ROBOTS,
    ROBOTS_PRIORITY,
    WAITING,
    Corpus,
    KnownUrl,
    origin_of,
)
from archive_indexer.crawl.storage.state import Hosts
from archive_scanners.web.http import PAGE_STATUSES
from archive_scanners.web.urls.normalise import host_of

ROBOTS_LIFETIME = 86_400
MAX_ROBOTS_REDIRECTS = 5
#: A site that asks for more, and for more than --delay, is skipped.
LONGEST_CRAWL_DELAY = 60
_SITES_HELD = 1000

DISALLOWED = "disallowed by robots.txt"
UNAVAILABLE = "robots.txt unavailable"
TOO_SLOW = "Crawl-delay too long"
HOST_FULL = "beyond --max-pages-per-host"


def why_closed(robots: Robots, delay: float) -> tuple[str, str] | None:
    """If a whole site is closed: the reason to count, and the cause to tell."""
    if robots.is_unavailable:
        return UNAVAILABLE, robots.decide("/").rule
    if (robots.crawl_delay or 0) > max(delay, LONGEST_CRAWL_DELAY):
        return (
            TOO_SLOW,
            f"its Crawl-delay is {robots.crawl_delay:g} s, and only as long a --delay accepts that",
        )
    return None


class Gate:
    def __init__(
        self,
        settings: Settings,
        corpus: Corpus,
        scheduler: Scheduler,
        hosts: Hosts,
        discovery: Discovery,
        warn: Callable[[str], None],
        started: float,
    ) -> None:
        self._settings, self._corpus, self._scheduler, self._hosts = settings, corpus, scheduler, hosts
        self._discovery, self._warn, self._started = discovery, warn, started
        #: By origin: its rules, and when they were fetched.
        self._sites: OrderedDict[str, tuple[Robots, float]] = OrderedDict()
        #: The hosts whose Crawl-delay is of this run.
        self._delay_is_current: set[int] = set()

    def passes(self, entry: KnownUrl, now: float) -> bool:
        """If not, the URL has left its host's queue, for good or until robots.txt is there."""
        if entry.is_for_robots:
            return True
        host = self._hosts[entry.host]
        if entry.is_new and host.fetched >= self._settings.max_pages_per_host:
            self._warn(f"{host.name} has more pages than --max-pages-per-host lets in.")
            self._scheduler.move(entry, BLOCKED, HOST_FULL)
            return False
        found = self._rules(origin_of(entry.url), entry.depth, now)
        if isinstance(found, KnownUrl):
            if found.id != entry.id:
                entry.awaits = found.id
                self._scheduler.move(entry, WAITING)
            return False
        if reason := self._closed(origin_of(entry.url), found):
            self._scheduler.move(entry, BLOCKED, reason)
        elif not found.decide(entry.url).allowed:
            self._scheduler.move(entry, BLOCKED, DISALLOWED)
            self._discovery.try_twin(entry)
        return entry.state != BLOCKED

    def wake(self, fetched: KnownUrl, now: float) -> None:
        """Queues the URLs that waited for a robots.txt, which has now answered or been given up."""
        origins = {}
        for entry in self._corpus.walk(f"state = {WAITING} AND awaits = ?", fetched.id):
            origins[origin_of(entry.url)] = entry.depth
            self._scheduler.enqueue(entry, entry.priority)
        for origin, depth in origins.items():
            found = self._rules(origin, depth, now)
            if isinstance(found, Robots) and (reason := self._closed(origin, found)):
                self._scheduler.block_origin(origin, reason)

    def _closed(self, origin: str, robots: Robots) -> str | None:
        if closed := why_closed(robots, self._settings.delay):
            self._warn(f"{origin} is skipped in this run: {closed[1]}.")
        return closed and closed[0]

    def _rules(self, origin: str, depth: int, now: float) -> Robots | KnownUrl:
        """A site's rules, or else the URL that has been queued to learn them."""
        if (known := self._sites.get(origin)) and self._is_fresh(known[1], now):
            self._sites.move_to_end(origin)
            return known[0]
        found = self._follow(f"{origin}robots.txt", depth + 1, now)
        if isinstance(found, KnownUrl):
            self._request(found)
            return found
        self._sites[origin] = found
        if len(self._sites) > _SITES_HELD:
            self._sites.popitem(last=False)
        self._adopt_delay(origin, found[0])
        return found[0]

    def _follow(self, url: str, depth: int, now: float) -> tuple[Robots, float] | KnownUrl:
        oldest = now
        for _ in range(MAX_ROBOTS_REDIRECTS + 1):
            [hop] = self._corpus.entries([url], ROBOTS, depth)
            if hop.state == FAILED:
                return Robots.unavailable(hop.reason or "no answer"), now
            if hop.checked is None or not self._is_fresh(hop.checked, now):
                return hop
            oldest = min(oldest, hop.checked)
            capture = self._corpus.capture(hop.id)
            if capture and capture.redirect and capture.status not in PAGE_STATUSES:
                url = capture.redirect
            elif response := capture and self._corpus.load(capture):
                return Robots.from_response(response), oldest
            else:
                return hop
        return Robots.allow_all(), oldest

    def _request(self, entry: KnownUrl) -> None:
        self._scheduler.assign_host(entry)
        if entry.state == LATER:
            entry.priority = ROBOTS_PRIORITY
            self._corpus.save(entry)
        else:
            self._scheduler.enqueue(entry, ROBOTS_PRIORITY)

    def _is_fresh(self, fetched: float, now: float) -> bool:
        revisit = self._settings.revisit
        return now - fetched < ROBOTS_LIFETIME and (revisit is None or fetched >= self._started - revisit)

    def _adopt_delay(self, origin: str, robots: Robots) -> None:
        if not why_closed(robots, self._settings.delay):
            host = self._hosts.named(host_of(origin))
            host.crawl_delay = max(
                robots.crawl_delay or 0, host.crawl_delay if host.id in self._delay_is_current else 0
            )
            self._delay_is_current.add(host.id)
            self._hosts.save(host)
