"""A pool of HTTP connections, with everything that aiohttp would do unasked turned off."""

import os
import socket
import ssl
from functools import lru_cache

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from yarl import URL

from archive_indexer.crawl.fetching.addresses import check_answers, check_host
from archive_indexer.crawl.fetching.proxies import Proxies
from archive_scanners.web.urls.normalise import host_of

#: Under Apache's five seconds, so that a request seldom meets a connection as it is being closed.
IDLE_SECONDS = 4
MAX_HEADER_BYTES = 64 << 10
MAX_HEADERS = 256


class Dropped(Exception):
    """The server closed the connection without an answer."""


class ProxyRefused(Exception):
    """The proxy answered for itself, with this status."""


class GuardedResolver(AbstractResolver):
    """Checks the very answers that a connection is made from, so a second look-up cannot differ."""

    def __init__(self, resolver: AbstractResolver, private_hosts: frozenset[str] | None) -> None:
        self._resolver, self._private_hosts = resolver, private_hosts

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        answers = await self._resolver.resolve(host, port, family)
        check_answers(host, [answer["host"] for answer in answers], self._private_hosts)
        return answers

    async def close(self) -> None:
        await self._resolver.close()


class Answer(aiohttp.ClientResponse):
    """Notes the server's address, which is gone once a short body has freed the connection."""

    address: str | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        if connection.transport and (peer := connection.transport.get_extra_info("peername")):
            self.address = peer[0]
        return await super().start(connection)


class Pool:
    def __init__(self, resolver: AbstractResolver | None = None, proxies: Proxies | None = None) -> None:
        self._resolver = resolver
        self._proxies = proxies or Proxies()
        # A connection that was opened under one guard must not serve a stricter one.
        self._sessions: dict[frozenset[str] | None, aiohttp.ClientSession] = {}

    async def get(self, url: str, headers: dict[str, str], private_hosts: frozenset[str] | None) -> Answer:
        """Sends one request and waits for the head of its answer."""
        check_host(host_of(url), private_hosts)
        proxy = self._proxies.for_url(url)
        # With a proxy, the only name resolved here is the proxy's own, which may well be private.
        answer = await self._session(None if proxy else private_hosts).get(
            URL(url, encoded=True),
            headers=headers,
            allow_redirects=False,
            proxy=proxy,
            ssl=_trust() if url.startswith("https") else True,
        )
        assert isinstance(answer, Answer)
        if proxy:
            answer.address = None
            if answer.status == 407:
                answer.close()
                raise ProxyRefused(answer.status)
        return answer

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _session(self, private_hosts: frozenset[str] | None) -> aiohttp.ClientSession:
        if private_hosts not in self._sessions:
            resolver = GuardedResolver(self._resolver or aiohttp.ThreadedResolver(), private_hosts)
            self._sessions[private_hosts] = aiohttp.ClientSession(
                # Schedules bound the connections. A wait for one would count against a request's timeout.
                connector=aiohttp.TCPConnector(resolver=resolver, limit=0, keepalive_timeout=IDLE_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                response_class=Answer,
                middlewares=(_only_once,),
                max_line_size=MAX_HEADER_BYTES,
                max_field_size=MAX_HEADER_BYTES,
                max_headers=MAX_HEADERS,
            )
        return self._sessions[private_hosts]


async def _only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a request at once after these errors, which would break the host's delay."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise Dropped from error


def _trust() -> ssl.SSLContext:
    return _context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(1)
def _context(*_locations: str | None) -> ssl.SSLContext:
    """OpenSSL reads the locations itself. aiohttp's own context has those of the time of its import."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context
