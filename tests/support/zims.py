"""Writes small ZIM files."""

import hashlib
import itertools
import lzma
import struct

from archive_scanners.io.decompression import zstd_module

TYPES = ["image/png", "text/html", "text/plain"]
PACKERS = {1: bytes, 4: lzma.compress, 5: zstd_module().compress}


def _cluster(blobs, compression, extended):
    word = struct.Struct("<Q" if extended else "<I")
    offsets = itertools.accumulate(map(len, blobs), initial=word.size * (len(blobs) + 1))
    data = b"".join([*map(word.pack, offsets), *blobs])
    return bytes([compression | extended << 4]) + PACKERS[compression](data)


def zim(
    pages,
    redirects=(),
    *,
    main=None,
    version=(6, 3),
    compression=5,
    extended=False,
    per_cluster=2,
    **metadata,
):
    """`pages` and `redirects` are keyed by a path or (path, title). Equal pages share a blob.

    As libzim did, it puts the directory before the clusters in version 5, and after them later.
    """
    articles = "C" if version[1] else "A"

    def name(key):
        return (articles, key, "") if isinstance(key, str) else (articles, *key)

    items = {("M", key, ""): (2, value.encode()) for key, value in metadata.items()}
    for key, value in pages.items():
        items[name(key)] = (1, value.encode()) if isinstance(value, str) else (0, value)
    targets = {name(key): target for key, target in dict(redirects).items()}
    names = sorted([*items, *targets])
    numbers = {path: number for number, (_, path, _) in enumerate(names)}
    blobs = list(dict.fromkeys(blob for _, blob in items.values()))
    places = {blob: divmod(number, per_cluster) for number, blob in enumerate(blobs)}
    starts = range(0, len(blobs), per_cluster)
    clusters = [_cluster(blobs[at : at + per_cluster], compression, extended) for at in starts]
    entries = []
    for key in names:
        kind, blob = items.get(key, (0xFFFF, None))
        place = (numbers[targets[key]],) if blob is None else places[blob]
        fields = struct.pack(f"<Hxc4x{len(place)}I", kind, key[0].encode(), *place)
        entries.append(fields + f"{key[1]}\0{key[2]}\0".encode())
    types = "".join(f"{each}\0" for each in [*TYPES, ""]).encode()
    tables = 8 * (len(entries) + len(clusters))
    start, packed, listed = 80 + len(types), sum(map(len, clusters)), sum(map(len, entries)) + tables
    directory, data = (start, start + listed) if version[0] == 5 else (start + packed, start)
    pointers = [
        *itertools.accumulate(map(len, entries[:-1]), initial=directory + tables),
        *itertools.accumulate(map(len, clusters[:-1]), initial=data),
    ]
    parts = [struct.pack(f"<{len(pointers)}Q", *pointers) + b"".join(entries), b"".join(clusters)]
    header = b"ZIM\x04" + struct.pack("<HH16xII", *version, len(entries), len(clusters))
    header += struct.pack("<4Q", directory, 2**64 - 1, directory + 8 * len(entries), 80)
    header += struct.pack("<IIQ", numbers.get(main, 2**32 - 1), 2**32 - 1, start + packed + listed)
    body = header + types + b"".join(parts if version[0] == 5 else parts[::-1])
    return body + hashlib.md5(body).digest()
