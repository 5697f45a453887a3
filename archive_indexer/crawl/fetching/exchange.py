"""One request and its answer, within the limits of time and size, in the form that a WARC stores.

aiohttp makes and pools the connections. Whatever else it would do unasked is turned off.
"""

import asyncio
import os
import socket
import ssl
import time
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote_from_bytes

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from yarl import URL

from archive_indexer.crawl.fetching.addresses import PrivateAddress, Proxies, check_answers, check_host
from archive_indexer.crawl.messages import FetchRules, Request, Response
from archive_scanners.web.http import MAX_HEAD_BYTES, REDIRECT_STATUSES, header_text
from archive_scanners.web.urls.normalise import host_of, normalise_url

#: Under Apache's five seconds, so that a request seldom meets a connection as it is being closed.
IDLE_SECONDS = 4
MAX_HEADER_BYTES = 64 << 10
MAX_HEADERS = 256

#: RFC 9309 wants at least 500 KiB of a robots.txt read, whatever the cap on pages.
MIN_ROBOTS_BYTES = 512 << 10

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_PRINTABLE = bytes(range(32, 127))
_BROKEN = (aiohttp.ClientError, HttpProcessingError, OSError)


class _Dropped(Exception):
    """The server closed the connection without an answer."""


class _ProxyRefused(Exception):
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


class Sessions:
    """An aiohttp session for each set of hosts that may be private."""

    def __init__(self, resolver: AbstractResolver | None = None, proxies: Proxies | None = None) -> None:
        self._resolver = resolver
        self._proxies = proxies or Proxies()
        # A connection that was opened under one guard must not serve a stricter one.
        self._by_guard: dict[frozenset[str] | None, aiohttp.ClientSession] = {}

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
                raise _ProxyRefused(answer.status)
        return answer

    async def close(self) -> None:
        while self._by_guard:
            await self._by_guard.popitem()[1].close()

    def _session(self, private_hosts: frozenset[str] | None) -> aiohttp.ClientSession:
        if private_hosts not in self._by_guard:
            resolver = GuardedResolver(self._resolver or aiohttp.ThreadedResolver(), private_hosts)
            self._by_guard[private_hosts] = aiohttp.ClientSession(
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
        return self._by_guard[private_hosts]


async def _only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a request at once after these errors, which would break the host's delay."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _Dropped from error


def _trust() -> ssl.SSLContext:
    return _context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(1)
def _context(*_locations: str | None) -> ssl.SSLContext:
    """OpenSSL reads the locations itself. aiohttp's own context has those of the time of its import."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


_FAILURES = (*_BROKEN, ValueError, _Dropped, PrivateAddress, _ProxyRefused)


async def exchange(sessions: Sessions, request: Request, rules: FetchRules, cookies: str) -> Response:
    _, _, authority, target = request.url.split("/", 3)
    headers = {"Host": authority, "User-Agent": rules.user_agent, "Accept": _ACCEPT}
    headers |= {"Accept-Encoding": "gzip", **dict(request.headers)}
    if cookies:
        headers["Cookie"] = cookies
    started, until = time.time(), asyncio.get_running_loop().time() + rules.timeout
    try:
        async with asyncio.timeout_at(until):
            answer = await sessions.get(request.url, headers, rules.private_hosts)
    except _FAILURES as error:
        return Response(request.url_id, started, time.time(), *_explain(error, rules))
    cap = max(rules.max_bytes, MIN_ROBOTS_BYTES) if target == "robots.txt" else rules.max_bytes
    body, truncated = await _read_body(answer, cap, until)
    response = Response(request.url_id, started, time.time())
    if len(head := _head(answer, truncated is not None)) > MAX_HEAD_BYTES:
        return replace(response, error=f"the headers are over {MAX_HEAD_BYTES >> 10} KiB", is_final=True)
    if answer.status < 200:
        return replace(response, error=f"status {answer.status} is no final answer", is_final=True)
    lines = (f"GET /{target} HTTP/1.1", *map(": ".join, headers.items()), "", "")
    return replace(
        response,
        status=answer.status,
        headers=tuple((header_text(name), header_text(value)) for name, value in answer.raw_headers),
        request_head="\r\n".join(lines).encode(),
        head=head,
        body=body,
        truncated=truncated,
        address=answer.address,
        redirect=_location(answer, request.url),
        cookies=cookies,
    )


async def _read_body(answer: Answer, cap: int, until: float) -> tuple[bytes, str | None]:
    """As much as arrives within the limits, and why that is not all."""
    body, truncated = bytearray(), None
    try:
        async with asyncio.timeout_at(until):
            while len(body) <= cap and (piece := await answer.content.readany()):
                body += piece
    except TimeoutError:
        truncated = "time"
    except _BROKEN:
        truncated = "disconnect"
    finally:
        # A connection whose body was read to the end is already back in the pool.
        answer.close()
    return bytes(body[:cap]), "length" if len(body) > cap else truncated


def _head(answer: Answer, is_cut: bool) -> bytes:
    """Headers that no longer describe the stored body are renamed, as Common Crawl does."""
    stale = (b"transfer-encoding", b"content-length") if is_cut else (b"transfer-encoding",)
    major, minor = answer.version or aiohttp.HttpVersion11
    status = f"HTTP/{major}.{minor} {answer.status:03} {answer.reason or ''}"
    lines = [status.encode(errors="surrogateescape")]
    for name, value in answer.raw_headers:
        lines.append(b"%s%s: %s" % (b"X-Crawler-" if name.lower() in stale else b"", name, value))
    return b"\r\n".join(lines) + b"\r\n\r\n"


def _location(answer: Answer, url: str) -> str | None:
    if answer.status in REDIRECT_STATUSES:
        for name, value in answer.raw_headers:
            if name.lower() == b"location" and value.strip():
                # The server gets its own bytes back, whatever their encoding.
                return normalise_url(quote_from_bytes(value.strip(), _PRINTABLE), url)
    return None


def _explain(error: Exception, rules: FetchRules) -> tuple[str, bool]:
    """The cause, and whether it is final. aiohttp's own words may quote a server, or a proxy's password."""
    match error:
        case PrivateAddress():
            return str(error), True
        case TimeoutError():
            return f"no answer within {rules.timeout:g} s", False
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "not valid")
            return f"bad TLS certificate: {cause}", True
        case aiohttp.ClientSSLError() | ssl.SSLError():
            return "the TLS handshake failed", False
        case aiohttp.ClientProxyConnectionError():
            return f"cannot connect to the proxy: {_cause(error)}", False
        case aiohttp.ClientConnectorDNSError():
            return f"cannot resolve {error.host}", False
        case aiohttp.ClientConnectorError():
            return f"cannot connect: {_cause(error)}", False
        case aiohttp.ClientHttpProxyError(status=status) | _ProxyRefused(args=(status,)):
            return f"the proxy answered {status}", False
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return "the answer is not valid HTTP, or its headers are too long", False
        case ValueError():
            return "the URL or a header cannot be sent", True
    return "the connection closed without an answer", False


def _cause(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno else "no address answers"
