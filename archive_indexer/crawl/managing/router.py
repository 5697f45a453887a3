"""Commits a response: stores it, settles its URL, and passes on the URLs that it leads to.

If the request failed, it decides when to try again and how long to leave the host alone.
"""

from collections.abc import Callable

from archive_indexer.crawl.managing.detours import LOOP, Detours
from archive_indexer.crawl.managing.discovery import Discovery
from archive_indexer.crawl.managing.gate import Gate
from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.reporting import Tally
from archive_indexer.crawl.sitemaps import looks_like_sitemap, parse_sitemap
from archive_indexer.crawl.storage.corpus import (
    DONE,
    FAILED,
    PAGE,
    ROBOTS,
    SITEMAP,
    Corpus,
    KnownUrl,
    is_robots_txt,
)
from archive_indexer.crawl.storage.state import LONGEST_PAUSE, Host, Hosts, pause_text
from archive_indexer.politeness import asked_pause
from archive_scanners.web.http import PAGE_STATUSES, Headers

#: A page that changes at every visit is due after this share of --revisit.
FASTEST_PACE = 1 / 16
#: A longer pause is told to the user.
NOTABLE_PAUSE = 30
_CUT = {"length": "cut at --max-bytes", "time": "cut at --timeout"}

ATTEMPTS = 3
#: The wait before the first retry. It doubles from there.
FIRST_WAIT = 1.0
#: After this many different URLs in a row, a busy or unreachable host is left for the next run.
MAX_HOST_FAILURES = 10
#: All the tries at one robots.txt, with their waits, should fit into this many seconds.
ROBOTS_RETRY_SECONDS = 50
BROKE_OFF = "the transfer broke off"
_MAX_DOUBLINGS = 3
_BUSY = (429, 503)
_TEMPORARY = (408, 429, 500, 502, 503, 504)


class Router:
    def __init__(
        self,
        corpus: Corpus,
        scheduler: Scheduler,
        hosts: Hosts,
        discovery: Discovery,
        detours: Detours,
        gate: Gate,
        tally: Tally,
        warn: Callable[[str], None],
        has_topic: bool,
    ) -> None:
        self._corpus, self._scheduler, self._hosts = corpus, scheduler, hosts
        self._discovery, self._gate, self._tally = discovery, gate, tally
        self._detours, self._warn, self._has_topic = detours, warn, has_topic

    def route(self, url: str, response: Response, now: float) -> None:
        [entry] = self._corpus.entries([url], PAGE, 0)
        host, is_for_robots = self._hosts[entry.host], entry.is_for_robots
        self._tally.requests += 1
        self._pace(host, entry, response, now)
        is_repeat = self._detours.note(entry, response, now)
        if cause := _failure(response, is_for_robots, entry.attempts):
            self._fail(host, entry, response, cause, now)
        elif response.redirect == url and self._detours.has_new_cookies(entry, now):
            # It stays queued, and a revisit can still find the page unchanged.
            self._corpus.store_failure(entry, response)
        else:
            self._accept(host, entry, response, is_repeat, now)
        if is_for_robots and entry.state in (DONE, FAILED):
            self._gate.wake(entry, now)

    def _pace(self, host: Host, entry: KnownUrl, response: Response, now: float) -> None:
        host.latency = response.ended - response.started
        pause = _host_pause(host, response, entry.attempts)
        if pause:
            host.paused_until = max(host.paused_until, now + pause)
        if pause > NOTABLE_PAUSE:
            self._warn(f"{pause_text(host.name, host.paused_until)}.")
        if host.failures >= MAX_HOST_FAILURES:
            host.place = "given up"
            self._warn(f"{host.name} keeps failing, so its other pages are left for the next run.")

    def _fail(self, host: Host, entry: KnownUrl, response: Response, cause: str, now: float) -> None:
        if response.error is None:
            self._corpus.store_failure(entry, response)
        entry.attempts += 1
        backoff = _backoff((entry.attempts - 1) % ATTEMPTS + 1)
        wait = max(backoff, self._scheduler.due(host) - now)
        if may_retry(response, entry.attempts, wait, entry.is_for_robots):
            self._scheduler.retry_at(entry, now + backoff)
        else:
            self._scheduler.move(entry, FAILED, cause)
            self._tally.errors += 1

    def _accept(self, host: Host, entry: KnownUrl, response: Response, is_repeat: bool, now: float) -> None:
        was_known = bool(response.redirect and self._corpus.capture(entry.id))
        is_revisit, has_changed = entry.checked is not None, self._corpus.store(entry, response)
        entry.kind = self._kind(entry, response)
        entry.checked, entry.attempts, entry.priority = now, 0, 0.0
        self._scheduler.move(entry, DONE, _problem(entry, response, has_changed))
        if entry.kind != ROBOTS:
            if not is_repeat:
                self._count(host, entry, is_revisit, has_changed)
            if response.redirect:
                self._discovery.add_redirect(entry, response.redirect)
            elif 400 <= response.status < 500:
                self._discovery.try_twin(entry)
            if has_changed and 200 <= response.status < 300:
                self._read(entry, response, is_revisit)
        if response.redirect and self._detours.closes_loop(entry, was_known, now) and entry.kind != ROBOTS:
            self._scheduler.move(entry, DONE, LOOP)
        self._tally.errors += entry.reason is not None

    def _count(self, host: Host, entry: KnownUrl, is_revisit: bool, has_changed: bool) -> None:
        if not is_revisit:
            host.fetched += 1
        else:
            entry.pace = max(entry.pace / 2, FASTEST_PACE) if has_changed else min(entry.pace * 2, 1.0)
            self._tally.changed += has_changed
            self._tally.unchanged += not has_changed

    def _kind(self, entry: KnownUrl, response: Response) -> int:
        if entry.is_for_robots:
            # Many sites redirect robots.txt to their home page, which must not be fetched again.
            is_page = entry.kind != ROBOTS or (response.is_html and not is_robots_txt(entry.url))
            if not is_page or self._discovery.refusal(entry):
                return ROBOTS
            return SITEMAP if entry.kind == SITEMAP else PAGE
        if response.is_html and entry.kind == PAGE:
            return PAGE
        if response.is_html and entry.hops and not looks_like_sitemap(response):
            # Sites redirect a missing sitemap to a page, whose links would otherwise never be followed.
            self._warn(f"A sitemap leads to {entry.url}, which is a page.")
            return PAGE
        return SITEMAP if entry.depth == 0 and looks_like_sitemap(response) else entry.kind

    def _read(self, entry: KnownUrl, response: Response, is_revisit: bool) -> None:
        if entry.kind == SITEMAP:
            pages, sitemaps = parse_sitemap(response.body)
            if not pages and not sitemaps:
                self._warn(f"{entry.url} is no sitemap, or lists no URL.")
            self._discovery.add_seeds(pages, PAGE)
            self._discovery.add_seeds(sitemaps, SITEMAP, entry.hops + 1)
            return
        if not response.redirect:
            self._tally.new_pages += not entry.is_page
            entry.is_page, entry.relevance = 1, response.relevance if self._has_topic else None
            self._corpus.save(entry)
        if response.links or is_revisit:
            self._discovery.add_links(entry, response.links, response.relevance, is_revisit)


def _problem(entry: KnownUrl, response: Response, has_changed: bool) -> str | None:
    if entry.kind == ROBOTS or response.redirect or (response.status == 304 and not has_changed):
        return None
    if not 200 <= response.status < 300:
        return f"status {response.status}"
    return response.truncated and _CUT.get(response.truncated, BROKE_OFF)


def _failure(response: Response, is_for_robots: bool, earlier_attempts: int) -> str | None:
    """What went wrong, if the response says nothing lasting about its URL."""
    if response.error is not None:
        return response.error
    if not is_for_robots:
        # The last try keeps as much of the page as it got.
        if (
            response.truncated == "disconnect"
            and response.status in PAGE_STATUSES
            and (earlier_attempts + 1) % ATTEMPTS
        ):
            return BROKE_OFF
        return f"status {response.status}" if response.status in _TEMPORARY else None
    if response.status == 429 or response.status >= 500:
        return f"status {response.status}"
    return BROKE_OFF if response.truncated in ("time", "disconnect") else None


def _backoff(failures: int) -> float:
    return FIRST_WAIT * (1 << min(failures - 1, _MAX_DOUBLINGS))


def _host_pause(host: Host, response: Response, earlier_attempts: int) -> float:
    """Counts a response for or against its host, and gives the seconds for which to leave it alone."""
    is_busy = response.status in _BUSY
    if not is_busy and response.error is None:
        host.failures = 0
    elif not earlier_attempts and not response.is_final:
        host.failures += 1
    asked = retry_after(response) if response.status >= 300 else None
    if asked is not None:
        return asked
    # One URL that never answers is no reason to slow down. Several in a row are.
    if is_busy or (response.error is not None and host.failures >= ATTEMPTS):
        return _backoff(earlier_attempts % ATTEMPTS + 1 if earlier_attempts else host.failures)
    return 0.0


def may_retry(response: Response, attempts: int, wait: float, is_for_robots: bool) -> bool:
    """`attempts` counts those of earlier runs too, each of which has its own few."""
    made = attempts % ATTEMPTS
    if response.is_final or not made:
        return False
    return not is_for_robots or (response.ended - response.started + wait) * (made + 1) < ROBOTS_RETRY_SECONDS


def retry_after(response: Response) -> float | None:
    """The seconds for which the server asks to be left alone, from the response's end."""
    asked = asked_pause(Headers(response.headers), response.ended)
    return None if asked is None else min(asked, LONGEST_PAUSE)
