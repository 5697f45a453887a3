"""Where the server is reached: its own address, or `--public-url` behind a proxy."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

from aiohttp import web
from yarl import URL

from archive_indexer.errors import UsageError

_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{0,5})?")


@dataclass(frozen=True)
class PublicUrl:
    """All three are empty without a proxy."""

    origin: str = ""
    host: str = ""
    #: Percent-encoded, without a slash at its end.
    prefix: str = ""

    @classmethod
    def parse(cls, text: str | None) -> Self:
        if text is None:
            return cls()
        try:
            url = URL(text)
            prefix = url.raw_path.rstrip("/")
            is_plain = not (url.raw_user or url.raw_password or url.raw_query_string or url.raw_fragment)
            host = host_name(url.host_subcomponent or "")
            if url.scheme in ("http", "https") and host and is_plain and "//" not in prefix:
                return cls(str(url.origin()), host, prefix)
        except ValueError:
            pass
        raise UsageError(
            "--public-url takes an http(s) URL with a host and at most a path, such as "
            f"https://example.org/search, not {text!r}."
        )


PUBLIC_URL = web.AppKey("public_url", PublicUrl)


class Site(NamedTuple):
    """Our address as one visitor sees it."""

    #: What makes a link of `url` absolute.
    origin: str
    prefix: str

    @classmethod
    def of(cls, request: web.Request) -> Self:
        public = request.app[PUBLIC_URL]
        return cls(public.origin or f"http://{request.host}", public.prefix)

    def url(self, path: str, /, **parameters: Any) -> str:
        """A link to one of our routes. A list repeats its parameter; None, False and "" leave it out."""
        given = {
            name: "true" if value is True else value
            for name, value in parameters.items()
            if value is not None and value is not False and value != ""
        }
        query = urlencode(given, doseq=True)
        return self.prefix + path + (f"?{query}" if query else "")


def web_url(url: object) -> str | None:
    """A stranger's URL if it may become a link, which only those of http and https may."""
    is_web = isinstance(url, str) and re.fullmatch(r"(?ai)https?://[^\x00-\x20/\\?#][^\x00-\x1f\x7f]*", url)
    return str(url) if is_web else None


def host_name(header: str) -> str | None:
    """The name or address in a Host header, if it is well formed."""
    found = _HOST_HEADER.fullmatch(header.lower())
    return (found[1] or found[2]).removesuffix(".") if found else None


def is_loopback(host: str) -> bool:
    """Looks up no name: a stranger's name may lead to loopback too."""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
