"""Clients fetch a schedule and return the responses with their links. They keep nothing but connections."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from aiohttp.abc import AbstractResolver

from archive_indexer.crawl.fetching.addresses import Proxies
from archive_indexer.crawl.fetching.exchange import Sessions, exchange
from archive_indexer.crawl.messages import FetchRules, Link, Reply, Request, Response, Schedule
from archive_scanners.web.documents.html.reader import is_html, read_page
from archive_scanners.web.http import HTML_TYPES, PAGE_STATUSES, Headers, decode_body
from archive_scanners.web.urls.normalise import host_of


class Client:
    def __init__(self, resolver: AbstractResolver | None = None, proxies: Proxies | None = None) -> None:
        self._sessions = Sessions(resolver, proxies)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._sessions.close()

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
        due, jar = time.monotonic(), schedule.jars.get(host_of(requests[0].url))
        for request in requests:
            if not await _wait(due, last_start):
                break
            response = await exchange(
                self._sessions, request, schedule.rules, jar.header(request.url) if jar else ""
            )
            jar = jar and jar.after(request.url, Headers(response.headers), response.ended)
            due = time.monotonic() + request.delay
            responses.append(with_links(response, request.url, schedule.rules))
            if _calls_for_pause(response):
                break
        return responses


class Transport:
    """Takes schedules to the clients, and replies back. This one runs the clients in its own process."""

    #: The seconds that a schedule or a reply may take on its way, with the error of a client's clock.
    transit = 2.0

    async def __aenter__(self) -> Self:
        self._client = Client()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._client.close()

    async def carry(self, schedule: Schedule, deliver: Callable[[Reply], None]) -> None:
        """Has a schedule fetched. It may deliver the reply late, twice or never, on the event loop's thread.

        It is cancelled when the schedule is given up, and an exception from it ends the crawl.
        """
        deliver(await self._client.fetch(schedule))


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


def with_links(response: Response, url: str, rules: FetchRules) -> Response:
    """The response with what its HTML says. Anything but a page is returned as it is."""
    headers = Headers(response.headers)
    if (
        response.status not in PAGE_STATUSES
        or (html := _html(response.body, headers, rules.max_bytes)) is None
    ):
        return response
    if rules.topic:
        from archive_indexer.crawl.topic import read_topical

        page, relevance, links = read_topical(html, url, headers, rules.topic)
    else:
        page = read_page(html, url, headers, want_text=False)
        relevance, links = 0.0, tuple(map(Link, page.links))
    return replace(response, is_html=True, redirect=page.refresh, links=tuple(links), relevance=relevance)


def _html(stored: bytes, headers: Headers, max_bytes: int) -> bytes | None:
    media_type = headers.media_type
    if (media_type and media_type not in HTML_TYPES) or (body := decode_body(stored)) is None:
        return None
    return body.data[:max_bytes] if media_type or is_html(body.data) else None
