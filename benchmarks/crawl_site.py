"""Serves the pages of a web archive again, as a loopback proxy, so that no request can leave the machine."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, pages: dict[str, bytes]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = pages
        #: The URL of each page that was served, in order.
        self.served: list[str] = []

    @property
    def environment(self) -> dict[str, str]:
        proxy = f"http://127.0.0.1:{self.server_port}"
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}
        return variables | {name.upper(): value for name, value in variables.items()}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Site

    def do_GET(self) -> None:
        if page := self.server.pages.get(self.path):
            self.server.served.append(self.path)
        status, body = (b"200 OK", page) if page else (b"404 Not Found", b"")
        head = b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % (status, len(body))
        self.wfile.write(head + body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged."""


@contextmanager
def serve(pages: dict[str, bytes]) -> Iterator[Site]:
    """From threads of this process, whose CPU is no part of a measured command's."""
    with Site(pages) as site:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
