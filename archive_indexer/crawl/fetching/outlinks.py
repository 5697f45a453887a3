"""Where a fetched page leads."""

from dataclasses import replace

from archive_indexer.crawl.messages import FetchRules, Link, Response
from archive_scanners.web.html.page import read_page
from archive_scanners.web.http.body import decode_body
from archive_scanners.web.http.head import HTML_TYPES, Headers
from archive_scanners.web.http.sniff import is_html


def with_links(response: Response, url: str, rules: FetchRules) -> Response:
    """The response with what its HTML says. Anything but a page with status 200 is returned as it is."""
    headers = Headers(response.headers)
    if response.status != 200 or (html := _html(response.body, headers, rules.max_bytes)) is None:
        return response
    if rules.topic:
        from archive_indexer.crawl.topic import read_topical

        page, relevance, links = read_topical(html, url, headers, rules.topic)
    else:
        page = read_page(html, url, headers, want_text=False)
        relevance, links = 0.0, tuple(map(Link, page.links))
    return replace(response, is_html=True, redirect=page.refresh, links=tuple(links), relevance=relevance)


def _html(stored: bytes, headers: Headers, max_bytes: int) -> bytes | None:
    media_type = headers.media_type
    if (media_type and media_type not in HTML_TYPES) or (body := decode_body(stored)) is None:
        return None
    return body.data[:max_bytes] if media_type or is_html(body.data) else None
