"""Reads the pages of a real crawl, and writes made-up pages as a crawl or a dump."""

from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from warcio import ArchiveIterator

#: A crawl of the PostgreSQL manual, under `--data`.
CRAWL = "data/web/postgresql-manual.warc.gz"

DUMP_HEAD = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">\n'
    "<siteinfo><base>https://wiki.test/wiki/Main_Page</base><case>first-letter</case>"
    '<namespaces><namespace key="0" case="first-letter" /></namespaces></siteinfo>\n'
)
#: Takes the page's id, and its title and text, both escaped.
DUMP_PAGE = (
    "<page><title>{1}</title><ns>0</ns><id>{0}</id><revision><id>{0}</id>"
    "<timestamp>2024-01-01T00:00:00Z</timestamp><text>{2}</text></revision></page>\n"
)
_RECORD = (
    "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2024-01-01T00:00:00Z\r\n"
    "WARC-Record-ID: <urn:page:{number}>\r\nContent-Type: application/http; msgtype=response\r\n"
    "Content-Length: {size}\r\n\r\n"
)
_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"


def read_pages(crawl: Path) -> dict[str, bytes]:
    """The HTML of each page, by its URL."""
    with crawl.open("rb") as file:
        return {
            record.rec_headers["WARC-Target-URI"].strip("<>"): record.content_stream().read()
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
            and record.http_headers.get_statuscode() == "200"
            and "html" in record.http_headers.get("Content-Type", "")
        }


def write_crawl(path: Path, pages: Iterable[tuple[str, str | bytes]]) -> Path:
    """Takes each page's URL and HTML."""
    with path.open("wb") as out:
        for number, (url, html) in enumerate(pages):
            block = _RESPONSE + (html.encode() if isinstance(html, str) else html)
            out.write(_RECORD.format(url=url, number=number, size=len(block)).encode() + block + b"\r\n\r\n")
    return path


def write_dump(path: Path, pages: Iterable[tuple[str, str]]) -> Path:
    """Takes each page's title and wikitext."""
    with path.open("w", encoding="utf-8") as out:
        out.write(DUMP_HEAD)
        for number, (title, text) in enumerate(pages, 1):
            out.write(DUMP_PAGE.format(number, escape(title), escape(text)))
        out.write("</mediawiki>\n")
    return path


def numbered(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Titles for the texts, each of which also gets its page's number, so that no two are equal."""
    return ((f"Page {number}", f"{text} {number}") for number, text in enumerate(texts, 1))
