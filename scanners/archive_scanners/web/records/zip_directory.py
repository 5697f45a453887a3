"""Lists the web archives in a zip file, also in one that has lost its directory."""

import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from archive_scanners.compression.member import is_finder_litter
from archive_scanners.compression.stored import CHUNK, StoredFile
from archive_scanners.compression.views import Inflated, SeekableFile, Window
from archive_scanners.web.records.layout import ARCHIVE_NAME

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_LOCAL_MAGIC = b"PK\x03\x04"
_BAD_STRUCTURE = (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error)
_ENCRYPTED, _SIZES_FOLLOW = 1, 8
_ZIP64 = 0xFFFF_FFFF
_DESCRIPTOR = re.compile(rb"PK\x07\x08(?=.{4}(.{4}))", re.DOTALL)


class Entry(NamedTuple):
    name: str
    #: Where its data starts, or None if its local header is damaged.
    start: int | None
    header_offset: int
    packed_size: int
    method: int
    is_encrypted: bool
    crc: int | None


def is_archive(name: str) -> bool:
    is_named_so = ARCHIVE_NAME.search(name) or name.lower().endswith(".wacz")
    return bool(is_named_so) and not is_finder_litter(PurePosixPath(name))


def listed_entries(stored: StoredFile) -> list[Entry] | None:
    """The archives in the directory, in file order. None if it is missing or damaged."""
    try:
        with zipfile.ZipFile(SeekableFile(stored)) as archive:
            listed = sorted(archive.infolist(), key=lambda info: info.header_offset)
    except _BAD_STRUCTURE:
        return None
    # In a file that is cut, zipfile may find the directory of a zip file within it.
    if listed and listed[0].header_offset != 0:
        return None
    entries, end = [], 0
    for info in listed:
        local = _local_entry(stored, info.header_offset)
        # Members that overlap would be read many times over.
        if info.header_offset < end:
            return None
        end = info.header_offset + info.compress_size + 1
        name = next((each for each in (info.filename, local.name if local else "") if is_archive(each)), None)
        if name:
            start, is_encrypted = local.start if local else None, bool(info.flag_bits & _ENCRYPTED)
            sizes = info.header_offset, info.compress_size
            entries.append(Entry(name, start, *sizes, info.compress_type, is_encrypted, info.CRC))
    return entries


def salvaged_entries(stored: StoredFile) -> Iterator[Entry]:
    """The archives that local headers lead to, from the start of the file."""
    offset = 0
    while (entry := _local_entry(stored, offset)) and entry.start is not None:
        if entry.crc is None:
            entry = entry._replace(packed_size=_streamed_size(stored, entry.start, entry.method))
        if is_archive(entry.name):
            yield entry
        offset = (entry.start or 0) + entry.packed_size
        if entry.crc is None:  # A descriptor of 12 to 24 bytes follows.
            offset += max(stored.read(offset, 28).find(_LOCAL_MAGIC, 12), 0)


def _local_entry(stored: StoredFile, offset: int) -> Entry | None:
    header = stored.read(offset, _LOCAL_HEADER.size)
    if len(header) < _LOCAL_HEADER.size or not header.startswith(_LOCAL_MAGIC):
        return None
    _, flags, method, crc, packed_size, _, name_size, extra_size = _LOCAL_HEADER.unpack(header)
    name_end = offset + len(header) + name_size
    name = stored.read(name_end - name_size, name_size).decode(errors="replace")
    if packed_size == _ZIP64:
        packed_size = _zip64_size(stored.read(name_end, extra_size))
    crc = None if flags & _SIZES_FOLLOW else crc
    return Entry(name, name_end + extra_size, offset, packed_size, method, bool(flags & _ENCRYPTED), crc)


def _zip64_size(extra: bytes) -> int:
    while extra and not extra.startswith(b"\x01\x00"):
        extra = extra[4 + int.from_bytes(extra[2:4], "little") :]
    return int.from_bytes(extra[12:20], "little")


def _streamed_size(stored: StoredFile, start: int, method: int) -> int:
    """The size of a member whose writer noted it only after the data."""
    if method == zipfile.ZIP_DEFLATED:
        return Inflated(Window(stored, start, stored.size)).packed_size
    for base in range(start, stored.size, CHUNK):
        for match in _DESCRIPTOR.finditer(stored.read(base, CHUNK + 11)):
            if int.from_bytes(match[1], "little") == (size := base + match.start() - start) & _ZIP64:
                return size
    return stored.size - start
