"""HTML that is safe by construction: whatever is not already `Html` is escaped on its way in."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from importlib.resources import files

_LONGEST_NAME = 120
_LONGEST_LINK = 2000
_WEB_URL = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE | re.ASCII)
#: Of the format characters, these joiners and the soft hyphen are part of spelling.
_SPELLING = "\u200c\u200d\xad"

_HEAD = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta http-equiv="x-dns-prefetch-control" content="off">
"""


class Html(str):
    """Markup, as opposed to text."""


def _visible(character: str) -> str:
    hidden = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in _SPELLING
    return character.encode("unicode_escape").decode() if hidden else character


def escape(text: str) -> Html:
    """Controls and direction overrides are spelt out, so that they cannot disguise a name."""
    if isinstance(text, Html):
        return text
    return Html(html.escape(text if text.isprintable() else "".join(map(_visible, text))))


def join(parts: Iterable[str]) -> Html:
    return Html("".join(map(escape, parts)))


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """An element. `class_` and `text_anchor` stand for `class` and `text-anchor`; None is left out."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{pairs}>{join(children)}</{name}>")


def shorten(text: str, limit: int = _LONGEST_NAME) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def isolated(text: str) -> Html:
    """A name from the data. A right-to-left one leaves its neighbours in place."""
    return tag("bdi", shorten(text))


def page_link(title: str | None, url: str) -> Html:
    name = isolated(title if title and title.strip() else url)
    if len(url) <= _LONGEST_LINK and url.isprintable() and _WEB_URL.fullmatch(url):
        return tag("a", name, href=url, title=shorten(url), rel="noreferrer")
    return name


def note(*children: str) -> Html:
    return tag("p", *children, class_="note")


def section(heading: str, *children: str) -> Html:
    return tag("section", tag("h2", heading), *children)


def panel(heading: str, *children: str) -> Html:
    return tag("div", tag("h3", heading), *children)


def columns(*panels: str) -> Html:
    """Side by side where there is room."""
    return tag("div", *panels, class_="columns")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    """The first column holds names, and the others figures."""
    head = tag("tr", *(tag("th", name) for name in header))
    return tag("table", head, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))


def figures(counts: dict[str, int]) -> Html:
    items = (tag("li", tag("b", f"{count:,}"), " ", name) for name, count in counts.items())
    return tag("ul", *items, class_="figures")


def document(title: str, parts: Iterable[str]) -> bytes:
    sheets = (files(__package__).joinpath(name) for name in ("theme.css", "style.css"))
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    body = "\n".join(map(escape, parts))
    head = f"{_HEAD}{tag('title', title)}\n<style>\n{style}</style>\n</head>"
    return f"{head}\n<body>\n{tag('h1', title)}\n{body}\n</body>\n</html>\n".encode()
