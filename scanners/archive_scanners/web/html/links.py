"""The URLs that a page links to, with the text of those links."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from archive_scanners.web.html.blocks import one_line, shorten
from archive_scanners.web.urls.normalise import normalise_url

MAX_ANCHOR_CHARACTERS = 300
MAX_CACHED_CHARACTERS = 400

_UNENDORSED = frozenset(("nofollow", "ugc", "sponsored"))
_BLANKS = "".join(map(chr, range(33)))
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_resolve_cached = lru_cache(1 << 15)(normalise_url)


def read_links(tree: LexborHTMLParser, url: str, base: str, codec: str, want_anchors: bool) -> dict[str, str]:
    """Each target other than the page itself, with its distinct anchors on a line each."""
    folder = base[: base.partition("?")[0].rfind("/") + 1]
    links: dict[str, str] = {}
    for node, href in _endorsed(tree):
        address = href.partition("#")[0].strip(_BLANKS)
        target = _resolve(address if address.isascii() else _with_query_in(codec, address), base, folder)
        if target is None or target == url:
            continue
        known = links.setdefault(target, "")
        if want_anchors and len(known) < MAX_ANCHOR_CHARACTERS:
            anchor = _anchor(node)
            if anchor and anchor not in known.split("\n"):
                links[target] = shorten(f"{known}\n{anchor}".lstrip(), MAX_ANCHOR_CHARACTERS)
    return links


def _endorsed(tree: LexborHTMLParser) -> Iterator[tuple[LexborNode, str]]:
    for node in tree.tags("a"):
        attributes = node.attributes
        if "href" in attributes and not ("rel" in attributes and _is_unendorsed(attributes["rel"])):
            yield node, attributes["href"] or ""
    # Frames are among these, since `trim` renames them.
    for node in tree.tags("area"):
        attributes = node.attributes
        href = attributes.get("href") or attributes.get("src")
        if href and not _is_unendorsed(attributes.get("rel")):
            yield node, href


def _is_unendorsed(rel: str | None) -> bool:
    return not _UNENDORSED.isdisjoint((rel or "").lower().replace(",", " ").split())


def _with_query_in(codec: str, href: str) -> str:
    """A browser sends a link's path in UTF-8, but its query in the page's own encoding."""
    if codec.startswith("utf"):
        return href
    path, mark, query = href.partition("?")
    return path + mark + _NOT_ASCII.sub(lambda run: quote(run[0], "", codec, "xmlcharrefreplace"), query)


def _resolve(href: str, base: str, folder: str) -> str | None:
    """The pages of a folder share most of their links, and a link with a path needs no more of the base."""
    if not href:
        return base
    if href[0] == "?" or len(href) + len(folder) > MAX_CACHED_CHARACTERS:
        return normalise_url(href, base)
    if href.startswith(("https://", "http://")):
        return _resolve_cached(href)
    return _resolve_cached(href, folder[: folder.index("/", 8) + 1] if href[0] == "/" else folder)


def _anchor(link: LexborNode) -> str:
    words = []
    for node in link.traverse(include_text=True):
        if node.is_text_node:
            words.append((node.text_content or "")[: 8 * MAX_ANCHOR_CHARACTERS])
        elif node.tag in ("img", "area"):
            words.append(node.attributes.get("alt") or "")
    return one_line(" ".join(words)) or one_line(link.attributes.get("title") or "")
