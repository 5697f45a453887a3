"""A folder of HTML, such as a manual that Sphinx built, as a web archive."""

from pathlib import Path
from urllib.parse import quote

from benchmarks.errors import BenchmarkError

BASE_URL = "http://site.test/"
#: They hold the queries, and links to the answers with the queries as their text.
INDEX_PAGES = ("genindex", "py-modindex")
RECORD = (
    "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2024-01-01T00:00:00Z\r\n"
    "WARC-Record-ID: <urn:page:{number}>\r\nContent-Type: application/http; msgtype=response\r\n"
    "Content-Length: {size}\r\n\r\n"
)
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"


def index_page(folder: Path) -> Path:
    for name in ("genindex-all.html", "genindex.html"):
        if (folder / name).is_file():
            return folder / name
    raise BenchmarkError(f"{folder} has no genindex.html. Give --site the HTML folder of a Sphinx manual.")


def pack(folder: Path, archive: Path) -> Path:
    """Every page but the index pages."""
    pages = sorted(path for path in folder.rglob("*.html") if not path.name.startswith(INDEX_PAGES))
    with archive.open("wb") as out:
        for number, page in enumerate(pages):
            url, block = BASE_URL + quote(page.relative_to(folder).as_posix()), RESPONSE + page.read_bytes()
            out.write(RECORD.format(url=url, number=number, size=len(block)).encode() + block + b"\r\n\r\n")
    return archive
