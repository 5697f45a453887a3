"""A loopback web server. As a proxy it plays any number of hosts.

with Sites({"/": page("/a"), "http://b.test/": Served(status=503)}) as sites:
    sites.url("/")        # to reach it directly
    sites.use_as_proxy(monkeypatch)

A route's key is a URL, or a path for every host. Its value is HTML as text or bytes, a `Served`, a list of
those to give in turn (the last for ever), or a function from the `Hit` to any of them. None gives 404.
`routes` may itself be such a function.
"""

import socket
import socketserver
import ssl
import subprocess
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import responses
from itertools import pairwise

PROXY_VARIABLES = [
    name for each in ("http", "https", "no") for name in (f"{each}_proxy", f"{each}_proxy".upper())
]


@dataclass
class Served:
    #: Text or bytes, or an iterable of bytes to send in chunks.
    body: object = b""
    status: int = 200
    #: Content-Type is text/html unless given. A value of None leaves a header out.
    headers: dict = field(default_factory=dict)
    #: Seconds to wait before answering.
    wait: float = 0
    #: Bytes, or an iterable of them, to send in place of an answer. The connection then closes.
    raw: bytes | Iterable[bytes] | None = None


@dataclass
class Hit:
    scheme: str
    #: With the port, if the request named one.
    host: str
    #: With the query.
    path: str
    #: By lower-case name.
    headers: dict
    #: The request as it arrived.
    head: bytes
    #: The client's port, which tells connections apart.
    connection: int
    #: Seconds since 1970. The end is taken just before the last write, so it is never after the client's.
    start: float
    end: float | None = None

    @property
    def url(self):
        return f"{self.scheme}://{self.host}{self.path}"


def page(*links, title="A page", text="", head=""):
    """HTML with the links, each a URL or a pair of URL and anchor."""
    pairs = (link if isinstance(link, tuple) else (link, "link") for link in links)
    anchors = "".join(f'<li><a href="{url}">{anchor}</a>' for url, anchor in pairs)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body><p>{text}</p><ul>{anchors}</ul>"
    )


def plain(text, **options):
    return Served(text, headers={"Content-Type": "text/plain"}, **options)


def redirect(location, status=301):
    return Served(status=status, headers={"Location": location})


def setting_cookie(location, cookie="ok=1; Path=/"):
    return Served(status=302, headers={"Location": location, "Set-Cookie": cookie})


def with_cookie(route, otherwise):
    """A route for those who send the cookie of `setting_cookie`."""
    return lambda hit: route if "ok=1" in hit.headers.get("cookie", "") else otherwise


def make_certificate(folder, *names):
    """Makes a self-signed certificate for the hosts. Returns its file and a context for `Sites(tls=...)`."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    alternatives = ",".join(f"{'IP' if name[0].isdigit() else 'DNS'}:{name}" for name in names)
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=test"]
    command += ["-addext", f"subjectAltName={alternatives}", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return certificate, context


class Sites:
    """With `tls`, it also speaks HTTPS on the same port, directly and through CONNECT."""

    def __init__(self, routes=None, tls=None):
        self.routes, self.tls = {} if routes is None else routes, tls
        self.log = []
        self.closing = threading.Event()
        self._turns = {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.sites = self
        self.port = self._server.server_address[1]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/", scheme="http"):
        return f"{scheme}://127.0.0.1:{self.port}{path}"

    @property
    def proxy_environment(self):
        """Variables that send every request here, whatever the machine's own settings."""
        return {name: "" if name.lower() == "no_proxy" else self.url("") for name in PROXY_VARIABLES}

    def use_as_proxy(self, monkeypatch):
        for name, value in self.proxy_environment.items():
            monkeypatch.setenv(name, value)

    def hits(self, host=None):
        return [hit for hit in self.log if host in (None, hit.host)]

    def paths(self, host=None):
        return [hit.path for hit in self.hits(host)]

    def gaps(self, host=None):
        """Seconds from each request's end to the next one's start. Negative where they overlap."""
        return [after.start - (before.end or time.time()) for before, after in pairwise(self.hits(host))]

    def answer(self, hit):
        routes = self.routes
        route = routes if callable(routes) else routes.get(hit.url, routes.get(hit.path))
        if isinstance(route, list):
            turn = self._turns[hit.url] = self._turns.get(hit.url, -1) + 1
            route = route[min(turn, len(route) - 1)]
        if callable(route):
            route = route(hit)
        if route is None:
            return plain("Not found", status=404)
        return route if isinstance(route, Served) else Served(route)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        self.sites, self.scheme = self.server.sites, "http"
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            if self.sites.tls and self.request.recv(1, socket.MSG_PEEK) == b"\x16":
                self._start_tls()
            while (head := self._read_head()) and self._serve(head):
                pass
        self.request.close()

    def _start_tls(self):
        self.request, self.scheme = self.sites.tls.wrap_socket(self.request, server_side=True), "https"

    def _read_head(self):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            if head.startswith(b"\x16") or not (piece := self.request.recv(1 << 16)):
                return None
            head += piece
        return head

    def _serve(self, head):
        """Answers one request, and tells whether the connection stays open."""
        start = time.time()
        first, *lines = head.decode("latin-1").strip().split("\r\n")
        method, target, _ = first.split(" ")
        if method == "CONNECT":
            return self._tunnel()
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        path = target if target.startswith("/") else "/" + target.split("/", 3)[3]
        hit = Hit(self.scheme, headers["host"], path, headers, head, self.client_address[1], start)
        self.sites.log.append(hit)
        served = self.sites.answer(hit)
        if served.wait and self.sites.closing.wait(served.wait):
            return False
        for piece in _pieces(served):
            if self.sites.closing.is_set():
                return False
            hit.end = time.time()
            self.request.sendall(piece)
        return served.raw is None and headers.get("connection", "").lower() != "close"

    def _tunnel(self):
        if not self.sites.tls:
            self.request.sendall(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")
            return False
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        self._start_tls()
        return True


def _pieces(served):
    if served.raw is not None:
        yield from [served.raw] if isinstance(served.raw, bytes) else served.raw
        return
    body = served.body.encode() if isinstance(served.body, str) else served.body
    is_whole = isinstance(body, bytes)
    framing = {"Content-Length": len(body)} if is_whole else {"Transfer-Encoding": "chunked"}
    headers = {"Content-Type": "text/html; charset=utf-8", **framing, **served.headers}
    lines = [f"HTTP/1.1 {served.status} {responses.get(served.status, 'Other')}"]
    lines += [f"{name}: {value}" for name, value in headers.items() if value is not None]
    head = "\r\n".join([*lines, "", ""]).encode("latin-1")
    if is_whole:
        yield head + body
        return
    yield head
    for chunk in body:
        yield b"%x\r\n%s\r\n" % (len(chunk), chunk)
    yield b"0\r\n\r\n"
