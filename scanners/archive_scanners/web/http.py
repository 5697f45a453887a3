"""An HTTP response as an archive stores it: its head, what it asks of robots, and its body.

The head is read as leniently as a browser reads it. Archived headers lie both ways about chunking and
compression, so only the body's own bytes are asked.
"""

import re
import zlib
from collections.abc import Callable, Iterable
from datetime import UTC
from functools import partial
from typing import Any, NamedTuple

from archive_scanners.io.containers import GZIP_MAGIC, ZSTD_MAGIC
from archive_scanners.io.decompression import zstd_module
from archive_scanners.web.urls.normalise import normalise_url

#: A head that has not ended within this many bytes is not read.
MAX_HEAD_BYTES = 256 << 10
#: 203 is a 200 that a proxy has changed.
PAGE_STATUSES = (200, 203)
REDIRECT_STATUSES = (300, 301, 302, 303, 307, 308)
HTML_TYPES = ("text/html", "application/xhtml+xml")

_STATUS = re.compile(rb"\s*HTTP(?:/[\d.]*)?[ \t]+(\d{3})(?!\d)[^\r\n]*", re.IGNORECASE)
# The empty line, or markup where a server forgot it.
_END = re.compile(rb"\n(?:\r{0,2}\n|(?=<))")
_FOLD = re.compile(r"\r?\n[ \t]+")
_MEDIA_TYPE = re.compile(r"""[\s"']*([\w.+-]+/[\w.+-]+)""")
_CHARSET = re.compile(r"""charset\s*=[\s"']*([\w.:-]+)""", re.IGNORECASE)
_UNKNOWN_TYPES = ("unknown/unknown", "application/unknown")

PRODUCT_TOKEN = "archive-indexer"

_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_NAMED = re.compile(r"\s*([a-z][\w.-]*)\s*:(.*)", re.DOTALL)
_WORDS = re.compile(r"[^\s,;]+")
_VALUED = re.compile(rf"(?:{'|'.join(_RULES_WITH_VALUES)})\s*:\s*[^\s,;]*")
_REFRESH = re.compile(
    r"\s*(?:0+(?:\.[\d.]*)?|\.[\d.]*)(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.*)", re.I | re.DOTALL
)

#: A decoded body is cut here.
MAX_BODY_BYTES = 8 << 20
#: What chunking may add to a body.
FRAMING_BYTES = 8 << 20
#: As much of a stored body as is worth reading.
MAX_STORED_BYTES = MAX_BODY_BYTES + FRAMING_BYTES
MAX_LAYERS = 4
MAX_MEMBERS = 1024

_FIRST_CHUNK = re.compile(rb"[\r\n]{0,4}([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\r\n]{0,256})?\r?\n")
_NEXT_CHUNK = re.compile(rb"\r?\n([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\r\n]{0,256})?\r?\n")
_CUT_FRAMING = re.compile(rb"\r?\n?[0-9A-Fa-f]{0,16}\s*")

_SAMPLE_BYTES = 1024
_UTF16_STARTS = (b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<")

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:[!?]|[A-Za-z][A-Za-z0-9]*[\s/>])")


class Headers:
    """Header values by lower-case name."""

    def __init__(self, fields: Iterable[tuple[str, str]] = ()) -> None:
        self._values: dict[str, list[str]] = {}
        for name, value in fields:
            self._values.setdefault(name.strip().lower(), []).append(value.strip())

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def first(self, name: str) -> str:
        return self._values.get(name, ("",))[0]

    @property
    def media_type(self) -> str | None:
        """The last valid Content-Type without its parameters. None where a browser would sniff."""
        for value in reversed(self.all("content-type")):
            if (found := _MEDIA_TYPE.match(value.lower())) and found[1] not in _UNKNOWN_TYPES:
                return found[1]
        return None

    @property
    def charset(self) -> str | None:
        labels = _CHARSET.findall(";".join(self.all("content-type")))
        return labels[-1] if labels else None


class Head(NamedTuple):
    status: int
    headers: Headers
    #: Where the body starts.
    size: int


def parse_head(block: bytes) -> Head | None:
    """The final head at the start of a block, past any `100 Continue`. None without a status line."""
    head = _head_at(block, 0)
    while head and head.status < 200 and (following := _head_at(block, head.size)):
        head = following
    return head


def _head_at(block: bytes, start: int) -> Head | None:
    if not (status := _STATUS.match(block, start)):
        return None
    end = _END.search(block, status.end())
    size = end.end() if end else len(block)
    lines = _FOLD.sub(" ", header_text(block[status.end() : size])).split("\n")
    fields = (line.partition(":") for line in lines)
    return Head(int(status[1]), Headers((name, value) for name, colon, value in fields if colon), size)


def header_text(fields: bytes) -> str:
    try:
        return fields.decode()
    except UnicodeDecodeError:
        return fields.decode("latin-1")


def parse_http_date(value: str) -> float | None:
    """In seconds since 1970."""
    # A scan reads no such date, and so never loads this.
    from email.utils import parsedate_to_datetime

    try:
        date = parsedate_to_datetime(value)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def robot_rules(headers: Headers, metas: Iterable[str] = ()) -> set[str]:
    """The words, such as `noindex`, that apply to this product."""
    texts = [*metas, *(rules for value in headers.all("x-robots-tag") for rules in _addressed_to_us(value))]
    words = {word for text in texts for word in _WORDS.findall(_VALUED.sub("", text.lower()))}
    return words | {"noindex", "nofollow"} if "none" in words else words


def _addressed_to_us(header: str) -> Iterable[str]:
    """A bot's name holds for the rules after it, up to the next name."""
    applies = True
    for rules in header.lower().split(","):
        if (named := _NAMED.match(rules)) and named[1] not in _RULES_WITH_VALUES:
            applies, rules = named[1] in (PRODUCT_TOKEN, "robots"), named[2]
        if applies:
            yield rules


def refresh_target(refresh: str, base: str) -> str | None:
    """Where a Refresh value leads, if it does so at once."""
    if not (found := _REFRESH.match(refresh)) or not found[1]:
        return None
    target = found[1]
    if target[0] in "'\"":
        target = target[1:].partition(target[0])[0]
    return normalise_url(target.strip(), base)


class Body(NamedTuple):
    data: bytes
    #: There was more than is read.
    is_cut: bool


def decode_body(stored: bytes, says_chunked: bool = False) -> Body | None:
    """The text in a stored body, as far as it goes. None if that is corrupt, or is no text."""
    body = unpack_body(stored, says_chunked)
    return None if is_binary(body.data) else body


def unpack_body(stored: bytes, says_chunked: bool = False, most: int = MAX_BODY_BYTES) -> Body:
    """Up to `most` bytes of a body without its chunking and compression. A layer that is corrupt stays."""
    data, is_cut = _unchunk(stored, says_chunked), len(stored) >= most + FRAMING_BYTES
    for _ in range(MAX_LAYERS):
        if is_markup(data) or (inner := _decompress(data, most)) is None:
            break
        data, is_cut = inner, is_cut or len(inner) > most
    return Body(data[:most], is_cut or len(data) > most)


def _unchunk(stored: bytes, says_chunked: bool) -> bytes:
    """Text can start with a line like a chunk's size, so the framing after that chunk must fit too."""
    chunk, data = _FIRST_CHUNK.match(stored), bytearray()
    if not chunk:
        return stored
    size = int(chunk[1], 16)
    if not size:
        return b"" if says_chunked or not stored[chunk.end() :].strip() else stored
    if not says_chunked and not _NEXT_CHUNK.match(stored, min(chunk.end() + size, len(stored))):
        return stored
    while chunk and (size := int(chunk[1], 16)):
        end = min(chunk.end() + size, len(stored))
        data += stored[chunk.end() : end]
        chunk = _NEXT_CHUNK.match(stored, end)
    if not chunk and not _CUT_FRAMING.fullmatch(stored, end):
        data += stored[end:]
    return bytes(data)


def _decompress(data: bytes, most: int) -> bytes | None:
    """One layer, up to a byte past the limit."""
    packed = data.lstrip(b"\r\n")
    if packed.startswith(GZIP_MAGIC):
        return _members(packed, GZIP_MAGIC, lambda: zlib.decompressobj(31), zlib.error, most)
    if packed.startswith(ZSTD_MAGIC):
        zstd = zstd_module()
        return _members(packed, ZSTD_MAGIC, zstd.ZstdDecompressor, zstd.ZstdError, most)
    # These have no signature to speak of. One fits if it ends properly or turns noise into text.
    attempts = (partial(_inflate, packed, 15), partial(_unbrotli, data), partial(_inflate, data, -15))
    for attempt in attempts:
        inner, has_ended = attempt(most)
        if has_ended and (inner or len(data) <= 8):
            return inner
        if is_markup(inner) or inner.startswith(b"%PDF-"):
            return inner
        if len(inner) > min(len(data), most) and is_binary(data) and not is_binary(inner):
            return inner
    return None


def _members(
    packed: bytes, magic: bytes, start: Callable[[], Any], error: type[Exception], most: int
) -> bytes | None:
    data = bytearray()
    for _ in range(MAX_MEMBERS):
        decoder = start()
        try:
            data += decoder.decompress(packed, most + 1 - len(data))
        except error:
            return None
        packed = decoder.unused_data
        if len(data) > most or not packed.startswith(magic):
            return bytes(data)
    return None


def _inflate(packed: bytes, window_bits: int, most: int) -> tuple[bytes, bool]:
    decoder = zlib.decompressobj(window_bits)
    try:
        data = decoder.decompress(packed, most + 1)
    except zlib.error:
        return b"", False
    return data, decoder.eof and not decoder.unused_data.strip()


def _unbrotli(packed: bytes, most: int) -> tuple[bytes, bool]:
    import brotli

    decoder = brotli.Decompressor()
    try:
        data = bytearray(decoder.process(packed, output_buffer_limit=most + 1))
        # A stream that is cut short holds back some of its output.
        while len(data) <= most and not decoder.is_finished():
            if not (more := decoder.process(b"", output_buffer_limit=most)):
                break
            data += more
    except brotli.error:
        return b"", False
    return bytes(data[: most + 1]), decoder.is_finished()


def is_markup(body: bytes) -> bool:
    return _MARKUP.match(body) is not None


def is_binary(body: bytes) -> bool:
    """A tenth of compressed bytes are control characters, while text has at most a stray one."""
    if is_markup(body) or body.startswith(_UTF16_STARTS):
        return False
    sample = body[:_SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return 40 * controls > len(sample) or body.startswith((b"%PDF-", GZIP_MAGIC, ZSTD_MAGIC))
