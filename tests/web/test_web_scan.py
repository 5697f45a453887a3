import csv
import gzip
import hashlib
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from archive_scanners.job import Job, Split
from archive_scanners.web import format as web_format
from archive_scanners.web import scan as web_scan
from archive_scanners.web import tables
from archive_scanners.web.documents import readers
from archive_scanners.web.documents.page import Page
from archive_scanners.web.format import Reason, WebOptions, inspect_web_archive
from archive_scanners.web.http import MAX_BODY_BYTES
from archive_scanners.web.scan import scan_web
from support import real, warcs

A, B = "http://a.test/", "http://b.test/x"
HTML = f"<html lang=en><title>Kite</title><p>Red kite <a href='{B}'>next</a>"


def scan_file(path, out, text=True, limit=None):
    job = Job(path, Split(0, path.stat().st_size), out, allow_damaged=True)
    scan_web(job, inspect_web_archive(path), WebOptions(text, limit))
    written = {file.stem: pq.ParquetFile(file).read().to_pylist() for file in out.glob("*.parquet")}
    assert job.counts["records"] == len(written["captures"]) + job.skipped.total()
    return SimpleNamespace(job=job, **written)


@pytest.fixture
def scan(tmp_path):
    return lambda *records, **options: scan_file(
        warcs.warc(tmp_path / "a.warc.gz", *records), tmp_path, **options
    )


def test_a_page_with_its_link_and_text(scan):
    found = scan(warcs.response("HTTP://A.test:80", gzip.compress(HTML.encode())), warcs.resource(B, "<p>b"))
    a, b = found.captures
    assert (a["doc"], a["url"], a["host"], a["title"], a["language"]) == (0, A, "a.test", "Kite", "en")
    assert (a["length"], a["content_digest"]) == (len(HTML), hashlib.sha1(HTML.encode()).hexdigest())
    assert (a["offset"], a["mime"], a["target"]) == (0, "text/html", None)
    assert found.url_links == [
        {
            "doc": 0,
            "target": b["key"],
            "loose_target": b["loose_key"],
            "twin_target": None,
            "host": "b.test",
            "anchor": "next",
        }
    ]
    assert [row["text"] for row in found.texts] == ["Red kite next", "b"]
    assert (found.job.counts["candidates"], found.job.newest) == (2, 1704067200)


@pytest.mark.parametrize(
    ("record", "outcome"),
    [
        (warcs.response(A, HTML, headers={"Content-Type": None}), tables.PAGE),
        (warcs.response(A, HTML, headers={"Content-Type": "application/xhtml+xml"}), tables.PAGE),
        (
            warcs.response(A, HTML, headers={"Content-Encoding": "br", "Transfer-Encoding": "chunked"}),
            tables.PAGE,
        ),
        (warcs.record("response", A, HTML), tables.PAGE),
        (warcs.response(A, status=301, headers={"Location": B}), tables.REDIRECT),
        (warcs.response(A, headers={"Refresh": f"0;url={B}"}), tables.REDIRECT),
        (
            warcs.response(A, "<meta name=robots content=none><meta http-equiv=refresh content=0;x>"),
            tables.REDIRECT,
        ),
        (warcs.response(A, HTML, status=410), tables.GONE),
        (warcs.response(A, HTML, headers={"X-Robots-Tag": "noindex"}), tables.NOINDEX),
        (warcs.conversion(A, "Title\nText"), tables.TEXT),
        (warcs.resource(f"urn:text:{A}", "Text", mime="text/plain"), tables.RENDERED),
        (warcs.resource(f"urn:textFinal:{A}", "Text", mime="text/plain"), tables.RENDERED_FINAL),
        (warcs.revisit(A, HTML), tables.REVISIT),
        (warcs.revisit(A, HTML, status=None), tables.REVISIT),
        (warcs.revisit(A, status=304, profile="server-not-modified"), tables.REVISIT),
        (warcs.revisit(A, HTML, status=404), tables.GONE),
        (warcs.revisit(A, HTML, status=302, headers={"Location": B}), tables.REDIRECT),
        (warcs.revisit(A, HTML, headers={"X-Robots-Tag": "none"}), tables.NOINDEX),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_outcomes(scan, record, outcome):
    found = scan(record)
    [row] = found.captures
    assert (row["outcome"], row["url"]) == (outcome, A)
    assert (row["target"] is not None) == (outcome == tables.REDIRECT)
    assert len(found.texts) == (row["doc"] is not None) == (outcome <= tables.RENDERED_FINAL)
    assert outcome == tables.PAGE or not found.url_links


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (warcs.warcinfo(), Reason.OTHER_RECORD),
        (warcs.record("request", A, "GET / HTTP/1.1"), Reason.REQUEST),
        (warcs.record("continuation", A, HTML), Reason.CONTINUATION),
        (warcs.resource("file:///a.html", HTML), Reason.NOT_HTTP),
        (warcs.response(A, HTML, headers={"Content-Type": "text/plain"}), Reason.NOT_HTML),
        (warcs.response(A, "words", headers={"Content-Type": None}), Reason.NOT_HTML),
        (warcs.response(A, gzip.compress(b"")), Reason.EMPTY),
        (warcs.response(A, "\r\n"), Reason.EMPTY),
        (warcs.conversion(A, " \n"), Reason.EMPTY),
        (warcs.response(A, b"\x1f\x8b" + bytes(range(200))), Reason.UNDECODABLE),
        (warcs.response(A, HTML, status=503), Reason.PASSING_ERROR),
        (warcs.revisit(A, HTML, status=429), Reason.PASSING_ERROR),
        (warcs.response(A, HTML, status=304), Reason.OTHER_STATUS),
        (warcs.response(A, HTML, status=302), Reason.OTHER_STATUS),
        (warcs.response(A, status=302, headers={"Location": "/#top"}), Reason.SELF_REDIRECT),
        (warcs.revisit(A, HTML, headers={"Content-Type": "image/png"}), Reason.NOT_HTML),
        (warcs.revisit(A, HTML, profile="unknown"), Reason.OTHER_RECORD),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_skipped_records(scan, record, reason):
    assert scan(record).job.skipped == {reason: 1}


def test_a_revisit_names_its_original_in_every_way(scan):
    digests = [None, "SHA-1:" + hashlib.sha1(HTML.encode()).hexdigest().upper(), warcs.digest(HTML).lower()]
    *originals, revisit = scan(
        *(
            warcs.response(A, HTML, fields={"WARC-Payload-Digest": each, "WARC-Record-ID": "<u:1>"})
            for each in digests
        ),
        warcs.revisit(
            B, HTML, refers_to=f"<{A}>", refers_to_date=warcs.DATE, fields={"WARC-Refers-To": "u:1"}
        ),
    ).captures
    named = [revisit[name] for name in ("payload", "refers_to_id", "refers_to_key", "refers_to_time")]
    assert None not in named
    for row in originals:
        assert [row[name] for name in ("payload", "record_id", "key", "timestamp")] == named


@pytest.mark.parametrize("text", [False, True])
def test_a_short_first_line_of_wet_text_is_its_title(scan, text):
    found = scan(warcs.conversion(A, "Kite\nText"), warcs.conversion(B, "long " * 99), text=text)
    assert [row["title"] for row in found.captures] == ["Kite", None]
    assert hasattr(found, "texts") == text


def test_batches_and_the_limit(scan, monkeypatch):
    monkeypatch.setattr(web_scan, "BATCH_ROWS", 2)
    found = scan(*(warcs.response(f"{A}{n}", HTML) for n in range(9)), limit=5)
    for table in (found.captures, found.url_links, found.texts):
        assert [row["doc"] for row in table] == list(range(5))


def test_a_cut_body_is_a_page_and_a_problem(scan):
    found = scan(warcs.response(A, gzip.compress(HTML.encode() + b" " * MAX_BODY_BYTES)), text=False)
    assert [(row["title"], row["length"]) for row in found.captures] == [("Kite", MAX_BODY_BYTES)]
    assert found.job.problems == [(0, f"the body of {A} is cut at the limit of 8 MiB")]


def test_a_damaged_record_is_not_used(tmp_path):
    path = warcs.warc(tmp_path / "a.warc", warcs.response(A, HTML), warcs.response(B, HTML)[:-20], gzip=False)
    assert [row["url"] for row in scan_file(path, tmp_path).captures] == [A]


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        (warcs.record("metadata", A, "{}"), "WARC or WET"),
        (warcs.revisit(A, HTML), "original crawl"),
        (warcs.response(A, status=404), "status 404 or 410: 1"),
        (warcs.warcinfo(), "no responses"),
    ],
    ids=["wat", "revisit", "gone", "empty"],
)
def test_why_no_pages(scan, record, advice):
    job = scan(record).job
    assert advice in web_format.why_no_pages(job.counts, job.skipped)


def test_real_archives_give_their_pages(tmp_path):
    listing = real("web/variety/EXPECTED.tsv")
    for expected in csv.DictReader(listing.read_text().splitlines(), delimiter="\t"):
        captures = scan_file(listing.parent / expected["file"], tmp_path, text=False).captures
        pages = {row["url"] for row in captures if row["outcome"] in (tables.PAGE, tables.TEXT)}
        assert int(expected["min_pages"]) <= len(pages) <= int(expected["max_pages"]), expected["file"]


def test_a_document_type_is_one_entry_in_the_list_of_readers(scan, monkeypatch):
    def read(body, url, headers, want_text):
        return Page(title=f"{len(body)} bytes", text="drawn", links={A: "home"})

    body = b"\x89SKETCH" + bytes(40)
    records = [
        warcs.response(f"{B}1", gzip.compress(body), headers={"Content-Type": "image/sketch"}),
        warcs.response(f"{B}2", body, headers={"Content-Type": None}),
        warcs.response(f"{B}3", bytes(40), headers={"Content-Type": None}),
        warcs.response(f"{B}4", body),
        warcs.response(A, HTML, headers={"Content-Type": None}),
    ]
    assert scan(*records).job.skipped == {Reason.NOT_HTML: 3, Reason.UNDECODABLE: 1}
    sketch = readers.Reader(("image/sketch",), lambda data: data.startswith(b"\x89SKETCH"), read, True)
    monkeypatch.setattr(readers, "READERS", [*readers.READERS, sketch])
    found = scan(*records)
    assert [(row["mime"], row["title"]) for row in found.captures] == [
        *[("image/sketch", "47 bytes")] * 2,
        ("text/html", "Kite"),
    ]
    assert [row["text"] for row in found.texts] == ["drawn", "drawn", "Red kite next"]
    assert [row["anchor"] for row in found.url_links] == ["home", "home", "next"]
    assert found.job.skipped == {Reason.NOT_HTML: 1, Reason.UNDECODABLE: 1}
