"""One wiki: its address and namespaces."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote, urlsplit

MEDIA, FILE, TEMPLATE, CATEGORY = -2, 6, 10, 14

#: Stands in for the address of a dump that gives none; `.invalid` never resolves.
UNKNOWN_BASE_URL = "https://wiki.invalid/wiki/"


@dataclass(frozen=True)
class Namespace:
    id: int
    name: str
    case_sensitive: bool = False


@dataclass(frozen=True)
class Site:
    #: The prefix of article URLs, such as https://en.wikipedia.org/wiki/
    base_url: str
    namespaces: tuple[Namespace, ...] = (Namespace(0, ""),)
    language: str | None = None
    main_page: str | None = None
    dbname: str | None = None

    def __eq__(self, other: object) -> bool:
        """Each task brings its own copy, which a worker's caches compare with theirs again and again."""
        return isinstance(other, Site) and self._spelling == other._spelling

    @cached_property
    def _spelling(self) -> str:
        return repr(self)

    def __hash__(self) -> int:
        """Without the many namespaces, since every title that is read looks up its site's tables."""
        return hash(self.base_url)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def language_code(self) -> str:
        """The language that the dump declares, or else the one that its host starts with."""
        return self.language or self.host.partition(".")[0]

    @property
    def id(self) -> str:
        """Names the wiki across dumps: its host, with the port and path where they are unusual."""
        return self.base_url.partition("://")[2].removesuffix("/wiki/").rstrip("/")


def base_url_of(prefix: str) -> str:
    """The one spelling of a prefix of article URLs. Raises ValueError if it is no http(s) address."""
    parts = urlsplit(prefix.strip().removesuffix("$1"))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"{prefix!r} is not an http or https address")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
    port = "" if parts.port in (None, 80 if parts.scheme == "http" else 443) else f":{parts.port}"
    path = f"{parts.path or '/'}?{parts.query}" if parts.query else f"{parts.path.rstrip('/')}/"
    return f"{parts.scheme}://{host}{port}{quote(path, safe='%;@$!*(),/~:?=&+')}"


def split_main_page_url(url: str) -> tuple[str, str | None]:
    """The prefix of article URLs and the main page's title, from the address of the main page."""
    url = url.strip()
    parts = re.fullmatch(r"(https?:)?(//[^/?#]+)([^#]*).*", url, re.IGNORECASE)
    if not parts:
        return UNKNOWN_BASE_URL, None
    origin, path = (parts[1] or "https:") + parts[2], parts[3]
    if path in ("", "/"):
        return base_url_of(f"{origin}/wiki/"), None
    # A title may hold slashes, so the last one ends the prefix only where nothing else tells.
    split = re.match(
        r"(.*[?&]title=|.*?\.php5?/|.*?/wiki/|[^:]*/)([^&]*)", path if path[0] == "/" else f"/{path}"
    )
    assert split, "the path starts with a slash"
    return base_url_of(origin + split[1]), unquote(split[2]).replace("_", " ") or None
