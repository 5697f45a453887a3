"""The Corpus: gives each URL one id, keeps what is known of it, and stores and loads its responses."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, NamedTuple

from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.policies import Candidate
from archive_indexer.crawl.storage.state import Hosts, State
from archive_indexer.crawl.storage.warcs import (
    WarcFiles,
    digest_of,
    new_record_id,
    response_records,
    revisit_records,
    warc_date,
)
from archive_scanners.web.http import PAGE_STATUSES, Headers

# The kinds of URL.
PAGE, SITEMAP, ROBOTS = range(3)

# Their states. The first three make up the queue, and the schema's indexes name their numbers.
QUEUED = 0
#: To be tried again at `due`.
LATER = 1
#: For the robots.txt with the id `awaits`.
WAITING = 2
DONE = 3
#: Given up until the next run.
FAILED = 4
#: Kept out by its host's rules or budget, which the next run looks at again.
BLOCKED = 5
OUT_OF_SCOPE = 6
#: Known, but not wanted so far.
IDLE = 7

# Both are above any priority that a policy gives.
REVISIT_PRIORITY, ROBOTS_PRIORITY = 1e20, 1e30

#: URLs are kept in memory until there are more than this.
MAX_HELD = 50_000
_BATCH = 2000

#: The seconds between checkpoints. Within these bounds they take a twentieth of the time.
SHORTEST_INTERVAL, LONGEST_INTERVAL = 0.05, 1.0


@dataclass(slots=True)
class KnownUrl:
    id: int
    url: str
    kind: int
    depth: int
    #: How many redirects or nested sitemaps in a row led here.
    hops: int = 0
    state: int = IDLE
    #: Why it was refused, or what went wrong.
    reason: str | None = None
    #: 0 until it is first queued.
    host: int = 0
    position: int = 0
    inlinks: int = 0
    credit: float = 0.0
    priority: float = 0.0
    #: Failed requests since the last answer.
    attempts: int = 0
    due: float = 0.0
    awaits: int = 0
    #: When it last answered.
    checked: float | None = None
    #: The share of --revisit after which it is due again.
    pace: float = 1.0
    #: Whether it has ever answered with a page.
    is_page: int = 0
    relevance: float | None = None

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.depth, self.inlinks, self.credit, self.position)

    @property
    def is_for_robots(self) -> bool:
        """A redirect of robots.txt can make any URL so."""
        return self.priority >= ROBOTS_PRIORITY

    @property
    def is_new(self) -> bool:
        """Whether fetching it may add a page."""
        return self.checked is None and not self.is_for_robots


COLUMNS = tuple(field.name for field in fields(KnownUrl))
_values = attrgetter(*COLUMNS)
_changing_values = attrgetter(*COLUMNS[2:], "id")
_INSERT = f"INSERT INTO urls VALUES ({', '.join('?' * len(COLUMNS))})"
_UPDATE = f"UPDATE urls SET {', '.join(f'{name} = ?' for name in COLUMNS[2:])} WHERE id = ?"


def origin_of(url: str) -> str:
    """The scheme, host and port, with the final slash."""
    return url[: url.index("/", 8) + 1]


def is_robots_txt(url: str) -> bool:
    return url.endswith("/robots.txt") and url.count("/") == 3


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
        return tuple(usable) if self.status in PAGE_STATUSES and self.digest else ()


class Corpus:
    """Hands out one object per URL between calls of `trim`, and writes the changed ones in batches."""

    def __init__(self, state: State, warcs: WarcFiles) -> None:
        self._state, self._warcs = state, warcs
        self._held: dict[str, KnownUrl] = {}
        self._changed: dict[int, KnownUrl] = {}
        self._last_id = self._last_written = state.execute("SELECT max(id) FROM urls").fetchone()[0] or 0

    def entries(self, urls: Sequence[str], kind: int, depth: int) -> list[KnownUrl]:
        """Those of normalised URLs. A new URL gets the next id, with this kind and depth."""
        held = self._held
        if missing := [url for url in urls if url not in held]:
            self._read("url IN (SELECT value FROM json_each(?))", (json.dumps(missing),))
            for url in missing:
                if url not in held:
                    self._last_id += 1
                    entry = KnownUrl(self._last_id, url, ROBOTS if is_robots_txt(url) else kind, depth)
                    held[url] = self._changed[entry.id] = entry
        return [held[url] for url in urls]

    def with_ids(self, ids: Iterable[int]) -> list[KnownUrl]:
        return self.select("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def select(self, condition: str, *values: object) -> list[KnownUrl]:
        self.flush()
        return self._read(condition, values)

    def walk(self, condition: str, *values: object) -> Iterator[KnownUrl]:
        """Any number of entries, in order of id and in bounded memory."""
        after = 0
        while batch := self.select(f"id > ? AND ({condition}) ORDER BY id LIMIT {_BATCH}", after, *values):
            yield from batch
            after = batch[-1].id
            self.trim()

    def save(self, entry: KnownUrl) -> None:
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

    def store(self, entry: KnownUrl, response: Response) -> bool:
        """Writes an answer with its request. False if it says that nothing has changed."""
        digest = digest_of(response.body)
        old = None if entry.checked is None else self.capture(entry.id)
        headers = Headers(response.headers)
        etag, modified = headers.first("etag"), headers.first("last-modified")
        if old and not entry.is_for_robots and _is_unchanged(old, response, digest):
            self._warcs.append(revisit_records(entry.url, response, old.record_id, old.date, old.digest))
            self._remember(old._replace(etag=etag or old.etag, modified=modified or old.modified))
            return False
        record_id, date = new_record_id(), warc_date(response.started)
        place = self._warcs.append(response_records(entry.url, response, record_id, digest))
        whole = "" if response.truncated else digest
        self._remember(
            Capture(
                entry.id, response.status, response.redirect, *place, record_id, date, whole, etag, modified
            )
        )
        return (
            not old
            or old.status in PAGE_STATUSES
            or (old.status, old.redirect) != (response.status, response.redirect)
        )

    def store_failure(self, entry: KnownUrl, response: Response) -> None:
        """Writes an answer such as 503, which leaves the URL's last capture in force."""
        digest = digest_of(response.body)
        self._warcs.append(response_records(entry.url, response, new_record_id(), digest))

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

    def _read(self, condition: str, values: Sequence[Any]) -> list[KnownUrl]:
        held, rows = self._held, self._state.execute(f"SELECT * FROM urls WHERE {condition}", values)
        return [held.get(row[1]) or held.setdefault(row[1], KnownUrl(*row)) for row in rows]


def _is_unchanged(old: Capture, response: Response, digest: str) -> bool:
    if old.status not in PAGE_STATUSES or not old.digest:
        return False
    return response.status == 304 or (
        response.status in PAGE_STATUSES and not response.truncated and digest == old.digest
    )


class Checkpoints:
    """Makes a crawl's progress durable, several pages at a time."""

    def __init__(self, state: State, warcs: WarcFiles, corpus: Corpus, hosts: Hosts) -> None:
        self._state, self._warcs, self._corpus, self._hosts = state, warcs, corpus, hosts
        self._next = 0.0

    def make_if_due(self) -> None:
        self._corpus.flush()
        if self._warcs.is_full or (self._state.in_transaction and time.monotonic() >= self._next):
            self.make()

    def make(self) -> None:
        """Call it only between responses. The records reach the disk before the state that counts on them."""
        started = time.monotonic()
        self._corpus.flush()
        self._hosts.flush()
        self._warcs.sync()
        self._state.commit()
        if self._warcs.is_full:
            self._warcs.finish()
        self._corpus.trim()
        ended = time.monotonic()
        self._next = ended + min(max(20 * (ended - started), SHORTEST_INTERVAL), LONGEST_INTERVAL)
