"""One spelling for each URL, its host, and the domain under which that was registered.

The spelling is what a browser would request, less what does not choose the page.
`keys.normalise_urls` gives it for many URLs at once.
"""

import re
import string
from functools import cache
from typing import Any

import ada_url

from archive_scanners.web.urls.parameters import is_noise

LONGEST_URL = 8192

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_PARTS = re.compile(r"(https?://)(?:[^/@]*@)?([^/]*?)(\.*)(:\d+)?(/[^?#]*)(?:\?([^#]*))?")
# An escape, or a character that no URL may hold but browsers let through.
_ESCAPES = re.compile(r"%[0-9A-Fa-f]{2}|[\\^`{|}]|%")
_PATH_SESSION = re.compile(
    r";(?:jsessionid|phpsessid|sessionid)=[^/]*|/\((?:[a-z]\([a-z0-9]{24}\))+\)(?=/)", re.I
)


def normalise_url(url: str, base: str | None = None) -> str | None:
    """The normal form of a URL, relative to `base` if given. None unless it is a valid http(s) URL."""
    if len(url) > LONGEST_URL:
        return None
    try:
        parts = _PARTS.match(ada_url.join_url(base, url) if base else ada_url.normalize_url(url))
    except ValueError:
        return None
    if not parts or not parts[2]:
        return None
    scheme, host, dots, port, path, query = parts.groups("")
    path = _ESCAPES.sub(_one_escape, path)
    if (shorter := _PATH_SESSION.sub("", path)) != path or dots:
        # What is left may hold dot segments, or be an address.
        return normalise_url(f"{scheme}{host}{port}{shorter}?{query}")
    if query:
        query = "&".join(each for each in _ESCAPES.sub(_one_escape, query).split("&") if not is_noise(each))
    return f"{scheme}{host}{port}{path}{'?' if query else ''}{query}"


def _one_escape(match: re.Match[str]) -> str:
    found = match[0]
    if len(found) == 1:
        return f"%{ord(found):02X}"
    character = chr(int(found[1:], 16))
    return character if character in _UNRESERVED else found.upper()


def host_of(url: str) -> str:
    """The host name of a normalised URL, without its port."""
    authority = url.split("/", 3)[2]
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


@cache
def _suffixes(international: bool) -> Any:
    """Spelling every international suffix in ASCII triples the time to load the list."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=international)


def registered_domains(hosts: list[str]) -> list[str | None]:
    """An address, a bare name such as localhost, or a public suffix itself is its own domain."""
    suffixes = _suffixes(any("xn--" in host for host in hosts))
    return [host if _is_address(host) else suffixes.privatesuffix(host) or host for host in hosts]


def _is_address(host: str) -> bool:
    return host[-1:] in "]0123456789" and not host.rpartition(".")[2].strip("[]:0123456789abcdef")
