"""Zip archives: their members, also where the directory is lost, read whole or by position.

`zipfile` only lists them. Its own reader needs the directory, puts no bound on the output of bzip2 and
LZMA members, and decodes a member from its start for each step back.
"""

import bz2
import lzma
import re
import struct
import sys
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from archive_scanners.errors import Damage
from archive_scanners.io.containers import ZIP_END_MAGIC, ZIP_MAGIC
from archive_scanners.io.decompression import (
    USUAL_ZSTD_WINDOW,
    Copier,
    Cursor,
    Decoder,
    Inflater,
    Member,
    encrypted,
    lzma_decoder,
    lzma_history,
    only_file,
    read_member,
    salvage,
    unsupported,
    zstd_module,
)
from archive_scanners.io.stored import CHUNK, Pieces, SeekableFile, StoredFile, Window

STORED, DEFLATED, _BZIP2, _LZMA, _ZSTD = 0, 8, 12, 14, 93
_UNREAD_METHODS = {1: "shrink", 6: "implode", 9: "deflate64", 98: "ppmd"}
# Flags.
_ENCRYPTED, _SIZES_FOLLOW = 1, 8
#: A size that stands for one in the extra field.
_ZIP64 = 0xFFFF_FFFF
_FIELDS = struct.Struct("<4s2xHH4xII4xHH")
_DESCRIPTOR = re.compile(rb"PK\x07\x08(?=.{4}(.{4}))", re.DOTALL)
_END_RECORD = 22
_BAD_STRUCTURE = (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error, lzma.LZMAError)
_INPUT_STEP = 1 << 14
# Each holds about 60 KB of decoder state and input.
_MOST_CHECKPOINTS = 128


class LocalHeader(NamedTuple):
    """What stands before each member's data."""

    name: str
    method: int
    is_encrypted: bool
    #: None where the writer noted it, and the size, only after the data.
    crc: int | None
    packed_size: int
    data_start: int


class ZipEntry(NamedTuple):
    """A member as the directory lists it, or else as its local header does."""

    name: str
    method: int
    is_encrypted: bool
    crc: int | None
    packed_size: int
    header_offset: int
    #: None if it is damaged.
    header: LocalHeader | None
    #: Of the data, if the directory tells it.
    size: int = 0


class Directory(NamedTuple):
    #: In file order.
    entries: list[ZipEntry]
    ends_the_file: bool


def read_directory(stored: StoredFile) -> Directory | None:
    """None if it is missing or damaged."""
    try:
        with zipfile.ZipFile(SeekableFile(stored)) as archive:
            listed, comment = sorted(archive.infolist(), key=lambda info: info.header_offset), archive.comment
    except _BAD_STRUCTURE:
        return None
    # zipfile lists the last of several archives in a row, and in a cut file maybe one that it holds.
    if listed and listed[0].header_offset != 0:
        return None
    # Members that overlap would be read many times over.
    if any(
        info.header_offset + info.compress_size >= after.header_offset for info, after in pairwise(listed)
    ):
        return None
    end = stored.read(stored.size - len(comment) - _END_RECORD, len(ZIP_END_MAGIC))
    return Directory([_listed_entry(stored, info) for info in listed], end == ZIP_END_MAGIC)


def _listed_entry(stored: StoredFile, info: zipfile.ZipInfo) -> ZipEntry:
    is_encrypted, offset = bool(info.flag_bits & _ENCRYPTED), info.header_offset
    fields = info.filename, info.compress_type, is_encrypted, info.CRC, info.compress_size
    return ZipEntry(*fields, offset, _local_header(stored, offset), info.file_size)


def salvaged_entries(stored: StoredFile) -> Iterator[ZipEntry]:
    """The members that local headers lead to, from the start of the file."""
    offset = 0
    while local := _local_header(stored, offset):
        start, method = local.data_start, local.method
        size = _streamed_size(stored, start, method) if local.crc is None else local.packed_size
        yield ZipEntry(local.name, method, local.is_encrypted, local.crc, size, offset, local)
        offset = start + size
        if local.crc is None:  # A descriptor of 12 to 24 bytes follows.
            offset += max(stored.read(offset, 28).find(ZIP_MAGIC, 12), 0)


def _streamed_size(stored: StoredFile, start: int, method: int) -> int:
    """The size of a member whose writer noted it only after the data."""
    if method == DEFLATED:
        return Inflated(Window(stored, start, stored.size)).packed_size
    for base in range(start, stored.size, CHUNK):
        for match in _DESCRIPTOR.finditer(stored.read(base, CHUNK + 11)):
            if int.from_bytes(match[1], "little") == (size := base + match.start() - start) & _ZIP64:
                return size
    return stored.size - start


def _local_header(stored: StoredFile, offset: int) -> LocalHeader | None:
    fields = stored.read(offset, _FIELDS.size)
    if len(fields) < _FIELDS.size or not fields.startswith(ZIP_MAGIC):
        return None
    _, flags, method, crc, packed_size, name_size, extra_size = _FIELDS.unpack(fields)
    name_end = offset + _FIELDS.size + name_size
    name = stored.read(name_end - name_size, name_size).decode(errors="replace")
    if packed_size == _ZIP64:
        packed_size = _zip64_size(stored.read(name_end, extra_size))
    crc = None if flags & _SIZES_FOLLOW else crc
    return LocalHeader(name, method, bool(flags & _ENCRYPTED), crc, packed_size, name_end + extra_size)


def _zip64_size(extra: bytes) -> int:
    while extra and not extra.startswith(b"\x01\x00"):
        extra = extra[4 + int.from_bytes(extra[2:4], "little") :]
    return int.from_bytes(extra[12:20], "little")


def read_zip(cursor: Cursor) -> Pieces:
    """The data of an archive that holds one file."""
    stored = cursor.stored
    directory = read_directory(stored)
    only = directory and _only_member(stored, directory.entries)
    if not directory or not only:
        yield from salvage(cursor, "zip", *_first_member(stored))
        return
    yield from read_member(cursor, "zip", only)
    if not directory.ends_the_file:
        yield Damage(only.end, "the zip archive is followed by foreign data")


def history_of_zip(stored: StoredFile) -> int:
    """The most memory that the decoder of a member comes to fill."""
    if directory := read_directory(stored):
        return max((_history(stored, each.header, each.size) for each in directory.entries), default=0)
    return _history(stored, _local_header(stored, 0), sys.maxsize)


def _history(stored: StoredFile, header: LocalHeader | None, size: int) -> int:
    if header and header.method == _LZMA:
        with suppress(ValueError):
            return min(lzma_history([(lzma.FILTER_LZMA1, stored.read(header.data_start + 4, 5))]), size)
    return min(USUAL_ZSTD_WINDOW, size) if header and header.method == _ZSTD else 0


def _only_member(stored: StoredFile, entries: list[ZipEntry]) -> Member | None:
    """None if its start is damaged."""
    entry = only_file(
        stored.path, "zip", ((each.name, each) for each in entries if not each.name.endswith("/"))
    )
    if (header := entry.header) is None:
        return None
    if header.is_encrypted:
        raise encrypted(stored.path, "zip")
    try:
        decoder, start = _decoder(stored, header)
    except _BAD_STRUCTURE:
        return None
    if decoder is None:
        raise unsupported(stored.path, "zip", _UNREAD_METHODS.get(header.method, str(header.method)))
    return Member(decoder, start, header.data_start + entry.packed_size, entry.size, entry.crc)


def _first_member(stored: StoredFile) -> tuple[Decoder | None, int]:
    """The decoder and start of the first file, by local headers alone."""
    header = _local_header(stored, 0)
    while header and header.name.endswith("/"):
        header = _local_header(stored, header.data_start + header.packed_size)
    if header is None or header.is_encrypted:
        return None, 0
    # Stored data does not mark its own end, so it is usable only where the file ends within it.
    if header.method == STORED and header.data_start + header.packed_size < stored.size:
        return None, 0
    try:
        return _decoder(stored, header)
    except _BAD_STRUCTURE:
        return None, 0


def _decoder(stored: StoredFile, header: LocalHeader) -> tuple[Decoder | None, int]:
    """A member's decoder, if its method is known, and where the decoder's input starts."""
    start = header.data_start
    if header.method == _LZMA:  # A version, a length, and five bytes of properties come first.
        return lzma_decoder([(lzma.FILTER_LZMA1, stored.read(start + 4, 5))]), start + 9
    if header.method == _ZSTD:
        return zstd_module().ZstdDecompressor(), start
    decoder = {STORED: Copier, DEFLATED: Inflater, _BZIP2: bz2.BZ2Decompressor}.get(header.method)
    return decoder() if decoder else None, start


class _Checkpoint(NamedTuple):
    output: int
    input: int
    decoder: "zlib._Decompress"


class Inflated(StoredFile):
    """What can be decoded of the deflate data that `packed` starts with.

    One pass finds its size and CRC, and keeps states of the decoder for reads to start from.
    """

    def __init__(self, packed: StoredFile) -> None:
        self.path, self._packed = packed.path, packed
        self.size = self.crc = self.packed_size = 0
        self.is_complete = False
        self._checkpoints = [_Checkpoint(0, 0, zlib.decompressobj(-15))]
        self._survey()
        self._steps = self._decode(self._checkpoints[0])
        self._held, self._held_end = bytearray(), 0

    def _survey(self) -> None:
        spacing = CHUNK
        for data, state in self._decode(self._checkpoints[0]):
            self.size, self.crc = state.output, zlib.crc32(data, self.crc)
            self.packed_size = state.input - len(state.decoder.unused_data)
            self.is_complete = state.decoder.eof
            if self.size - self._checkpoints[-1].output >= spacing:
                self._checkpoints.append(state._replace(decoder=state.decoder.copy()))
            if len(self._checkpoints) > _MOST_CHECKPOINTS:
                self._checkpoints, spacing = self._checkpoints[::2], spacing * 2

    def _decode(self, start: _Checkpoint) -> Iterator[tuple[bytes, _Checkpoint]]:
        output, offset, decoder = start.output, start.input, start.decoder.copy()
        while not decoder.eof:
            fresh = b"" if decoder.unconsumed_tail else self._packed.read(offset, _INPUT_STEP)
            try:
                data = decoder.decompress(decoder.unconsumed_tail or fresh, CHUNK // 4)
            except zlib.error:
                return
            if not (data or fresh or decoder.eof):
                return
            output, offset = output + len(data), offset + len(fresh)
            yield data, _Checkpoint(output, offset, decoder)

    def read(self, offset: int, size: int) -> bytes:
        end = min(offset + size, self.size)
        if end <= offset:
            return b""
        nearest = self._checkpoints[bisect_right(self._checkpoints, offset, key=lambda at: at.output) - 1]
        if offset < self._held_end - len(self._held) or nearest.output > self._held_end:
            self._steps, self._held, self._held_end = self._decode(nearest), bytearray(), nearest.output
        while self._held_end < end:
            # Readers step back a little, so some of what lies before the offset stays.
            del self._held[: max(len(self._held) - CHUNK - max(self._held_end - offset, 0), 0)]
            data, state = next(self._steps)
            self._held += data
            self._held_end = state.output
        first = offset - self._held_end + len(self._held)
        return bytes(self._held[first : first + end - offset])
