import asyncio
import gzip
import itertools
import pickle
import socket
import threading
import time

import pytest

from archive_indexer.crawl.fetching.clients import Client
from archive_indexer.crawl.messages import FetchRules, Link, Request, Schedule
from archive_scanners.web.http import parse_head
from support.sites import PROXY_VARIABLES, Served, Sites, make_certificate, page, plain, redirect

OK = b"HTTP/1.1 200 OK\r\n"
RULES = {"user_agent": "archive-indexer/1", "timeout": 20, "max_bytes": 10_000}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"), "a.test", "127.0.0.1")


@pytest.fixture
def sites(monkeypatch, certificate):
    with Sites(tls=certificate[1]) as sites:
        sites.use_as_proxy(monkeypatch)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield sites


def fetch(*urls, delay=0, headers=(), seconds=100, **rules):
    requests = tuple(Request(number, url, delay, headers) for number, url in enumerate(urls))
    rules = FetchRules(**RULES | rules, private_hosts=frozenset({"127.0.0.1"}))

    async def run():
        async with Client() as client:
            return await client.fetch(Schedule(7, requests, rules, time.time() + seconds))

    reply = asyncio.run(run())
    assert reply.serial == 7
    assert pickle.loads(pickle.dumps(reply)) == reply
    return reply.responses


def served(sites, route, **rules):
    sites.routes["/"] = route
    (response,) = fetch(sites.url(), **rules)
    return response


def slowly(first, piece):
    yield first
    while True:
        time.sleep(0.02)
        yield piece


def test_the_request_is_recorded_as_it_was_sent(sites):
    path = "/a%2Fb/%5E[x];y//?q=%2B+%26&r=a/b?c"
    (response,) = fetch(sites.url(path), headers=(("If-None-Match", '"v1"'),))
    (hit,) = sites.log
    assert (hit.path, hit.head) == (path, response.request_head)
    assert (hit.headers["user-agent"], hit.headers["if-none-match"]) == ("archive-indexer/1", '"v1"')
    assert (response.status, response.address, response.body) == (404, "127.0.0.1", b"Not found")
    assert response.started <= hit.start <= hit.end <= response.ended


def test_chunking_goes_and_compression_stays(sites):
    packed = gzip.compress(page("/a").encode())
    response = served(sites, Served(iter([packed[:9], packed[9:]]), headers={"Content-Encoding": "gzip"}))
    headers = parse_head(response.head).headers
    assert (response.body, response.truncated) == (packed, None)
    assert (headers.first("transfer-encoding"), headers.first("x-crawler-transfer-encoding")) == (
        "",
        "chunked",
    )
    assert headers.first("content-encoding") == "gzip"
    assert response.links == (Link(sites.url("/a")),)


def test_hosts_go_side_by_side_and_each_keeps_its_delay(sites):
    both_are_here = threading.Barrier(2, timeout=10)
    sites.routes["/0"] = lambda hit: str(both_are_here.wait())
    responses = fetch(*(f"http://{host}.test/{n}" for n in range(3) for host in "ab"), delay=0.05)
    assert [(each.url_id, each.status) for each in responses] == list(enumerate([200] * 2 + [404] * 4))
    for host in ("a.test", "b.test"):
        assert sites.paths(host) == ["/0", "/1", "/2"]
        assert min(sites.gaps(host)) >= 0.05
        assert len({hit.connection for hit in sites.hits(host)}) == 1


def test_nothing_starts_that_could_end_past_the_deadline(sites):
    assert fetch("http://a.test/", seconds=19) == ()
    assert len(fetch("http://a.test/1", "http://a.test/2", delay=3600)) == 1
    assert sites.paths() == ["/1"]


@pytest.mark.parametrize(
    "route",
    [
        Served(status=429),
        Served(status=503),
        Served(headers={"Retry-After": "1"}),
        Served(raw=b""),
        Served(raw=OK + b"Content-Length: 9\r\n\r\nabc"),
    ],
)
def test_a_host_in_trouble_is_left_alone_and_nothing_is_repeated(sites, route):
    sites.routes["http://a.test/2"] = route
    responses = fetch(*(f"http://{host}.test/{n}" for host in "ab" for n in (1, 2, 3)))
    assert [each.url_id for each in responses] == [0, 1, 3, 4, 5]
    assert sites.paths("a.test") == ["/1", "/2"]


@pytest.mark.parametrize(
    ("location", "target"),
    [("../B#c", "http://a.test/B"), ("/caf\xe9", "http://a.test/caf%E9"), ("ftp://b/", None), ("//[", None)],
)
def test_redirects_are_reported_and_not_followed(sites, location, target):
    sites.routes["/a/"] = redirect(location)
    assert [each.redirect for each in fetch("http://a.test/a/")] == [target]
    assert sites.paths() == ["/a/"]


def test_no_stored_password_is_sent_and_no_cookie_without_a_jar(sites, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    sites.routes["/1"] = Served(headers={"Set-Cookie": "a=b"})
    fetch("http://a.test/1", "http://a.test/2")
    assert set(sites.log[1].headers) == {"host", "user-agent", "accept", "accept-encoding"}


@pytest.mark.parametrize(
    ("route", "is_html", "has_link"),
    [
        (Served(page("/a"), headers={"Content-Type": None}), True, True),
        (page("/a", head="<meta name=robots content=noindex>"), True, True),
        (page("/a", head="<meta name=robots content=nofollow>"), True, False),
        (Served(page("/a"), headers={"X-Robots-Tag": "archive-indexer: none"}), True, False),
        (Served(page("/a"), status=404), False, False),
        (plain(page("/a")), False, False),
        (Served(bytes(range(256))), False, False),
    ],
)
def test_links_come_from_pages_that_allow_it(sites, route, is_html, has_link):
    response = served(sites, route)
    assert (response.is_html, bool(response.links)) == (is_html, has_link)


def test_an_immediate_refresh_is_a_redirect(sites):
    assert served(sites, "<meta http-equiv=refresh content='0;url=/b'>").redirect == sites.url("/b")


def test_a_topic_brings_relevance_and_anchors(sites):
    html = page(("/a", "Barn owls"), title="Owls", text="Owls hunt at night. " * 20)
    response = served(sites, html, topic=("owls",))
    assert response.relevance > 0
    assert response.links[0].anchor == "Barn owls"


@pytest.mark.parametrize(("size", "truncated"), [(10_000, None), (10_001, "length")])
def test_the_size_cap(sites, size, truncated):
    response = served(sites, b"a" * size)
    assert (len(response.body), response.truncated) == (10_000, truncated)
    assert parse_head(response.head).headers.first("content-length") == ("" if truncated else "10000")


def test_robots_txt_is_read_past_a_small_cap(sites):
    sites.routes["/robots.txt"] = plain("#" * 512_000)
    assert [len(each.body) for each in fetch("http://a.test/robots.txt")] == [512_000]


def test_an_endless_body_is_cut(sites):
    response = served(sites, Served(itertools.repeat(b"a" * 999)))
    assert (len(response.body), response.truncated) == (10_000, "length")


def test_an_over_compressed_body_is_read_to_the_cap(sites):
    packed = gzip.compress(b"<a href=/a>a</a>" + b" " * 9_000_000 + b"<a href=/b>b</a>")
    response = served(sites, Served(packed, headers={"Content-Encoding": "gzip"}))
    assert response.links == (Link(sites.url("/a")),)


def test_a_trickling_body_is_cut(sites):
    response = served(sites, Served(slowly(b"<p>", b"a")), timeout=0.5)
    assert (response.status, response.truncated, response.body[:3]) == (200, "time", b"<p>")


@pytest.mark.parametrize(
    "route",
    [
        Served(wait=60),
        Served(raw=slowly(OK + b"A: ", b"a")),
        Served(raw=slowly(b"", b"HTTP/1.1 102 Processing\r\n\r\n")),
    ],
)
def test_a_head_that_never_ends_times_out(sites, route):
    response = served(sites, route, timeout=0.15)
    assert (response.error, response.is_final) == ("no answer within 0.15 s", False)


@pytest.mark.parametrize(
    "raw",
    [
        b"SSH-2.0\r\n\r\n",
        b"HTTP/1.1 200",
        b"HTTP/1.1 000 None\r\n\r\n",
        b"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
        OK + b"Content-Length: -1\r\n\r\n",
        OK + b"A: " + b"a" * 100_000 + b"\r\n\r\n",
        OK + (b"A: " + b"a" * 60_000 + b"\r\n") * 5 + b"\r\n",
        itertools.chain([OK], itertools.repeat(b"A: b\r\n" * 99)),
    ],
    ids=itertools.count(),
)
def test_a_bad_head_is_an_error(sites, raw):
    response = served(sites, Served(raw=raw))
    assert response.error
    assert (response.status, response.head) == (0, b"")


@pytest.mark.parametrize(
    "head",
    [
        b"HTTP/1.0 200\n\n",
        b"HTTP/1.1 200 Tr\xe8s bien\r\nA: \xff\r\n\r\n",
        OK + b"A: b\r\n c\r\n\r\n",
        OK + b"Content-Type: text/html\r\nContent-Type: text/html\r\n\r\n",
        OK + b"Content-Security-Policy: " + b"a" * 20_000 + b"\r\n\r\n",
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK + b"\r\n",
    ],
    ids=itertools.count(),
)
def test_an_odd_head_is_accepted(sites, head):
    response = served(sites, Served(raw=head + b"<p>Hi"))
    assert (response.status, response.body, response.truncated) == (200, b"<p>Hi", None)
    assert parse_head(response.head + response.body)[::2] == (200, len(response.head))


def test_broken_chunks_end_the_body(sites):
    head = OK + b"Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n"
    response = served(sites, Served(raw=slowly(head, b"nonsense\r\n")), timeout=0.4)
    assert response.error or (response.truncated and response.body == b"abc")


def test_a_closed_port(sites):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        (response,) = fetch(f"http://127.0.0.1:{unheard.getsockname()[1]}/", timeout=1)
    assert response.error
    assert not response.is_final


def test_tls_is_verified(sites, certificate, monkeypatch):
    sites.routes["/"] = "secret"
    urls = (sites.url(scheme="https"), "https://a.test/", "https://b.test/")
    assert all("bad TLS certificate" in each.error and each.is_final for each in fetch(*urls))
    assert sites.log == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    direct, tunnelled, misnamed = fetch(*urls)
    assert direct.body == tunnelled.body == b"secret"
    assert "mismatch" in misnamed.error


def test_the_proxys_password_goes_only_to_the_proxy(sites, certificate, monkeypatch):
    for name in PROXY_VARIABLES[:4]:
        monkeypatch.setenv(name, f"http://me:secret@127.0.0.1:{sites.port}")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    responses = fetch("http://a.test/", "https://a.test/", sites.url())
    with_password = [hit.url for hit in sites.log if b"uthorization" in hit.head]
    assert with_password == ["http://a.test/"]
    assert [b"uthorization" in each.request_head for each in responses] == [False] * 3


def test_a_proxys_refusal_is_not_the_hosts_answer(sites):
    sites.routes["/"], sites.tls = Served(status=407), None
    errors = [each.error for each in fetch("http://a.test/", "https://b.test/")]
    assert errors == ["the proxy answered 407", "the proxy answered 502"]
