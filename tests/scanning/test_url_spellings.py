"""Links, redirects and views that spell a page's URL otherwise than its capture does."""

import pytest

from archive_indexer import scan
from support.dumps import rows, write
from support.warcs import response, warc

VIEWS = {
    "a.test/b": 1,
    "http://www.a.test/b/": 2,
    "https://www.a.test/b": 4,
    "https://a.test/c/?q=/": 8,
    "https://a.test/both": 16,
    "https://a.test/both/": 32,
    "https://www.a.test/": 64,
    "https://w.test/d": 128,
    "https://www.w.test/e/": 256,
    "https://w.test/e": 512,
    "https://m.a.test/b/": 1024,
}
VIEWED = {
    "https://a.test/": 64,
    "https://a.test/b/": 7,
    "https://a.test/c?q=/": 8,
    "https://a.test/both": 16,
    "https://a.test/both/": 32,
    "https://www.w.test/d": 128,
    "https://www.w.test/e": 256,
    "https://w.test/e/": 512,
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spellings")
    records = [response(url, f"<p>Page {url}") for url in VIEWED]
    table = write(folder / "views.csv", "url,views\n" + "".join(f"{url},{n}\n" for url, n in VIEWS.items()))
    scan(warc(folder / "a.warc.gz", *records), freq=table, output=folder / "index", workers=1, text=False)
    return folder / "index"


def test_views_count_for_the_nearest_spelling_that_exists(index):
    assert dict(rows(index, "SELECT url, views FROM pages WHERE views > 0")) == VIEWED


def test_a_path_without_a_host_may_differ_in_its_slash(tmp_path):
    site = warc(
        tmp_path / "a.warc.gz", *(response(f"https://a.test/{path}", "<p>A") for path in ("", "b/", "c"))
    )
    table = write(tmp_path / "views.csv", "Page path,Views\n/b,1\n/b/,2\n/c/,4\n/d,8\n")
    scan(site, freq=table, output=tmp_path / "index", workers=1, text=False)
    assert rows(tmp_path / "index", "SELECT views FROM pages ORDER BY url") == [(0,), (3,), (4,)]
