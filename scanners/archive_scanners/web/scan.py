"""Scans one split of a web archive into the files that `tables` describes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_scanners.io.folders import each_file
from archive_scanners.job import Job
from archive_scanners.native.columns import Strings, from_list, numbers, offsets_of, to_arrow
from archive_scanners.parquet import TableWriter, open_tables
from archive_scanners.web import tables
from archive_scanners.web.captures import Capture, Skipped, id_hash, read_capture
from archive_scanners.web.documents.html.trim import MAX_TAGS
from archive_scanners.web.documents.page import Page
from archive_scanners.web.documents.readers import reading
from archive_scanners.web.duplicates.signatures import WORDS, sign
from archive_scanners.web.format import GONE, NOINDEX, REDIRECTS, REVISITS, WebOptions
from archive_scanners.web.http import MAX_BODY_BYTES
from archive_scanners.web.media import UNASKED
from archive_scanners.web.records.layout import WebArchive
from archive_scanners.web.records.record import Record
from archive_scanners.web.records.splits import read_records
from archive_scanners.web.responses import Response, describe_response, look_ahead
from archive_scanners.web.urls.keys import url_keys

SCHEMAS = {"captures": tables.CAPTURES, "url_links": tables.URL_LINKS}

_COUNTED = {
    tables.REVISIT: REVISITS,
    tables.REDIRECT: REDIRECTS,
    tables.GONE: GONE,
    tables.NOINDEX: NOINDEX,
}

BATCH_ROWS, BATCH_LINKS, BATCH_CHARACTERS = 1024, 50_000, 2 << 20


class _Row(NamedTuple):
    capture: Capture
    doc: int | None
    timestamp: int | None
    record_id: int | None
    offset: int | None
    member: int


def scan_web(job: Job, archive: WebArchive, options: WebOptions) -> None:
    with TableWriter(job.out / "responses.parquet", tables.RESPONSES) as out, each_file(job) as files:
        responses = ResponseWriter(out)
        records = (record for _ in files for record in read_records(job, archive))
        write_split(job, read_captures(job, records, options, responses), options)
        responses.flush()


def write_split(job: Job, captures: Iterable[tuple[Record, Capture]], options: WebOptions) -> None:
    schemas = SCHEMAS | ({"texts": tables.TEXTS} if options.text else {})
    with open_tables(job.out, schemas) as writers, reading():
        out, pages = _RowWriter(writers), 0
        for record, capture in captures:
            out.add(_row(job, record, capture))
            pages += capture.outcome in (tables.PAGE, tables.TEXT)
            if pages == options.limit:
                break
        out.flush()


def read_captures(
    job: Job, records: Iterable[Record], options: WebOptions, responses: "ResponseWriter | None" = None
) -> Iterator[tuple[Record, Capture]]:
    for record in records:
        block, capture = look_ahead(record) if responses else None, None
        try:
            capture = read_capture(record, options.text, options.media)
        except Skipped as skipped:
            if record.finish():
                _note_skipped(job, record, skipped)
        if responses and block is not None and record.finish():
            responses.add(describe_response(record, block, capture), job.member)
        if capture and record.finish():
            _note_losses(job, record, capture)
            yield record, capture


def _note_skipped(job: Job, record: Record, skipped: Skipped) -> None:
    job.skipped[str(skipped)] += 1
    if skipped.problem:
        job.problems.append((record.position, skipped.problem))
    if skipped.unasked:
        job.counts[UNASKED + skipped.unasked] += 1


def _note_losses(job: Job, record: Record, capture: Capture) -> None:
    if capture.is_cut:
        limit = f"{MAX_TAGS:,} tags" if capture.page.is_cut else f"{MAX_BODY_BYTES >> 20} MiB"
        job.problems.append((record.position, f"the body of {capture.url} is cut at the limit of {limit}"))
    elif capture.page.loss:
        job.problems.append((record.position, f"the document {capture.url} {capture.page.loss}"))
    elif capture.has_doc and record.header("WARC-Segment-Number"):
        job.problems.append((record.position, f"only the first segment of {capture.url} is read"))


def _row(job: Job, record: Record, capture: Capture) -> _Row:
    doc = None
    if capture.has_doc:
        doc = job.counts["candidates"]
        job.counts["candidates"] += 1
    else:
        job.counts[_COUNTED[capture.outcome]] += 1
        capture = replace(capture, page=Page())
    job.newest = max(job.newest, (record.timestamp or 0) // 1_000_000)
    record_id = id_hash(record.header("WARC-Record-ID"))
    return _Row(capture, doc, record.timestamp, record_id, record.offset, job.member)


class _RowWriter:
    """`out` has the writers of `captures`, `url_links` and, if text is wanted, `texts`."""

    def __init__(self, out: Mapping[str, TableWriter]) -> None:
        self._out = out
        self._rows: list[_Row] = []
        self._links = self._characters = 0

    def add(self, row: _Row) -> None:
        self._rows.append(row)
        self._links += len(row.capture.page.links)
        self._characters += len(row.capture.page.text) + len(row.capture.page.anchors or "")
        if (
            len(self._rows) >= BATCH_ROWS
            or self._links >= BATCH_LINKS
            or self._characters >= BATCH_CHARACTERS
        ):
            self.flush()

    def flush(self) -> None:
        docs = [row for row in self._rows if row.doc is not None]
        _write_captures(self._rows, self._out["captures"])
        _write_links(docs, "texts" in self._out, self._out["url_links"])
        if "texts" in self._out:
            _write_texts(docs, self._out["texts"])
        self._rows, self._links, self._characters = [], 0, 0


class ResponseWriter:
    def __init__(self, out: TableWriter) -> None:
        self._out = out
        self._rows: list[Response] = []

    def add(self, row: Response | None, member: int = 0) -> None:
        self._rows += [row._replace(member=member)] if row else []
        if len(self._rows) >= BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        columns = {}
        for field in tables.RESPONSES:
            values = [getattr(row, field.name) for row in self._rows]
            is_text = field.type == pa.string()
            columns[field.name] = _strings(values) if is_text else _numbers(values, field.type)
        self._out.write(**columns)
        self._rows = []


def _write_captures(rows: Sequence[_Row], out: TableWriter) -> None:
    captures = [row.capture for row in rows]
    urls = _encoded([each.url for each in captures])
    targets, originals = [each.target for each in captures], [each.refers_to_url for each in captures]
    keys, target_keys = url_keys(urls), url_keys(_encoded(targets))
    out.write(
        doc=_numbers([row.doc for row in rows], pa.int32()),
        outcome=_numbers([each.outcome for each in captures], pa.int8()),
        key=numbers(keys.exact, pa.int64()),
        loose_key=numbers(keys.loose, pa.int64()),
        path_key=numbers(keys.path, pa.int64()),
        twin_key=numbers(keys.twin, pa.int64(), keys.twin != 0),
        url=to_arrow(urls, len(rows)),
        host=to_arrow(keys.hosts, len(rows)),
        timestamp=_numbers([row.timestamp for row in rows], pa.timestamp("us")),
        target=numbers(target_keys.exact, pa.int64(), _given(targets)),
        loose_target=numbers(target_keys.loose, pa.int64(), _given(targets)),
        twin_target=numbers(target_keys.twin, pa.int64(), target_keys.twin != 0),
        record_id=_numbers([row.record_id for row in rows], pa.int64()),
        payload=_numbers([each.payload for each in captures], pa.int64()),
        refers_to_id=_numbers([each.refers_to_id for each in captures], pa.int64()),
        refers_to_key=numbers(url_keys(_encoded(originals)).exact, pa.int64(), _given(originals)),
        refers_to_time=_numbers([each.refers_to_time for each in captures], pa.timestamp("us")),
        title=_strings([each.page.title for each in captures]),
        language=_strings([each.page.language for each in captures]),
        mime=_strings([each.mime for each in captures]),
        length=_numbers([each.length for each in captures], pa.int64()),
        content_digest=_strings([each.content_digest for each in captures]),
        offset=_numbers([row.offset for row in rows], pa.int64()),
        member=_numbers([row.member for row in rows], pa.int32()),
        **_for_duplicates([each.page for each in captures]),
    )


def _for_duplicates(pages: Sequence[Page]) -> dict[str, pa.Array]:
    digests, sketches = sign([page.text for page in pages], [page.title or "" for page in pages])
    named, words = [page.canonical for page in pages], sketches[:, WORDS]
    keys = url_keys(_encoded(named))
    stored = Strings(
        sketches[words > 0].ravel().view(np.uint8), offsets_of((words > 0) * sketches[0:1].nbytes)
    )
    return {
        "canonical": numbers(keys.exact, pa.int64(), _given(named)),
        "loose_canonical": numbers(keys.loose, pa.int64(), _given(named)),
        "words": numbers(words, pa.int32()),
        "text_digest": numbers(digests, pa.int64()),
        "sketch": to_arrow(stored, len(pages)).view(pa.binary()),
    }


def _write_links(rows: Sequence[_Row], with_anchors: bool, out: TableWriter) -> None:
    links = [row.capture.page.links for row in rows]
    docs = np.repeat([row.doc or 0 for row in rows], np.array([len(each) for each in links], np.int64))
    keys = url_keys(from_list([url.encode() for each in links for url in each]))
    columns = {
        "doc": numbers(docs, pa.int32()),
        "target": numbers(keys.exact, pa.int64()),
        "loose_target": numbers(keys.loose, pa.int64()),
        "twin_target": numbers(keys.twin, pa.int64(), keys.twin != 0),
        "host": to_arrow(keys.hosts, len(docs)),
    }
    if with_anchors:
        columns["anchor"] = _strings([anchor or None for each in links for anchor in each.values()])
    out.write(**columns)


def _write_texts(rows: Sequence[_Row], out: TableWriter) -> None:
    out.write(
        doc=_numbers([row.doc for row in rows], pa.int32()),
        summary=_strings([row.capture.page.summary for row in rows]),
        text=_strings([row.capture.page.text for row in rows]),
        anchors=_strings([row.capture.page.anchors for row in rows]),
    )


def _given(values: Sequence[object]) -> Any:
    return np.array([value is not None for value in values], bool)


def _encoded(values: Sequence[str | None]) -> Strings:
    return from_list([(value or "").encode() for value in values])


def _strings(values: Sequence[str | None]) -> pa.Array:
    return to_arrow(_encoded(values), len(values), _given(values))


def _numbers(values: Sequence[int | None], kind: pa.DataType) -> pa.Array:
    return numbers([value or 0 for value in values], kind, _given(values))
