"""Tells markup, other text and binary data apart by their first bytes."""

import re

SAMPLE_BYTES = 1024
UTF16_STARTS = (b"\xff\xfe", b"\xfe\xff", b"<\0", b"\0<")

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:[!?]|[A-Za-z][A-Za-z0-9]*[\s/>])")
# The MIME Sniffing Standard's tags, and those that often start a page's head.
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*(?:<!--.*?-->\s*)?<(?:!doctype\s+)?html|<!--|<(?:!doctype\s+html"
    rb"|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|meta|link|base|frameset)[\s/>])",
    re.IGNORECASE | re.DOTALL,
)


def is_markup(body: bytes) -> bool:
    return _MARKUP.match(body) is not None


def is_html(body: bytes) -> bool:
    """Whether a body without a declared type is HTML."""
    sample = body[: 4 * SAMPLE_BYTES]
    return _HTML.match(sample.replace(b"\0", b"").lstrip(b"\xff\xfe")) is not None


def is_binary(body: bytes) -> bool:
    """A tenth of compressed bytes are control characters, while text has at most a stray one."""
    if is_markup(body) or body.startswith(UTF16_STARTS):
        return False
    sample = body[:SAMPLE_BYTES]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return 40 * controls > len(sample) or body.startswith((b"%PDF-", b"\x1f\x8b", b"\x28\xb5\x2f\xfd"))
