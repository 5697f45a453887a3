"""A host's cookies, after RFC 6265, except that each goes back only to the host that set it.

The Manager keeps the jars, and a schedule takes copies along. So a jar is plain data, which those of
aiohttp and the standard library are not, and only the Manager's clock makes a cookie expire.
"""

import math
import re
from collections import OrderedDict
from typing import NamedTuple

from archive_scanners.web.http import Headers, parse_http_date
from archive_scanners.web.urls.normalise import host_of

MAX_COOKIES = 50
MAX_COOKIE_BYTES = 4096
#: Common servers refuse a header of more than 8 KiB.
MAX_JAR_BYTES = 8000
MAX_JARS = 5000

_MAX_AGE = re.compile(r"-?\d+", re.ASCII)


class Cookie(NamedTuple):
    name: str
    path: str
    value: str
    is_secure: bool
    #: In seconds since 1970.
    expires: float

    @property
    def size(self) -> int:
        return len(f"{self.name}={self.value}; {self.path}".encode())

    def is_for(self, url: str) -> bool:
        path = _path_of(url)
        is_within = path == self.path or path.startswith(self.path.removesuffix("/") + "/")
        return is_within and (url.startswith("https:") or not self.is_secure)


class Jar(NamedTuple):
    #: In the order in which they were last set.
    cookies: tuple[Cookie, ...] = ()

    def header(self, url: str) -> str:
        """The value of `Cookie` for a URL of the jar's host. Empty if there is none."""
        sent = (cookie for cookie in self.cookies if cookie.is_for(url))
        ordered = sorted(sent, key=lambda cookie: (-len(cookie.path), cookie.name))
        return "; ".join(f"{each.name}={each.value}" if each.name else each.value for each in ordered)

    def after(self, url: str, headers: Headers, now: float) -> "Jar":
        """The jar once the URL has answered with these headers. The oldest cookies make room."""
        if not (lines := headers.all("set-cookie")):
            return self
        kept = {(cookie.name, cookie.path): cookie for cookie in self.cookies}
        server_time = parse_http_date(headers.first("date")) or now
        for line in lines:
            if cookie := _read_cookie(line, url, now, server_time):
                kept.pop((cookie.name, cookie.path), None)
                if cookie.expires > now:
                    kept[cookie.name, cookie.path] = cookie
        cookies = tuple(kept.values())[-MAX_COOKIES:]
        while sum(cookie.size for cookie in cookies) > MAX_JAR_BYTES:
            cookies = cookies[1:]
        return Jar(cookies)


class Jars:
    """Those of the hosts that answered last."""

    def __init__(self) -> None:
        self._by_host: OrderedDict[str, Jar] = OrderedDict()

    def of(self, host: str, now: float) -> Jar:
        return Jar(tuple(each for each in self._by_host.get(host, Jar()).cookies if each.expires > now))

    def receive(self, url: str, headers: Headers, now: float) -> None:
        host = host_of(url)
        jar = self.of(host, now).after(url, headers, now)
        self._by_host.pop(host, None)
        if jar.cookies:
            self._by_host[host] = jar
        if len(self._by_host) > MAX_JARS:
            self._by_host.popitem(last=False)


def _read_cookie(line: str, url: str, now: float, server_time: float) -> Cookie | None:
    pair, *rest = line.split(";")
    name, value = pair.split("=", 1) if "=" in pair else ("", pair)
    fields = (each.partition("=") for each in rest)
    attributes = {key.strip().lower(): text.strip() for key, _, text in fields}
    domain = attributes.get("domain", "").lower().removeprefix(".")
    if domain and not f".{host_of(url)}".endswith(f".{domain}"):
        return None
    if not (path := attributes.get("path", "")).startswith("/"):
        path = _path_of(url).rpartition("/")[0] or "/"
    if _MAX_AGE.fullmatch(attributes.get("max-age", "")):
        lifetime = float(attributes["max-age"])
    else:
        until = parse_http_date(attributes.get("expires", ""))
        lifetime = math.inf if until is None else until - server_time
    cookie = Cookie(name.strip(), path, value.strip(), "secure" in attributes, now + lifetime)
    text = cookie.name + cookie.value
    return cookie if text and text.isprintable() and cookie.size <= MAX_COOKIE_BYTES else None


def _path_of(url: str) -> str:
    return "/" + url.split("/", 3)[3].partition("?")[0]
