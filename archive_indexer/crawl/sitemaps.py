"""Reads sitemaps, after sitemaps.org.

Many are not well-formed, so they are scanned for `<loc>` rather than parsed. At the first fault, such as a
bare `&`, expat stops, and libxml2 goes on but drops the `&` from later URLs. Scanning also leaves declared
entities unexpanded, and needs no memory for nested elements.
"""

import html
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

from archive_indexer.crawl.messages import Response
from archive_scanners.io import sniff
from archive_scanners.io.decompression import Inflater
from archive_scanners.io.text import COMMON_CODE_PAGES, decode
from archive_scanners.web.http import HTML_TYPES, PAGE_STATUSES, Headers, decode_body
from archive_scanners.web.urls.normalise import normalise_url

#: The protocol's limit on a file once decompressed.
MAX_SITEMAP_BYTES = 50 << 20
#: Ten times the protocol's limit, which sites often pass.
MAX_SITEMAP_URLS = 500_000

_SAMPLE_BYTES = 16 << 10
_COMMENT = r"<!--.*?(?:-->|\Z)"
_FIRST_ELEMENT = re.compile(rf"{_COMMENT}|<([A-Za-z_][\w.-]{{0,40}}:)?([A-Za-z_][\w.-]*)", re.DOTALL)
_CONTENT = r"\s*+(?:<!\[CDATA\[(.*?)(?:\]\]>|\Z)|([^<]*+))\s*+(</)?"
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9A-Fa-f]{1,6});")
_URL_LINE = re.compile(r"(?<![^\r\n])[ \t]*(https?://\S++)[ \t]*+(?![^\r\n])", re.IGNORECASE)
_ROOTS = ("urlset", "sitemapindex")


def parse_sitemap(body: bytes) -> tuple[list[str], list[str]]:
    """The normalised URLs of the pages, and those of further sitemaps. The body may be compressed."""
    text = decode(unpack(body), COMMON_CODE_PAGES, "replace")
    if not text.lstrip().startswith("<"):
        return _normalised(line[1] for line in _URL_LINE.finditer(text)), []
    locations, is_index = read_locations(text)
    return ([], _normalised(locations)) if is_index else (_normalised(locations), [])


def read_locations(xml: str) -> tuple[Iterable[str], bool]:
    """The URLs as they are written, and whether they are those of sitemaps."""
    prefix, root = _root(xml)
    return _locations(xml, prefix) if root in _ROOTS else (), root == "sitemapindex"


def looks_like_sitemap(response: Response) -> bool:
    if response.status not in PAGE_STATUSES:
        return False
    start = decode(unpack(response.body, _SAMPLE_BYTES), errors="replace").lstrip()
    is_list = _URL_LINE.match(start) and Headers(response.headers).media_type not in HTML_TYPES
    return bool(is_list) or is_xml_sitemap(start)


def is_xml_sitemap(text: str) -> bool:
    return text.lstrip().startswith("<") and _root(text)[1] in _ROOTS


def unpack(body: bytes, limit: int = MAX_SITEMAP_BYTES) -> bytes:
    """Up to `limit` bytes of content. A server may compress a `.gz` file once more."""
    for _ in range(2):
        if sniff(body) == "gzip":
            try:
                body = Inflater(gzip=True).decompress(body, limit)
            except zlib.error:
                return b""
    # The scanner knows the other encodings, but has a lower limit.
    decoded = decode_body(body)
    return (decoded.data if decoded and not decoded.is_cut else body)[:limit]


def _root(text: str) -> tuple[str, str]:
    for found in _FIRST_ELEMENT.finditer(text, 0, _SAMPLE_BYTES):
        if found[2]:
            return found[1] or "", found[2].lower()
    return "", ""


def _locations(text: str, prefix: str) -> Iterator[str]:
    """Only those with the root's prefix count: `<image:loc>` is a picture."""
    pattern = rf"{_COMMENT}|<{re.escape(prefix)}loc(?:\s[^<>]*+)?>{_CONTENT}"
    for found in re.finditer(pattern, text, re.DOTALL | re.IGNORECASE):
        if found[3]:
            yield found[1] or _ENTITY.sub(lambda entity: html.unescape(entity[0]), found[2] or "")


def _normalised(urls: Iterable[str]) -> list[str]:
    normal = (normalise_url(url.strip()) for url in islice(urls, MAX_SITEMAP_URLS))
    return list(dict.fromkeys(filter(None, normal)))
