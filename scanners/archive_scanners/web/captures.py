"""Decides what one record says of its URL, and hashes what a revisit finds its original by."""

import base64
import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from archive_scanners.web import tables
from archive_scanners.web.documents.canonical import canonical_in_headers
from archive_scanners.web.documents.charset import to_utf8
from archive_scanners.web.documents.page import Page, Unreadable, join_blocks, plain_blocks, summarise
from archive_scanners.web.documents.readers import FIRST_BYTES, Reader, may_be_read, readers_for, true_type
from archive_scanners.web.format import Reason
from archive_scanners.web.http import (
    FRAMING_BYTES,
    MAX_HEAD_BYTES,
    MAX_STORED_BYTES,
    PAGE_STATUSES,
    REDIRECT_STATUSES,
    Body,
    Head,
    Headers,
    decode_body,
    is_binary,
    parse_head,
    refresh_target,
    robot_rules,
    unpack_body,
)
from archive_scanners.web.records.headers import parse_date
from archive_scanners.web.records.record import Record
from archive_scanners.web.urls.normalise import normalise_url

#: A WET text starts with the page's title, where it had one. A longer line is a paragraph.
MAX_WET_TITLE_CHARACTERS = 200

_REVISIT_PROFILES = ("identical-payload-digest", "server-not-modified")
_RENDERED = re.compile(r"urn:text(final)?:(.*)", re.IGNORECASE | re.DOTALL)
_UNREAD_TYPES = {
    "request": Reason.REQUEST,
    "metadata": Reason.METADATA,
    "continuation": Reason.CONTINUATION,
}

# MD5, SHA-1, SHA-256 and SHA-512.
_DIGEST_SIZES = (16, 20, 32, 64)
_HEX = re.compile(r"[0-9A-Fa-f]+")
_BASE32_DIGITS = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ2345670189", "0123456789abcdefghijklmnopqrstuv!!!!")


class Skipped(Exception):
    """A record that gives no capture. Its argument is a Reason."""

    def __init__(self, reason: Reason, problem: str | None = None, unasked: str | None = None) -> None:
        super().__init__(reason)
        #: What to list in `problems`, and the name in `--media` that would have had the record read.
        self.problem, self.unasked = problem, unasked


@dataclass
class Capture:
    """A row of `tables.CAPTURES`, with URLs in place of their keys."""

    outcome: int
    url: str
    page: Page = field(default_factory=Page)
    target: str | None = None
    payload: int | None = None
    mime: str | None = None
    length: int | None = None
    content_digest: str | None = None
    refers_to_id: int | None = None
    refers_to_url: str | None = None
    refers_to_time: int | None = None
    #: The body is longer than what is read.
    is_cut: bool = False

    @property
    def has_doc(self) -> bool:
        return self.outcome in (tables.PAGE, tables.TEXT, tables.RENDERED, tables.RENDERED_FINAL)


def read_capture(record: Record, want_text: bool, media: Collection[str] = ()) -> Capture:
    """Raises `Skipped` for a record that says nothing about a page."""
    if record.type not in ("response", "resource", "revisit", "conversion"):
        raise Skipped(_UNREAD_TYPES.get(record.type, Reason.OTHER_RECORD))
    rendered = _RENDERED.match(record.uri or "") if record.type == "resource" else None
    if (url := normalise_url(rendered[2] if rendered else record.uri or "")) is None:
        raise Skipped(Reason.NOT_HTTP)
    if rendered:
        return _text(record, url, tables.RENDERED_FINAL if rendered[1] else tables.RENDERED, want_text)
    if record.type == "conversion":
        return _text(record, url, tables.TEXT, want_text)
    if record.type == "revisit":
        return _revisit(record, url, media)
    start = record.read(MAX_HEAD_BYTES)
    # Some crawlers store a whole response as a resource, and a response of HTTP/0.9 is a bare body.
    head = parse_head(start) or Head(200, _own_headers(record), 0)
    return _moved_or_gone(head, url) or _page(record, url, head.headers, start[head.size :], want_text, media)


def _own_headers(record: Record) -> Headers:
    """The record's type, where that describes a payload rather than an HTTP message."""
    is_payload = record.type != "response"
    return Headers([("content-type", record.header("Content-Type") or "")] if is_payload else [])


def _moved_or_gone(head: Head, url: str) -> Capture | None:
    """What the status says. None for a page."""
    if head.status in PAGE_STATUSES:
        return None
    if head.status in (404, 410):
        return Capture(tables.GONE, url)
    if head.status in REDIRECT_STATUSES and (location := head.headers.first("location")):
        if (target := normalise_url(location, url)) == url:
            raise Skipped(Reason.SELF_REDIRECT)
        return Capture(tables.REDIRECT, url, target=target)
    raise Skipped(Reason.PASSING_ERROR if head.status >= 500 or head.status == 429 else Reason.OTHER_STATUS)


def _page(
    record: Record, url: str, headers: Headers, start: bytes, want_text: bool, media: Collection[str]
) -> Capture:
    is_chunked = "chunked" in headers.first("transfer-encoding").lower()
    first = unpack_body(start, is_chunked, FIRST_BYTES).data
    mime = true_type(headers.media_type, first, media)
    if not (readers := readers_for(mime)):
        raise Skipped(Reason.NOT_HTML)
    if mime:
        _require_asked(readers[0], url, first, media)
    most = readers[0].most_bytes
    stored = start + record.read(most + FRAMING_BYTES)
    body = unpack_body(stored, is_chunked, most)
    if is_binary(body.data) and not (readers := [reader for reader in readers if reader.is_binary]):
        problem = f"the document {url} is not text" if mime == "text/plain" else None
        raise Skipped(Reason.UNDECODABLE if mime else Reason.NOT_HTML, problem)
    if not body.data or body.data.isspace():
        return _without_body(headers, url)
    reader = next((each for each in readers if mime or each.recognises(body.data)), None)
    if reader is None:
        raise Skipped(Reason.NOT_HTML)
    _require_asked(reader, url, body.data, media)
    try:
        if body.is_cut and reader.whole_bytes:
            raise Unreadable(f"is too large: it has over {most >> 20} MiB")
        page = reader.read(body.data, url, headers, want_text)
    except Unreadable as cause:
        raise Skipped(Reason.UNREADABLE, f"the document {url} {cause}") from None
    page.canonical = page.canonical or canonical_in_headers(headers, url)
    outcome = tables.REDIRECT if page.refresh else tables.NOINDEX if page.noindex else tables.PAGE
    capture = _with_body(outcome, url, page, body, mime or reader.media_types[0])
    capture.target, capture.payload = page.refresh, _payload(record, stored)
    return capture


def _require_asked(reader: Reader, url: str, first: bytes, media: Collection[str]) -> None:
    if reader.name and url.split("/", 3)[3] == "robots.txt":  # Every crawl holds these, and none as a page.
        raise Skipped(Reason.NOT_HTML)
    if not reader.is_among(media):
        is_document = bool(first.strip()) and (reader.is_binary or not is_binary(first))
        raise Skipped(Reason.NOT_HTML, unasked=reader.name if is_document else None)


def _without_body(headers: Headers, url: str) -> Capture:
    if (target := refresh_target(headers.first("refresh"), url)) in (None, url):
        raise Skipped(Reason.EMPTY)
    return Capture(tables.REDIRECT, url, target=target)


def _with_body(outcome: int, url: str, page: Page, body: Body, mime: str) -> Capture:
    digest = hashlib.sha1(body.data, usedforsecurity=False).hexdigest()
    is_cut = body.is_cut or page.is_cut
    return Capture(outcome, url, page, mime=mime, length=len(body.data), content_digest=digest, is_cut=is_cut)


def _payload(record: Record, stored: bytes) -> int:
    if (declared := payload_hash(record.header("WARC-Payload-Digest"))) is not None:
        return declared
    digest = hashlib.sha1(stored, usedforsecurity=False)
    while more := record.read(1 << 20):
        digest.update(more)
    return _hash_of(digest.digest())


def _text(record: Record, url: str, outcome: int, want_text: bool) -> Capture:
    headers = _own_headers(record)
    if headers.media_type not in (None, "text/plain"):
        raise Skipped(Reason.NOT_HTML)
    if (body := decode_body(record.read(MAX_STORED_BYTES))) is None:
        raise Skipped(Reason.UNDECODABLE)
    text = to_utf8(body.data, headers.charset or "utf-8").decode().strip()
    if not (blocks := plain_blocks(text if want_text else text.partition("\n")[0])):
        raise Skipped(Reason.EMPTY)
    page = Page()
    if outcome == tables.TEXT and len(blocks[0].text) <= MAX_WET_TITLE_CHARACTERS:
        page.title = blocks[0].text
    if want_text:
        page.summary, page.text = summarise(blocks[bool(page.title) :] or blocks), join_blocks(blocks)
    return _with_body(outcome, url, page, body, "text/plain")


def _revisit(record: Record, url: str, media: Collection[str]) -> Capture:
    profile = (record.header("WARC-Profile") or "").strip("<> /")
    if profile and not profile.endswith(_REVISIT_PROFILES):
        raise Skipped(Reason.OTHER_RECORD)
    head = parse_head(record.read(MAX_HEAD_BYTES))
    if (
        head
        and head.status != 304
        and (told := _moved_or_gone(head, url) or _told_by(head.headers, url, media))
    ):
        return told
    return Capture(
        tables.REVISIT,
        url,
        payload=payload_hash(record.header("WARC-Payload-Digest")),
        refers_to_id=id_hash(record.header("WARC-Refers-To")),
        refers_to_url=normalise_url((record.header("WARC-Refers-To-Target-URI") or "").strip("<>")),
        refers_to_time=parse_date(record.header("WARC-Refers-To-Date")),
    )


def _told_by(headers: Headers, url: str, media: Collection[str]) -> Capture | None:
    """What the headers of a revisited page settle without its body."""
    if not may_be_read(headers.media_type, media):
        raise Skipped(Reason.NOT_HTML)
    if (target := refresh_target(headers.first("refresh"), url)) not in (None, url):
        return Capture(tables.REDIRECT, url, target=target)
    return Capture(tables.NOINDEX, url) if "noindex" in robot_rules(headers) else None


def _hash_of(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little", signed=True)


def id_hash(record_id: str | None) -> int | None:
    name = (record_id or "").strip("<> \t").lower()
    return _hash_of(name.encode(errors="replace")) if name else None


def payload_hash(labelled_digest: str | None) -> int | None:
    """The same for every spelling of a digest, and equal to `_hash_of` its bytes."""
    return _hash_of(digest) if (digest := declared_digest(labelled_digest)) else None


def declared_digest(labelled_digest: str | None) -> bytes:
    value = (labelled_digest or "").rpartition(":")[2].strip()
    return _digest_bytes(value) if value.strip("-") else b""


def _digest_bytes(value: str) -> bytes:
    bare = value.rstrip("=")
    if len(bare) % 2 == 0 and len(bare) // 2 in _DIGEST_SIZES and _HEX.fullmatch(bare):
        return bytes.fromhex(bare)
    try:
        if len(bare) * 5 // 8 in _DIGEST_SIZES:
            # Several times as fast as base64.b32decode.
            size, spare = divmod(len(bare) * 5, 8)
            return (int(bare.upper().translate(_BASE32_DIGITS), 32) >> spare).to_bytes(size)
        return base64.urlsafe_b64decode(bare + "==")
    except (ValueError, OverflowError):
        return value.encode(errors="replace")
