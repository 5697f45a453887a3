"""PDFs on a cluster."""

import pytest

from archive_indexer import UsageError, scan
from archive_indexer.scanning import api
from support.dumps import column
from support.pdfs import lines, pdf
from support.warcs import resource, warc


def test_workers_read_pdfs_with_the_callers_library(dask, tmp_path, monkeypatch):
    body = pdf(lines("Red kite"))
    records = [resource(f"http://a.test/{len(each)}", each) for each in (body[:99], body)]
    crawl, options = warc(tmp_path / "a.warc", *records), {"media": "pdf", "cluster": dask.address}
    result = scan(crawl, output=tmp_path / "index", **options)
    assert column(result, "SELECT text FROM texts") == ["Red kite"]
    assert column(result, "SELECT reason FROM problems") == [
        "the document http://a.test/99 is broken or cut short"
    ]

    monkeypatch.setattr(api, "require_libraries", lambda media: (("pypdfium2", "0.1"),))
    with pytest.raises(UsageError, match=r"worker .* has pypdfium2 .* pip install pypdfium2==0\.1"):
        scan(crawl, output=tmp_path / "index", **options)
