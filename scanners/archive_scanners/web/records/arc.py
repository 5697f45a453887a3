"""ARC header lines, presented as the fields of a WARC header.

Version 1 is `url ip date type length`, and version 2 has five more fields before the length. URLs and
types may hold spaces and files may misstate their version, so each line is taken apart at `ip date`.
"""

import re
from typing import NamedTuple

from archive_scanners.web.records.buffer import STEP, Buffer
from archive_scanners.web.records.head import Grammar, Head

FILEDESC = b"filedesc:"
_SCHEME = re.compile(rb"[A-Za-z][A-Za-z0-9+.-]{0,23}:")
_USUAL_SCHEME = re.compile(rb"(?:https?|ftp|dns|filedesc):")
_MARKER = re.compile(rb"(?<=\n)[a-z][a-z0-9+.-]{0,23}:|filedesc://")
_ADDRESS_AND_DATE = re.compile(rb" (\d{1,3}(?:\.\d{1,3}){3}) (\d{8,20})(?= )")
_ANYTHING_AND_DATE = re.compile(rb" ([\w.:-]{0,255}) (\d{8,20})(?= )")
_LINE_END = re.compile(rb"\n")
_HTTP = re.compile(rb"\s*HTTP[/ ]", re.IGNORECASE)
_VERSION_BLOCK = re.compile(rb"\d+ \d+ [^\n]*\nURL [^\n]*\n(?=\n*(?:[a-z]+:|\Z))")


class _Line(NamedTuple):
    url: bytes
    address: bytes
    date: bytes
    mime: bytes
    length: int


def _parse(line: bytes) -> _Line | None:
    line = line.rstrip()
    length = line.rpartition(b" ")[2]
    # A `filedesc` within the line is the start of another file, joined to one that was cut.
    if not _SCHEME.match(line) or not length.isdigit() or len(length) > 20 or b"filedesc://" in line[1:]:
        return None
    if not (anchor := _ADDRESS_AND_DATE.search(line) or _ANYTHING_AND_DATE.search(line)):
        return None
    rest = line[anchor.end() :].split()[:-1]
    is_version_2 = len(rest) >= 6 and rest[-2].isdigit()
    mime = b" ".join(rest[:-5] if is_version_2 else rest)
    return _Line(line[: anchor.start()].rstrip(), anchor[1], anchor[2], mime, int(length))


def _starts(data: bytes, at: int) -> bool:
    end = data.find(b"\n", at, at + STEP)
    return end > at and _parse(data[at:end]) is not None and not _is_within_scheme(data, at)


def _is_within_scheme(data: bytes, at: int) -> bool:
    """A length that is a little too great leaves `ttp://...`, which would pass for a URL."""
    schemes = _USUAL_SCHEME.finditer(data, max(at - 10, 0), at + 10)
    return any(scheme.start() < at < scheme.end() for scheme in schemes)


def _head(buffer: Buffer, limit: int) -> Head | None:
    size = buffer.search(_LINE_END, min(limit, STEP))
    if size is None or not (line := _parse(buffer.peek(size))):
        return None
    block, length, mime = buffer.peek(size + 512)[size:], line.length, line.mime
    if line.url.startswith(FILEDESC):
        kind = b"warcinfo"
        # Writers disagree on what this length covers. Without XML, the block is two lines.
        if two_lines := _VERSION_BLOCK.match(block):
            length = two_lines.end() if line.length <= len(block) else length
    elif _HTTP.match(block[:length]):
        kind, mime = b"response", b"application/http; msgtype=response"
    else:
        kind = b"resource"
    fields = {
        b"warc-type": kind,
        b"warc-target-uri": line.url,
        b"warc-date": line.date,
        b"warc-ip-address": line.address,
        b"content-type": mime,
        b"content-length": b"%d" % length,
    }
    return Head(size, length, lambda name: fields.get(name.lower()))


ARC = Grammar("arc", _starts, _head, _MARKER, separator_lines=1)
