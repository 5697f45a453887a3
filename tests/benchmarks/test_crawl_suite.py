import sys

import pytest

from benchmarks import crawl
from benchmarks.crawl_site import serve
from benchmarks.errors import BenchmarkError
from benchmarks.workspace import Workspace

FETCH = [sys.executable, "-c", "import sys, urllib.request as r; [r.urlopen(u).read() for u in sys.argv[1:]]"]
PAGES = {"http://a.test/1": b"<p>One", "http://a.test/2": b"<p>Two"}


def test_a_crawler_counts_only_if_it_fetches_every_page(tmp_path):
    workspace = Workspace(tmp_path, tmp_path, runs=1)
    with serve(PAGES) as site:
        assert "fetched 2 pages" in crawl.speed(site, {"Whole": [*FETCH, *PAGES]}, workspace)
        with pytest.raises(BenchmarkError, match=r"Half missed 1 of the pages, such as http://a\.test/2"):
            crawl.speed(site, {"Half": [*FETCH, "http://a.test/1"]}, workspace)


def test_only_a_pages_text_puts_it_on_the_topic():
    assert crawl.is_on_topic(b"<h1>Replication</h1>replication, <b>replication</b>")
    assert not crawl.is_on_topic(b"<a href=replication title=replication>replication</a> replication")
