"""The server is read-only and careful. Every socket here is on loopback."""

import re
import socket

import pytest

from archive_indexer import Index, Server, UsageError
from archive_indexer.serve.addresses import web_url
from support.serving import Client, Log, serving


@pytest.mark.parametrize("path", ["/", "/nothing", "/api/health", "/api/search", "/static/icon.svg"])
def test_every_answer_is_under_a_strict_policy(birds, path):
    for host in ("localhost", "evil.example"):
        headers = birds.get(path, headers={"Host": host}).headers
        policy = headers["Content-Security-Policy"]
        assert {"default-src 'none'", "frame-ancestors 'none'", "base-uri 'none'"} <= set(policy.split("; "))
        assert not re.search(r"unsafe|\*|:", policy)
        assert (headers["X-Content-Type-Options"], headers["Referrer-Policy"]) == ("nosniff", "no-referrer")
        assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize(
    "path", ["/static/", "/static/../app.py", "/static/%2e%2e/app.py", "/%ff", "/api/sql"]
)
def test_no_route_takes_a_path(birds, path):
    answer = birds.get(path)
    kind = "application/json" if path.startswith("/api/") else "text/html"
    assert (answer.status, answer.headers.get_content_type()) == (404, kind)


def test_only_reading_methods_are_taken(birds):
    answer = birds.get("/api/search?q=owl", method="POST")
    assert (answer.status, answer.headers["Allow"]) == (405, "GET, HEAD")
    assert birds.get("/api/search?q=owl", method="HEAD")[::2] == (200, "")


def test_a_foreign_host_is_refused_on_loopback(birds):
    own = ["localhost", "LOCALHOST.:1", "127.0.0.1:8000", "[::1]:8000", "wiki.localhost"]
    foreign = ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "localhost@evil.example"]
    foreign += ["evil.example:80@localhost", "evillocalhost", "localhost:x", "192.0.2.1", "é", ""]
    statuses = {host: birds.get("/api/health", headers={"Host": host}).status for host in own + foreign}
    assert statuses == dict.fromkeys(own, 200) | dict.fromkeys(foreign, 403)


def test_off_loopback_it_warns_and_takes_any_host(birds_index, monkeypatch):
    real, log = socket.create_server, Log()
    monkeypatch.setattr(socket, "create_server", lambda address, **_: real(("127.0.0.1", 0)))
    with serving(birds_index, progress=log):
        assert log.warnings == []
    with serving(birds_index, host="0.0.0.0", progress=log) as client:
        assert client.get("/api/health", headers={"Host": "wiki.example"}).status == 200
    [warning] = log.warnings
    assert "no login" in warning


def test_it_listens_on_ipv6(birds_index):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    with serving(birds_index, host="[::1]") as client:
        assert client.url.startswith("http://[::1]:")
        assert client.get("/api/health").status == 200
        assert client.get("/api/health", headers={"Host": "evil.example"}).status == 403


@pytest.mark.parametrize("prefix", ["", "/wiki/find", "/search", "/b%C3%BCcher%20x"])
def test_a_proxy_may_strip_the_prefix_or_keep_it(birds_index, prefix):
    with serving(birds_index, public_url=f"https://Example.org:8443{prefix}/") as client:
        for sent in ("", prefix):
            for headers in ({}, {"Host": "example.org:8443"}):
                assert client.get(f"{sent}/api/search", q="owl", headers=headers).json["hits"]
                assert client.get(f"{sent}/static/icon.svg", headers=headers).status == 200
            assert client.get(f"{sent}/api/nothing").json["error"]
            servers = client.get(f"{sent}/openapi.json").json["servers"]
            assert servers == [{"url": f"https://example.org:8443{prefix}"}]
            links = re.findall(r'(?:href|src|action)="(/[^"]*)', client.get(f"{sent}/nothing").text)
            assert links
            assert all(link.startswith(f"{prefix}/") for link in links)
        assert client.get("/api/health", headers={"Host": "evil.example"}).status == 403
        if prefix not in ("", "/search"):
            assert client.get(f"{prefix}?a=b").headers["Location"] == f"{prefix}/?a=b"


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"public_url": url}
            for url in ("", "example.org", "/x", "ftp://a.test", "http://a.test/?q", "http://[")
        ),
        *({"public_url": url} for url in ("http://me@a.test", "http://a.test//b", "http://a.test/{x}")),
        {"host": ""},
        {"port": -1},
        {"port": 65536},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(birds_index, options):
    with pytest.raises(UsageError, match="--" + next(iter(options)).replace("_", "-")):
        Server(birds_index, **{"port": 0} | options)


def test_only_web_urls_may_become_links():
    good = ["http://a.test/", "HTTPS://a.test/é?x=1#y"]
    bad = ["javascript:alert(1)//http://a", " http://a", "data:,", "//a.test", "http:///a", "httpſ://a", None]
    assert [web_url(url) for url in good + bad] == good + [None] * len(bad)


def test_a_bug_is_logged_and_not_shown(birds_index, monkeypatch):
    log = Log()
    with Server(birds_index, port=0, progress=log) as server:
        monkeypatch.setattr(Index, "search_rows", lambda *_, **__: 1 / 0)
        answer = Client(server.url).get("/api/search", q="owl")
    assert answer.status == 500
    assert "ZeroDivisionError" in log.warnings[0]
    assert "ZeroDivisionError" not in answer.text
