"""Finds a body's character encoding in the order that a browser does."""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache

#: A browser looks at 1,024 bytes first, but starts again if it meets a declaration later in the head.
PRESCAN_BYTES = 64 << 10
GUESS_BYTES = 64 << 10

_BOMS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_META = re.compile(
    rb"<!--.*?(?:-->|\Z)|<script(?:\s[^<>]*)?(?<!/)>.*?(?:</script|\Z)|<meta[\s/]([^<>]*)",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(rb"""([^\s=/]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?""")
_LABEL = re.compile(rb"""[\s"']*([\w.:-]+)""")
_XML = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")
_UTF16_MARKUP = re.compile(rb"\0?<\0[!-~]\0")
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_ISO_2022_JP = re.compile(rb"\x1b\$[B@]")
# Python's codecs of the same name lack characters that the Encoding Standard has.
_WIDER = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "iso-2022-jp": "iso2022_jp_ext"}
_WINDOWS_ADDITIONS = "archive-indexer-windows-additions"


def to_utf8(body: bytes, label: str | None = None) -> bytes:
    """A body as valid UTF-8, given the charset in its header. Bytes that do not fit become U+FFFD."""
    return recode(body, find_codec(body, label, ""))


def find_codec(body: bytes, label: str | None, host: str) -> str:
    for mark, name in _BOMS:
        if body.startswith(mark):
            return name
    return (label and _codec(label)) or _declared(body) or _guess(body, host)


def recode(body: bytes, codec: str) -> bytes:
    if codec == "utf-8" and body.isascii():
        return body
    errors = _WINDOWS_ADDITIONS if codec in ("euc_jp", "gb18030") else "replace"
    text = body.decode(codec, errors)
    if codec == "utf-8" and "\ufffd" not in text:
        return body.removeprefix(codecs.BOM_UTF8)
    return text.removeprefix("\ufeff").encode()


def _read_windows_addition(error: UnicodeError) -> tuple[str, int]:
    """Browsers know the euro sign in GBK, and NEC's and IBM's characters, such as ①, in EUC-JP."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "gb18030" and pair[0] == 0x80:
        return "€", error.start + 1
    if error.encoding == "euc_jp" and len(pair) == 2 and min(pair) >= 0xA1 and max(pair) <= 0xFE:
        lead, trail = divmod((pair[0] - 0xA1) * 94 + pair[1] - 0xA1, 188)
        shifted = bytes((lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)))
        return shifted.decode("cp932", "replace")[0], error.start + 2
    return "\ufffd", error.end


codecs.register_error(_WINDOWS_ADDITIONS, _read_windows_addition)


@lru_cache(256)
def _codec(label: str) -> str | None:
    if label.lower() == "utf-8":
        return "utf-8"
    import webencodings

    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name == "replacement":
        return None
    if encoding.name == "x-user-defined":
        return "cp1252"
    return _WIDER.get(encoding.name) or str(encoding.codec_info.name)


def _declared(body: bytes) -> str | None:
    if _UTF16_MARKUP.match(body):
        return "utf-16-le" if body[0] else "utf-16-be"
    for label in _labels(body):
        if codec := _codec(label.decode()):
            # A declaration that reads as ASCII is not in UTF-16.
            return "utf-8" if codec.startswith("utf-16") else codec
    return None


def _labels(body: bytes) -> Iterator[bytes]:
    for meta in _META.finditer(body, 0, PRESCAN_BYTES):
        if meta[1] and b"charset" in (tag := meta[1].lower()):
            attributes = dict(_ATTRIBUTE.findall(tag))
            value = attributes.get(b"charset", b"")
            if not value and b"content-type" in attributes.get(b"http-equiv", b""):
                value = attributes.get(b"content", b"").partition(b"charset")[2].lstrip(b" =")
            if label := _LABEL.match(value):
                yield label[1]
    if declaration := _XML.match(body):
        yield declaration[1]


def _guess(body: bytes, host: str) -> str:
    if not (first := _NOT_ASCII.search(body)):
        return _WIDER["iso-2022-jp"] if _ISO_2022_JP.search(body) else "utf-8"
    if _is_mostly_utf8(body):
        return "utf-8"
    from chardetng_py.detector import EncodingDetector

    detector, start = EncodingDetector(), max(first.start() - 64, 0)
    detector.feed(body[start : start + GUESS_BYTES], last=start + GUESS_BYTES >= len(body))
    ending = host.rpartition(".")[2].lower().encode()
    return _codec(detector.guess(tld=ending if ending.isalpha() else None, allow_utf8=False)) or "cp1252"


def _is_mostly_utf8(body: bytes) -> bool:
    """A stray byte, or a cut within the last character, does not make a page something else."""
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(body)
    faults = text.count("\ufffd") - body.count("\ufffd".encode())
    characters = len(text) - len(text.encode("ascii", "ignore"))
    return characters > 5 * faults
