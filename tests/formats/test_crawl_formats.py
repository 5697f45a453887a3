"""A crawl that any release stored goes on, and scans."""

import shutil
from pathlib import Path

import pytest

import archive_indexer
from archive_indexer.crawl.storage.state import FORMAT
from support.crawls import stored, tree
from support.sites import Sites


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_crawl_goes_on_without_fetching_a_page_again(version, tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name(f"crawl-{version}"), tmp_path / "crawl")
    earlier = stored(folder)
    with Sites() as sites:
        sites.use_as_proxy(monkeypatch)
        sites.routes = tree(10)
        result = archive_indexer.crawl("http://a.test/0", folder, delay=0)
    assert (len(earlier), result.pages, list(stored(folder).values())) == (4, 10, [1] * 10)
    assert archive_indexer.scan(folder, output=tmp_path / "index", text=False).pages == 10
