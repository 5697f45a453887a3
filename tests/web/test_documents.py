"""PDFs and plain text as pages."""

import gzip
import os
import signal
import sys
import threading
import zlib

import brotli
import psutil
import pytest

from archive_indexer import InputError, UsageError, scan
from archive_indexer.engine.resources import plan_resources
from archive_indexer.scanning.media import helper_bytes
from archive_scanners.job import Job, Split
from archive_scanners.web.captures import read_capture
from archive_scanners.web.documents import plain, readers
from archive_scanners.web.documents.page import Unreadable
from archive_scanners.web.documents.pdf import reader, sandbox
from archive_scanners.web.format import inspect_web_archive
from archive_scanners.web.http import Headers
from archive_scanners.web.records.splits import read_records
from support import real
from support.clusters import wait_for
from support.dumps import command, rows
from support.pdfs import LOCK, PICTURE, lines, pdf
from support.warcs import response, revisit, warc

SITE = "https://a.test/"
MAY = "2024-05-01T00:00:00Z"
REPORT = pdf(
    lines("Kites of Wales", size=20, y=740)
    + lines("The red kite is back.", "", "See the club", "", f"Or {SITE}notes."),
    language="en-GB",
    links=[("/#top", 676), ("mailto:a@a.test", 600)],
)
NOTES = f"Field notes\n===========\n\nKites are seen over the hills at\ndawn (see {SITE}report.pdf).\n"
PAGES = f"SELECT replace(url, '{SITE}', ''), mime, title FROM pages"
LINKS = f"""SELECT replace(a.url, '{SITE}', ''), replace(b.url, '{SITE}', '')
    FROM links JOIN pages a ON src = a.doc_id JOIN pages b ON dst = b.doc_id ORDER BY ALL"""


def served(path, body, mime="application/pdf", headers=None, **more):
    return response(SITE + path, body, headers={"Content-Type": mime} | (headers or {}), **more)


def short(title):
    return pdf(lines("Some words."), title=title)


def chunked(body):
    return b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    long = pdf(lines("Some words."), b"%" + os.urandom(8000).hex().encode(), title="Packed")
    return warc(
        tmp_path_factory.mktemp("documents") / "a.warc.gz",
        response(SITE, "<title>Home</title><a href=report.pdf>report</a><a href=notes>notes</a>"),
        served("locked", pdf(lines("Secret."), trailer=LOCK)),
        served("scanned", pdf(PICTURE, PICTURE, title="Scan")),
        served("broken", REPORT[:200]),
        served("report.pdf", REPORT),
        served("notes", NOTES, "text/plain"),
        served("as-html", short("As HTML"), "text/html"),
        served("as-text", short("As text"), "text/plain"),
        served("as-bytes", b"junk\n" + short("As bytes"), "application/octet-stream"),
        served("untyped", chunked(gzip.compress(short("Untyped"))), None),
        served("brotli", brotli.compress(long), "image/png"),
        served("deflate", zlib.compress(long), "text/html"),
        served("README", "Read me\n", "application/octet-stream"),
        served("login", "<!DOCTYPE html><title>Log in</title>"),
        served("quotes", "<title>Quotes</title><pre>%PDF-1.4\n%âãÏÓ", "text/html"),
        served("data", '{"a": 1}', "application/octet-stream"),
        served("robots.txt", "User-agent: *\n", "text/plain"),
        served("private", short("Private"), headers={"X-Robots-Tag": "noindex"}),
        served("to-pdf", "<title>Was HTML</title>", "text/html"),
        served("to-pdf", short("Is PDF"), date=MAY),
        served("to-html", short("Was PDF")),
        served("to-html", "<title>Is HTML</title>", "text/html", date=MAY),
        revisit(f"{SITE}report.pdf", REPORT, MAY, headers={"Content-Type": "application/octet-stream"}),
        revisit(f"{SITE}notes", NOTES, MAY, headers={"Content-Type": "text/plain"}),
    )


@pytest.fixture(scope="module")
def index(crawl):
    return scan(crawl, output=crawl.parent / "index", media="pdf,text")


def test_documents_are_known_by_their_first_bytes(index):
    pdfs = {
        "report.pdf": "Kites of Wales",
        "as-html": "As HTML",
        "as-text": "As text",
        "as-bytes": "As bytes",
    }
    pdfs |= {"untyped": "Untyped", "brotli": "Packed", "deflate": "Packed", "to-pdf": "Is PDF"}
    pages = {"": "Home", "login": "Log in", "quotes": "Quotes", "to-html": "Is HTML"}
    assert set(rows(index.path, PAGES)) == {
        *((path, "application/pdf", title) for path, title in pdfs.items()),
        *((path, "text/html", title) for path, title in pages.items()),
        ("notes", "text/plain", "Field notes"),
        ("README", "text/plain", "Read me"),
    }
    assert (index.unread_media, index.media_hint) == ({}, None)


def test_documents_link_and_are_revisited(index):
    assert rows(index.path, LINKS) == [
        *[("", "notes"), ("", "report.pdf"), ("notes", "report.pdf")],
        *[("report.pdf", ""), ("report.pdf", "notes")],
    ]
    query = "SELECT captures, language, text FROM pages JOIN texts USING (doc_id) WHERE title ~ '(Ki|Fi).*'"
    assert rows(index.path, f"{query} ORDER BY url") == [
        (2, None, f"## Field notes\n\nKites are seen over the hills at dawn (see {SITE}report.pdf)."),
        (2, "en-GB", f"## Kites of Wales\n\nThe red kite is back.\n\nSee the club\n\nOr {SITE}notes."),
    ]


def test_unreadable_documents_are_listed(index):
    assert rows(index.path, "SELECT reason FROM problems ORDER BY 1") == [
        (f"the document {SITE}broken is broken or cut short",),
        (f"the document {SITE}locked is encrypted",),
        (f"the document {SITE}scanned has no text: it is probably scanned, and needs OCR",),
    ]
    assert index.skipped["unreadable document"] == 3


def test_without_text_the_links_and_ranks_are_the_same(crawl, index, tmp_path):
    scan(crawl, output=tmp_path, media=["text", "PDF"], text=False)
    for query in (LINKS, "SELECT rank, url, title, score FROM pages ORDER BY rank", "FROM problems"):
        assert rows(tmp_path, query) == rows(index.path, query)


def test_the_summary_names_what_was_passed_over_and_the_flag_rescans(crawl, tmp_path):
    said = " ".join(command("scan", crawl, "-o", tmp_path).stdout.split())
    assert "Passed over 13 PDFs and 2 plain text files. To read them, scan with --media pdf,text" in said
    assert {mime for _, mime, _ in rows(tmp_path, PAGES)} == {"text/html"}
    result = scan(crawl, output=tmp_path, media="text")
    assert (result.splits["reused"], result.unread_media) == (0, {"pdf": 13})
    assert result.media_hint.startswith("Passed over 13 PDFs. To read them, scan with --media pdf,text")
    assert {mime for _, mime, _ in rows(tmp_path, PAGES)} == {"text/html", "text/plain"}


def test_an_archive_of_documents_alone_names_the_flag(tmp_path):
    with pytest.raises(InputError, match=r"Passed over 1 PDF\. To read it, scan with --media pdf"):
        scan(warc(tmp_path / "a.warc", served("a", REPORT)), output=tmp_path / "index")


def test_a_wrong_type_and_a_missing_extra_are_refused_before_the_scan(crawl, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="not 'docx'"):
        scan(crawl, output=tmp_path / "index", media="pdf,docx")
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(UsageError, match=r"archive-indexer\[pdf\]"):
        scan(crawl, output=tmp_path / "index", media="pdf")
    assert not (tmp_path / "index").exists()


def test_the_readers_count_against_the_memory():
    assert [plan_resources(8, size, None, helper_bytes(["pdf"])).workers for size in ("900MB", "2200MB")] == [
        1,
        3,
    ]


def test_a_pdf_may_be_larger_than_a_web_page_up_to_its_own_limit(tmp_path):
    padded = (short("Large").replace(b"xref", b" " * size + b"xref", 1) for size in (9 << 20, 64 << 20))
    records = [served(f"{at}", gzip.compress(body, 1)) for at, body in enumerate(padded)]
    scan(warc(tmp_path / "a.warc.gz", *records), output=tmp_path / "index", media="pdf")
    assert rows(tmp_path / "index", PAGES) == [("0", "application/pdf", "Large")]
    assert rows(tmp_path / "index", "SELECT reason FROM problems") == [
        (f"the document {SITE}1 is too large: it has over 64 MiB",)
    ]


@pytest.fixture(scope="module")
def read():
    with readers.reading():
        yield lambda body: reader.read_page(body, f"{SITE}x.pdf", Headers(), True)


#: It takes some seconds.
HEAVY = pdf(*[lines(*["a word or two"] * 50)] * 3000)


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        (sandbox.Limits(cpu_seconds=0.05), "is too slow: it takes over 0.05 CPU seconds"),
        (sandbox.Limits(seconds=0.05), "is too slow: its reader did not answer"),
        (sandbox.Limits(memory_bytes=10**6), "is too large: it takes over 1 MB of memory"),
    ],
)
def test_a_document_past_a_limit_costs_only_itself(read, monkeypatch, limits, cause):
    with monkeypatch.context() as patch:
        patch.setattr(reader, "LIMITS", limits)
        with pytest.raises(Unreadable, match=cause):
            read(HEAVY)
    assert read(REPORT).title == "Kites of Wales"


def test_a_crash_costs_only_its_document(read):
    read(REPORT)
    server = psutil.Process(reader._own.process.pid)

    def crash():
        wait_for(server.children)
        server.children()[0].send_signal(signal.SIGSEGV)

    threading.Thread(target=crash).start()
    with pytest.raises(Unreadable, match=r"crashed its reader \(Segmentation"):
        read(HEAVY)
    assert read(REPORT).title == "Kites of Wales"
    server.kill()
    assert read(REPORT).title == "Kites of Wales"


def test_lines_become_paragraphs_across_pages(read):
    def page(number, *texts):
        return lines("Annual report", y=760) + lines(*texts) + lines(str(number), y=40)

    first = [
        "A well-known bird of the hills is seen through-",
        "out the year by its admirers, who call it well-",
    ]
    first += [
        "known and count it at dusk.",
        "   The second paragraph starts with an indent in",
        "Wales and runs on to the",
    ]
    found = read(
        pdf(
            page(1, *first) + lines("1 A footnote.", y=100, size=7),
            page(
                2,
                "next page.",
                "",
                "• one item that is long enough to be wrapped on",
                "  two lines",
                "• another",
            ),
            page(3, "The end.") + lines("Index", y=725, size=16),
            title="Microsoft Word - report.doc",
        )
    )
    assert found.text.split("\n\n") == [
        "Annual report",
        "A well-known bird of the hills is seen throughout the year by its admirers, who call it well-known "
        "and count it at dusk.",
        "The second paragraph starts with an indent in Wales and runs on to the next page.",
        "1 A footnote.",
        "- one item that is long enough to be wrapped on two lines\n- another",
        "The end.",
        "## Index",
    ]
    assert (found.title, found.anchors) == ("Annual report", "page=3")


def test_links_have_anchors_and_a_lost_end_is_noted(read):
    assert read(REPORT).links == {SITE: "See the club", f"{SITE}notes": ""}
    assert read(pdf(lines(f"It is kept at {SITE}birds/", "kites/red.html for now."))).links == {
        f"{SITE}birds/kites/red.html": ""
    }
    assert "its end is missing" in read(REPORT[:-6]).loss


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "It is seen by the human-\nities and in Anglo-\nSaxon texts.",
            "It is seen by the humanities and in Anglo-Saxon texts.",
        ),
        (
            "The kite was first counted in the hills of\nWales.\nIt thrives.",
            "The kite was first counted in the hills of Wales.\n\nIt thrives.",
        ),
        ("Kite\nBuzzard\nOwl", "Kite\n\nBuzzard\n\nOwl"),
        ("# Birds\n* kite, which is\n  red\n* owl", "## Birds\n\n- kite, which is red\n- owl"),
        ("Bird    Pairs\nKite    300", "Bird    Pairs\nKite    300"),
        ("赤鳶は丘の上を一年中飛んでいる鳥であ\nる。", "赤鳶は丘の上を一年中飛んでいる鳥である。"),
        ("A \x1b[31mred\x1b[0m kite", "A red kite"),
        ("Zwei Greif\xad\nvögel", "Zwei Greifvögel"),
    ],
)
def test_plain_text_however_it_was_saved(text, expected):
    for body in (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.replace("\n", "\r").encode("utf-8-sig"),
    ):
        assert plain.read_page(body, SITE, Headers(), True).text == expected


def test_the_summary_starts_at_the_first_sentence():
    body = f"Kites\n\n{'Department of Birds, ' * 5}Wales\n\nThe red kite is back in the hills."
    assert (
        plain.read_page(body.encode(), SITE, Headers(), True).summary == "The red kite is back in the hills."
    )


def test_a_link_header_names_the_canonical_page_of_a_document(tmp_path):
    path = warc(tmp_path / "a.warc", served("notes", NOTES, "text/plain", {"Link": "</b>; rel=canonical"}))
    records = read_records(Job(path, Split(0, path.stat().st_size), tmp_path), inspect_web_archive(path))
    assert [read_capture(each, True, ["text"]).page.canonical for each in records] == [f"{SITE}b"]


def test_real_documents(tmp_path):
    scan(real("web/documents/aut-example.pdf.warc.gz"), output=tmp_path, media="pdf")
    query = (
        "SELECT title, text FROM pages JOIN texts USING (doc_id) WHERE mime = 'application/pdf' ORDER BY 1"
    )
    (slides, _), (paper, text) = rows(tmp_path, query)
    assert (slides, paper) == ("Cost of a WARC", "The Cost of a WARC: Analyzing Web Archives in the Cloud")
    assert (
        "in the humanities and social sciences is slowly being realized by the increasing availability"
        in text
    )
