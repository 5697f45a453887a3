"""Streams one split of a dump as batches of pages, in bounded memory however long a page's history."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.errors import BadInput, Damage
from archive_scanners.io import SplitReader, detect
from archive_scanners.job import Job
from archive_scanners.mediawiki.dump import elements as e
from archive_scanners.mediawiki.dump.xml import INCOMPLETE
from archive_scanners.native.columns import Strings, from_list, new_strings

PAGE = b"<page>"
BATCH_BYTES = 4 << 20
SHORTEST_PAGE = len(b"<page></page>")
#: Kept while skipping, since it may hold the start of a page or the closing tag.
LOOK_BACK = 64
TOO_LARGE = f"over {e.LARGEST_REVISION >> 20} MiB"
#: A link takes some 300 bytes of memory and a call 1,000, so the size alone does not bound a page's.
MOST_MARKS = {rb"\[\[|//": (500_000, "links"), rb"\{\{": (200_000, "calls")}
DAMAGED = "damaged"
CLOSED_EARLY = "more pages follow the </mediawiki>"
#: Of the year 9999, which an invalid hour can overrun.
LAST_SECOND = 253_402_300_799


@dataclass(frozen=True)
class PageBatch:
    #: A row per page, with the fields that `elements` names.
    fields: Any
    titles: Strings
    #: What each <redirect> element names.
    targets: Strings
    texts: Strings
    #: Which pages are whole. The others are already counted as skipped.
    usable: Any

    def has(self, flag: int) -> Any:
        return self.fields[:, e.FLAGS] & flag != 0

    @property
    def edited_later(self) -> Any:
        return self.fields[:, e.NEXT_EDIT] != e.ABSENT


class PageReader:
    def __init__(self, job: Job, encoding: str, until: int | None = None) -> None:
        """Revisions after the second `until` are passed over."""
        self._job, self._encoding = job, encoding
        self._source = SplitReader(job.path, job.split, PAGE, job.progress)
        self._cursor = np.zeros(e.CURSOR_FIELDS, np.int64)
        self._cursor[e.PLACE] = e.IN_ROOT if job.split.start else e.BEFORE_ROOT
        self._cursor[e.UNTIL] = -e.ABSENT if until is None else until
        self._pending = bytearray()
        #: While set, data is dropped up to the next page.
        self._skipping = False
        self._after_damage = False
        self._last_title = ""

    def __iter__(self) -> Iterator[PageBatch]:
        due = BATCH_BYTES
        for piece in self._source if self._encoding == "utf-8" else self._transcoded():
            if isinstance(piece, Damage):
                yield from self._parse()
                self._job.damaged(piece)
                self._lose_page()
                continue
            self._pending += piece
            if len(self._pending) >= due:
                yield from self._parse()
                # What is left is parsed again, so let it double first.
                due = max(BATCH_BYTES, 2 * len(self._pending))
        yield from self._parse()
        self._check_end()

    def _transcoded(self) -> Iterable[bytes | Damage]:
        decoder = codecs.getincrementaldecoder(self._encoding)()
        for piece in self._source:
            try:
                yield piece if isinstance(piece, Damage) else decoder.decode(piece).encode()
            except UnicodeError:
                yield Damage(self._source.offset, f"the text is not valid {self._encoding}")
                decoder.errors = "replace"

    def _parse(self) -> Iterator[PageBatch]:
        while self._find_page():
            xml = self._pending
            rows = len(xml) // SHORTEST_PAGE + 2
            fields = np.empty((rows, e.FIELDS), np.int64)
            columns = e.PageColumns(fields.data, *(new_strings(rows, len(xml)) for _ in range(3)))
            if pages := e.read_pages(xml, columns, self._cursor):
                self._after_damage = False
                yield self._batch(fields[:pages], *(each.head(pages) for each in columns[1:]))
            if self._cursor[e.OUTCOME] == INCOMPLETE:
                self._keep_unfinished(fields[pages])
                return
            if self._cursor[e.OUTCOME] == e.SECOND_ROOT:
                remedy = "Give each dump as a file of its own."
                raise BadInput(
                    self._job.path, "several dumps are joined in it", remedy, f"byte {self._offset()}"
                )
            del self._pending[: self._cursor[e.STOPPED_AT]]
            if self._cursor[e.PLACE] == e.AFTER_ROOT and self._pending.startswith(PAGE):
                # The fault is the closing tag, and the page after it is whole.
                self._report(CLOSED_EARLY)
                self._cursor[e.PLACE] = e.IN_ROOT
            else:
                self._report("the XML is malformed")
                self._lose_page(keep_rest=True)

    def _find_page(self) -> bool:
        if self._pending.startswith(codecs.BOM_UTF8):
            del self._pending[: len(codecs.BOM_UTF8)]
        if self._skipping:
            start = self._pending.find(PAGE)
            self._skipping = start < 0
            del self._pending[: -LOOK_BACK if self._skipping else start]
        return not self._skipping

    def _batch(self, fields: Any, titles: Strings, targets: Strings, texts: Strings) -> PageBatch:
        self._job.counts["records"] += len(fields)
        batch = PageBatch(fields, titles, targets, texts, np.ones(len(fields), bool))
        for page in sorted({*_not_utf8(titles), *_not_utf8(texts)}):
            self._job.damaged(
                Damage(self._offset(fields[page, e.START]), f"{_named(titles.row(page))} is not UTF-8")
            )
            self._job.skipped[DAMAGED] += 1
            batch.usable[page] = False
        for page in np.flatnonzero(batch.usable & batch.has(e.TOO_LARGE)).tolist():
            self._too_large(titles.row(page), fields[page, e.START])
            batch.usable[page] = False
        self._last_title = _named(titles.row(len(fields) - 1))
        return replace(batch, texts=self._within_limits(batch))

    def _within_limits(self, batch: PageBatch) -> Strings:
        texts = batch.texts
        ends: dict[int, int] = {}
        for pattern, (most, what) in MOST_MARKS.items():
            for page in np.flatnonzero(batch.usable & (np.diff(texts.offsets) > 2 * most)).tolist():
                marks = re.finditer(pattern, texts.row(page, ends.get(page, e.LARGEST_REVISION)))
                if beyond := next(islice(marks, most, None), None):
                    ends[page] = beyond.start()
                    reason = f"{_named(batch.titles.row(page))} is cut after {most:,} {what}"
                    self._job.problems.append((self._offset(batch.fields[page, e.START]), reason))
        if not ends:
            return texts
        return from_list([texts.row(page)[: ends.get(page)] for page in range(len(batch.usable))])

    def _keep_unfinished(self, row: Any) -> None:
        """Leaves pending only the start of the unfinished page, its newest revision and what is unread."""
        _, _, start, first_revision, rest, _ = self._cursor.tolist()
        xml = self._pending
        if (
            len(xml) - rest > e.LARGEST_REVISION
            or first_revision - start > e.LARGEST_REVISION
            or (first_revision >= 0 and row[e.FLAGS] & e.TOO_LARGE)
        ):
            title = re.match(rb"\s*<page>\s*<title>([^<]{0,255})", xml[start : start + 1024])
            self._job.counts["records"] += 1
            self._too_large(title[1] if title else b"", start)
            self._pending, self._skipping = xml[rest + 1 :], True
            self._after_damage = False
        elif first_revision >= 0:
            kept = xml[row[e.REVISION_START] : row[e.REVISION_END]] + _bare_revision(int(row[e.NEXT_EDIT]))
            self._pending = xml[start:first_revision] + kept + xml[rest:]
        else:
            del xml[:start]

    def _too_large(self, title: bytes, at: int) -> None:
        self._job.skipped[TOO_LARGE] += 1
        self._job.problems.append((self._offset(at), f"{_named(title)} is {TOO_LARGE}"))

    def _lose_page(self, keep_rest: bool = False) -> None:
        if not self._skipping and self._pending.lstrip().startswith(PAGE):
            self._job.counts["records"] += 1
            self._job.skipped[DAMAGED] += 1
        del self._pending[: 1 if keep_rest else None]
        self._skipping = self._after_damage = True
        self._cursor[e.PLACE] = e.IN_ROOT

    def _check_end(self) -> None:
        closed = self._pending.rstrip().endswith(b"</mediawiki>") if self._skipping else False
        unfinished = not self._skipping and bool(self._pending.strip())
        still_open = self._source.reached_end and self._cursor[e.PLACE] != e.AFTER_ROOT and not closed
        if (unfinished or still_open) and not self._after_damage:
            self._report("the dump is cut short" if self._source.reached_end else "a page is cut short")
            self._lose_page()
        elif self._cursor[e.PLACE] == e.AFTER_ROOT and not self._source.reached_end:
            # The next split starts with a page, and cannot know what came before it.
            self._report(CLOSED_EARLY)

    def _report(self, fault: str) -> None:
        where = f" after {self._last_title}" if self._last_title else ""
        self._job.damaged(Damage(self._offset(), fault + where))

    def _offset(self, at: int = 0) -> int:
        """Where a pending byte lies in a plain file. In a compressed one, how far reading has come."""
        exact = self._encoding == "utf-8" and detect(self._job.path) == "plain"
        return int(max(0, self._source.offset - (len(self._pending) - at if exact else 0)))


def _bare_revision(seconds: int) -> bytes:
    """Stands in for the revisions that came too late, of which only the first time matters."""
    if seconds == e.ABSENT:
        return b""
    time = datetime.fromtimestamp(min(seconds, LAST_SECOND), UTC).isoformat()
    return f"<revision><timestamp>{time}</timestamp></revision>".encode()


def _named(title: bytes) -> str:
    return f'the page "{title.decode(errors="replace")[:255]}"'


def _not_utf8(column: Strings) -> list[int]:
    rows = len(column.offsets) - 1
    buffers = [None, pa.py_buffer(column.offsets), pa.py_buffer(column.data)]
    try:
        pa.Array.from_buffers(pa.large_string(), rows, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return [
            row for row in range(rows) if column.row(row).decode(errors="ignore").encode() != column.row(row)
        ]
    return []
