"""What the HTML of a wiki page points at: other pages, the web and categories."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from archive_scanners.mediawiki.wikitext.external import SCHEMES
from archive_scanners.web.documents.page import one_line
from archive_scanners.web.urls.normalise import LONGEST_URL

#: Gives the title that an href leads to on the same wiki, or None.
TitleOf = Callable[[str], str | None]

_DISAMBIGUATION = 'meta[property="mw:PageProp/disambiguation"], #disambigbox, #disambig'
_TYPED_LINK = re.compile(r"\[\[([^][|{}<>\n]+)(?=\||\]\])")
_NOT_LINKS = frozenset(("mw-file-description", "image", "mw-selflink", "internal"))
_IN_REFERENCES = "ol.references a, .mw-reference-text a, .reference-text a"
_ADDRESS = re.compile(f"(?:(?:{'|'.join(SCHEMES.decode().split())}):)?//[^/?#]", re.IGNORECASE)
#: In `rel` or `class`: a link to another wiki or to a file, which is typed as a title.
_BY_TITLE = re.compile(r"Interwiki|mw:MediaLink|\bextiw\b")
_UNSAFE = re.compile(r'[\0- "|]')


@dataclass
class Mentions:
    #: By title: the anchor, where it is not the title, and whether only templates made the link.
    links: dict[str, tuple[str | None, bool]] = field(default_factory=dict)
    #: The targets of the links in wikitext, as typed. Templates make links of their arguments.
    typed: list[str] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    #: The distinct external links, each with whether it stands in a reference.
    external: dict[tuple[str, bool], None] = field(default_factory=dict)
    #: With their namespace's prefix.
    categories: list[str] = field(default_factory=list)
    is_disambiguation: bool = False


def parsoid_title(href: str) -> str | None:
    """Parsoid starts each link within the wiki with `./`, and gives a red link a query."""
    return unquote(href[2:].partition("#")[0].partition("?")[0]) if href.startswith("./") else None


def read_mentions(tree: LexborHTMLParser, title_of: TitleOf, wikitext: str | None) -> Mentions:
    found = Mentions(is_disambiguation=tree.css_first(_DISAMBIGUATION) is not None)
    made = _made_by_templates(tree)
    cited = {node.mem_id for node in tree.css(_IN_REFERENCES)}
    for node in tree.css("a[href], area[href]"):
        attributes = node.attributes
        href, via_template = attributes["href"] or "", node.mem_id in made
        if not _NOT_LINKS.isdisjoint((attributes.get("class") or "").split()):
            continue
        if url := _external_url(href, f"{attributes.get('rel')} {attributes.get('class')}"):
            found.external[url, node.mem_id in cited] = None
        if title := title_of(href):
            title = title.replace("_", " ")
            if title not in found.links or found.links[title][1] > via_template:
                found.links[title] = _anchor(node, title), via_template
        elif href.startswith(("http://", "https://", "//")) and "Interwiki" not in (
            attributes.get("rel") or ""
        ):
            found.urls.append(f"https:{href}" if href[0] == "/" else href)
    for node in tree.css('link[rel~="mw:PageProp/Category"][href]'):
        if title := title_of(node.attributes["href"] or ""):
            found.categories.append(title)
    if wikitext is None:
        wikitext = "\n".join(node.attributes["data-mw"] or "" for node in tree.css("[data-mw]"))
    found.typed = _TYPED_LINK.findall(wikitext)
    return found


def _external_url(href: str, roles: str) -> str | None:
    """Spelt as the same link in a dump would be."""
    if not _ADDRESS.match(href) or len(href) > LONGEST_URL or _BY_TITLE.search(roles):
        return None
    return _UNSAFE.sub(lambda sign: quote(sign[0]), f"https:{href}" if href[0] == "/" else href)


def _made_by_templates(tree: LexborHTMLParser) -> set[int]:
    """The links in a template's output. Parsoid gives each of its outermost elements the same `about`."""
    calls = {node.attributes["about"] for node in tree.css('[typeof~="mw:Transclusion"][about]')}
    outputs = (node for node in tree.css("[about]") if node.attributes["about"] in calls)
    return {link.mem_id for node in outputs for link in node.css("a, area")}


def _anchor(link: LexborNode, title: str) -> str | None:
    text = one_line(link.text())
    # A link's trail, as in [[kite]]s, is no label.
    is_title = text.lower().startswith(title.lower()) and " " not in text[len(title) :]
    return None if is_title else text or None
