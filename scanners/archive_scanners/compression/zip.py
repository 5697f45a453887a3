"""A zip archive of one file.

`zipfile` only lists it: its own reader puts no bound on the output of bzip2 and LZMA members.
"""

import bz2
import lzma
import struct
import zipfile
from typing import NamedTuple

from archive_scanners.compression import member
from archive_scanners.compression.decoding import Cursor, Decoder, Inflater, zstd_module
from archive_scanners.compression.stored import Pieces, StoredFile
from archive_scanners.errors import Damage

_LOCAL_HEADER = struct.Struct("<4s2xHH8xI4xHH")
_END_RECORD = 22
_ENCRYPTED = 1
_ZSTD = 93
_BAD_STRUCTURE = (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error, lzma.LZMAError)


class _LocalHeader(NamedTuple):
    flags: int
    method: int
    packed_size: int
    data_start: int
    is_folder: bool


def read_zip(cursor: Cursor) -> Pieces:
    stored = cursor.stored
    try:
        with zipfile.ZipFile(stored.file) as archive:
            entries, comment = archive.infolist(), archive.comment
        only = _only_member(stored, entries)
    except _BAD_STRUCTURE:
        yield from member.salvage(cursor, "zip", *_first_member(stored))
        return
    yield from member.read_member(cursor, "zip", only)
    if stored.read(stored.size - len(comment) - _END_RECORD, 4) != b"PK\x05\x06":
        yield Damage(only.end, "the zip archive is followed by foreign data")


def _only_member(stored: StoredFile, entries: list[zipfile.ZipInfo]) -> member.Member:
    files = ((entry.filename, entry) for entry in entries if not entry.filename.endswith("/"))
    entry = member.only_file(stored.path, "zip", files)
    # Of several archives in a row, zipfile lists the last.
    if min(each.header_offset for each in entries) != 0:
        raise zipfile.BadZipFile("the directory does not cover the start of the file")
    header = _local_header(stored, entry.header_offset)
    if header.flags & _ENCRYPTED:
        raise member.encrypted(stored.path, "zip")
    decoder, start = _decoder(stored, header)
    if decoder is None:
        name = zipfile.compressor_names.get(header.method, header.method)  # type: ignore[attr-defined]
        raise member.unsupported(stored.path, "zip", str(name))
    return member.Member(decoder, start, header.data_start + entry.compress_size, entry.file_size, entry.CRC)


def _first_member(stored: StoredFile) -> tuple[Decoder | None, int]:
    """The decoder and start of the first file, by local headers alone."""
    try:
        header = _local_header(stored, 0)
        while header.is_folder:
            header = _local_header(stored, header.data_start + header.packed_size)
        # Stored data does not mark its own end, so it is usable only where the file ends within it.
        endless = header.method == zipfile.ZIP_STORED and header.data_start + header.packed_size < stored.size
        return (None, 0) if endless or header.flags & _ENCRYPTED else _decoder(stored, header)
    except _BAD_STRUCTURE:
        return None, 0


def _local_header(stored: StoredFile, offset: int) -> _LocalHeader:
    magic, flags, method, size, name, extra = _LOCAL_HEADER.unpack(stored.read(offset, _LOCAL_HEADER.size))
    if magic != b"PK\x03\x04":
        raise zipfile.BadZipFile("no member here")
    name_end = offset + _LOCAL_HEADER.size + name
    return _LocalHeader(flags, method, size, name_end + extra, stored.read(name_end - 1, 1) == b"/")


def _decoder(stored: StoredFile, header: _LocalHeader) -> tuple[Decoder | None, int]:
    """A member's decoder, if its method is known, and where the decoder's input starts."""
    start = header.data_start
    match header.method:
        case zipfile.ZIP_STORED:
            return member.Copier(), start
        case zipfile.ZIP_DEFLATED:
            return Inflater(), start
        case zipfile.ZIP_BZIP2:
            return bz2.BZ2Decompressor(), start
        case zipfile.ZIP_LZMA:  # A version, a length, and five bytes of properties come first.
            return member.lzma_decoder([(lzma.FILTER_LZMA1, stored.read(start + 4, 5))]), start + 9
    return (zstd_module().ZstdDecompressor() if header.method == _ZSTD else None), start
