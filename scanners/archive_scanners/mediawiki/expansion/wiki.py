"""The wiki as templates and modules see it, with a record of what they read of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Protocol
from urllib.parse import quote, urlsplit

from archive_scanners.mediawiki import prefixes
from archive_scanners.mediawiki.expansion.cache import SizedCache
from archive_scanners.mediawiki.expansion.escapes import decode_references
from archive_scanners.mediawiki.graph import FLAT_PROJECTS
from archive_scanners.mediawiki.language import Language, language
from archive_scanners.mediawiki.site import CATEGORY, FILE, Site
from archive_scanners.mediawiki.titles import normalise_one

SPECIAL, PROJECT, MEDIAWIKI, MODULE = -1, 4, 8, 828
TITLE_CACHE_BYTES = 16 << 20
#: No longer text is a title, even with a prefix and character references.
LONGEST_TYPED_TITLE = 2000

_FRAGMENT = re.compile(r"(?<!&)#|#(?![0-9]+;|[xX][0-9a-fA-F]+;)")
# A link's percent escapes are decoded before it is read as a title. A title itself may hold none.
_ILLEGAL = re.compile(r"[<>\[\]|{}\x00-\x1f\x7f]|%[0-9a-fA-F]{2}")
_URL_BYTES = ["_" if byte == ord(" ") else quote(bytes([byte]), ";@$!*(),/~:") for byte in range(256)]


class StoredPage(Protocol):
    @property
    def title(self) -> str:
        """With its namespace's prefix, as in the dump."""

    @property
    def page_id(self) -> int | None: ...

    @property
    def redirect(self) -> int | None:
        """The title key of its target."""

    @property
    def is_redirect(self) -> bool: ...

    def source(self) -> str | None:
        """None where the text was not kept. Reading it is dearer than knowing that the page exists."""


class Pages(Protocol):
    def find(self, key: int) -> StoredPage | None: ...


class Title(NamedTuple):
    namespace: int
    #: Without prefix and fragment, and with spaces.
    text: str
    fragment: str
    interwiki: str
    #: 0 for a page of another wiki, and for a bare fragment.
    key: int


#: Stands for the current page where there is none.
NO_PAGE = Title(0, "Qzpage", "", "", 0)


class Reads:
    """What a result depends on, other than its call."""

    __slots__ = ("existence", "markers", "namespace", "now", "sources", "title", "variables")

    def __init__(self) -> None:
        #: Title keys.
        self.existence: set[int] = set()
        self.sources: set[int] = set()
        self.now = False
        #: Whether it used the current page's title, or the namespace alone.
        self.title = self.namespace = False
        #: Whether it used the page's #var variables.
        self.variables = False
        #: The wikitext behind each strip marker that was made for it.
        self.markers: dict[str, str] = {}

    def add(self, other: "Reads") -> None:
        self.existence |= other.existence
        self.sources |= other.sources
        self.markers |= other.markers
        self.now |= other.now
        self.title |= other.title
        self.namespace |= other.namespace
        self.variables |= other.variables


class Wiki:
    def __init__(self, site: Site, pages: Pages, now: datetime) -> None:
        self.site = site
        self.reads = Reads()
        #: The current page, and the wikitext behind its strip markers. The expander sets both.
        self.page = NO_PAGE
        self.markers: dict[str, str] = {}
        self._pages = pages
        self._now = now
        self._articles_have_subpages = prefixes.wikimedia_project(site) not in FLAT_PROJECTS
        self._titles: SizedCache[tuple[str, int], tuple[Title | None]] = SizedCache(TITLE_CACHE_BYTES)

    @cached_property
    def language(self) -> Language:
        return language(self.site.language_code)

    @contextmanager
    def recording(self) -> Iterator[Reads]:
        """Gathers what is read meanwhile, which also counts for the recordings around it."""
        outer, inner = self.reads, Reads()
        self.reads = inner
        try:
            yield inner
        finally:
            outer.add(inner)
            self.reads = outer

    def note(self, reads: Reads) -> None:
        """Counts as read again what a cached result read."""
        self.reads.add(reads)
        self.markers |= reads.markers

    def now(self) -> datetime:
        self.reads.now = True
        return self._now

    def current_title(self) -> Title:
        self.reads.title = True
        return self.page

    def current_namespace(self) -> int:
        self.reads.namespace = True
        return self.page.namespace

    def title(self, text: str, default_namespace: int = 0) -> Title | None:
        if len(text) > LONGEST_TYPED_TITLE:
            return None
        known = self._titles.get((text, default_namespace))
        if known is None:
            # Templates often name the current page, which no other page will ask for.
            if self.page.key and not default_namespace and text.removeprefix(":") == self.prefixed(self.page):
                return self.page
            known = (self._parse_title(text, default_namespace),)
            self._titles.put((text, default_namespace), known, 300 + 4 * len(text))
        return known[0]

    def _parse_title(self, text: str, default_namespace: int) -> Title | None:
        name, *rest = _FRAGMENT.split(text, maxsplit=1) if "#" in text else (text,)
        fragment = " ".join(decode_references(rest[0]).replace("_", " ").split()) if rest else ""
        if _ILLEGAL.search(name):
            return None
        if parsed := normalise_one(name, self.site, default_namespace):
            key, namespace, name = parsed
            return Title(namespace, name, fragment, "", key)
        prefix, colon, name = " ".join(name.replace("_", " ").split()).removeprefix(":").partition(":")
        prefix = prefix.strip().lower()
        if colon and self._meanings.get(prefix) in (prefixes.INTERWIKI, prefixes.LANGUAGE):
            return Title(0, name.strip(), fragment, prefix, 0)
        return Title(0, "", fragment, "", 0) if rest and not (prefix or colon or default_namespace) else None

    def title_in(self, namespace: int, text: str) -> Title | None:
        """As `title`, but a prefix in the text moves it out of no namespace other than the main one."""
        return self.title(f"{self.namespace_name(namespace)}:{text}")

    def prefixed(self, title: Title) -> str:
        prefix = title.interwiki or self.namespace_name(title.namespace)
        return f"{prefix}:{title.text}" if prefix else title.text

    @cached_property
    def _meanings(self) -> dict[str, int]:
        return prefixes.prefix_meanings(self.site)

    @cached_property
    def namespaces(self) -> dict[int, str]:
        """The local name of each namespace, or the English one where the dump gives none."""
        english = {id: name for name, id in reversed(prefixes.ENGLISH_NAMESPACES.items())}
        if self._meanings.get("module") == MODULE:
            english |= {MODULE: "Module", MODULE + 1: "Module talk"}
        return dict(
            sorted((english | {each.id: each.name for each in self.site.namespaces} | {0: ""}).items())
        )

    def namespace_name(self, namespace: int) -> str:
        return self.namespaces.get(namespace, "")

    def namespace_id(self, name: str) -> int | None:
        name = name.replace("_", " ").strip().lower()
        meaning = self._meanings.get(name, prefixes.NO_PREFIX) if name else 0
        return meaning if meaning > prefixes.NO_PREFIX else None

    def has_subpages(self, namespace: int) -> bool:
        """No dump says, so these are the usual settings."""
        if namespace == 0:
            return self._articles_have_subpages
        return namespace > 0 and namespace not in (FILE, CATEGORY)

    @cached_property
    def server(self) -> str:
        """Such as https://en.wikipedia.org"""
        parts = urlsplit(self.site.base_url)
        return f"{parts.scheme}://{parts.netloc}"

    def local_url(self, title: Title, query: str = "") -> str:
        name = url_form(self.prefixed(title))
        if query:
            return f"/w/index.php?title={name}&{query}"
        return self.site.base_url.removeprefix(self.server) + name

    def _find(self, key: int) -> StoredPage | None:
        if not key:
            return None
        self.reads.existence.add(key)
        return self._pages.find(key)

    def exists(self, title: Title) -> bool:
        return self._find(title.key) is not None

    def page_id(self, title: Title) -> int | None:
        page = self._find(title.key)
        return page.page_id if page else None

    def is_redirect(self, title: Title) -> bool:
        page = self._find(title.key)
        return page is not None and page.is_redirect

    def redirect_target(self, title: Title) -> Title | None:
        """None also where the target is not in the dump, which has only its key."""
        page = self._find(title.key)
        target = self._find(page.redirect) if page and page.redirect is not None else None
        return self.title(target.title) if target else None

    def source(self, title: Title) -> str | None:
        if not title.key:
            return None
        self.reads.sources.add(title.key)
        page = self._pages.find(title.key)
        return page.source() if page else None


def url_form(text: str) -> str:
    """Spelled as a title is in an address."""
    return "".join([_URL_BYTES[byte] for byte in text.encode(errors="replace")])
