"""A mirror of Wikimedia's downloads on the loopback interface, which can misbehave."""

import bz2
import gzip
import hashlib
import json
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import SAMPLES

_BIRDS = bz2.decompress((SAMPLES / "birds.xml.bz2").read_bytes())
XML = _BIRDS.replace(b"birds.example.org", b"en.wikipedia.org").replace(b"birdswiki", b"enwiki")
TABLES = ("page", "redirect", "pagelinks", "linktarget", "categorylinks", "page_props")
MULTISTREAM = "pages-articles-multistream.xml.bz2"


def halves(xml):
    """Two dumps that share the pages of one."""
    head, *pages = xml.removesuffix(b"\n").removesuffix(b"</mediawiki>").split(b"<page>")
    return [b"<page>".join([head, *pages[first::2]]) + b"</mediawiki>\n" for first in (0, 1)]


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        mirror, name, is_get = self.server, self.path.rpartition("/")[2], self.command == "GET"
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        mirror.agents.add(self.headers["User-Agent"])
        mirror.times.append((name, time.monotonic()))
        if mirror.refusal:
            return self.send_error(mirror.refusal)
        if not is_get and not mirror.answers_head:
            return self.send_error(501)
        if (body := mirror.body(self.path)) is None:
            return self.send_error(404)
        fault = mirror.faults[name].pop(0) if is_get and mirror.faults.get(name) else ()
        if is_get and name.endswith((".bz2", ".gz")):
            mirror.asked.append((name, start))
        match fault:
            case (int(status), pause):
                self.send_response(status)
                if pause:
                    self.send_header("Retry-After", pause)
                return self.end_headers()
            case ("no ranges",):
                start = 0
        if start >= len(body) > 0:
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        if is_get:
            with suppress(ConnectionError):
                self.wfile.write(body[start : fault[1] if fault[1:] else None])
        if fault[:1] == ("stall",):
            mirror.released.wait(60)

    def log_message(self, *arguments):
        pass


class Mirror(ThreadingHTTPServer):
    """`faults` has, by file name, what its next downloads meet.

    Each is ("cut", offset), ("stall", offset), ("no ranges",) or (status, Retry-After).
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.asked, self.times, self.agents = {}, {}, [], [], set()
        self.refusal, self.lists_folders, self.answers_head = None, True, True
        self.released = threading.Event()

    def body(self, path):
        if not path.endswith("/"):
            return self.files.get(path)
        names = {each[len(path) :].split("/")[0] for each in self.files if each.startswith(path)}
        page = "".join(f'<a href="{name}/">{name}/</a> 01-Jan-2030\n' for name in sorted(names))
        return page.encode() if names and self.lists_folders else None

    def add_run(self, date, files, jobs=None):
        """`files` is by what follows the date in their names. `jobs` gives each job's status and files."""
        prefix, folder = f"enwiki-{date}-", f"/enwiki/{date}/"
        listed = "".join(f"{hashlib.sha1(data).hexdigest()}  {prefix}{end}\n" for end, data in files.items())
        self.files |= {folder + prefix + end: data for end, data in files.items()}
        self.files[f"{folder}{prefix}sha1sums.txt"] = listed.encode()
        self.files["/enwiki/latest/enwiki-latest-sha1sums.txt"] = listed.encode()
        if jobs:
            described = {
                job: {"status": status, "files": {prefix + end: {} for end in ends}}
                for job, (status, ends) in jobs.items()
            }
            self.files[f"{folder}dumpstatus.json"] = json.dumps({"jobs": described}).encode()
        return [prefix + end for end in files]

    def add_dump(self, date, xml=XML, tables=()):
        files = {MULTISTREAM: bz2.compress(xml), "pages-articles-multistream-index.txt.bz2": b"index"}
        files |= {f"{table}.sql.gz": gzip.compress(f"-- {table} {date}".encode()) for table in tables}
        return self.add_run(date, files)[0]

    def add_export(self, date, xml=XML, more=""):
        folder = f"/other/mediawiki_content_current/enwiki/{date}/xml/bzip2/"
        names = [f"enwiki-{date}-{pages}.xml.bz2" for pages in ("p1p49", "p50p99")]
        parts = dict(zip(names, map(bz2.compress, halves(xml)), strict=True))
        listed = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in parts.items())
        self.files |= {folder + name: data for name, data in parts.items()}
        self.files[folder + "SHA256SUMS"] = (listed + more).encode()
        return names

    def add_views(self, ago, views=None):
        day, views = datetime.now(UTC) - timedelta(days=ago), views or ago
        name = f"pageviews-{day:%Y%m%d}-user.bz2"
        rows = b"en.wikipedia Barn_owl null desktop %d A%d\n" % (views, views)
        self.files[f"/other/pageview_complete/{day:%Y/%Y-%m}/{name}"] = bz2.compress(rows)
        return name

    def path_of(self, name):
        return next(path for path in self.files if path.endswith("/" + name))


@contextmanager
def serving():
    with Mirror() as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
            thread.join()
