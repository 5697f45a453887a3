"""The samples on the loopback interface, in place of Wikimedia and of the site that the guides name."""

import bz2
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from warcio.archiveiterator import ArchiveIterator

from support import SAMPLES

CLUB = "https://club.example.org"


def publish_views(mirror, ago, sample="birds-views.tsv"):
    """Put a table of the samples on the mirror, as Wikimedia's file for the day `ago` days back."""
    rows = (line.split("\t") for line in (SAMPLES / sample).read_text().splitlines()[1:])
    text = "".join(f"en.wikipedia {title} null desktop {views} A{views}\n" for title, views in rows)
    mirror.files[mirror.path_of(mirror.add_views(ago))] = bz2.compress(text.encode())


class Replay(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def first_captures():
    pages = {}
    with (SAMPLES / "club.warc.gz").open("rb") as stream:
        for record in ArchiveIterator(stream):
            if record.rec_type == "response":
                path, http = record.rec_headers["WARC-Target-URI"].removeprefix(CLUB), record.http_headers
                headers = {name: value.removeprefix(CLUB) for name, value in http.headers}
                pages.setdefault(path, (int(http.get_statuscode()), headers, record.content_stream().read()))
    return pages


@contextmanager
def club_site(port=0):
    """The bird club's site. `pages` has the status, headers and body of each path, and may be changed."""
    with ThreadingHTTPServer(("127.0.0.1", port), Replay) as server:
        server.pages = first_captures()
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
