"""Writes captures, a batch at a time, to the files that `tables` describes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_scanners.native.columns import Strings, from_list, numbers, to_arrow
from archive_scanners.parquet import TableWriter
from archive_scanners.web.captures import Capture
from archive_scanners.web.urls.keys import url_keys

BATCH_ROWS, BATCH_LINKS, BATCH_CHARACTERS = 1024, 50_000, 2 << 20


class Row(NamedTuple):
    capture: Capture
    doc: int | None
    timestamp: int | None
    record_id: int | None
    offset: int | None


class RowWriter:
    """`out` has the writers of `captures`, `url_links` and, if text is wanted, `texts`."""

    def __init__(self, out: Mapping[str, TableWriter]) -> None:
        self._out = out
        self._rows: list[Row] = []
        self._links = self._characters = 0

    def add(self, row: Row) -> None:
        self._rows.append(row)
        self._links += len(row.capture.page.links)
        self._characters += len(row.capture.page.text)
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


def _write_captures(rows: Sequence[Row], out: TableWriter) -> None:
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
        url=to_arrow(urls, len(rows)),
        host=to_arrow(keys.hosts, len(rows)),
        timestamp=_numbers([row.timestamp for row in rows], pa.timestamp("us")),
        target=numbers(target_keys.exact, pa.int64(), _given(targets)),
        loose_target=numbers(target_keys.loose, pa.int64(), _given(targets)),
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
    )


def _write_links(rows: Sequence[Row], with_anchors: bool, out: TableWriter) -> None:
    links = [row.capture.page.links for row in rows]
    docs = np.repeat([row.doc or 0 for row in rows], np.array([len(each) for each in links], np.int64))
    keys = url_keys(from_list([url.encode() for each in links for url in each]))
    columns = {
        "doc": numbers(docs, pa.int32()),
        "target": numbers(keys.exact, pa.int64()),
        "loose_target": numbers(keys.loose, pa.int64()),
        "host": to_arrow(keys.hosts, len(docs)),
    }
    if with_anchors:
        columns["anchor"] = _strings([anchor or None for each in links for anchor in each.values()])
    out.write(**columns)


def _write_texts(rows: Sequence[Row], out: TableWriter) -> None:
    out.write(
        doc=_numbers([row.doc for row in rows], pa.int32()),
        summary=_strings([row.capture.page.summary for row in rows]),
        text=_strings([row.capture.page.text for row in rows]),
    )


def _given(values: Sequence[object]) -> Any:
    return np.array([value is not None for value in values], bool)


def _encoded(values: Sequence[str | None]) -> Strings:
    return from_list([(value or "").encode() for value in values])


def _strings(values: Sequence[str | None]) -> pa.Array:
    return to_arrow(_encoded(values), len(values), _given(values))


def _numbers(values: Sequence[int | None], kind: pa.DataType) -> pa.Array:
    return numbers([value or 0 for value in values], kind, _given(values))
