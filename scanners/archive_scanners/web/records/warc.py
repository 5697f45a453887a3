"""WARC headers. FastWARC parses their fields, once their end is found and their line ends are regular."""

import io
import re

from fastwarc.warc import HeaderMap

from archive_scanners.web.records.buffer import Buffer
from archive_scanners.web.records.head import Grammar, Head

_VERSION = re.compile(rb"WARC/\d\.\d\d?[ \t]{0,4}\r{0,2}\n")
_BLANK_LINE = re.compile(rb"\n\r{0,2}\n")
_LENGTH = re.compile(rb"\d{1,20}")
_SINGLE_FIELDS = (b"WARC-Type", b"WARC-Record-ID", b"WARC-Date", b"Content-Length")


def _starts(data: bytes, at: int) -> bool:
    return _VERSION.match(data, at) is not None


def _head(buffer: Buffer, limit: int) -> Head | None:
    buffer.has(16)
    if not _starts(buffer.data, buffer.at) or (size := buffer.search(_BLANK_LINE, limit)) is None:
        return None
    text = buffer.peek(size)
    fields = _fields(text)
    length = fields.get_bytes(b"Content-Length") or b""
    if not _LENGTH.fullmatch(length) or not fields.get_bytes(b"WARC-Type") or _is_spliced(text, fields):
        return None
    return Head(size, int(length), fields.get_bytes, lacks_returns=b"\r" not in text)


def _fields(text: bytes) -> HeaderMap:
    if text.count(b"\n") != text.count(b"\r\n"):
        text = text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    fields = HeaderMap()
    try:
        fields.parse(io.BytesIO(text))
    except OSError:  # It stops at 32 KB, which a `data:` URI can exceed.
        fields = HeaderMap()
        for line in text.split(b"\n")[1:]:
            name, colon, value = line.partition(b":")
            if colon:
                fields.append_bytes(name.strip(), value.strip())
    return fields


def _is_spliced(text: bytes, fields: HeaderMap) -> bool:
    """Whether a header that was cut runs on into another. A field may also just end like a version line."""
    if not (inner := _VERSION.search(text, 1)):
        return False
    line = text[text.rfind(b"\n", 0, inner.start()) + 1 : inner.start()]
    return b":" not in line or any(len(fields.get_bytes_multiple(name)) > 1 for name in _SINGLE_FIELDS)


WARC = Grammar("warc", _starts, _head, _VERSION, separator_lines=2)
