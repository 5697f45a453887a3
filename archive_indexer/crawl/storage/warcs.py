"""A crawl's rotating WARC files, in which each record is a gzip member of its own.

The state holds the growing file's length as of the last commit. Cutting the file back to it undoes
whatever a killed run wrote later, so the files and the state always agree. It also holds the length
of each closed file, by which `losses` tells what has happened to them since.
"""

import base64
import hashlib
import os
import secrets
import time
import uuid
import zlib
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.storage.state import State
from archive_indexer.errors import InputError
from archive_indexer.store.disk import sync, sync_descriptor

Fields = dict[str, str | None]

# warcio would use level 9, which takes several times as long.
_GZIP_LEVEL = 3
_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"


class WarcFiles:
    def __init__(self, folder: Path, state: State, user_agent: str, max_size: int) -> None:
        self._folder, self._state, self._user_agent, self._max_size = folder, state, user_agent, max_size
        # No other crawl has this name, so no other crawl's file is ever cut or replaced.
        started = time.strftime("%Y%m%d%H%M%S", time.gmtime())
        self._name = state.fact("name", f"crawl-{started}-{secrets.token_hex(4)}")
        state.note(name=self._name)
        state.commit()
        self._file: BinaryIO | None = None
        self._number = self._size = 0

    @property
    def is_full(self) -> bool:
        return self._size >= self._max_size

    def append(self, records: bytes) -> tuple[int, int]:
        """Returns the file's number, and where the records start in it."""
        if self._file is None:
            self._file = self.growing(self._number).open("xb", buffering=0)
            sync(self._folder)
            self._write(self._file, _warcinfo(self.closed(self._number).name, self._user_agent, time.time()))
        start = self._size
        self._write(self._file, records)
        return self._number, start

    def sync(self) -> None:
        """Puts the records on the disk, and their end into the state's open transaction."""
        if self._file:
            sync_descriptor(self._file.fileno())
            self._state.note(warc_number=self._number, warc_size=self._size)

    def finish(self) -> None:
        """Ends the growing file at its committed length. The state must have no open transaction.

        A run also starts with this, for the file that a killed one left.
        """
        if self._file:
            self._file.close()
        number, size = self._state.fact("warc_number", 0), self._state.fact("warc_size", 0)
        if number and self.closed_size(number) is None:
            if not (path := self.growing(number)).exists() or path.stat().st_size < size:
                raise _changed(path)
            os.truncate(path, size)
            sync(path)
            path.rename(self.closed(number))
            sync(self._folder)
            self.note_closed(number, size)
            self._state.commit()
        self.growing(number + 1).unlink(missing_ok=True)
        self._file, self._number, self._size = None, number + 1, 0

    def read(self, number: int, start: int) -> tuple[bytes, str | None] | None:
        """A record's block and its WARC-Truncated. None if the file has been moved away or changed."""
        path = self.growing(number) if number == self._number else self.closed(number)
        try:
            with path.open("rb") as file:
                file.seek(start)
                record = next(ArchiveIterator(file, no_record_parse=True))
                block = record.raw_stream.read()
        except (OSError, ArchiveLoadFailed, StopIteration):
            if number == self._number:
                raise _changed(path) from None
            return None
        return (
            (block, record.rec_headers.get_header("WARC-Truncated")) if len(block) == record.length else None
        )

    def closed_size(self, number: int) -> int | None:
        size: int | None = self._state.fact(f"closed_size_{number}")
        return size

    def note_closed(self, number: int, size: int) -> None:
        self._state.note(**{f"closed_size_{number}": size})

    def _write(self, file: BinaryIO, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[file.write(left) :]
        self._size += len(data)

    def closed(self, number: int) -> Path:
        return self._folder / f"{self._name}-{number:05}.warc.gz"

    def growing(self, number: int) -> Path:
        return self.closed(number).with_suffix(".gz.open")


def _changed(path: Path) -> InputError:
    return InputError(
        f"{path}: was removed or changed while the crawl wrote it. The same command fetches its pages again."
    )


def digest_of(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def new_record_id() -> str:
    return f"<urn:uuid:{uuid.uuid4()}>"


def warc_date(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def _warcinfo(file_name: str, user_agent: str, moment: float) -> bytes:
    about = f"software: {user_agent.split()[0]}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
    block = f"{about}http-header-user-agent: {user_agent}\r\n".encode()
    fields: Fields = {"WARC-Record-ID": new_record_id(), "WARC-Date": warc_date(moment)}
    return _record("warcinfo", fields | {"WARC-Filename": file_name}, "application/warc-fields", block)


def response_records(url: str, response: Response, record_id: str, digest: str) -> bytes:
    fields: Fields = {"WARC-Payload-Digest": digest, "WARC-Truncated": response.truncated}
    return _with_request("response", url, response, record_id, fields, response.head + response.body)


def revisit_records(url: str, response: Response, original_id: str, date: str, digest: str) -> bytes:
    profile = "server-not-modified" if response.status == 304 else "identical-payload-digest"
    fields: Fields = {
        "WARC-Profile": _PROFILES + profile,
        "WARC-Refers-To": original_id,
        "WARC-Refers-To-Target-URI": url,
        "WARC-Refers-To-Date": date,
        "WARC-Payload-Digest": digest,
        # WARC 1.1 counts a head without its body as a truncated block. A 304 never had a body.
        "WARC-Truncated": None if response.status == 304 else "length",
    }
    return _with_request("revisit", url, response, new_record_id(), fields, response.head)


def _with_request(
    kind: str, url: str, response: Response, record_id: str, own: Fields, block: bytes
) -> bytes:
    shared: Fields = {"WARC-Date": warc_date(response.started), "WARC-Target-URI": url}
    answer = {"WARC-Record-ID": record_id, **shared, "WARC-IP-Address": response.address, **own}
    request = {"WARC-Record-ID": new_record_id(), **shared, "WARC-Concurrent-To": record_id}
    return _record(kind, answer, "application/http; msgtype=response", block) + _record(
        "request", request, "application/http; msgtype=request", response.request_head
    )


def _record(kind: str, fields: Fields, content_type: str, block: bytes) -> bytes:
    listed = [("WARC-Type", kind), *(each for each in fields.items() if each[1])]
    headers = StatusAndHeaders("", [*listed, ("WARC-Block-Digest", digest_of(block))], protocol="WARC/1.1")
    # warcio writes the block of a warcinfo record as it is. In others it would respell the HTTP head.
    record = ArcWarcRecord("warc", "warcinfo", headers, BytesIO(block), None, content_type, len(block))
    written = BytesIO()
    WARCWriter(written, gzip=False).write_record(record)
    return zlib.compress(written.getbuffer(), _GZIP_LEVEL, wbits=31)
