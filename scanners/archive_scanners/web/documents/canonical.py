"""The URL that a document names as its canonical one, in a `Link` header or in the head of its HTML."""

import html
import re

from archive_scanners.web.http import Headers
from archive_scanners.web.urls.normalise import normalise_url

_HEADER_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^",<])*)')
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*("[^"]*"|[^\s;]*)')
# A link in the body may be a visitor's, and is not believed.
_TAG = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)|script(?:\s[^<>]*)?(?<!/)>.*?(?:</script|\Z)|link[\s/]([^<>]*)|(body)[\s>])",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?""")
# In an attribute, `&copy=1` is no character reference.
_REFERENCE = re.compile(r"&#?\w+;")


def canonical_in_headers(headers: Headers, url: str) -> str | None:
    for value in headers.all("link"):
        for target, rest in _HEADER_LINK.findall(value):
            if _is_canonical(_by_name(_PARAMETER.findall(rest))):
                return normalise_url(target, url)
    return None


def canonical_in_head(markup: bytes, base: str) -> str | None:
    """Takes UTF-8, since the parser is never shown a `<link>`."""
    for tag in _TAG.finditer(markup):
        if tag[2]:
            break
        if tag[1] and b"canonical" in tag[1].lower():
            attributes = _by_name(_ATTRIBUTE.findall(tag[1].decode()))
            if _is_canonical(attributes) and (href := attributes.get("href")):
                return normalise_url(_REFERENCE.sub(lambda found: html.unescape(found[0]), href), base)
    return None


def _by_name(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """The first of a name counts."""
    return {name.lower(): value.strip("\"'") for name, value in reversed(pairs)}


def _is_canonical(attributes: dict[str, str]) -> bool:
    return "canonical" in attributes.get("rel", "").lower().split()
