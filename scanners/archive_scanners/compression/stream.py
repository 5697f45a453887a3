"""Reads a file's data from its start."""

import io
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from archive_scanners.compression.bzip2_head import sound_head
from archive_scanners.compression.containers import container_of, detect, open_source
from archive_scanners.compression.stored import CHUNK, open_stored
from archive_scanners.errors import BadInput, Damage

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


def read_head(path: Path | str, size: int) -> bytes:
    """Up to `size` bytes of data: fewer if it ends or is damaged, and BadInput if damage comes first."""
    with open_stored(path) as stored:
        if container_of(stored) == "bzip2" and (sound := sound_head(stored, size)) is not None:
            return sound
    head = bytearray()
    with closing(_pieces(path, min(max(size, 1), CHUNK))) as pieces:
        for piece in pieces:
            if isinstance(piece, Damage):
                if not head:
                    raise piece.error(path)
                break
            head += piece[: size - len(head)]
            if len(head) >= size:
                break
    return bytes(head)


def open_stream(path: Path | str) -> BinaryIO:
    """A buffered reader of all the data, which raises BadInput when it comes to damage."""
    detect(path)  # A missing file fails here, not at the first read.
    return io.BufferedReader(_RawStream(path), 1 << 16)


def _pieces(path: Path | str, chunk: int) -> Generator[bytes | Damage, None, None]:
    with open_stored(path) as stored:
        yield from open_source(stored, chunk=chunk).pieces()


class _RawStream(io.RawIOBase):
    def __init__(self, path: Path | str) -> None:
        self.name = str(path)
        self._pieces = _pieces(path, CHUNK)
        self._unread = memoryview(b"")
        self._position = 0
        # Kept, so that a later read cannot pass for a clean end or skip the damage.
        self._error: BadInput | None = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        self._unread = self._unread or memoryview(self._next_piece())
        target = memoryview(buffer).cast("B")
        size = min(len(target), len(self._unread))
        target[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        self._position += size
        return size

    def _next_piece(self) -> bytes:
        if self._error is None:
            try:
                piece = next(self._pieces, b"")
                if isinstance(piece, bytes):
                    return piece
                self._error = piece.error(self.name)
            except BadInput as error:
                self._error = error
        raise self._error

    def close(self) -> None:
        self._pieces.close()
        super().close()
