"""What a page asks of robots and browsers, in its headers and meta tags."""

import re
from collections.abc import Iterable

from archive_scanners.web.http.head import Headers
from archive_scanners.web.urls.normalise import normalise_url

PRODUCT_TOKEN = "archive-indexer"

_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_NAMED = re.compile(r"\s*([a-z][\w.-]*)\s*:(.*)", re.DOTALL)
_WORDS = re.compile(r"[^\s,;]+")
_VALUED = re.compile(rf"(?:{'|'.join(_RULES_WITH_VALUES)})\s*:\s*[^\s,;]*")
_REFRESH = re.compile(
    r"\s*(?:0+(?:\.[\d.]*)?|\.[\d.]*)(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.*)", re.I | re.DOTALL
)


def robot_rules(headers: Headers, metas: Iterable[str] = ()) -> set[str]:
    """The words, such as `noindex`, that apply to this product."""
    texts = [*metas, *(rules for value in headers.all("x-robots-tag") for rules in _addressed_to_us(value))]
    words = {word for text in texts for word in _WORDS.findall(_VALUED.sub("", text.lower()))}
    return words | {"noindex", "nofollow"} if "none" in words else words


def _addressed_to_us(header: str) -> Iterable[str]:
    """A bot's name holds for the rules after it, up to the next name."""
    applies = True
    for rules in header.lower().split(","):
        if (named := _NAMED.match(rules)) and named[1] not in _RULES_WITH_VALUES:
            applies, rules = named[1] in (PRODUCT_TOKEN, "robots"), named[2]
        if applies:
            yield rules


def refresh_target(refresh: str, base: str) -> str | None:
    """Where a Refresh value leads, if it does so at once."""
    if not (found := _REFRESH.match(refresh)) or not found[1]:
        return None
    target = found[1]
    if target[0] in "'\"":
        target = target[1:].partition(target[0])[0]
    return normalise_url(target.strip(), base)
