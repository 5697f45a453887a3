"""Scans a group of a site's files as the records of a web archive, and lists their addresses."""

import os
from collections.abc import Iterator, Sequence
from io import BufferedReader

import numpy as np
import pyarrow as pa

from archive_scanners.errors import UNREADABLE_REMEDY, BadInput
from archive_scanners.io.folders import Group, Member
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
from archive_scanners.web.urls.keys import UrlKeys, normalise_urls, url_keys

_SNIFFED_BYTES = 1024
#: The year 10000, in microseconds.
_END_OF_TIME = 253_402_300_800 * 10**6


class FileRecord(Record):
    """A file as the `resource` record that a crawler would have made of it."""

    def __init__(self, file: BufferedReader, member: Member, site: str, position: int) -> None:
        self.type, self.length, self.position, self.offset = "resource", member.size, position, None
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
    with open_tables(job.out, {"addresses": tables.ADDRESSES, "responses": tables.RESPONSES}) as out:
        addresses, responses = _Addresses(site, out["addresses"]), ResponseWriter(out["responses"])

        def captures() -> Iterator[tuple[Record, Capture]]:
            # Only documents count as responses, which spares reading a site's images and videos whole.
            for record, capture in read_captures(job, _records(job, site), options):
                assert isinstance(record, FileRecord)
                addresses.add(record, capture)
                responses.add(record.as_response(capture))
                yield record, capture

        write_split(job, captures(), options)
        addresses.flush()
        responses.flush()


def _records(job: Job, site: str) -> Iterator[FileRecord]:
    assert isinstance(job.split, Group)
    for member, position in zip(job.split.members, job.split.offsets, strict=False):
        job.progress(position)
        job.counts["records"] += 1
        if names.is_copy(member.name):
            job.skipped[Reason.SPARE_COPY] += 1
        elif file := _open(job, member, position):
            with file:
                yield FileRecord(file, member, site, position)


def _open(job: Job, member: Member, position: int) -> BufferedReader | None:
    try:
        # A link or a pipe may have taken the file's place since it was listed.
        return open(os.open(member.path(job.path), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
    except OSError as error:
        cause = f"it cannot be read ({error.strerror})"
    if not job.allow_damaged:
        raise BadInput(job.path / member.name, cause, UNREADABLE_REMEDY)
    job.skipped["damaged"] += 1
    job.problems.append((position, cause))
    return None


class _Addresses:
    """Writes the table `tables.ADDRESSES`."""

    BATCH_ROWS = 10_000

    def __init__(self, site: str, out: TableWriter) -> None:
        self._site, self._out = site, out
        self._of_files: list[tuple[str, int, str]] = []
        self._of_links: set[str] = set()

    def add(self, record: FileRecord, capture: Capture) -> None:
        site = self._site
        self._of_files += [(url, precedence, capture.url) for precedence, url in record.addresses]
        self._of_links.update(
            url
            for url in (*capture.page.links, capture.target or "")
            if ("?" in url or "//" in url[len(site) - 1 :]) and url.startswith(site)
        )
        if len(self._of_files) + len(self._of_links) >= self.BATCH_ROWS:
            self.flush()

    def flush(self) -> None:
        if self._of_files:
            urls, precedences, pages = zip(*self._of_files, strict=True)
            self._write(
                urls, precedence=numbers(np.array(precedences), pa.int8()), key=_column(_keys(pages).exact)
            )
        if links := sorted(self._of_links):
            plain = [self._site + names.served_as(url[len(self._site) :]) for url in links]
            self._write(links, same_as=_column(_keys(plain).loose))
        self._of_files, self._of_links = [], set()

    def _write(self, urls: Sequence[str], **columns: pa.Array) -> None:
        keys = _keys(urls)
        self._out.write(loose_key=_column(keys.loose), path_key=_column(keys.path), **columns)


def _keys(urls: Sequence[str]) -> UrlKeys:
    return url_keys(normalise_urls(from_list([url.encode() for url in urls]))[0])


def _column(keys: object) -> pa.Array:
    return numbers(keys, pa.int64())
