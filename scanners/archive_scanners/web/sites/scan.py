"""Scans a group of a site's files as the records of a web archive, and lists their addresses."""

import os
import shutil
from collections.abc import Iterator, Sequence
from io import BufferedReader
from pathlib import Path

import numpy as np
import pyarrow as pa

from archive_scanners.errors import UNREADABLE_REMEDY, BadInput
from archive_scanners.io.folders import Group, Member, each_file
from archive_scanners.job import Job
from archive_scanners.native.columns import from_list, numbers
from archive_scanners.parquet import TableWriter, open_tables
from archive_scanners.web import tables
from archive_scanners.web.captures import Capture
from archive_scanners.web.format import Reason, WebOptions
from archive_scanners.web.records.record import Record
from archive_scanners.web.responses import Response
from archive_scanners.web.scan import ResponseWriter, read_captures, write_split
from archive_scanners.web.sites import names
from archive_scanners.web.sites.earlier import EarlierRows, write_ledger
from archive_scanners.web.urls.keys import UrlKeys, normalise_urls, url_keys

#: The rows of changed files are merged in memory, so a group with more is read whole.
MOST_CHANGED_BYTES = 32 << 20
_SNIFFED_BYTES = 1024
#: The year 10000, in microseconds.
_END_OF_TIME = 253_402_300_800 * 10**6


class FileRecord(Record):
    """A file as the `resource` record that a crawler would have made of it."""

    def __init__(self, file: BufferedReader, member: Member, site: str) -> None:
        self.type, self.length, self.position, self.offset = "resource", member.size, 0, None
        self._file, self._left, self._modified = file, member.size, member.modified_ns // 1000
        self.addresses = list(names.addresses(site, member.name))
        media_type = names.media_type(member.name, file.peek(_SNIFFED_BYTES)[:_SNIFFED_BYTES])
        self._headers = {"warc-target-uri": self.addresses[0][1], "content-type": media_type}

    @property
    def timestamp(self) -> int | None:
        return self._modified if 0 <= self._modified < _END_OF_TIME else None

    def header(self, name: str) -> str | None:
        return self._headers.get(name.lower())

    def read(self, size: int = -1) -> bytes:
        block = self._file.read(self._left if size < 0 else min(size, self._left)) or b""
        self._left -= len(block)
        return block

    def finish(self) -> bool:
        return True

    def as_response(self, capture: Capture) -> Response:
        return Response(
            url=capture.url,
            timestamp=self.timestamp,
            status=200,
            content_digest=capture.content_digest,
            offset=None,
            is_revisit=False,
            record_id=None,
            payload=capture.payload,
            refers_to_url=None,
            refers_to_time=None,
        )


def scan_site(job: Job, site: str, options: WebOptions) -> None:
    group = job.split
    assert isinstance(group, Group)
    earlier = EarlierRows(job.earlier if options.limit is None else (), group.members)
    changed = Group.of(earlier.missing)
    if len(changed.members) == len(group.members) or changed.end > MOST_CHANGED_BYTES:
        _read_files(job, group, site, options)
    else:
        (scratch := job.out / "changed").mkdir()
        _read_files(Job(job.path, changed, scratch, job.allow_damaged, job.progress), changed, site, options)
        earlier.add(scratch)
        earlier.write(job, group)
        shutil.rmtree(scratch)
        write_ledger(job, group)


def _read_files(job: Job, group: Group, site: str, options: WebOptions) -> None:
    folder, schemas = job.path, {"addresses": tables.ADDRESSES, "responses": tables.RESPONSES}
    with open_tables(job.out, schemas) as out, each_file(job) as turns:
        records = (record for _ in turns for record in _record(job, folder, group.members[job.member], site))
        addresses, responses = _Addresses(site, out["addresses"]), ResponseWriter(out["responses"])

        def captures() -> Iterator[tuple[Record, Capture]]:
            # Only documents count as responses, which spares reading a site's images and videos whole.
            for record, capture in read_captures(job, records, options):
                assert isinstance(record, FileRecord)
                addresses.add(record, capture, job.member)
                responses.add(record.as_response(capture), job.member)
                yield record, capture

        write_split(job, captures(), options)
        addresses.flush()
        responses.flush()
    write_ledger(job, group)


def _record(job: Job, folder: Path, member: Member, site: str) -> Iterator[FileRecord]:
    job.counts["records"] += 1
    if names.is_copy(member.name):
        job.skipped[Reason.SPARE_COPY] += 1
    elif file := _open(job, member.path(folder)):
        with file:
            yield FileRecord(file, member, site)


def _open(job: Job, path: str) -> BufferedReader | None:
    try:
        # A link or a pipe may have taken the file's place since it was listed.
        return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
    except OSError as error:
        cause = f"it cannot be read ({error.strerror})"
    if not job.allow_damaged:
        raise BadInput(job.path, cause, UNREADABLE_REMEDY)
    job.skipped["damaged"] += 1
    job.problems.append((0, cause))
    return None


class _Addresses:
    """Writes the table `tables.ADDRESSES`."""

    BATCH_ROWS = 10_000

    def __init__(self, site: str, out: TableWriter) -> None:
        self._site, self._out = site, out
        #: The file's number, an address, its precedence or None for a link, and the URL that it stands for.
        self._rows: list[tuple[int, str, int | None, str]] = []

    def add(self, record: FileRecord, capture: Capture, member: int) -> None:
        site = self._site
        self._rows += [(member, url, precedence, capture.url) for precedence, url in record.addresses]
        self._rows += [
            (member, url, None, site + names.served_as(url[len(site) :]))
            for url in (*capture.page.links, capture.target or "")
            if ("?" in url or "//" in url[len(site) - 1 :]) and url.startswith(site)
        ]
        if len(self._rows) >= self.BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            members, urls, precedences, meant = zip(*self._rows, strict=True)
            keys, targets = _keys(urls), _keys(meant)
            is_link = np.array([each is None for each in precedences])
            self._out.write(
                loose_key=numbers(keys.loose, pa.int64()),
                path_key=numbers(keys.path, pa.int64()),
                key=numbers(targets.exact, pa.int64(), ~is_link),
                precedence=numbers([each or 0 for each in precedences], pa.int8(), ~is_link),
                same_as=numbers(targets.loose, pa.int64(), is_link),
                member=numbers(np.array(members), pa.int32()),
            )
        self._rows = []


def _keys(urls: Sequence[str]) -> UrlKeys:
    return url_keys(normalise_urls(from_list([url.encode() for url in urls]))[0])
