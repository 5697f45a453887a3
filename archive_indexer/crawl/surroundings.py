"""The text around each link of a page."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from archive_scanners.web.html.blocks import one_line
from archive_scanners.web.html.trim import trim
from archive_scanners.web.http.charset import find_codec, recode
from archive_scanners.web.http.head import Headers
from archive_scanners.web.urls.normalise import host_of, normalise_url

#: The characters taken on either side of a link.
REACH = 100
#: Of several links to one URL, this many give their surroundings.
MAX_PLACES = 3

_BLOCKS = {
    *("article", "aside", "blockquote", "dd", "div", "dl", "dt", "footer", "h1", "h2", "h3", "h4", "h5"),
    *("h6", "header", "li", "main", "nav", "ol", "p", "pre", "section", "table", "tr", "ul"),
}


def read_surroundings(body: bytes, url: str, headers: Headers) -> dict[str, str]:
    """By normalised URL: the text before and after its links, within their paragraph, item or row."""
    html = recode(body, find_codec(body, headers.charset, host_of(url)))
    tree = LexborHTMLParser(trim(html, True)[0])
    declared = tree.css_first("base[href]")
    base = (declared and normalise_url(declared.attributes["href"] or "", url)) or url
    text, spans = _flatten(tree.body) if tree.body else ("", [])
    places: dict[str, list[str]] = {}
    for href, start, end in spans:
        if (target := normalise_url(href, base)) and len(places.setdefault(target, [])) < MAX_PLACES:
            places[target].append(_around(text, start, end))
    return {target: "\n".join(filter(None, dict.fromkeys(found))) for target, found in places.items()}


def _flatten(body: LexborNode) -> tuple[str, list[tuple[str, int, int]]]:
    """The text with a line per block, and each link's address, start and end in it."""
    pieces, spans, size = [], [], 0
    # Each open element, with its children still to be read and where its text starts.
    stack = [(body, body.iter(include_text=True), 0)]
    while stack:
        parent, children, start = stack[-1]
        node = next(children, None)
        if node is None:
            stack.pop()
            if parent.tag == "a" and (href := parent.attributes.get("href")):
                spans.append((href, start, size))
            piece = _gap(parent)
        elif node.is_text_node:
            piece = _spaced(node.text_content or "")
        else:
            piece = _gap(node)
            stack.append((node, node.iter(include_text=True), size + len(piece)))
        pieces.append(piece)
        size += len(piece)
    return "".join(pieces), spans


def _gap(element: LexborNode) -> str:
    return "\n" if element.tag in _BLOCKS else " " if element.tag in ("a", "br", "td", "th") else ""


def _spaced(text: str) -> str:
    """Collapses white space, so that indentation takes none of the reach."""
    return " " * text[:1].isspace() + " ".join(text.split()) + " " * text[-1:].isspace()


def _around(text: str, start: int, end: int) -> str:
    before = text[max(0, start - REACH) : start].rpartition("\n")[2]
    after = text[end : end + REACH].partition("\n")[0]
    # A word that was cut could pass for another.
    if len(before) == REACH:
        before = before.split(" ", 1)[-1] if " " in before.rstrip() else before
    if len(after) == REACH:
        after = after.rsplit(" ", 1)[0] if " " in after.lstrip() else after
    return one_line(f"{before} {after}")
