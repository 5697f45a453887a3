"""What the Manager and its clients exchange. It is plain data, so a client can run on another machine."""

from dataclasses import dataclass, field
from typing import NamedTuple

from archive_indexer.crawl.cookies import Jar


@dataclass(frozen=True)
class FetchRules:
    user_agent: str
    #: Seconds that one request may take, from connecting to the last byte.
    timeout: float
    #: A body is cut after this many bytes, as sent and again as decoded.
    max_bytes: int
    #: The hosts that may have a loopback, private or link-local address. None allows all.
    private_hosts: frozenset[str] | None
    #: The words of --topic. With any, a page comes back with its relevance and its links' surroundings.
    topic: tuple[str, ...] = ()


class Request(NamedTuple):
    url_id: int
    url: str
    #: Seconds to leave after this request's end before the schedule's next request to the same host.
    delay: float
    #: Such as If-None-Match.
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Schedule:
    """Hosts are fetched side by side, and each host's requests one after the other."""

    serial: int
    requests: tuple[Request, ...]
    rules: FetchRules
    #: A client starts no request that could end later than this, in seconds since 1970.
    deadline: float
    #: By host. A client sends and keeps cookies only for these, and only during the schedule.
    jars: dict[str, Jar] = field(default_factory=dict)


class Link(NamedTuple):
    #: Normalised.
    url: str
    anchor: str = ""
    #: The text around the link, under --topic.
    context: str = ""


@dataclass(frozen=True)
class Response:
    """What came of one request. Redirects are not followed."""

    url_id: int
    #: When the request started and ended, in seconds since 1970.
    started: float
    ended: float
    #: Why there is no HTTP response, if there is none.
    error: str | None = None
    #: Whether trying again is pointless, as with a refused address or a bad certificate.
    is_final: bool = False
    status: int = 0
    headers: tuple[tuple[str, str], ...] = ()
    #: The request's head, and the response's head and body, as a WARC record should hold them.
    request_head: bytes = b""
    head: bytes = b""
    body: bytes = b""
    #: The value for WARC-Truncated, if the body is not whole.
    truncated: str | None = None
    address: str | None = None
    is_html: bool = False
    #: The normalised target of a Location header or of an immediate refresh.
    redirect: str | None = None
    #: Those that may be followed.
    links: tuple[Link, ...] = ()
    #: From 0 to 1, under --topic.
    relevance: float = 0.0
    #: The Cookie header that was sent.
    cookies: str = ""


@dataclass(frozen=True)
class Reply:
    """A request without a response was not made: its deadline had come, or its host had asked for a pause."""

    serial: int
    responses: tuple[Response, ...]
