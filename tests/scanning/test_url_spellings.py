"""Links, redirects and views that spell a page's URL otherwise than its capture does."""

import hashlib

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
LINKS = {
    "/A_%28b%29": "/A_(b)",
    "/A_(b)": "/A_(b)",
    "/C,_d?e=[]": "/C%2C_d?e=%5B%5D",
    "/(f)": "/(f)",
    "/%28f%29": "/%28f%29",
    "/old": "/A_(b)",
    "/(moved)": "/g/h",
    "/g%2Fh": None,
    "http://t.test/A_(b)": None,
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spellings")
    records = [response(url, f"<p>Page {url}") for url in VIEWED]
    records += [
        response("https://t.test/A_(b)", "<p>Plain", status=203),
        response("https://t.test/C%2C_d?e=%5B%5D", "<p>Escaped"),
        response("https://t.test/(f)", "<p>One of two"),
        response("https://t.test/%28f%29", "<p>The other"),
        response("https://t.test/g/h", "<p>No twin"),
        response("https://t.test/old", status=301, headers={"Location": "/A_%28b)"}),
        response("https://t.test/%28moved%29", status=301, headers={"Location": "/g/h"}),
        *(response(f"https://t.test/{n}", f'<a href="{href}">A</a>') for n, href in enumerate(LINKS)),
    ]
    table = write(folder / "views.csv", "url,views\n" + "".join(f"{url},{n}\n" for url, n in VIEWS.items()))
    scan(warc(folder / "a.warc.gz", *records), freq=table, output=folder / "index", workers=1, text=False)
    return folder / "index"


def test_links_and_redirects_reach_a_twin_which_keeps_its_url_and_key(index):
    query = (
        "SELECT a.url, b.url, b.key FROM links JOIN pages a ON a.doc_id = src JOIN pages b ON b.doc_id = dst"
    )
    found = rows(index, f"{query} ORDER BY 1")
    assert [row[:2] for row in found] == [
        (f"https://t.test/{n}", f"https://t.test{path}") for n, path in enumerate(LINKS.values()) if path
    ]
    assert all(key == hashlib.md5(url.encode()).hexdigest()[:16] for _, url, key in found)


def test_views_count_for_the_nearest_spelling_that_exists(index):
    assert dict(rows(index, "SELECT url, views FROM pages WHERE views > 0")) == VIEWED


def test_a_path_without_a_host_may_differ_in_its_slash(tmp_path):
    site = warc(
        tmp_path / "a.warc.gz", *(response(f"https://a.test/{path}", "<p>A") for path in ("", "b/", "c"))
    )
    table = write(tmp_path / "views.csv", "Page path,Views\n/b,1\n/b/,2\n/c/,4\n/d,8\n")
    scan(site, freq=table, output=tmp_path / "index", workers=1, text=False)
    assert rows(tmp_path / "index", "SELECT views FROM pages ORDER BY url") == [(0,), (3,), (4,)]
