"""What the rest of the scan needs to know about one wiki."""

from dataclasses import dataclass
from urllib.parse import urlsplit

FILE, TEMPLATE, CATEGORY = 6, 10, 14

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

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def id(self) -> str:
        """Names the wiki across dumps: its host, with the port and path where they are unusual."""
        return self.base_url.partition("://")[2].removesuffix("/wiki/").rstrip("/")
