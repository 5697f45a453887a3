"""The ZIM container, versions 5 and 6: a directory sorted by path, and clusters of blobs.

The process that plans a scan reads it too, so NumPy is imported only where a split needs it.
"""

import hashlib
import lzma
import struct
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from archive_scanners.errors import Damage
from archive_scanners.io.decompression import Copier, Corrupt, Cursor, Cut, Decoder, zstd_module
from archive_scanners.io.stored import CHUNK, StoredFile

MAGIC = b"ZIM\x04"
VERSIONS = (5, 6)
#: No blob or table of blobs is read beyond this size. The largest articles have a few megabytes.
LARGEST_BLOB = 32 << 20
#: Stands in a redirect's entry where others have the number of their media type.
REDIRECT = 0xFFFF

_HEADER = struct.Struct("<4sHH16xIIQ8xQQI4xQ")
_ENTRY = struct.Struct("<HxB4xII")
_POINTER, _MD5 = 8, 16
_LONGEST_ENTRY, _LONGEST_TYPE_LIST = 1 << 16, 1 << 16
_POINTERS_AT_ONCE, _WINDOW = 1 << 16, 4 << 20
_LONGEST_CHAIN = 16
_EXTENDED = 0x10


class Broken(Exception):
    """A part of the file is missing or makes no sense."""

    def __init__(self, offset: int, reason: str) -> None:
        super().__init__(offset, reason)
        self.damage = Damage(offset, reason)


class Header(NamedTuple):
    magic: bytes
    major: int
    minor: int
    entries: int
    clusters: int
    entry_pointers: int
    cluster_pointers: int
    media_types: int
    main_entry: int
    checksum: int

    @classmethod
    def of(cls, stored: StoredFile) -> "Header":
        if stored.size < _HEADER.size:
            raise Broken(stored.size, "it is cut short within its header")
        header = cls(*_HEADER.unpack(stored.read(0, _HEADER.size)))
        # The first writers had no checksum, and began the list of types in its place.
        return header if header.media_types >= _HEADER.size else header._replace(checksum=0)

    @property
    def size(self) -> int:
        """Of the whole file, as far as the header tells."""
        return self.checksum + _MD5


class Entry(NamedTuple):
    media_type: int
    namespace: str
    path: str
    title: str
    #: For a redirect, the number of the entry that it points at.
    cluster: int
    blob: int


class Zim:
    def __init__(self, stored: StoredFile) -> None:
        self.stored, self.header = stored, Header.of(stored)
        header = self.header
        ends = (
            header.entry_pointers + _POINTER * header.entries,
            header.cluster_pointers + _POINTER * header.clusters,
        )
        if max(ends) > stored.size:
            raise Broken(stored.size, "its directory lies beyond its end")
        types = stored.read(header.media_types, _LONGEST_TYPE_LIST).partition(b"\0\0")[0].split(b"\0")
        self.html_types = [number for number, name in enumerate(types) if name.startswith(b"text/html")]
        #: Since 6.1, all content has one namespace. Before that, articles had their own.
        self.articles = "C" if header.minor >= 1 else "A"

    def entry(self, number: int) -> Entry:
        if number >= self.header.entries:
            raise Broken(self.header.entry_pointers, "its directory names an entry that it lacks")
        return self.entry_at(self._pointer(self.header.entry_pointers, number))

    def entry_at(self, offset: int) -> Entry:
        for size in (512, _LONGEST_ENTRY):
            data = self.stored.read(offset, size)
            start = _ENTRY.size - 4 * data.startswith(b"\xff\xff")
            if len(names := data[start:].split(b"\0", 2)) == 3:
                media_type, namespace, cluster, blob = _ENTRY.unpack_from(data.ljust(_ENTRY.size))
                path, title = (name.decode(errors="replace") for name in names[:2])
                return Entry(media_type, chr(namespace), path, title or path, cluster, blob)
        raise Broken(min(offset, self.stored.size), "an entry of its directory is cut or corrupt")

    def position(self, namespace: str, path: str = "") -> int:
        """The number of the first entry that does not sort before this path."""
        numbers = range(self.header.entries)
        return bisect_left(numbers, (namespace, path), key=lambda number: self.entry(number)[1:3])

    def find(self, namespace: str, path: str) -> Entry | None:
        number = self.position(namespace, path)
        entry = self.entry(number) if number < self.header.entries else None
        return entry if entry and entry[1:3] == (namespace, path) else None

    def article_numbers(self) -> range:
        return range(self.position(self.articles), self.position(chr(ord(self.articles) + 1)))

    def followed(self, entry: Entry) -> Entry:
        """The end of a chain of redirects. That of a loop is a redirect."""
        for _ in range(_LONGEST_CHAIN):
            if entry.media_type == REDIRECT:
                entry = self.entry(entry.cluster)
        return entry

    def is_page(self, entry: Entry) -> bool:
        return entry.namespace == self.articles and entry.media_type in self.html_types

    def content(self, entry: Entry) -> bytes:
        return next(self.blobs(entry.cluster, [entry.blob]))

    def metadata(self, name: str) -> str:
        entry = self.find("M", name)
        return self.content(self.followed(entry)).decode(errors="replace").strip() if entry else ""

    def cluster_offset(self, cluster: int) -> int:
        if cluster >= self.header.clusters:
            raise Broken(self.header.cluster_pointers, "its directory names a cluster that it lacks")
        return min(self._pointer(self.header.cluster_pointers, cluster), self.stored.size)

    def blobs(self, cluster: int, numbers: Iterable[int]) -> Iterator[bytes]:
        """The blobs of these ascending numbers. One is held at a time, whatever the cluster's size."""
        offset = self.cluster_offset(cluster)
        try:
            yield from _Cluster(self.stored, offset).blobs(numbers)
        except Cut:
            raise Broken(offset, "a cluster of pages is cut short") from None
        except Corrupt as error:
            raise Broken(offset, f"a cluster of pages is corrupt ({error})") from None

    def pages_between(self, start: int, end: int) -> list[list[int]]:
        """The cluster, blob and entry's offset of each page whose cluster starts in these bytes, in order.

        Nothing leads from a cluster to its entries, so this passes over the whole directory.
        """
        import numpy as np

        offsets = self._pointers(self.header.cluster_pointers, range(self.header.clusters))
        offsets = np.minimum(offsets, self.stored.size - 1)
        # The last range also gets the entries whose cluster is lost or unknown, and so reports them.
        is_owned = np.append((start <= offsets) & (offsets < end), end == self.stored.size)
        found = [np.empty((0, 3), np.int64)]
        for at, types, clusters, blobs in self._fields(self.article_numbers()):
            wanted = np.isin(types, self.html_types) & is_owned[np.minimum(clusters, len(offsets))]
            found.append(np.column_stack((clusters[wanted], blobs[wanted], at[wanted])))
        return sorted(np.concatenate(found).tolist())

    def redirects_among(self, numbers: range) -> Iterator[int]:
        """The offsets of their entries, and of those that lie outside the file."""
        for at, types, _, _ in self._fields(numbers):
            yield from at[types == REDIRECT].tolist()

    def has_right_checksum(self) -> bool:
        """Only this shows damage in most clusters, since zstd is written without its own checksums."""
        md5, end = hashlib.md5(usedforsecurity=False), self.header.checksum
        for offset in range(0, end, CHUNK):
            md5.update(self.stored.read(offset, min(CHUNK, end - offset)))
        return not end or md5.digest() == self.stored.read(end, _MD5)

    def _pointer(self, table: int, number: int) -> int:
        return int.from_bytes(self.stored.read(table + _POINTER * number, _POINTER), "little")

    def _pointers(self, table: int, numbers: range) -> Any:
        import numpy as np

        data = self.stored.read(table + _POINTER * numbers.start, _POINTER * len(numbers))
        return np.minimum(np.frombuffer(data, "<u8"), self.stored.size).astype(np.int64)

    def _fields(self, numbers: range) -> Iterator[tuple[Any, Any, Any, Any]]:
        """Columns of the entries' offsets, media types, clusters and blobs, a window of the file at once."""
        import numpy as np

        for first in range(0, len(numbers), _POINTERS_AT_ONCE):
            rest = self._pointers(self.header.entry_pointers, numbers[first : first + _POINTERS_AT_ONCE])
            rest.sort()
            while len(rest):
                at, rest = np.split(rest, [np.searchsorted(rest, rest[0] + _WINDOW)])
                size = int(at[-1] - at[0]) + _ENTRY.size
                data = self.stored.read(int(at[0]), size).ljust(size, b"\xff")
                words = np.ndarray(size - 3, "<u4", data, strides=(1,))
                within = at - at[0]
                yield at, words[within] & 0xFFFF, words[within + 8], words[within + 12]


class _Cluster:
    """A byte of flags, and then in one compressed stream the blobs' offsets and the blobs."""

    def __init__(self, stored: StoredFile, offset: int) -> None:
        if not (flags := stored.read(offset, 1)):
            raise Cut
        self._word = struct.Struct("<Q" if flags[0] & _EXTENDED else "<I")
        self._pieces = Cursor(stored, offset + 1, CHUNK).decode(_decoder(flags[0] & 15), stored.size)
        self._rest, self._position = memoryview(b""), 0

    def blobs(self, numbers: Iterable[int]) -> Iterator[bytes]:
        word = self._word
        table = self._read(0, word.size)
        table += self._read(word.size, word.unpack(table)[0])
        for number in numbers:
            if (number + 2) * word.size > len(table):
                raise Corrupt("it lacks a page")
            start, end = (word.unpack_from(table, at * word.size)[0] for at in (number, number + 1))
            yield self._read(start, end)

    def _read(self, start: int, end: int) -> bytes:
        if not self._position <= start <= end:
            raise Corrupt("its offsets are out of order")
        if end - start > LARGEST_BLOB:
            raise Corrupt(f"it claims a page of more than {LARGEST_BLOB >> 20} MB")
        parts = []
        while self._position < end:
            self._rest = self._rest or memoryview(next(self._pieces, b""))
            if not self._rest:
                raise Corrupt("it ends early")
            step = min(len(self._rest), end - self._position)
            if self._position + step > start:
                parts.append(self._rest[max(start - self._position, 0) : step])
            self._rest, self._position = self._rest[step:], self._position + step
        return b"".join(parts)


def _decoder(compression: int) -> Decoder:
    match compression:
        case 0 | 1:
            return Copier()
        case 4:
            return lzma.LZMADecompressor(lzma.FORMAT_XZ)
        case 5:
            decoder: Decoder = zstd_module().ZstdDecompressor()
            return decoder
    raise Corrupt(f"its compression, number {compression}, is neither xz nor zstd")
