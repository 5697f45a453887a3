"""Whether a crawl would fetch a URL, and which rule decides. It requests only robots.txt."""

import asyncio
import threading
import time
from dataclasses import dataclass, replace

from archive_indexer.crawl.fetching.addresses import PrivateAddress, check_host
from archive_indexer.crawl.fetching.clients import Client
from archive_indexer.crawl.managing.gate import MAX_ROBOTS_REDIRECTS, closure
from archive_indexer.crawl.messages import Request, Schedule
from archive_indexer.crawl.own_loop import on_own_loop
from archive_indexer.crawl.robots import Robots
from archive_indexer.crawl.seeds import Seeds
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.entries import origin_of
from archive_indexer.errors import UsageError
from archive_scanners.web.urls.normalise import host_of, normalise_url


@dataclass(frozen=True)
class Explanation:
    #: As it would be requested.
    url: str
    allowed: bool
    rule: str
    #: These two are None unless robots.txt was asked.
    robots_url: str | None = None
    delay: float | None = None


def explain(url: str, settings: Settings) -> Explanation:
    """Without seeds, the URL is judged as a link on its own host."""
    if not (target := normalise_url(url.strip())):
        raise UsageError(f"--explain takes an http or https URL, not {url!r}.")
    if not settings.seed_hosts:
        settings = replace(settings, seeds=Seeds((origin_of(target),), ()))
    return on_own_loop(lambda stop: _judge(target, settings, stop))


async def _judge(url: str, settings: Settings, stop: threading.Event) -> Explanation:
    if refusal := settings.scope.refusal(url, 0):
        return Explanation(url, False, refusal)
    try:
        check_host(host_of(url), settings.rules.private_hosts)
    except PrivateAddress as error:
        return Explanation(url, False, str(error))
    reading = asyncio.create_task(_read_robots(f"{origin_of(url)}robots.txt", settings))
    while not (await asyncio.wait([reading], timeout=0.1))[0]:
        if stop.is_set():
            reading.cancel()
    robots_url, robots = reading.result()
    closed = closure(robots, settings.delay)
    allowed, rule = (False, closed[1]) if closed else robots.decide(url)
    return Explanation(url, allowed, rule, robots_url, max(settings.delay, robots.crawl_delay or 0))


async def _read_robots(url: str, settings: Settings) -> tuple[str, Robots]:
    async with Client() as client:
        for hop in range(MAX_ROBOTS_REDIRECTS + 1):
            schedule = Schedule(
                hop, (Request(0, url, 0),), settings.rules, time.time() + settings.timeout + 60
            )
            [response] = (await client.fetch(schedule)).responses
            if response.status == 200 or not response.redirect or hop == MAX_ROBOTS_REDIRECTS:
                break
            url = response.redirect
            await asyncio.sleep(settings.delay)
    return url, Robots.from_response(response)
