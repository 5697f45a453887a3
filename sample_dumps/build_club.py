"""Build the sample crawl and its server log from club.site: `python sample_dumps/build_club.py`."""

import gzip
import re
import uuid
from pathlib import Path

HERE = Path(__file__).parent
ORIGIN = "https://club.example.org"
SEPARATOR = re.compile(r"^@@ (\S+) \| (\d+) \| (.+)\n", re.MULTILINE)
PAGE = """\
<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title></head><body>
<nav><a href="/">Home</a> <a href="/walks/">Walks</a> <a href="/join.html">Join</a></nav>
<main><h1>{title}</h1>
{body}
</main></body></html>
"""
REQUEST = '192.0.2.{n} - - [01/Feb/2025:10:{n:02}:00 +0000] "GET {path} HTTP/1.1" 200 512 "-" "{agent}"\n'
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:134.0) Gecko/20100101 Firefox/134.0"


def http_response(title: str, body: str) -> bytes:
    if title == "404":
        return b"HTTP/1.1 404 Not Found\r\n\r\n"
    if title.startswith("301 "):
        return f"HTTP/1.1 301 Moved Permanently\r\nLocation: {title[4:]}\r\n\r\n".encode()
    return (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + PAGE.format(title=title, body=body).encode()
    )


def record(number: int, path: str, block: bytes) -> bytes:
    head = (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <{uuid.UUID(int=number).urn}>\r\n"
        f"WARC-Date: 2025-01-{number:02}T12:00:00Z\r\nWARC-Target-URI: {ORIGIN}{path}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return gzip.compress(head.encode() + block + b"\r\n\r\n", mtime=0)


def built_files() -> dict[str, bytes]:
    fields = SEPARATOR.split((HERE / "club.site").read_text(encoding="utf-8"))[1:]
    pages = list(zip(*(fields[start::4] for start in range(4)), strict=True))
    records = (
        record(n, path, http_response(title, body.strip()))
        for n, (path, _, title, body) in enumerate(pages, 1)
    )
    visits = [
        REQUEST.format(n=n, path=path, agent=BROWSER) for path, count, *_ in pages for n in range(int(count))
    ]
    bots = [REQUEST.format(n=n, path="/join.html", agent="Googlebot/2.1") for n in range(50)]
    return {"club.warc.gz": b"".join(records), "club-access.txt": "".join(sorted(visits + bots)).encode()}


if __name__ == "__main__":
    for name, content in built_files().items():
        (HERE / name).write_bytes(content)
