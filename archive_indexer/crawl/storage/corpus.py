"""The Corpus: gives each URL one id, maps both ways, and stores and loads responses."""

import json
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.storage import records
from archive_indexer.crawl.storage.entries import COLUMNS, ROBOTS, Entry, is_robots_txt
from archive_indexer.crawl.storage.state import State
from archive_indexer.crawl.storage.warcs import WarcFiles
from archive_scanners.web.http.head import Headers

#: Entries are kept in memory until there are more than this.
MAX_HELD = 50_000
_BATCH = 2000
_values = attrgetter(*COLUMNS)
_changing_values = attrgetter(*COLUMNS[2:], "id")
_INSERT = f"INSERT INTO urls VALUES ({', '.join('?' * len(COLUMNS))})"
_UPDATE = f"UPDATE urls SET {', '.join(f'{name} = ?' for name in COLUMNS[2:])} WHERE id = ?"


class Capture(NamedTuple):
    url_id: int
    status: int
    redirect: str | None
    file: int
    start: int
    record_id: str
    date: str
    #: Of the payload. Empty if that is not whole.
    digest: str
    etag: str
    modified: str

    @property
    def conditions(self) -> tuple[tuple[str, str], ...]:
        """The headers that ask for the URL only if it has changed."""
        headers = (("If-None-Match", self.etag), ("If-Modified-Since", self.modified))
        usable = (each for each in headers if each[1] and each[1].isascii() and each[1].isprintable())
        return tuple(usable) if self.status == 200 and self.digest else ()


class Corpus:
    """Hands out one object per URL between calls of `trim`, and writes the changed ones in batches."""

    def __init__(self, state: State, warcs: WarcFiles) -> None:
        self._state, self._warcs = state, warcs
        self._held: dict[str, Entry] = {}
        self._changed: dict[int, Entry] = {}
        self._last_id = self._last_written = state.execute("SELECT max(id) FROM urls").fetchone()[0] or 0

    def entries(self, urls: Sequence[str], kind: int, depth: int) -> list[Entry]:
        """Those of normalised URLs. A new URL gets the next id, with this kind and depth."""
        held = self._held
        if missing := [url for url in urls if url not in held]:
            self._read("url IN (SELECT value FROM json_each(?))", (json.dumps(missing),))
            for url in missing:
                if url not in held:
                    self._last_id += 1
                    entry = Entry(self._last_id, url, ROBOTS if is_robots_txt(url) else kind, depth)
                    held[url] = self._changed[entry.id] = entry
        return [held[url] for url in urls]

    def with_ids(self, ids: Iterable[int]) -> list[Entry]:
        return self.select("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def select(self, condition: str, *values: object) -> list[Entry]:
        self.flush()
        return self._read(condition, values)

    def walk(self, condition: str, *values: object) -> Iterator[Entry]:
        """Any number of entries, in order of id and in bounded memory."""
        after = 0
        while batch := self.select(f"id > ? AND ({condition}) ORDER BY id LIMIT {_BATCH}", after, *values):
            yield from batch
            after = batch[-1].id
            self.trim()

    def save(self, entry: Entry) -> None:
        self._held[entry.url] = self._changed[entry.id] = entry

    def flush(self) -> None:
        if changed := self._changed.values():
            last = self._last_written
            self._state.executemany(_INSERT, [_values(each) for each in changed if each.id > last])
            self._state.executemany(_UPDATE, [_changing_values(each) for each in changed if each.id <= last])
            self._changed, self._last_written = {}, self._last_id

    def trim(self) -> None:
        """Frees memory. An entry that was handed out before may be stale afterwards."""
        if len(self._held) > MAX_HELD:
            self.flush()
            self._held.clear()

    def capture(self, url_id: int) -> Capture | None:
        row = self._state.execute("SELECT * FROM captures WHERE url = ?", (url_id,)).fetchone()
        return row and Capture(*row)

    def store(self, entry: Entry, response: Response) -> bool:
        """Writes an answer with its request. False if it says that nothing has changed."""
        digest = records.digest_of(response.body)
        old = None if entry.checked is None else self.capture(entry.id)
        headers = Headers(response.headers)
        etag, modified = headers.first("etag"), headers.first("last-modified")
        if old and not entry.is_for_robots and _is_unchanged(old, response, digest):
            self._warcs.append(
                records.revisit_records(entry.url, response, old.record_id, old.date, old.digest)
            )
            self._remember(old._replace(etag=etag or old.etag, modified=modified or old.modified))
            return False
        record_id, date = records.new_record_id(), records.warc_date(response.started)
        place = self._warcs.append(records.response_records(entry.url, response, record_id, digest))
        whole = "" if response.truncated else digest
        self._remember(
            Capture(
                entry.id, response.status, response.redirect, *place, record_id, date, whole, etag, modified
            )
        )
        return (
            not old or old.status == 200 or (old.status, old.redirect) != (response.status, response.redirect)
        )

    def store_failure(self, entry: Entry, response: Response) -> None:
        """Writes an answer such as 503, which leaves the URL's last capture in force."""
        digest = records.digest_of(response.body)
        self._warcs.append(records.response_records(entry.url, response, records.new_record_id(), digest))

    def load(self, capture: Capture) -> Response | None:
        """None if its WARC file is no longer there."""
        if not (found := self._warcs.read(capture.file, capture.start)):
            return None
        head, gap, body = found[0].partition(b"\r\n\r\n")
        fields = (line.partition(": ") for line in head.decode("latin-1").split("\r\n")[1:])
        headers = tuple((name, value) for name, _, value in fields)
        return Response(
            capture.url_id,
            0,
            0,
            status=capture.status,
            headers=headers,
            head=head + gap,
            body=body,
            truncated=found[1],
        )

    def _remember(self, capture: Capture) -> None:
        self._state.execute("INSERT OR REPLACE INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", capture)

    def _read(self, condition: str, values: Sequence[Any]) -> list[Entry]:
        held, rows = self._held, self._state.execute(f"SELECT * FROM urls WHERE {condition}", values)
        return [held.get(row[1]) or held.setdefault(row[1], Entry(*row)) for row in rows]


def _is_unchanged(old: Capture, response: Response, digest: str) -> bool:
    if old.status != 200 or not old.digest:
        return False
    return response.status == 304 or (
        response.status == 200 and not response.truncated and digest == old.digest
    )
