"""The JSON records of an Enterprise file: a line each or laid out freely, by themselves or in a tar."""

import codecs
import io
import json
import re
import tarfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO, Any

from archive_scanners.errors import BadInput, Damage
from archive_scanners.io import SplitReader, detect
from archive_scanners.io.stored import CHUNK, SeekableFile, open_stored
from archive_scanners.io.text import find_encoding
from archive_scanners.job import Split

Record = dict[str, Any]
Records = Generator[Record | Damage, None, None]

#: The most bytes of a line, or of JSON that is not in lines. The largest articles have a tenth of it.
MOST_BYTES = 128 << 20
HEAD_BYTES = 4096

_IN_LINES = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{ ?"')
_JSON_NAME = re.compile(r"(?:.*/)?(?!\._)[^/]*\.(?:ndjson|jsonl?)", re.IGNORECASE)
_SPACE = re.compile(r"[\s\ufeff]*")
_NO_RECORD = "it holds something that is not a record in JSON, or is cut short"


def is_tar(head: bytes) -> bool:
    return head.startswith(b"ustar", 257)


def can_split(path: Path, head: bytes) -> bool:
    return detect(path) == "plain" if is_tar(head) else bool(_IN_LINES.match(head))


def read_records(
    path: Path, split: Split, head: bytes, progress: Callable[[int], None] = lambda offset: None
) -> Records:
    """The records that start in a split. `head` is the start of the file's data."""
    if is_tar(head) and can_split(path, head):
        yield from _in_plain_tar(path, split, progress)
        return
    reader = SplitReader(path, split, b"\n", progress)
    with closing(iter(reader)) as pieces:
        if is_tar(head):
            yield from _in_streamed_tar(path, pieces, lambda: reader.offset)
        else:
            yield from _parsed(path, pieces, head, lambda: reader.offset)


def _parsed(path: Path, pieces: Iterable[bytes | Damage], head: bytes, offset: Callable[[], int]) -> Records:
    in_lines = _IN_LINES.match(head)
    texts = _lines(pieces, offset) if in_lines else _whole(path, pieces)
    for text in texts:
        if isinstance(text, Damage):
            yield text
            continue
        try:
            encoding = "utf-8" if in_lines else find_encoding(text)
            for value in _values(codecs.decode(text, encoding)):
                for record in value if isinstance(value, list) else [value]:
                    yield record if isinstance(record, dict) else Damage(offset(), _NO_RECORD)
        except UnicodeError:
            yield Damage(offset(), "a record is cut short, or is not in UTF-8")
        except (ValueError, RecursionError):
            yield Damage(offset(), _NO_RECORD)


def _values(text: str) -> Iterator[object]:
    """Files that lack a last line end give several values to a line when they are joined."""
    decoder, at = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = decoder.raw_decode(text, space.end())
        yield value


def _lines(pieces: Iterable[bytes | Damage], offset: Callable[[], int]) -> Iterator[bytes | Damage]:
    held: list[bytes] = []
    size, is_lost = 0, False
    for piece in pieces:
        if isinstance(piece, Damage):
            yield piece
            held, size, is_lost = [], 0, True
            continue
        *ends, rest = piece.split(b"\n")
        for end in ends:
            if not is_lost:
                yield b"".join([*held, end])
            held, size, is_lost = [], 0, False
        if not is_lost:
            held.append(rest)
            size += len(rest)
        if size > MOST_BYTES:
            yield Damage(offset(), f"a line is longer than {MOST_BYTES >> 20} MB")
            held, size, is_lost = [], 0, True
    yield b"".join(held)


def _whole(path: Path, pieces: Iterable[bytes | Damage]) -> Iterator[bytes | Damage]:
    held = bytearray()
    for piece in pieces:
        if isinstance(piece, Damage):
            yield piece
            break
        held += piece
        if len(held) > MOST_BYTES:
            cause = f"it is JSON of over {MOST_BYTES >> 20} MB that does not have a record on each line"
            raise BadInput(path, cause, "Write it so, in UTF-8, as `jq -c` does.")
    yield bytes(held)


def _member_head(archive: tarfile.TarFile, member: tarfile.TarInfo) -> tuple[IO[bytes], bytes] | None:
    """None for what else a tar may hold, such as a licence or the `._` files of macOS."""
    if not member.isfile() or not (file := archive.extractfile(member)):
        return None
    head = file.read(HEAD_BYTES)
    return (file, head) if _JSON_NAME.fullmatch(member.name) or _IN_LINES.match(head) else None


def _rest(file: IO[bytes], head: bytes) -> Iterator[bytes]:
    return chain([head], iter(lambda: file.read(CHUNK), b""))


def _in_plain_tar(path: Path, split: Split, progress: Callable[[int], None]) -> Records:
    at = split.start

    def own_lines(file: IO[bytes], start: int) -> Iterator[bytes]:
        nonlocal at
        file.seek(max(0, split.start - start - 1))
        if split.start > start:
            file.readline(MOST_BYTES)
        while (at := start + file.tell()) < split.end and (line := file.readline(MOST_BYTES + 1)):
            progress(at)
            yield line

    with open_stored(path) as stored:
        try:
            with tarfile.open(fileobj=io.BufferedReader(SeekableFile(stored)), mode="r:") as archive:
                for member in archive:
                    start = member.offset_data
                    if start >= split.end:
                        return
                    if start + member.size <= split.start or not (opened := _member_head(archive, member)):
                        continue
                    if _IN_LINES.match(opened[1]):
                        yield from _parsed(path, own_lines(opened[0], start), opened[1], lambda: at)
                    elif start >= split.start:
                        yield from _parsed(path, _rest(*opened), opened[1], lambda: at)
                # tarfile takes a cut or corrupt header for the end of the archive.
                end = stored.read(archive.offset, tarfile.BLOCKSIZE)
                if end != bytes(tarfile.BLOCKSIZE) and split.end == stored.size:
                    raise tarfile.ReadError
        except tarfile.TarError:
            yield Damage(at, "its tar archive is cut short or corrupt")


class _Stream(io.RawIOBase):
    """Pieces as a file, which ends at the first damage."""

    def __init__(self, pieces: Iterator[bytes | Damage]) -> None:
        self._pieces, self._left = pieces, memoryview(b"")
        self.damage: Damage | None = None
        #: How much was read, and where the last byte other than NUL ends.
        self.size = self.filled = 0

    def readinto(self, buffer: Any) -> int:
        if not self._left and not self.damage:
            piece = next(self._pieces, b"")
            if isinstance(piece, Damage):
                self.damage, piece = piece, b""
            if filled := len(piece.rstrip(b"\0")):
                self.filled = self.size + filled
            self._left, self.size = memoryview(piece), self.size + len(piece)
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


def _in_streamed_tar(path: Path, pieces: Iterator[bytes | Damage], offset: Callable[[], int]) -> Records:
    stream = _Stream(pieces)
    try:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
            for member in archive:
                if opened := _member_head(archive, member):
                    yield from _parsed(path, _rest(*opened), opened[1], offset)
            end = archive.offset
        # The checksum of the compression comes after the archive's end.
        while stream.read(CHUNK):
            pass
        is_whole = stream.filled <= end <= stream.size - tarfile.BLOCKSIZE
    except tarfile.TarError:
        is_whole = False
    if stream.damage or not is_whole:
        yield stream.damage or Damage(offset(), "its tar archive is cut short or corrupt")


def field(record: Record, *names: str) -> Any:
    """A nested value, or None. Enterprise leaves out the fields that are empty."""
    value: Any = record
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value
