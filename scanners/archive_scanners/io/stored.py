"""The one source of ranged reads: a file as it is stored, or a part of one."""

import io
import os
import stat
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from archive_scanners.errors import BadInput, Damage

CHUNK = 1 << 20

Pieces = Iterator[bytes | Damage]


class Source(Protocol):
    """Decompressed data from some place in a file onwards."""

    @property
    def offset(self) -> int:
        """The position reached in the stored file."""

    def pieces(self, until: int | None = None) -> Pieces:
        """What starts before the stored byte `until`. The next call carries on from there."""


class StoredFile(ABC):
    """Bytes that are read by position, so that several readers can share them."""

    #: The file on disk, for messages.
    path: Path
    size: int

    @abstractmethod
    def read(self, offset: int, size: int) -> bytes:
        """`size` bytes, and fewer only at the end."""


class _DiskFile(StoredFile):
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self._file = path, file
        self.size = os.fstat(file.fileno()).st_size

    def read(self, offset: int, size: int) -> bytes:
        size = min(size, self.size - offset)
        if size <= 0:
            return b""
        try:
            data = os.pread(self._file.fileno(), size, offset)
        except OSError as error:
            raise _unreadable(self.path, error) from error
        if len(data) < size:
            raise BadInput(self.path, "the file shrank while it was read", "Run again once it is complete.")
        return data


class Window(StoredFile):
    """A byte range of another file."""

    def __init__(self, outer: StoredFile, start: int, size: int) -> None:
        self.path, self._outer, self._start = outer.path, outer, start
        self.size = max(min(size, outer.size - start), 0)

    def read(self, offset: int, size: int) -> bytes:
        return self._outer.read(self._start + offset, min(size, self.size - offset))

    def crc(self) -> int:
        crc = 0
        for offset in range(0, self.size, CHUNK):
            crc = zlib.crc32(self.read(offset, CHUNK), crc)
        return crc


class SeekableFile(io.RawIOBase):
    """A stored file as libraries such as `zipfile` want it."""

    def __init__(self, stored: StoredFile) -> None:
        self._stored, self._position = stored, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._stored.size)[whence], 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        data = self._stored.read(self._position, self._stored.size if size < 0 else size)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


@contextmanager
def open_stored(path: Path | str) -> Iterator[StoredFile]:
    """Opens a file. A failure to read it, now or within the block, becomes BadInput."""
    try:
        # Checked first, because opening a pipe waits for its writer.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise BadInput(path, "not a regular file", "Name a file on disk, not a folder, pipe or device.")
        with open(path, "rb") as file:
            yield _DiskFile(Path(path), file)
    except FileNotFoundError:
        raise BadInput(path, "no such file", "Check the path.") from None
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path | str, error: OSError) -> BadInput:
    cause = f"cannot be read ({error.strerror or error})"
    return BadInput(path, cause, "Check the path, its permissions and the disk.")
