"""Builders of WARC, ARC and WACZ files. Each record builder returns the record's bytes."""

import base64
import hashlib
import io
import uuid
import zipfile
from gzip import compress
from http.client import responses

DATE = "2024-01-01T00:00:00Z"
HTTP_RESPONSE = "application/http; msgtype=response"


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def _lines(fields):
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None).encode()


def digest(payload):
    return "sha1:" + base64.b32encode(hashlib.sha1(_bytes(payload)).digest()).decode()


def record(kind, url, block, date=DATE, fields=None, version="1.1"):
    """Any record. `fields` add to its WARC header or replace in it, and None leaves one out."""
    block = _bytes(block)
    identity = uuid.uuid5(uuid.NAMESPACE_URL, f"{kind} {url} {date} {digest(block)}")
    header = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{identity}>",
        "WARC-Date": date,
        "WARC-Target-URI": url,
        "Content-Length": len(block),
    }
    return f"WARC/{version}\r\n".encode() + _lines(header | (fields or {})) + b"\r\n" + block + b"\r\n\r\n"


def http(body="", status=200, headers=None):
    """An HTTP response, of UTF-8 HTML unless `headers` say otherwise. None leaves a header out."""
    headers = {"Content-Type": "text/html; charset=utf-8"} | dict(headers or {})
    start = f"HTTP/1.1 {status} {responses.get(status, '')}\r\n".encode()
    return start + _lines(headers) + b"\r\n" + _bytes(body)


def response(url, html="", date=DATE, status=200, headers=None, fields=None):
    own = {"Content-Type": HTTP_RESPONSE, "WARC-Payload-Digest": digest(html)}
    return record("response", url, http(html, status, headers), date, own | (fields or {}))


def resource(url, content, date=DATE, mime="text/html", fields=None):
    own = {"Content-Type": mime, "WARC-Payload-Digest": digest(content)}
    return record("resource", url, content, date, own | (fields or {}))


def revisit(
    url,
    html=None,
    date=DATE,
    refers_to=None,
    refers_to_date=None,
    status=200,
    headers=None,
    profile="identical-payload-digest",
    fields=None,
):
    """A revisit of the payload `html`, or of the URL `refers_to`. With `status=None` its block is empty."""
    own = {
        "Content-Type": HTTP_RESPONSE if status else None,
        "WARC-Profile": f"http://netpreserve.org/warc/1.1/revisit/{profile}",
        "WARC-Payload-Digest": None if html is None else digest(html),
        "WARC-Refers-To-Target-URI": refers_to,
        "WARC-Refers-To-Date": refers_to_date,
    }
    return record("revisit", url, http("", status, headers) if status else b"", date, own | (fields or {}))


def conversion(url, text, date=DATE, fields=None):
    return record("conversion", url, text, date, {"Content-Type": "text/plain"} | (fields or {}))


def warcinfo():
    return record("warcinfo", None, "software: tests\r\n", fields={"Content-Type": "application/warc-fields"})


def arc_record(url, block, date="20240101000000", mime="text/html"):
    return f"{url} 192.0.2.1 {date} {mime} {len(_bytes(block))}\n".encode() + _bytes(block) + b"\n"


def filedesc():
    block = "1 0 Tests\nURL IP-address Archive-date Content-type Archive-length\n"
    return arc_record("filedesc://tests.arc", block, mime="text/plain")


def packed(*records, gzip=True):
    """A file's bytes, with a gzip member per record or plain."""
    return b"".join(compress(each, 6, mtime=0) if gzip else each for each in records)


def zipped(members, method=zipfile.ZIP_STORED, zip64=False):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type = method
            with archive.open(entry, "w", force_zip64=zip64) as member:
                member.write(_bytes(content))
    return buffer.getvalue()


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def warc(path, *records, gzip=True):
    return _write(path, packed(*records, gzip=gzip))


def arc(path, *records, gzip=True):
    return _write(path, packed(filedesc(), *records, gzip=gzip))


def wacz(path, *records, method=zipfile.ZIP_STORED):
    members = {"archive/data.warc.gz": packed(*records), "datapackage.json": '{"profile": "data-package"}'}
    return _write(path, zipped(members, method))
