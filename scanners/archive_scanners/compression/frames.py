"""gzip, xz and zstd: each is a row of independent frames (members, streams) that start with a magic."""

import lzma
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from archive_scanners.compression.decoding import (
    WINDOW_LOG,
    Corrupt,
    Cursor,
    Cut,
    Decoder,
    Inflater,
    zstd_module,
)
from archive_scanners.compression.stored import CHUNK, Pieces, StoredFile
from archive_scanners.errors import Damage

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_SKIPPABLE_MAGICS = tuple(bytes([0x50 + low]) + b"\x2a\x4d\x18" for low in range(16))
_DICTIONARY_FRAME = _SKIPPABLE_MAGICS[0xD]
_DICTIONARY_MAGIC = b"\x37\xa4\x30\xec"
_LARGEST_DICTIONARY = 32 << 20
_TAPE_RECORD = 10240
# How far a decoder may run into the next frames before it notices damage, and how much input a
# frame found after damage must get through to be believed.
_OVERRUN = 1 << 17


@dataclass(frozen=True)
class _Format:
    name: str
    #: What a frame can start with. Only the first is searched for after damage.
    magics: tuple[bytes, ...]
    decoder: Callable[[], Decoder]
    skip_padding: Callable[[Cursor], None] = lambda cursor: None


def read_gzip(cursor: Cursor) -> Pieces:
    decoder = partial(Inflater, gzip=True)
    return _read(cursor, _Format("gzip", (b"\x1f\x8b\x08",), decoder, _skip_gzip_padding))


def read_xz(cursor: Cursor) -> Pieces:
    decoder = partial(lzma.LZMADecompressor, lzma.FORMAT_XZ, memlimit=1 << WINDOW_LOG)
    return _read(cursor, _Format("xz", (b"\xfd7zXZ\x00",), decoder, _skip_xz_padding))


def read_zstd(cursor: Cursor) -> Pieces:
    zstd = zstd_module()
    options = {zstd.DecompressionParameter.window_log_max: WINDOW_LOG}
    try:
        decoder = partial(zstd.ZstdDecompressor, _zstd_dictionary(cursor.stored), options)
        decoder()  # The dictionary is parsed on first use.
    except (zstd.ZstdError, ValueError):
        return iter([Damage(0, "the zstd dictionary is cut, corrupt or larger than 32 MiB")])
    return _read(cursor, _Format("zstd", (_ZSTD_MAGIC, *_SKIPPABLE_MAGICS), decoder))


def _zstd_dictionary(stored: StoredFile) -> Any:
    """The dictionary that a WARC file keeps in a leading skippable frame, maybe compressed."""
    head = stored.read(0, 12)
    size = int.from_bytes(head[4:8], "little")
    if head[:4] != _DICTIONARY_FRAME or size < 4 or head[8:] not in (_ZSTD_MAGIC, _DICTIONARY_MAGIC):
        return None
    if size > min(_LARGEST_DICTIONARY, stored.size - 8):
        raise ValueError("dictionary frame too long")
    content = stored.read(8, size)
    if content.startswith(_ZSTD_MAGIC):
        decoder = zstd_module().ZstdDecompressor()
        content = decoder.decompress(content, _LARGEST_DICTIONARY + 1)
        if not decoder.eof:
            raise ValueError("dictionary incomplete or too long")
    return zstd_module().ZstdDict(content, is_raw=not content.startswith(_DICTIONARY_MAGIC))


def _skip_gzip_padding(cursor: Cursor) -> None:
    """Zeros may fill the last tape record. More of them stand for members that were never written."""
    rest = cursor.stored.size - cursor.offset
    if rest < _TAPE_RECORD and not any(cursor.peek(rest)):
        cursor.offset += rest


def _skip_xz_padding(cursor: Cursor) -> None:
    """Zeros may follow any stream, in fours."""
    while (data := cursor.peek(4096)).startswith(bytes(4)):
        cursor.offset += (len(data) - len(data.lstrip(b"\0"))) // 4 * 4


def _read(cursor: Cursor, form: _Format) -> Pieces:
    size = cursor.stored.size
    while cursor.offset < size:
        start, head = cursor.offset, cursor.peek(len(form.magics[0]))
        if not any(magic.startswith(head) for magic in form.magics):
            yield Damage(start, f"the {form.name} data is damaged, or followed by foreign data")
        else:
            try:
                yield from cursor.decode(form.decoder(), size)
            except Cut:
                yield Damage(size, f"the {form.name} data is cut short")
            except Corrupt as error:
                yield Damage(cursor.offset, f"the {form.name} data is corrupt ({error})")
            else:
                form.skip_padding(cursor)
                continue
        cursor.offset = _next_frame(cursor.stored, form, max(start + 1, cursor.offset - _OVERRUN))


def _next_frame(stored: StoredFile, form: _Format, start: int) -> int:
    """Where the first believable frame from `start` on lies, or else the end of the file."""
    magic = form.magics[0]
    for base in range(start, stored.size, _OVERRUN):
        window = stored.read(base, _OVERRUN + len(magic) - 1)
        at = -1
        while (at := window.find(magic, at + 1)) >= 0:
            if _is_frame(stored, form, base + at):
                return base + at
    return stored.size


def _is_frame(stored: StoredFile, form: _Format, start: int) -> bool:
    trial = Cursor(stored, start, CHUNK)
    has_output = False
    try:
        for _ in trial.decode(form.decoder(), start + _OVERRUN, CHUNK):
            has_output = True
    except Cut:
        return has_output
    except Corrupt:
        return False
    return True
