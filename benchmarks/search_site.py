"""A folder of HTML, such as a manual that Sphinx built, as a web archive."""

from pathlib import Path
from urllib.parse import quote

from benchmarks.archives import write_crawl
from benchmarks.errors import BenchmarkError

BASE_URL = "http://site.test/"
#: They hold the queries, and links to the answers with the queries as their text.
INDEX_PAGES = ("genindex", "py-modindex")


def index_page(folder: Path) -> Path:
    for name in ("genindex-all.html", "genindex.html"):
        if (folder / name).is_file():
            return folder / name
    raise BenchmarkError(f"{folder} has no genindex.html. Give --site the HTML folder of a Sphinx manual.")


def pack(folder: Path, archive: Path) -> Path:
    """Every page but the index pages."""
    pages = sorted(path for path in folder.rglob("*.html") if not path.name.startswith(INDEX_PAGES))
    urls = (BASE_URL + quote(page.relative_to(folder).as_posix()) for page in pages)
    return write_crawl(archive, zip(urls, map(Path.read_bytes, pages), strict=True))
