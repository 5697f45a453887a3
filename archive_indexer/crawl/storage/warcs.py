"""A crawl's rotating WARC files.

The state holds the growing file's length as of the last commit. Cutting the file back to it undoes
whatever a killed run wrote later, so the files and the state always agree.
"""

import os
import secrets
import time
from pathlib import Path
from typing import BinaryIO

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from archive_indexer.crawl.storage.records import warcinfo
from archive_indexer.crawl.storage.state import State
from archive_indexer.errors import InputError
from archive_indexer.store.disk import sync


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
        self.finish()

    @property
    def is_full(self) -> bool:
        return self._size >= self._max_size

    def append(self, records: bytes) -> tuple[int, int]:
        """Returns the file's number, and where the records start in it."""
        if self._file is None:
            self._file = self._growing(self._number).open("xb", buffering=0)
            sync(self._folder)
            self._write(self._file, warcinfo(self._closed(self._number).name, self._user_agent, time.time()))
        start = self._size
        self._write(self._file, records)
        return self._number, start

    def sync(self) -> None:
        """Puts the records on the disk, and their end into the state's open transaction."""
        if self._file:
            os.fsync(self._file.fileno())
            self._state.note(warc_number=self._number, warc_size=self._size)

    def finish(self) -> None:
        """Ends the growing file at its committed length. The state must have no open transaction."""
        if self._file:
            self._file.close()
        number, size = self._state.fact("warc_number", 0), self._state.fact("warc_size", 0)
        if (path := self._growing(number)).exists():
            if path.stat().st_size < size:
                raise InputError(
                    f"{path}: is shorter than the crawl left it. Restore it, or move it away to go on "
                    "without its pages."
                )
            os.truncate(path, size)
            sync(path)
            path.rename(self._closed(number))
            sync(self._folder)
        self._growing(number + 1).unlink(missing_ok=True)
        self._file, self._number, self._size = None, number + 1, 0

    def read(self, number: int, start: int) -> tuple[bytes, str | None] | None:
        """A record's block and its WARC-Truncated. None if the file has been moved away or changed."""
        path = self._growing(number) if number == self._number else self._closed(number)
        try:
            with path.open("rb") as file:
                file.seek(start)
                record = next(ArchiveIterator(file, no_record_parse=True))
                block = record.raw_stream.read()
        except (OSError, ArchiveLoadFailed, StopIteration):
            if number == self._number:
                raise InputError(f"{path}: was removed or changed while the crawl wrote it.") from None
            return None
        return (
            (block, record.rec_headers.get_header("WARC-Truncated")) if len(block) == record.length else None
        )

    def _write(self, file: BinaryIO, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[file.write(left) :]
        self._size += len(data)

    def _closed(self, number: int) -> Path:
        return self._folder / f"{self._name}-{number:05}.warc.gz"

    def _growing(self, number: int) -> Path:
        return self._closed(number).with_suffix(".gz.open")
