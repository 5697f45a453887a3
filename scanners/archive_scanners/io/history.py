"""How much memory a file's decoder takes for its history, read from the headers without decoding.

A decoder reserves the window or dictionary that the file declares, but fills only as much as it has decoded.
So a small file that was packed from a pipe with `zstd --long=31` takes little.
"""

import lzma
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from archive_scanners.errors import BadInput
from archive_scanners.io.containers import XZ_MAGIC, ZSTD_MAGIC, ZSTD_SKIPPABLE_MAGICS, container_of
from archive_scanners.io.decompression import WINDOW_LOG, Cursor, lzma_history
from archive_scanners.io.stored import CHUNK, StoredFile, open_stored

_ZSTD_BLOCK = 128 << 10
_REPEATED, _COMPRESSED = 1, 2
#: Its eighth byte names the kind of checksum.
_XZ_HEADER = 12


def history_bytes(path: Path) -> int:
    """Nothing for a file that cannot be read, which is for its scanner to report."""
    with suppress(BadInput), open_stored(path) as stored:
        match container_of(stored):
            case "zstd":
                return max(_of_frames(stored, ZSTD_MAGIC), default=0)
            case "xz":
                return max(_of_frames(stored, XZ_MAGIC), default=0)
            case "7z":
                from archive_scanners.io.sevenzip import history_of_7z

                return history_of_7z(stored)
            case "zip":
                from archive_scanners.io.zip import history_of_zip

                return history_of_zip(stored)
    return 0


def _of_frames(stored: StoredFile, magic: bytes) -> Iterator[int]:
    """Amounts of history on the way through the file. Like the reader, it goes on after damage."""
    cursor, walk = Cursor(stored, 0, CHUNK), _zstd_frame if magic == ZSTD_MAGIC else _xz_stream
    while cursor.offset < stored.size:
        start, head = cursor.offset, cursor.peek(8)
        if magic == ZSTD_MAGIC and head.startswith(ZSTD_SKIPPABLE_MAGICS):
            cursor.offset += 8 + int.from_bytes(head[4:], "little")
        elif head.startswith(magic):
            try:
                yield from walk(cursor)
            except ValueError:
                cursor.offset = start + 1
        else:
            found = cursor.peek(_ZSTD_BLOCK + len(magic)).find(magic)
            cursor.offset += _ZSTD_BLOCK if found < 0 else found


def _number(cursor: Cursor, size: int, order: Literal["little", "big"] = "little") -> int:
    if len(data := cursor.peek(size)) < size:
        raise ValueError("cut short")
    cursor.offset += size
    return int.from_bytes(data, order)


def _zstd_frame(cursor: Cursor) -> Iterator[int]:
    cursor.offset += len(ZSTD_MAGIC)
    flags = _number(cursor, 1)
    is_one_segment = flags >> 5 & 1
    exponent, eighths = (0, 0) if is_one_segment else divmod(_number(cursor, 1), 8)
    cursor.offset += (0, 1, 2, 4)[flags & 3]
    size_bytes = (is_one_segment, 2, 4, 8)[flags >> 6]
    size = _number(cursor, size_bytes) + 256 * (size_bytes == 2)
    window = size if is_one_segment else (8 + eighths) << exponent + 7
    if window > 1 << WINDOW_LOG:
        raise ValueError("the decoder refuses it")
    most, output, is_last = min(window, size) if size_bytes else window, 0, 0
    while not is_last:
        header = _number(cursor, 3)
        is_last, kind, length = header & 1, header >> 1 & 3, header >> 3
        if kind > _COMPRESSED or length > _ZSTD_BLOCK or not header:
            raise ValueError("not a block")
        cursor.offset += 1 if kind == _REPEATED else length
        output += _ZSTD_BLOCK if kind == _COMPRESSED else length
        yield min(most, output)
    cursor.offset += flags & 4  # The checksum.


def _xz_stream(cursor: Cursor) -> Iterator[int]:
    """Stops at the index, after which the next stream is found by its magic."""
    check = cursor.peek(_XZ_HEADER).ljust(_XZ_HEADER)[7] & 15
    cursor.offset += _XZ_HEADER
    while words := _number(cursor, 1):
        start = cursor.offset - 1
        dictionary, output = _xz_dictionary(cursor), 0
        cursor.offset = start + 4 * (words + 1)
        while control := _number(cursor, 1):
            packed = unpacked = _number(cursor, 2, "big") + 1
            if control >= 0x80:
                unpacked += (control & 31) << 16
                packed = _number(cursor, 2, "big") + 1 + (control >= 0xC0)
            elif control > 2:
                raise ValueError("not a chunk")
            cursor.offset, output = cursor.offset + packed, output + unpacked
            yield min(dictionary, output)
        cursor.offset += (start - cursor.offset) % 4 + (check and 4 << (check - 1) // 3)


def _xz_dictionary(cursor: Cursor) -> int:
    """LZMA2 is the last of a block's filters."""
    flags, properties = _number(cursor, 1), b""
    for _ in range((flags >> 6).bit_count()):  # The block's sizes.
        while _number(cursor, 1) & 0x80:
            continue
    for _ in range((flags & 3) + 1):
        size = _number(cursor, 2) >> 8
        properties = cursor.peek(size)
        cursor.offset += size
    return lzma_history([(lzma.FILTER_LZMA2, properties)])
