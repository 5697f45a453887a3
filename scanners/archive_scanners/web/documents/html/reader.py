"""Reads one HTML page: its title, language and directives, and its links with their text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from archive_scanners.web.documents.canonical import canonical_in_head
from archive_scanners.web.documents.charset import find_codec, recode
from archive_scanners.web.documents.html.anchors import read_anchors
from archive_scanners.web.documents.html.genres import declares_forum
from archive_scanners.web.documents.html.main_text import read_main_text
from archive_scanners.web.documents.html.tables import line_up
from archive_scanners.web.documents.html.trim import trim
from archive_scanners.web.documents.page import (
    MAX_ANCHOR_CHARACTERS,
    MAX_TITLE_CHARACTERS,
    Page,
    join_blocks,
    one_line,
    shorten,
    summarise,
    with_anchor,
)
from archive_scanners.web.documents.served import first_language
from archive_scanners.web.http import PRODUCT_TOKEN, Headers, refresh_target, robot_rules
from archive_scanners.web.urls.normalise import host_of, normalise_url

_H1 = re.compile(rb"<[hH]1[\s>]")
# The MIME Sniffing Standard's tags, and those that often start a page's head.
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*(?:<!--.*?-->\s*)?<(?:!doctype\s+)?html|<!--|<(?:!doctype\s+html"
    rb"|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|meta|link|base|frameset)[\s/>])",
    re.IGNORECASE | re.DOTALL,
)
_SNIFFED_BYTES = 4096

_Metas = dict[str, list[str]]

MAX_CACHED_CHARACTERS = 400

_UNENDORSED = frozenset(("nofollow", "ugc", "sponsored"))
_BLANKS = "".join(map(chr, range(33)))
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
# Most links are in their normal form already: a plain host name, and a path without escapes or dot segments.
_PLAIN_LINK = re.compile(
    r"(https?://(?:(?!xn--)[a-z0-9-]{1,63}\.){1,4}[a-z]{2,20})?(?:/[\w~-][\w.,~-]*)*/?", re.ASCII
)
_resolve_cached = lru_cache(1 << 15)(normalise_url)


def is_html(body: bytes) -> bool:
    """Whether a body without a declared type is HTML."""
    sample = body[:_SNIFFED_BYTES]
    return _HTML.match(sample.replace(b"\0", b"").lstrip(b"\xff\xfe")) is not None


def read_page(body: bytes, url: str, headers: Headers, want_text: bool) -> Page:
    """Reads a decoded body that was served at a normalised URL."""
    codec = find_codec(body, headers.charset, host_of(url))
    html = recode(body, codec)
    markup, is_cut = trim(html, want_text)
    tree = LexborHTMLParser(markup)
    metas, base = _metas(tree), _base(tree, url)
    rules = robot_rules(headers, metas.get("robots", []) + metas.get(PRODUCT_TOKEN, []))
    page = Page(
        title=_title(tree, metas, html, want_text),
        language=_language(tree, metas, headers),
        noindex="noindex" in rules,
        nofollow="nofollow" in rules,
        refresh=_refresh(metas, headers, url, base),
        canonical=canonical_in_head(html, base) if want_text else None,
        is_cut=is_cut,
    )
    if not page.nofollow:
        page.links = _read_links(tree, url, base, codec, want_text)
    if want_text and tree.body:
        description = _description(metas)
        blocks = read_main_text(tree.body, declares_forum(url, html), page.title or "", description)
        page.summary, page.text = summarise(blocks, description), join_blocks(line_up(blocks))
        page.anchors = read_anchors(tree.body, blocks)
    return page


def _metas(tree: LexborHTMLParser) -> _Metas:
    """The contents of meta tags by name. Those of `http-equiv` end in a colon, like a header's."""
    metas: _Metas = {}
    for node in tree.tags("meta"):
        attributes = node.attributes
        if content := attributes.get("content"):
            if name := attributes.get("name") or attributes.get("property"):
                metas.setdefault(name.strip().lower(), []).append(content)
            if header := attributes.get("http-equiv"):
                metas.setdefault(f"{header.strip().lower()}:", []).append(content)
    return metas


def _base(tree: LexborHTMLParser, url: str) -> str:
    for node in tree.tags("base"):
        if "href" in node.attributes:
            return normalise_url(node.attributes["href"] or "", url) or url
    return url


def _title(tree: LexborHTMLParser, metas: _Metas, html: bytes, has_text: bool) -> str | None:
    title = _first_text(tree, "title") or one_line(metas.get("og:title", [""])[0])
    if not title and _H1.search(html):
        title = _first_text(tree if has_text else LexborHTMLParser(trim(html, True)[0]), "h1")
    return shorten(title, MAX_TITLE_CHARACTERS) or None


def _description(metas: _Metas) -> str:
    return one_line([*metas.get("description", []), *metas.get("og:description", []), ""][0])


def _first_text(tree: LexborHTMLParser, tag: str) -> str:
    nodes = tree.tags(tag)
    return one_line(nodes[0].text()) if nodes else ""


def _language(tree: LexborHTMLParser, metas: _Metas, headers: Headers) -> str | None:
    root = tree.root.attributes if tree.root else {}
    declared = (root.get("lang"), root.get("xml:lang"), *metas.get("content-language:", ()))
    return first_language(*declared, headers.first("content-language"))


def _refresh(metas: _Metas, headers: Headers, url: str, base: str) -> str | None:
    target = refresh_target(headers.first("refresh"), url)
    target = target or refresh_target(metas.get("refresh:", [""])[0], base)
    return None if target == url else target


def _read_links(
    tree: LexborHTMLParser, url: str, base: str, codec: str, want_anchors: bool
) -> dict[str, str]:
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
            links[target] = with_anchor(known, _anchor(node))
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
    if plain := _PLAIN_LINK.fullmatch(href):
        if not plain[1]:
            return folder[: folder.index("/", 8)] + href
        return href if plain.end(1) < len(href) else f"{href}/"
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
