"""The list of document types that become pages. A new type is a module with a reader, and an entry here."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from archive_scanners.web.documents import plain
from archive_scanners.web.documents.html import reader as html
from archive_scanners.web.documents.page import Page
from archive_scanners.web.documents.pdf import reader as pdf
from archive_scanners.web.http import HTML_TYPES, MAX_BODY_BYTES, Headers

#: As much of a decoded body as tells its type.
FIRST_BYTES = 4096

_ANY_BYTES = ("application/octet-stream", "binary/octet-stream")
_WHOLE_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE)
_PARTS_OF_PAGES = re.compile(r"(?:image|audio|video|font)/|.*(?:/css|script)$")


class Reader(NamedTuple):
    #: The first is recorded for a body that declares none.
    media_types: tuple[str, ...]
    #: Whether a body that declares no type is of this one.
    recognises: Callable[[bytes], bool]
    #: Takes the decoded body, its normalised URL, its headers, and whether text is wanted.
    #: Raises `Unreadable`.
    read: Callable[[bytes, str, Headers, bool], Page]
    #: Whether a body may be binary. Otherwise a binary one is taken for undecodable.
    is_binary: bool = False
    #: Its name in `--media`, and in `media.MEDIA`. None if it is always used.
    name: str | None = None
    #: Whether `recognises` is so sure that it overrules the declared type.
    has_signature: bool = False
    #: If set, a longer body is refused. Otherwise a body is cut at `MAX_BODY_BYTES`.
    whole_bytes: int | None = None
    #: Ends what `read` has started.
    close: Callable[[], object] = tuple

    def is_among(self, media: Collection[str]) -> bool:
        return self.name is None or self.name in media

    @property
    def most_bytes(self) -> int:
        return self.whole_bytes or MAX_BODY_BYTES


#: In the order in which they are asked about a body that declares no type.
READERS = [
    Reader(HTML_TYPES, html.is_html, html.read_page),
    Reader(
        ("application/pdf", "application/x-pdf"),
        pdf.is_pdf,
        pdf.read_page,
        is_binary=True,
        name="pdf",
        has_signature=True,
        whole_bytes=pdf.MAX_PDF_BYTES,
        close=pdf.close,
    ),
    Reader(("text/plain",), plain.is_text, plain.read_page, name="text"),
]


def readers_for(media_type: str | None) -> list[Reader]:
    """The readers of a declared type, or all of them if there is none."""
    return [reader for reader in READERS if media_type is None or media_type in reader.media_types]


def true_type(declared: str | None, first: bytes, media: Collection[str]) -> str | None:
    """The media type of a body, given its `FIRST_BYTES`. None leaves it to the readers."""
    for reader in READERS:
        if reader.has_signature and reader.recognises(first):
            return reader.media_types[0]
    if declared in _ANY_BYTES and first.strip() and plain.is_text(first):
        return "text/plain"
    names = [each.name for each in readers_for(declared) if declared and each.name]
    if names and _WHOLE_HTML.match(first):  # Such as a login page in a document's place.
        return HTML_TYPES[0] if names[0] in media else _ANY_BYTES[0]
    return declared


def may_be_read(declared: str | None, media: Collection[str]) -> bool:
    """For a revisit, which has no body to show that its declared type is wrong."""
    if any(reader.is_among(media) for reader in readers_for(declared)):
        return True
    return bool(media) and not _PARTS_OF_PAGES.match(declared or "")


@contextmanager
def reading() -> Iterator[None]:
    """Stands around the reading of many bodies."""
    with ExitStack() as stack:
        for reader in READERS:
            stack.callback(reader.close)
        yield
