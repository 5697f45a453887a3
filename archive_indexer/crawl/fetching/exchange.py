"""One request and its answer, within the limits of time and size, in the form that a WARC stores."""

import asyncio
import os
import ssl
import time
from dataclasses import replace
from urllib.parse import quote_from_bytes

import aiohttp
from aiohttp.http import HttpProcessingError

from archive_indexer.crawl.fetching.addresses import PrivateAddress
from archive_indexer.crawl.fetching.connections import Answer, Dropped, Pool, ProxyRefused
from archive_indexer.crawl.messages import FetchRules, Request, Response
from archive_scanners.web.http.head import MAX_HEAD_BYTES
from archive_scanners.web.urls.normalise import normalise_url

#: RFC 9309 wants at least 500 KiB of a robots.txt read, whatever the cap on pages.
MIN_ROBOTS_BYTES = 512 << 10

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_REDIRECTS = (300, 301, 302, 303, 307, 308)
_PRINTABLE = bytes(range(32, 127))
_BROKEN = (aiohttp.ClientError, HttpProcessingError, OSError)
_FAILURES = (*_BROKEN, ValueError, Dropped, PrivateAddress, ProxyRefused)


async def exchange(pool: Pool, request: Request, rules: FetchRules) -> Response:
    _, _, authority, target = request.url.split("/", 3)
    headers = {"Host": authority, "User-Agent": rules.user_agent, "Accept": _ACCEPT}
    headers |= {"Accept-Encoding": "gzip", **dict(request.headers)}
    started, until = time.time(), asyncio.get_running_loop().time() + rules.timeout
    try:
        async with asyncio.timeout_at(until):
            answer = await pool.get(request.url, headers, rules.private_hosts)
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
        headers=tuple((_text(name), _text(value)) for name, value in answer.raw_headers),
        request_head="\r\n".join(lines).encode(),
        head=head,
        body=body,
        truncated=truncated,
        address=answer.address,
        redirect=_location(answer, request.url),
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


def _text(field: bytes) -> str:
    try:
        return field.decode()
    except UnicodeDecodeError:
        return field.decode("latin-1")


def _location(answer: Answer, url: str) -> str | None:
    if answer.status in _REDIRECTS:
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
        case aiohttp.ClientHttpProxyError(status=status) | ProxyRefused(args=(status,)):
            return f"the proxy answered {status}", False
        case aiohttp.ClientResponseError() | HttpProcessingError():
            return "the answer is not valid HTTP, or its headers are too long", False
        case ValueError():
            return "the URL or a header cannot be sent", True
    return "the connection closed without an answer", False


def _cause(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno else "no address answers"
