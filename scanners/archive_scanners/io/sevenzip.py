"""A 7z archive of one file, streamed.

The directory is read here. py7zr has no public call that gives its coders, and its own reader holds
hundreds of megabytes of a well-compressed archive, such as a history dump, in memory.
"""

import bz2
import io
import lzma
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from archive_scanners.errors import Damage
from archive_scanners.io.decompression import (
    USUAL_ZSTD_WINDOW,
    Copier,
    Corrupt,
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
from archive_scanners.io.stored import CHUNK, Pieces, StoredFile

# The magic and version, the CRC of the rest, and the directory's offset, size and CRC.
_START_HEADER = struct.Struct("<8xIQQI")
_LARGEST_DIRECTORY = 32 << 20
# The tags of the directory's parts.
_END, _HEADER, _MAIN_STREAMS, _FILES, _PACK_INFO, _UNPACK_INFO, _SUBSTREAMS = 0, 1, 4, 5, 6, 7, 8
_SIZES, _CRCS, _FOLDERS, _UNPACK_SIZES, _FILE_COUNTS = 9, 10, 11, 12, 13
_EMPTY_STREAMS, _EMPTY_FILES, _NAMES, _ENCODED_HEADER = 14, 15, 17, 23
_AES = "06f10701"
_LZMA_FILTERS = {
    "21": lzma.FILTER_LZMA2,
    "030101": lzma.FILTER_LZMA1,
    "03": lzma.FILTER_DELTA,
    "03030103": lzma.FILTER_X86,
}
# 7-Zip's usual literal settings and its largest preset dictionary, 256 MiB.
_GUESSED_LZMA1 = (lzma.FILTER_LZMA1, b"\x5d\x00\x00\x00\x10")
_GUESSED_LZMA2 = (lzma.FILTER_LZMA2, b"\x20")
_BAD_DIRECTORY = (ValueError, IndexError, OverflowError, struct.error, lzma.LZMAError)
#: LZMA packs no data smaller than by this factor.
_BEST_RATIO = 7100
#: For each byte and order, PPMd's model grows by at most a context and a state.
_PPMD_GROWTH = 24


def read_7z(cursor: Cursor) -> Pieces:
    stored, start = cursor.stored, _START_HEADER.size
    try:
        directory, end = _directory(stored)
        file = only_file(stored.path, "7z", _files(directory))
        only = _member(stored, file) if file else Member(Copier(), end, end, 0, None)
    except _BAD_DIRECTORY:
        yield from salvage(cursor, "7z", lzma_decoder([_guessed_filter(stored)]), start)
        return
    yield from read_member(cursor, "7z", only)
    if end < stored.size:
        yield Damage(end, "the 7z archive is followed by foreign data")


def _guessed_filter(stored: StoredFile) -> tuple[int, bytes]:
    """LZMA data starts with a zero; in LZMA2 a zero is the end."""
    return _GUESSED_LZMA1 if stored.read(_START_HEADER.size, 1) == b"\0" else _GUESSED_LZMA2


def history_of_7z(stored: StoredFile) -> int:
    """The memory that the decoder's dictionary or model comes to fill."""
    try:
        if not (file := only_file(stored.path, "7z", _files(_directory(stored)[0]))):
            return 0
        coders, size = file.folder.coders, file.folder.size
        match coders:
            case [("030401", properties)]:
                order, memory = struct.unpack_from("<BI", properties)
                return int(min(memory, _PPMD_GROWTH * order * size))
            case [("04f71101", _)]:
                return min(USUAL_ZSTD_WINDOW, size)
        filters = [(_LZMA_FILTERS[method], each) for method, each in coders if method in _LZMA_FILTERS]
        return min(lzma_history(filters), size)
    except _BAD_DIRECTORY:
        return min(lzma_history([_guessed_filter(stored)]), _BEST_RATIO * stored.size)


class _Fields:
    """Reads the directory's values in order. Raises ValueError where they cannot be right."""

    def __init__(self, data: bytes) -> None:
        self._data, self._size = io.BytesIO(data), len(data)

    def take(self, size: int) -> bytes:
        if len(data := self._data.read(size)) < size:
            raise ValueError("the directory ends early")
        return data

    def number(self) -> int:
        """The first byte has a leading one for each byte that follows, and then the highest bits."""
        (first,) = self.take(1)
        more = 8 - (first ^ 0xFF).bit_length()
        return int.from_bytes(self.take(more), "little") | (first & 0x7F >> more) << 8 * more

    def count(self) -> int:
        if (count := self.number()) > self._size:
            raise ValueError("more items than the directory can describe")
        return count

    def has(self, tag: int) -> bool:
        """Passes the tag if it comes next."""
        if self.take(1)[0] == tag:
            return True
        self._data.seek(-1, io.SEEK_CUR)
        return False

    def expect(self, *tags: int) -> None:
        if not all(map(self.has, tags)):
            raise ValueError("an unexpected part")

    def bits(self, count: int) -> list[bool]:
        data = self.take((count + 7) // 8)
        return [bool(data[at >> 3] & 0x80 >> (at & 7)) for at in range(count)]

    def crcs(self, count: int) -> list[int | None]:
        if not self.has(_CRCS):
            return [None] * count
        known = self.bits(count) if self.has(0) else self.take(1) * count
        return [int.from_bytes(self.take(4), "little") if is_known else None for is_known in known]


@dataclass
class _Folder:
    """7z's word for a run of compressed data, which holds one file or several in a row."""

    #: Each coder's method in hex, and its properties.
    coders: list[tuple[str, bytes]] = field(default_factory=list)
    inputs: int = 0
    outputs: int = 0
    #: The outputs that go on into another coder. The one that is left is the folder's.
    bound: set[int] = field(default_factory=set)
    start: int = 0
    end: int = 0
    size: int = 0
    crc: int | None = None


class _File(NamedTuple):
    folder: _Folder
    #: Where it starts in the folder's output.
    offset: int
    size: int
    crc: int | None


def _directory(stored: StoredFile) -> tuple[_Fields, int]:
    """The directory, decoded, and where the archive ends."""
    head = stored.read(0, _START_HEADER.size)
    head_crc, offset, size, crc = _START_HEADER.unpack(head)
    data = stored.read(len(head) + offset, min(size, _LARGEST_DIRECTORY))
    if (head_crc, crc, size) != (zlib.crc32(head[12:]), zlib.crc32(data), len(data)):
        raise ValueError("the directory fails its checksum")
    fields = _Fields(data or bytes([_HEADER, _END]))
    if fields.has(_ENCODED_HEADER):
        (packed,) = _streams(fields)
        if packed.size > _LARGEST_DIRECTORY:
            raise ValueError("the directory is too large")
        pieces = list(read_member(Cursor(stored, 0, CHUNK), "7z", _member(stored, packed)))
        if any(isinstance(piece, Damage) for piece in pieces):
            raise ValueError("the directory is corrupt")
        fields = _Fields(b"".join(piece for piece in pieces if isinstance(piece, bytes)))
    return fields, len(head) + offset + size


def _files(fields: _Fields) -> Iterator[tuple[str, _File | None]]:
    """Each file's name, and its data unless it is empty."""
    fields.expect(_HEADER)
    streams = _streams(fields)[::-1] if fields.has(_MAIN_STREAMS) else []
    if not fields.has(_FILES):
        return
    count, parts = fields.count(), {}
    while tag := fields.number():
        parts[tag] = fields.take(fields.count())
    # A file that was read from standard input has no name.
    names = parts.get(_NAMES, b"")[1:].decode("utf-16-le", "replace").split("\0") + [""] * count
    lacks_data = _Fields(parts.get(_EMPTY_STREAMS, bytes(count))).bits(count)
    is_file = iter(_Fields(parts.get(_EMPTY_FILES, bytes(count))).bits(sum(lacks_data)))
    for name, is_empty in zip(names, lacks_data, strict=False):
        if not is_empty or next(is_file):
            yield name.replace("\\", "/"), None if is_empty else streams.pop()


def _streams(fields: _Fields) -> list[_File]:
    """Where the data of each file lies."""
    bounds, folders = [], []
    if fields.has(_PACK_INFO):
        bounds, count = [_START_HEADER.size + fields.number()], fields.count()
        fields.expect(_SIZES)
        for _ in range(count):
            bounds.append(bounds[-1] + fields.number())
        fields.crcs(count)
        fields.expect(_END)
    if fields.has(_UNPACK_INFO):
        folders = _folders(fields, bounds)
    if fields.has(_SUBSTREAMS):
        files = _substreams(fields, folders)
    else:
        files = [_File(folder, 0, folder.size, folder.crc) for folder in folders]
    fields.expect(_END)
    return files


def _folders(fields: _Fields, bounds: list[int]) -> list[_Folder]:
    fields.expect(_FOLDERS)
    count, stream = fields.count(), 0
    fields.expect(0)  # They follow here, not in a stream of their own.
    folders = [_folder(fields) for _ in range(count)]
    fields.expect(_UNPACK_SIZES)
    for folder in folders:
        sizes = [fields.number() for _ in range(folder.outputs)]
        (folder.size,) = (size for output, size in enumerate(sizes) if output not in folder.bound)
        folder.start, folder.end = bounds[stream], bounds[stream + 1]
        stream += folder.inputs - len(folder.bound)
    for folder, crc in zip(folders, fields.crcs(count), strict=True):
        folder.crc = crc
    fields.expect(_END)
    return folders


def _folder(fields: _Fields) -> _Folder:
    folder = _Folder()
    for _ in range(fields.count()):
        (flags,) = fields.take(1)
        method = fields.take(flags & 0x0F).hex()
        folder.inputs += fields.count() if flags & 0x10 else 1
        folder.outputs += fields.count() if flags & 0x10 else 1
        folder.coders.append((method, fields.take(fields.count()) if flags & 0x20 else b""))
    pairs = [(fields.number(), fields.number()) for _ in range(folder.outputs - 1)]
    folder.bound = {output for _, output in pairs}
    if (packed := folder.inputs - len(pairs)) > 1:
        for _ in range(packed):
            fields.number()
    return folder


def _substreams(fields: _Fields, folders: list[_Folder]) -> list[_File]:
    counts = [fields.count() for _ in folders] if fields.has(_FILE_COUNTS) else [1] * len(folders)
    fields.has(_SIZES)
    files = []
    for folder, count in zip(folders, counts, strict=True):
        offset = 0
        for left in reversed(range(count)):
            size = fields.number() if left else folder.size - offset
            files.append(_File(folder, offset, size, folder.crc if count == 1 else None))
            offset += size
    crcs = iter(fields.crcs(sum(file.crc is None for file in files)))
    fields.expect(_END)
    return [file._replace(crc=next(crcs)) if file.crc is None else file for file in files]


def _member(stored: StoredFile, file: _File) -> Member:
    folder = file.folder
    return Member(_decoder(stored, folder.coders), folder.start, folder.end, file.size, file.crc, file.offset)


def _decoder(stored: StoredFile, coders: list[tuple[str, bytes]]) -> Decoder:
    methods = [method for method, _ in coders]
    if _AES in methods:
        raise encrypted(stored.path, "7z")
    match methods:
        case ["00"]:
            return Copier()
        case ["040108"]:
            return Inflater()
        case ["040202"]:
            return bz2.BZ2Decompressor()
        case ["030401"]:
            return _Ppmd(coders[0][1])
        case ["04f71101"]:
            decoder: Decoder = zstd_module().ZstdDecompressor()
            return decoder
    if not all(method in _LZMA_FILTERS for method in methods):
        raise unsupported(stored.path, "7z", f"method {'+'.join(methods)}")
    filters = [(_LZMA_FILTERS[method], properties) for method, properties in coders]
    # Writers differ in the order in which they list them; the compressor always comes last.
    return lzma_decoder(sorted(filters, key=lambda f: f[0] in (lzma.FILTER_LZMA1, lzma.FILTER_LZMA2)))


class _Ppmd:
    """PPMd as a Decoder."""

    eof, needs_input, unused_data = False, True, b""

    def __init__(self, properties: bytes) -> None:
        import pyppmd

        order, memory = struct.unpack_from("<BI", properties)
        self._ppmd, self._error = pyppmd.Ppmd7Decoder(order, memory), pyppmd.PpmdError

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        try:
            # Writers leave zeros off the end.
            output: bytes = self._ppmd.decode(data or (b"\0" if self._ppmd.needs_input else b""), max_length)
        except (self._error, ValueError, EOFError, SystemError) as error:
            raise Corrupt("PPMd decoding failed") from error
        self.eof, self.needs_input = self._ppmd.eof, self._ppmd.needs_input
        return output
