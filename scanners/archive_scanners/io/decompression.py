"""Drives a streaming decompressor over a stored file in bounded memory.

A frame of gzip, xz or zstd ends and checks itself. A member of a zip or 7z archive has its size and CRC
in the archive's directory.
"""

import lzma
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Protocol, TypeVar

from archive_scanners.errors import BadInput, Damage, Unrecognised
from archive_scanners.io.stored import Pieces, StoredFile

#: The most history that a file may ask a decoder to keep, as a power of two: `zstd --long=31`.
WINDOW_LOG = 31
#: The most that zstd accepts unless told, as it is within zip and 7z.
USUAL_ZSTD_WINDOW = 1 << 27
_READ_AHEAD = 1 << 16

_Listed = TypeVar("_Listed")


class Corrupt(Exception):
    """A decoder refused its input."""


class Cut(Exception):
    """The input ended before the decoder did."""


class Decoder(Protocol):
    """The interface of the standard library's decompressors."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Inflater:
    """zlib as a Decoder: a gzip member, or bare deflate data."""

    def __init__(self, gzip: bool = False) -> None:
        self._zlib = zlib.decompressobj(31 if gzip else -15)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        output = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(output) < max_length
        return output


class Copier:
    """The Decoder of a member that is stored as it is."""

    eof, unused_data = False, b""

    def __init__(self) -> None:
        self._rest, self.needs_input = b"", True

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        data = self._rest + data
        self._rest = data[max_length:]
        self.needs_input = not self._rest
        return data[:max_length]


def lzma_decoder(filters: Sequence[tuple[int, bytes]]) -> Decoder:
    """A decoder for filters given as (liblzma's id, stored properties), in the order of encoding.

    Raises ValueError or LZMAError if the properties are faulty.
    """
    chain = [{"id": number, **_lzma_settings(number, stored)} for number, stored in filters]
    return lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=chain)


def lzma_history(filters: Sequence[tuple[int, bytes]]) -> int:
    """The size of the dictionary of that decoder."""
    return sum(_lzma_settings(number, stored).get("dict_size", 0) for number, stored in filters)


def _lzma_settings(number: int, stored: bytes) -> dict[str, int]:
    largest = 1 << WINDOW_LOG
    match number, list(stored):
        case _, []:
            return {}
        case lzma.FILTER_LZMA1, [model, _, _, _, _]:
            size = min(int.from_bytes(stored[1:], "little"), largest)
            return {"lc": model % 9, "lp": model // 9 % 5, "pb": model // 45, "dict_size": size}
        case lzma.FILTER_LZMA2, [size] if size <= 40:
            return {"dict_size": min((2 | size & 1) << (size // 2 + 11), largest)}
        case lzma.FILTER_DELTA, [distance]:
            return {"dist": distance + 1}
        case lzma.FILTER_X86, [_, _, _, _]:
            return {"start_offset": int.from_bytes(stored, "little")}
    raise ValueError("faulty filter properties")


def zstd_module() -> ModuleType:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


class Cursor:
    """A position in a stored file, which decoding moves on."""

    def __init__(self, stored: StoredFile, offset: int, chunk: int) -> None:
        self.stored, self.offset, self._chunk = stored, offset, chunk
        self._buffer, self._buffer_start = b"", 0

    def peek(self, size: int) -> bytes:
        start = self.offset - self._buffer_start
        if start < 0 or start + size > len(self._buffer):
            self._buffer = self.stored.read(self.offset, max(size, _READ_AHEAD))
            self._buffer_start, start = self.offset, 0
        return self._buffer[start : start + size]

    def decode(self, decoder: Decoder, end: int, size: int = sys.maxsize) -> Iterator[bytes]:
        """Decodes to the decoder's end or `size` bytes of output, from the input before `end`."""
        while size > 0 and not decoder.eof:
            data = self._take(end) if decoder.needs_input else b""
            starved = decoder.needs_input and not data
            output = _decompress(decoder, data, min(size, self._chunk))
            if output:
                size -= len(output)
                yield output
            elif starved and not decoder.eof:
                raise Cut
        self.offset -= len(decoder.unused_data)

    def _take(self, end: int) -> bytes:
        # A decoder that fails drops the output of that call, so no step is a large share of the file.
        step = min(max(self.offset // 64, 64), 1 << 14)
        data = self.peek(max(min(step, end - self.offset), 0))
        self.offset += len(data)
        return data


def _decompress(decoder: Decoder, data: bytes, limit: int) -> bytes:
    try:
        return decoder.decompress(data, limit)
    except (zlib.error, lzma.LZMAError, OSError, ValueError, zstd_module().ZstdError) as error:
        if "Allocation error" in str(error):  # zstd's words. The file is not at fault.
            raise MemoryError("no room for the window of a zstd file") from error
        raise Corrupt(str(error).rpartition(": ")[2].rstrip(".").lower()) from error


def gathered(pieces: Pieces, chunk: int) -> Pieces:
    """Joins small pieces until they reach `chunk` bytes or damage."""
    parts: list[bytes] = []
    size = 0
    for piece in pieces:
        if isinstance(piece, bytes):
            parts.append(piece)
            size += len(piece)
        if size >= chunk or (size and isinstance(piece, Damage)):
            yield b"".join(parts)
            parts, size = [], 0
        if isinstance(piece, Damage):
            yield piece
    if size:
        yield b"".join(parts)


@dataclass(frozen=True)
class Member:
    decoder: Decoder
    start: int
    end: int
    size: int
    crc: int | None
    #: Bytes of output that come before the member's own.
    skip: int = 0


def only_file(path: Path, kind: str, files: Iterable[tuple[str, _Listed]]) -> _Listed:
    """The single file among an archive's (name, entry) pairs, apart from what macOS adds."""
    kept = [entry for name, entry in files if not is_macos_metadata(PurePosixPath(name))]
    if len(kept) != 1:
        cause = f"this {kind} archive holds {len(kept)} files, and only one of a single file can be read"
        raise Unrecognised(path, cause, "Unpack it and name the files in it; save a spreadsheet as CSV.")
    return kept[0]


def is_macos_metadata(name: PurePosixPath) -> bool:
    return "__MACOSX" in name.parts or name.name == ".DS_Store" or name.name.startswith("._")


def encrypted(path: Path, kind: str) -> BadInput:
    return BadInput(path, f"this {kind} archive is encrypted", "Unpack it with its password first.")


def unsupported(path: Path, kind: str, method: str) -> BadInput:
    cause = f"this {kind} archive uses a compression method that cannot be read ({method})"
    return BadInput(path, cause, "Unpack it first, or compress it again with bzip2, gzip, xz or zstd.")


def read_member(cursor: Cursor, kind: str, member: Member) -> Pieces:
    cursor.offset, skip, size, crc = member.start, member.skip, 0, 0
    try:
        for output in cursor.decode(member.decoder, member.end, skip + member.size):
            data, skip = output[skip:], max(skip - len(output), 0)
            size, crc = size + len(data), zlib.crc32(data, crc)
            yield data
    except (Corrupt, Cut) as error:
        yield Damage(cursor.offset, f"the {kind} data is corrupt ({str(error) or 'it ends early'})")
        return
    if size != member.size or member.crc not in (None, crc):
        yield Damage(cursor.offset, f"the {kind} data fails its checksum")


def salvage(cursor: Cursor, kind: str, decoder: Decoder | None, start: int) -> Pieces:
    """What can be decoded of an archive whose directory, at its end, is missing or unusable."""
    cursor.offset = start
    try:
        if decoder is not None:
            yield from cursor.decode(decoder, cursor.stored.size)
    except (Corrupt, Cut):
        pass
    yield Damage(cursor.stored.size, f"the {kind} archive is cut short, or its directory is damaged")
