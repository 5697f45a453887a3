"""Scans one split of a web archive into the files that `tables` describes."""

from collections.abc import Iterator
from dataclasses import replace

from archive_scanners.job import Job
from archive_scanners.parquet import open_tables
from archive_scanners.web import tables, tally
from archive_scanners.web.captures import Capture, Skipped, read_capture
from archive_scanners.web.digests import id_hash
from archive_scanners.web.html import Page
from archive_scanners.web.html.trim import MAX_TAGS
from archive_scanners.web.http.body import MAX_BODY_BYTES
from archive_scanners.web.options import WebOptions
from archive_scanners.web.records.inspect import WebArchive
from archive_scanners.web.records.read import read_records
from archive_scanners.web.records.record import Record
from archive_scanners.web.rows import Row, RowWriter

SCHEMAS = {"captures": tables.CAPTURES, "url_links": tables.URL_LINKS}

_COUNTED = {
    tables.REVISIT: tally.REVISITS,
    tables.REDIRECT: tally.REDIRECTS,
    tables.GONE: tally.GONE,
    tables.NOINDEX: tally.NOINDEX,
}


def scan_web(job: Job, archive: WebArchive, options: WebOptions) -> None:
    schemas = SCHEMAS | ({"texts": tables.TEXTS} if options.text else {})
    with open_tables(job.out, schemas) as writers:
        out, pages = RowWriter(writers), 0
        for record, capture in _captures(job, archive, options.text):
            out.add(_row(job, record, capture))
            pages += capture.outcome in (tables.PAGE, tables.TEXT)
            if pages == options.limit:
                break
        out.flush()


def _captures(job: Job, archive: WebArchive, want_text: bool) -> Iterator[tuple[Record, Capture]]:
    for record in read_records(job, archive):
        try:
            capture = read_capture(record, want_text)
        except Skipped as skipped:
            if record.finish():
                job.skipped[str(skipped)] += 1
        else:
            if record.finish():
                _note_losses(job, record, capture)
                yield record, capture


def _note_losses(job: Job, record: Record, capture: Capture) -> None:
    if capture.is_cut:
        limit = f"{MAX_TAGS:,} tags" if capture.page.is_cut else f"{MAX_BODY_BYTES >> 20} MiB"
        job.problems.append((record.position, f"the body of {capture.url} is cut at the limit of {limit}"))
    elif capture.has_doc and record.header("WARC-Segment-Number"):
        job.problems.append((record.position, f"only the first segment of {capture.url} is read"))


def _row(job: Job, record: Record, capture: Capture) -> Row:
    doc = None
    if capture.has_doc:
        doc = job.counts["candidates"]
        job.counts["candidates"] += 1
    else:
        job.counts[_COUNTED[capture.outcome]] += 1
        capture = replace(capture, page=Page())
    job.newest = max(job.newest, (record.timestamp or 0) // 1_000_000)
    return Row(capture, doc, record.timestamp, id_hash(record.header("WARC-Record-ID")), record.offset)
