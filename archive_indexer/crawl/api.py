"""The library's `crawl`, and `explain_crawl`, which tells whether a crawl would fetch a URL."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from archive_indexer.crawl.cookies import Jars
from archive_indexer.crawl.fetching.addresses import PrivateAddress, check_host
from archive_indexer.crawl.fetching.clients import Client, Transport
from archive_indexer.crawl.managing.gate import MAX_ROBOTS_REDIRECTS, why_closed
from archive_indexer.crawl.managing.manager import Manager
from archive_indexer.crawl.messages import Request, Schedule
from archive_indexer.crawl.reporting import CrawlResult, CrawlStatus, Reporter
from archive_indexer.crawl.robots import Robots
from archive_indexer.crawl.seeds import Seeds
from archive_indexer.crawl.settings import Duration, Settings, read_settings
from archive_indexer.crawl.storage.corpus import origin_of
from archive_indexer.crawl.storage.losses import mend_losses
from archive_indexer.crawl.storage.state import State, open_state, pause_text, stored_pause
from archive_indexer.crawl.storage.warcs import WarcFiles
from archive_indexer.errors import InputError, UsageError
from archive_indexer.path_names import PathName, PathNames, require_local
from archive_indexer.progress import Progress
from archive_scanners.web.http import PAGE_STATUSES, Headers
from archive_scanners.web.urls.normalise import host_of, normalise_url

Result = TypeVar("Result")


def crawl(
    seeds: PathNames = (),
    output: PathName = "crawl",
    *,
    seed_files: PathNames = (),
    sitemaps: PathNames = (),
    domains: str | Iterable[str] = (),
    include: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    topic: str | None = None,
    policy: str | None = None,
    clients: int = 8,
    bundle_size: int = 16,
    delay: Duration = 1.0,
    max_rate: float | None = None,
    max_pages: int | None = None,
    max_depth: int | None = None,
    max_time: Duration | None = None,
    max_pages_per_host: int = 100_000,
    revisit: Duration | None = None,
    timeout: Duration = 30.0,
    max_bytes: int | str = "10MB",
    warc_size: int | str = "1GB",
    contact: str | None = None,
    allow_private: bool = False,
    refetch_missing: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[CrawlStatus], None] | None = None,
    transport: Transport | None = None,
) -> CrawlResult:
    """Crawls from the seeds into WARC files in `output`, or continues the crawl that is there.

    The options are those of the command. `progress` gets the warnings, and `watch` the status a few
    times a second, both on another thread. Without a `cluster`, `transport` says where the clients run.
    """
    require_local(output=output)
    settings = read_settings(
        seeds=seeds,
        seed_files=seed_files,
        sitemaps=sitemaps,
        domains=domains,
        include=include,
        exclude=exclude,
        topic=topic,
        policy=policy,
        clients=clients,
        bundle_size=bundle_size,
        delay=delay,
        max_rate=max_rate,
        max_pages=max_pages,
        max_depth=max_depth,
        max_time=max_time,
        max_pages_per_host=max_pages_per_host,
        revisit=revisit,
        timeout=timeout,
        max_bytes=max_bytes,
        warc_size=warc_size,
        contact=contact,
        allow_private=allow_private,
    )
    reporter = Reporter(progress or Progress(), watch)
    _check_seeds(settings, reporter)
    folder = Path(output).expanduser()
    with nullcontext(transport or Transport()) if cluster is None else _on_cluster(cluster) as chosen:
        return _on_own_loop(
            lambda stop: _run_crawl(settings, folder, refetch_missing, chosen, reporter, stop)
        )


@contextmanager
def _on_cluster(address: str) -> Iterator[Transport]:
    from archive_indexer.cluster.connection import connect

    with connect(address) as cluster:
        from archive_indexer.cluster.crawling import ClusterTransport

        yield ClusterTransport(cluster)


def _check_seeds(settings: Settings, reporter: Reporter) -> None:
    seeds = settings.seeds.urls + settings.seeds.sitemaps
    if not seeds:
        raise UsageError("Give at least one seed: a URL, --seeds FILE or --sitemap URL.")
    # Patterns are meant to leave out part of what a sitemap lists.
    unnamed = settings.listed.union(settings.seeds.sitemaps)
    for seed in seeds:
        if refusal := (settings.scope.host_refusal if seed in unnamed else settings.scope.refusal)(seed, 0):
            reporter.warn(f"The seed {seed} is left out: {refusal}.")


async def _run_crawl(
    settings: Settings,
    folder: Path,
    refetch_missing: bool,
    transport: Transport,
    reporter: Reporter,
    stop: threading.Event,
) -> CrawlResult:
    async with transport:
        with open_state(folder) as state:
            warcs = WarcFiles(folder, state, settings.user_agent, settings.warc_size)
            mend_losses(state, warcs, refetch_missing, reporter.warn)
            warcs.finish()
            try:
                manager = Manager(settings, state, warcs, transport, reporter)
                result = manager.summary(folder, await manager.run(stop))
            except BaseException:
                with suppress(OSError, sqlite3.Error):
                    state.rollback()
                    warcs.finish()
                raise
            warcs.finish()
            if not result.pages and result.ended in ("finished", "postponed"):
                state.note(found_nothing=True)
                state.commit()
                raise InputError(_why_no_page(state, result))
    return result


def _why_no_page(state: State, result: CrawlResult) -> str:
    rows = state.execute("SELECT url, reason FROM urls WHERE reason IS NOT NULL ORDER BY id LIMIT 5")
    causes = "".join(f"\n  {url}: {reason}" for url, reason in rows)
    if result.ended == "postponed":
        causes += "".join(f"\n  {host}: paused until {end}" for host, end in list(result.paused.items())[:5])
        return f"No page so far, since the hosts fail or ask for a long pause. Run this again later.{causes}"
    return f"No seed led to a page. Check the seeds and the scope; the same command tries again.{causes}"


@dataclass(frozen=True)
class Explanation:
    #: As it would be requested.
    url: str
    allowed: bool
    rule: str
    #: These two are None unless robots.txt was asked.
    robots_url: str | None = None
    delay: float | None = None


def explain_crawl(url: str, seeds: PathNames = (), output: PathName = "crawl", **options: Any) -> Explanation:
    """Whether `crawl` would fetch the URL, given the same seeds and options. Requests only robots.txt.

    Without seeds, the URL is judged as a link on its own host. `output` is read for the host's pause.
    """
    require_local(output=output)
    options.pop("refetch_missing", None)
    defaults = dict(crawl.__kwdefaults__ or {})
    for name in ("refetch_missing", "cluster", "progress", "watch", "transport"):
        del defaults[name]
    settings = read_settings(seeds=seeds, **defaults | options)
    if not (target := normalise_url(url.strip())):
        raise UsageError(f"--explain takes an http or https URL, not {url!r}.")
    if not settings.seed_hosts:
        root = origin_of(target)
        settings = replace(settings, seeds=Seeds((root,), ()), listed=frozenset({root}))
    return _on_own_loop(lambda stop: _explain(target, settings, Path(output).expanduser(), stop))


async def _explain(url: str, settings: Settings, folder: Path, stop: threading.Event) -> Explanation:
    judge = settings.scope.host_refusal if url in settings.seeds.sitemaps else settings.scope.refusal
    if refusal := judge(url, 0):
        return Explanation(url, False, refusal)
    try:
        check_host(host_of(url), settings.rules.private_hosts)
    except PrivateAddress as error:
        return Explanation(url, False, str(error))
    if until := stored_pause(folder, host_of(url), time.time()):
        return Explanation(url, False, pause_text(host_of(url), until))
    reading = asyncio.create_task(_read_robots(f"{origin_of(url)}robots.txt", settings))
    while not (await asyncio.wait([reading], timeout=0.1))[0]:
        if stop.is_set():
            reading.cancel()
    robots_url, robots = reading.result()
    closed = why_closed(robots, settings.delay)
    allowed, rule = (False, closed[1]) if closed else robots.decide(url)
    return Explanation(url, allowed, rule, robots_url, max(settings.delay, robots.crawl_delay or 0))


async def _read_robots(url: str, settings: Settings) -> tuple[str, Robots]:
    jars = Jars()
    async with Client() as client:
        for hop in range(MAX_ROBOTS_REDIRECTS + 1):
            now, host = time.time(), host_of(url)
            deadline = now + settings.timeout + 60
            schedule = Schedule(
                hop, (Request(0, url, 0),), settings.rules, deadline, {host: jars.of(host, now)}
            )
            [response] = (await client.fetch(schedule)).responses
            jars.receive(url, Headers(response.headers), response.ended)
            if response.status in PAGE_STATUSES or not response.redirect or hop == MAX_ROBOTS_REDIRECTS:
                break
            url = response.redirect
            await asyncio.sleep(settings.delay)
    return url, Robots.from_response(response)


def _on_own_loop(work: Callable[[threading.Event], Coroutine[Any, Any, Result]]) -> Result:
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
