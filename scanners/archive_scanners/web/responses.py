"""Lists every response and revisit of a split, whether or not it says anything about a page."""

import hashlib
from typing import NamedTuple

from archive_scanners.web.captures import Capture, declared_digest, id_hash, payload_hash
from archive_scanners.web.http import MAX_HEAD_BYTES, MAX_STORED_BYTES, Head, parse_head, unpack_body
from archive_scanners.web.records.headers import parse_date
from archive_scanners.web.records.record import Record
from archive_scanners.web.urls.normalise import normalise_url

_SHA1_BYTES = 20


class Response(NamedTuple):
    """A row of `tables.RESPONSES`."""

    url: str
    timestamp: int | None
    status: int | None
    content_digest: str | None
    offset: int | None
    is_revisit: bool
    record_id: int | None
    payload: int | None
    refers_to_url: str | None
    refers_to_time: int | None
    member: int = 0


def look_ahead(record: Record) -> bytes | None:
    """The block of a record that answers a request, or the head of a very long one. It is left unread."""
    if record.type not in ("response", "resource", "revisit"):
        return None
    return record.peek(record.length if record.length <= MAX_STORED_BYTES else MAX_HEAD_BYTES)


def describe_response(record: Record, block: bytes, capture: Capture | None) -> Response | None:
    """`block` is from `look_ahead`, and `capture` what the record gave. None unless its URL is http(s)."""
    if (url := normalise_url(record.uri or "")) is None:
        return None
    head, is_revisit = parse_head(block[:MAX_HEAD_BYTES]), record.type == "revisit"
    labelled = record.header("WARC-Payload-Digest")
    digest, payload = capture.content_digest if capture else None, payload_hash(labelled)
    if not is_revisit and len(block) == record.length:
        stored = block[head.size :] if head else block
        digest = digest or _body_digest(stored, head)
        payload = payload_hash(_sha1(stored)) if payload is None else payload
    if digest is None and len(declared := declared_digest(labelled)) == _SHA1_BYTES:
        digest = declared.hex()
    return Response(
        url=url,
        timestamp=record.timestamp,
        status=head.status if head else 200 if block and not is_revisit else None,
        content_digest=digest,
        offset=record.offset,
        is_revisit=is_revisit,
        record_id=id_hash(record.header("WARC-Refers-To" if is_revisit else "WARC-Record-ID")),
        payload=payload,
        refers_to_url=normalise_url((record.header("WARC-Refers-To-Target-URI") or "").strip("<>")),
        refers_to_time=parse_date(record.header("WARC-Refers-To-Date")),
    )


def _body_digest(stored: bytes, head: Head | None) -> str | None:
    """Only the headers can tell a body that was compressed on its way from a file that is an archive."""
    if not head or not (head.headers.all("content-encoding") or head.headers.all("transfer-encoding")):
        return _sha1(stored)
    body = unpack_body(stored, "chunked" in head.headers.first("transfer-encoding").lower())
    return None if body.is_cut else _sha1(body.data)


def _sha1(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()
