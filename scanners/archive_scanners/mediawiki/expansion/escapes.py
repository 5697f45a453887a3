"""Character references, as MediaWiki reads them and as it writes them to keep text from being markup."""

import re
from html import unescape
from html.entities import html5

_REFERENCE = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|([a-zA-Z0-9]{1,32}));")
_MARKUP = re.compile(
    r"""["&'<=>\[\]{|};]|(?<![^\n\r])(?:[#*: \t\n\r]|-(?=---))|(?<=_)_|:(?=//)|(?<=~~)~"""
    r"|(?:(?<=ISBN)|(?<=RFC)|(?<=PMID))\s|(?i:(?<=\bmailto)|(?<=\bnews)|(?<=\btel)|(?<=\bgeo)|(?<=\burn)):"
)
#: Most titles hold nothing that `_MARKUP`, which is slow, could find.
_MAY_BE_MARKUP = re.compile(r"""["&'<=>\[\]{|};\n\r_:~]|\A[-#* \t]|ISBN|RFC|PMID""").search


def decode_references(text: str) -> str:
    """Unlike in HTML, a reference needs its semicolon."""
    if "&" not in text:
        return text
    return _REFERENCE.sub(lambda at: html5.get(f"{at[1]};", at[0]) if at[1] else unescape(at[0]), text)


def escape_wikitext(text: str) -> str:
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", text) if _MAY_BE_MARKUP(text) else text
