"""Takes the wiki's own page out of what mwoffliner, Kiwix's scraper, has made of it over the years."""

import re
from calendar import timegm
from contextlib import suppress
from functools import lru_cache
from time import strptime
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from archive_scanners.mediawiki.rendered.zim.container import Entry, Zim

#: Where the scraper puts the list of a selection's pages, or a redirect to the main page.
INDEX_PATHS = ("index", "index.htm", "index.html")

_FOOTER = '.zim-footer, div[style*="dashed"][style*="clear"]'
_CATEGORIES = ".mwo-catlinks li, #catlinks li"
_ADDED = (
    "#titleHeading, #firstHeading, h1.article-header, h1.section-heading, h1:has(> #title_0), "
    ".pcs-edit-section-link-container, .pcs-collapse-table-collapsed-container, "
    ".pcs-collapse-table-collapsed-bottom, #pcs > header, .mw-ui-icon, span.subpages, "
    ".mwo-catlinks, details#categories, #catlinks, sup:has(> a[href^='#cite_note'])"
)
_NAVIGATION = ".navbox, .vertical-navbox, .sidebar, .metadata, .NavFrame, [role=navigation]"
_REFRESH = re.compile(r"""[\d.\s]*[;,]\s*(?:url\s*=\s*)?(['"]?)(.*?)\1\s*""", re.IGNORECASE | re.DOTALL)
# A title may hold a colon too, as in "Help:Contents".
_ELSEWHERE = re.compile(r"[#/]|[A-Za-z][\w+.-]*://|(?:mailto|tel|geo|news|urn|data|javascript):|$")


class Origin(NamedTuple):
    """What the footer says of a page."""

    url: str | None = None
    revision_id: int | None = None
    #: The start of the day of that revision, in seconds since 1970.
    timestamp: int | None = None


def day_in(text: str) -> int | None:
    if found := re.search(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return timegm(strptime(found[0], "%Y-%m-%d"))
    if found := re.search(r"\w+ \d\d?, \d{4}", text):  # As in footers until 2016.
        with suppress(ValueError):
            return timegm(strptime(found[0], "%B %d, %Y"))
    return None


def title_of_entry(entry: Entry) -> str:
    """The path has the wiki's spelling, where the title may be shortened or styled, as "iPod" is.

    Until 2018, though, paths ended in .html and had lost their slashes.
    """
    is_title = entry.path.endswith((".html", ".htm")) or _flat(entry.title) == entry.path
    return (entry.title if is_title else entry.path).replace("_", " ")


def _flat(title: str) -> str:
    return title.replace(" ", "_").replace("/", "_")


def _resolved(source: str, href: str) -> str:
    """As in a browser. `normpath` and `urljoin` would drop the empty segment in the title .hack//Sign."""
    segments = source.split("/")[:-1]
    for segment in unquote(href.partition("#")[0]).split("/"):
        if segment == "..":
            del segments[-1:]
        elif segment != ".":
            segments.append(segment)
    return "/".join(segments)


class Titles:
    """Finds the title of the page that a relative link leads to."""

    def __init__(self, zim: Zim) -> None:
        self._zim = zim
        self._at = lru_cache(1 << 14)(self._look_up)

    def of(self, href: str, source: Entry, tooltip: str | None = None) -> str | None:
        if _ELSEWHERE.match(href):
            return None
        namespace, _, path = _resolved(f"{source.namespace}/{source.path}", href).partition("/")
        if namespace != source.namespace:
            return None
        # MediaWiki's tooltip is the target's title, which spares nearly every search of the directory.
        if tooltip and path.replace(" ", "_") in (tooltip.replace(" ", "_"), f"{_flat(tooltip)}.html"):
            return tooltip
        return self._at(path)

    def _look_up(self, path: str) -> str | None:
        entry = self._zim.find(self._zim.articles, path)
        if entry is None:  # Another input may have the page.
            return path.partition("?")[0].removesuffix(".html")
        return title_of_entry(entry) if self._zim.is_page(self._zim.followed(entry)) else None


class ScrapedPage:
    def __init__(self, html: bytes) -> None:
        # Since 2016 the footer stands between two comments, whatever its own markup.
        start, end = html.rfind(b"<!--htdig_noindex-->"), html.rfind(b"<!--/htdig_noindex-->")
        if 0 <= start < end:
            html = b'%b<div class="zim-footer">%b</div>%b' % (html[:start], html[start:end], html[end:])
        self._tree = tree = LexborHTMLParser(html.decode(errors="replace"))
        self._content = tree.css_first("#mw-content-text") or tree.body
        self._footer = next((node for node in tree.css(_FOOTER) if _is_footer(node)), None)

    @property
    def refresh(self) -> str | None:
        """The href of a redirect that is written as a page, as those to a section are."""
        node = self._tree.css_first('head > meta[http-equiv="refresh" i]')
        found = node and _REFRESH.fullmatch(node.attributes.get("content") or "")
        return found[2] if found else None

    @property
    def is_placeholder(self) -> bool:
        """Whether it stands for a page that the scraper failed to fetch."""
        return self._tree.css_first('link[href$="download_error_placeholder.css"]') is not None

    @property
    def is_mediawiki(self) -> bool:
        return self._tree.css_first("#mw-content-text, .mw-parser-output, .mw-body, .mediawiki") is not None

    @property
    def language(self) -> str | None:
        node = self._tree.css_first("html[lang], #mw-content-text[lang]")
        return node.attributes["lang"] or None if node else None

    @property
    def canonical_url(self) -> str | None:
        node = self._tree.css_first('link[rel="canonical"][href^="http"]')
        return node.attributes["href"] if node else None

    @property
    def origin(self) -> Origin:
        if not self._footer or not (link := self._footer.css_first("a[href]")):
            return Origin()
        url = link.attributes["href"] or ""
        revision = re.search(r"[?&]oldid=(\d{1,18})$", url)
        day = day_in(link.attributes.get("title") or self._footer.text())
        return Origin(re.sub(r"[?&]oldid=\w*$", "", url), int(revision[1]) if revision else None, day)

    @property
    def categories(self) -> list[str]:
        return [f"Category:{node.text().strip()}" for node in self._tree.css(_CATEGORIES)]

    def unwrap(self) -> tuple[str, dict[str, str | None]]:
        """The wiki's HTML, and the tooltip of each href in it. Nothing else can be asked afterwards."""
        if self._content is None:
            return "", {}
        for node in [*([self._footer] if self._footer else []), *self._content.css(_ADDED)]:
            node.decompose(recursive=False)
        # These fold sections and tables for small screens, and may hide them until a script runs.
        for node in self._content.css("details[data-level], summary.section-heading"):
            node.unwrap()
        for node in self._content.css("section[style], .pcs-collapse-table-content[style]"):
            del node.attrs["style"]
        # Earlier scrapers kept of a formula only its image.
        for node in self._content.css("img.tex, img[class*=mwe-math-fallback]:not(.mwe-math-element *)"):
            if formula := LexborHTMLParser(f'<span class="mwe-math-element">{node.html}').css_first("span"):
                node.replace_with(formula)
        # The scraper removes the marks of templates' output, but nobody types a navigation box.
        for node in self._content.css(_NAVIGATION):
            node.attrs["typeof"], node.attrs["about"] = "mw:Transclusion", "#box"
        links = (node.attributes for node in self._content.css("a[href][title]"))
        return self._content.html or "", {link["href"] or "": link["title"] for link in links}


def _is_footer(node: LexborNode) -> bool:
    style, classes = (node.attributes.get(name) or "" for name in ("style", "class"))
    return "zim-footer" in classes or "linear-gradient(180deg" in style
