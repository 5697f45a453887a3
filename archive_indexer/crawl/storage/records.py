"""WARC records, each a gzip member of its own."""

import base64
import hashlib
import uuid
import zlib
from datetime import UTC, datetime
from io import BytesIO

from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from archive_indexer.crawl.messages import Response

Fields = dict[str, str | None]

# warcio would use level 9, which takes several times as long.
_GZIP_LEVEL = 3
_PROFILES = "http://netpreserve.org/warc/1.1/revisit/"


def digest_of(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def new_record_id() -> str:
    return f"<urn:uuid:{uuid.uuid4()}>"


def warc_date(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def warcinfo(file_name: str, user_agent: str, moment: float) -> bytes:
    about = f"software: {user_agent.split()[0]}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
    block = f"{about}http-header-user-agent: {user_agent}\r\n".encode()
    fields: Fields = {"WARC-Record-ID": new_record_id(), "WARC-Date": warc_date(moment)}
    return _record("warcinfo", fields | {"WARC-Filename": file_name}, "application/warc-fields", block)


def response_records(url: str, response: Response, record_id: str, digest: str) -> bytes:
    fields: Fields = {"WARC-Payload-Digest": digest, "WARC-Truncated": response.truncated}
    return _with_request("response", url, response, record_id, fields, response.head + response.body)


def revisit_records(url: str, response: Response, original_id: str, date: str, digest: str) -> bytes:
    profile = "server-not-modified" if response.status == 304 else "identical-payload-digest"
    fields: Fields = {
        "WARC-Profile": _PROFILES + profile,
        "WARC-Refers-To": original_id,
        "WARC-Refers-To-Target-URI": url,
        "WARC-Refers-To-Date": date,
        "WARC-Payload-Digest": digest,
    }
    return _with_request("revisit", url, response, new_record_id(), fields, response.head)


def _with_request(
    kind: str, url: str, response: Response, record_id: str, own: Fields, block: bytes
) -> bytes:
    shared: Fields = {"WARC-Date": warc_date(response.started), "WARC-Target-URI": url}
    answer = {"WARC-Record-ID": record_id, **shared, "WARC-IP-Address": response.address, **own}
    request = {"WARC-Record-ID": new_record_id(), **shared, "WARC-Concurrent-To": record_id}
    return _record(kind, answer, "application/http; msgtype=response", block) + _record(
        "request", request, "application/http; msgtype=request", response.request_head
    )


def _record(kind: str, fields: Fields, content_type: str, block: bytes) -> bytes:
    listed = [("WARC-Type", kind), *(each for each in fields.items() if each[1])]
    headers = StatusAndHeaders("", [*listed, ("WARC-Block-Digest", digest_of(block))], protocol="WARC/1.1")
    # warcio writes the block of a warcinfo record as it is. In others it would respell the HTTP head.
    record = ArcWarcRecord("warc", "warcinfo", headers, BytesIO(block), None, content_type, len(block))
    written = BytesIO()
    WARCWriter(written, gzip=False).write_record(record)
    return zlib.compress(written.getbuffer(), _GZIP_LEVEL, wbits=31)
