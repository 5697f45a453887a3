"""The same records in each form that a web archive is stored in."""

import bz2
import gzip
import random
import zipfile

from support import warcs
from support.compressed import zstd, zstd_frame


def pages(count, seed=0, longest=600, arc=False):
    """Records, and the (type, uri, block) that each is to be read as."""
    rng = random.Random(seed)
    records, expected = [], []
    for number in range(count):
        url, body = f"http://example.org/{number}", rng.randbytes(rng.randrange(longest // 2)).hex()
        records.append(warcs.arc_record(url, warcs.http(body)) if arc else warcs.response(url, body))
        expected.append(("response", url, warcs.http(body)))
    if arc:
        records.insert(0, warcs.filedesc())
        expected.insert(0, ("warcinfo", "filedesc://tests.arc", warcs.filedesc().partition(b"\n")[2][:-1]))
    return records, expected


def _with_dictionary(records):
    dictionary = zstd.train_dict(pages(60, seed=99)[0], 1024)
    content = zstd_frame(dictionary.dict_content)
    frames = (zstd_frame(record, zstd_dict=dictionary) for record in records)
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content + b"".join(frames)


def _misaligned(records):
    data = b"".join(records)
    return warcs.packed(*(data[at : at + 997] for at in range(0, len(data), 997)))


def _wacz(records, method=zipfile.ZIP_STORED, gzip=True, zip64=False):
    half = len(records) // 2 if records[0].startswith(b"WARC") else len(records)
    members = {
        "archive/a.warc.gz": warcs.packed(*records[:half], gzip=gzip),
        "archive/b.warc.gz": warcs.packed(*records[half:], gzip=gzip),
        "datapackage.json": "{}",
    }
    return warcs.zipped(members, method, zip64)


FORMS = {
    "plain": b"".join,
    "gzip": lambda records: warcs.packed(*records),
    "zstd": lambda records: b"".join(map(zstd_frame, records)),
    "zstd-dictionary": _with_dictionary,
    "whole-gzip": lambda records: gzip.compress(b"".join(records), mtime=0),
    "whole-zstd": lambda records: zstd_frame(b"".join(records)),
    "whole-bzip2": lambda records: bz2.compress(b"".join(records)),
    "misaligned": _misaligned,
    "wacz": _wacz,
    "wacz-zip64": lambda records: _wacz(records, zip64=True),
    "wacz-deflated": lambda records: _wacz(records, zipfile.ZIP_DEFLATED, gzip=False),
    "wacz-nested": lambda records: warcs.zipped({"inner.wacz": _wacz(records)}),
    "wacz-nested-deflated": lambda records: warcs.zipped(
        {"inner.wacz": _wacz(records)}, zipfile.ZIP_DEFLATED
    ),
}


def saved(folder, data, name="crawl"):
    (folder / name).write_bytes(data)
    return folder / name
