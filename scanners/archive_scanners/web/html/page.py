"""Reads one HTML page."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser

from archive_scanners.web.html.blocks import join_blocks, one_line, shorten, summarise
from archive_scanners.web.html.directives import PRODUCT_TOKEN, refresh_target, robot_rules
from archive_scanners.web.html.links import read_links
from archive_scanners.web.html.text import read_blocks
from archive_scanners.web.html.trim import trim
from archive_scanners.web.http.charset import find_codec, recode
from archive_scanners.web.http.head import Headers
from archive_scanners.web.urls.normalise import host_of, normalise_url

MAX_TITLE_CHARACTERS = 500

_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,4})\s*(?:[,;]|$)")
_H1 = re.compile(rb"<[hH]1[\s>]")

_Metas = dict[str, list[str]]


@dataclass
class Page:
    title: str | None = None
    language: str | None = None
    noindex: bool = False
    nofollow: bool = False
    #: The other URL that an immediate refresh leads to.
    refresh: str | None = None
    #: The normalised URLs that may be followed, with their anchors if text is wanted.
    links: dict[str, str] = field(default_factory=dict)
    summary: str = ""
    text: str = ""
    #: The page has more tags than are read.
    is_cut: bool = False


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
        is_cut=is_cut,
    )
    if not page.nofollow:
        page.links = read_links(tree, url, base, codec, want_text)
    if want_text and tree.body:
        blocks = read_blocks(tree.body)
        description = [*metas.get("description", []), *metas.get("og:description", []), ""][0]
        page.summary, page.text = summarise(blocks, one_line(description)), join_blocks(blocks)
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


def _first_text(tree: LexborHTMLParser, tag: str) -> str:
    nodes = tree.tags(tag)
    return one_line(nodes[0].text()) if nodes else ""


def _language(tree: LexborHTMLParser, metas: _Metas, headers: Headers) -> str | None:
    root = tree.root.attributes if tree.root else {}
    declared = (root.get("lang"), root.get("xml:lang"), *metas.get("content-language:", ()))
    for value in (*declared, headers.first("content-language")):
        if value and (found := _LANGUAGE.match(value)):
            return found[1].replace("_", "-")
    return None


def _refresh(metas: _Metas, headers: Headers, url: str, base: str) -> str | None:
    target = refresh_target(headers.first("refresh"), url)
    target = target or refresh_target(metas.get("refresh:", [""])[0], base)
    return None if target == url else target
