"""Commits a response: stores it, settles its URL, and passes on the URLs that it leads to."""

from collections.abc import Callable

from archive_indexer.crawl.managing import retries
from archive_indexer.crawl.managing.discovery import Discovery
from archive_indexer.crawl.managing.gate import Gate
from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.managing.tally import Tally
from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.sitemaps import looks_like_sitemap, parse_sitemap
from archive_indexer.crawl.storage.corpus import Corpus
from archive_indexer.crawl.storage.entries import DONE, FAILED, PAGE, ROBOTS, SITEMAP, Entry, is_robots_txt
from archive_indexer.crawl.storage.hosts import Host, Hosts

#: A page that changes at every visit is due after this share of --revisit.
FASTEST_PACE = 1 / 16
#: A longer pause is told to the user.
_NOTABLE_PAUSE = 30
_CUT = {"length": "cut at --max-bytes", "time": "cut at --timeout"}


class Router:
    def __init__(
        self,
        corpus: Corpus,
        scheduler: Scheduler,
        hosts: Hosts,
        discovery: Discovery,
        gate: Gate,
        tally: Tally,
        warn: Callable[[str], None],
        has_topic: bool,
    ) -> None:
        self._corpus, self._scheduler, self._hosts = corpus, scheduler, hosts
        self._discovery, self._gate, self._tally = discovery, gate, tally
        self._warn, self._has_topic = warn, has_topic

    def route(self, url: str, response: Response, now: float) -> None:
        [entry] = self._corpus.entries([url], PAGE, 0)
        host, is_for_robots = self._hosts[entry.host], entry.is_for_robots
        self._tally.requests += 1
        self._pace(host, entry, response, now)
        if cause := retries.failure(response, is_for_robots, entry.attempts):
            self._fail(host, entry, response, cause, now)
        else:
            self._accept(host, entry, response, now)
        if is_for_robots and entry.state in (DONE, FAILED):
            self._gate.wake(entry, now)

    def _pace(self, host: Host, entry: Entry, response: Response, now: float) -> None:
        host.latency = response.ended - response.started
        pause = retries.host_pause(host, response, entry.attempts)
        if pause:
            host.paused_until = max(host.paused_until, now + pause)
        if pause > _NOTABLE_PAUSE:
            self._warn(f"{host.name} asks to be left alone for {pause:,.0f} s.")
        if host.failures >= retries.MAX_HOST_FAILURES:
            host.place = "given up"
            self._warn(f"{host.name} keeps failing, so its other pages are left for the next run.")

    def _fail(self, host: Host, entry: Entry, response: Response, cause: str, now: float) -> None:
        if response.error is None:
            self._corpus.store_failure(entry, response)
        entry.attempts += 1
        backoff = retries.backoff((entry.attempts - 1) % retries.ATTEMPTS + 1)
        wait = max(backoff, self._scheduler.due(host) - now)
        if retries.may_retry(response, entry.attempts, wait, entry.is_for_robots):
            self._scheduler.retry_at(entry, now + backoff)
        else:
            self._scheduler.move(entry, FAILED, cause)
            self._tally.errors += 1

    def _accept(self, host: Host, entry: Entry, response: Response, now: float) -> None:
        is_revisit, has_changed = entry.checked is not None, self._corpus.store(entry, response)
        entry.kind = self._kind(entry, response)
        entry.checked, entry.attempts, entry.priority = now, 0, 0.0
        is_loop = entry.kind != ROBOTS and self._discovery.leads_back(entry, response.redirect)
        self._scheduler.move(
            entry, DONE, "redirect loop" if is_loop else _problem(entry, response, has_changed)
        )
        self._tally.errors += entry.reason is not None
        if entry.kind == ROBOTS:
            return
        if is_revisit:
            entry.pace = max(entry.pace / 2, FASTEST_PACE) if has_changed else min(entry.pace * 2, 1.0)
            self._tally.changed += has_changed
            self._tally.unchanged += not has_changed
        else:
            host.fetched += 1
        if response.redirect:
            self._discovery.add_redirect(entry, response.redirect)
        if has_changed and 200 <= response.status < 300:
            self._read(entry, response, is_revisit)

    def _kind(self, entry: Entry, response: Response) -> int:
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

    def _read(self, entry: Entry, response: Response, is_revisit: bool) -> None:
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
        if response.links or is_revisit:
            self._discovery.add_links(entry, response.links, response.relevance, is_revisit)


def _problem(entry: Entry, response: Response, has_changed: bool) -> str | None:
    if entry.kind == ROBOTS or response.redirect or (response.status == 304 and not has_changed):
        return None
    if not 200 <= response.status < 300:
        return f"status {response.status}"
    return response.truncated and _CUT.get(response.truncated, retries.BROKE_OFF)
