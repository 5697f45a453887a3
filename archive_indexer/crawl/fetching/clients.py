"""Fetches a schedule and returns the responses. A client keeps nothing but open connections."""

import asyncio
import time
from typing import Self

from aiohttp.abc import AbstractResolver

from archive_indexer.crawl.fetching.connections import Pool
from archive_indexer.crawl.fetching.exchange import exchange
from archive_indexer.crawl.fetching.outlinks import with_links
from archive_indexer.crawl.fetching.proxies import Proxies
from archive_indexer.crawl.messages import Reply, Request, Response, Schedule
from archive_scanners.web.urls.normalise import host_of


class Client:
    def __init__(self, resolver: AbstractResolver | None = None, proxies: Proxies | None = None) -> None:
        self._pool = Pool(resolver, proxies)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._pool.close()

    async def fetch(self, schedule: Schedule) -> Reply:
        """The responses, in the schedule's order. What a server does wrong is in them, never raised."""
        by_host: dict[str, list[Request]] = {}
        for request in schedule.requests:
            by_host.setdefault(host_of(request.url), []).append(request)
        visits = await asyncio.gather(*(self._visit(requests, schedule) for requests in by_host.values()))
        by_id = {response.url_id: response for responses in visits for response in responses}
        in_order = (by_id[request.url_id] for request in schedule.requests if request.url_id in by_id)
        return Reply(schedule.serial, tuple(in_order))

    async def _visit(self, requests: list[Request], schedule: Schedule) -> list[Response]:
        responses = []
        last_start = schedule.deadline - schedule.rules.timeout
        due = time.monotonic()
        for request in requests:
            if not await _wait(due, last_start):
                break
            response = await exchange(self._pool, request, schedule.rules)
            due = time.monotonic() + request.delay
            responses.append(with_links(response, request.url, schedule.rules))
            if _calls_for_pause(response):
                break
        return responses


async def _wait(due: float, last_start: float) -> bool:
    """Sleeps until a time on the monotonic clock. False, at once, if that is after the last start."""
    while (left := due - time.monotonic()) > 0:
        if time.time() + left > last_start:
            return False
        await asyncio.sleep(left)
    return time.time() <= last_start


def _calls_for_pause(response: Response) -> bool:
    return (
        response.error is not None
        or response.status in (429, 503)
        or response.truncated in ("time", "disconnect")
        or any(name.lower() == "retry-after" for name, _ in response.headers)
    )
