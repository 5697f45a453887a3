import itertools

import pytest

import archive_indexer
from archive_indexer.crawl import cookies
from archive_indexer.crawl.cookies import Jar, Jars
from archive_indexer.crawl.fetching import clients
from archive_indexer.crawl.managing import manager
from archive_scanners.web.http import Headers
from support.crawls import stored, tree
from support.sites import Served, page, plain, redirect, setting_cookie, with_cookie


def setting(*lines, date="Sat, 01 Jan 2000 00:00:00 GMT"):
    return Headers([("Date", date), *(("Set-Cookie", line) for line in lines)])


@pytest.mark.parametrize(
    ("lines", "url", "sent"),
    [
        (["a=1", 'b="x y=="; HttpOnly; Novel=1'], "http://a.test/d/e", 'a=1; b="x y=="'),
        (["a=1"], "http://a.test/de", ""),
        (["a=1; path=/", "a=2", "a=3"], "http://a.test/d", "a=3; a=1"),
        (["a=1; Secure"], "http://a.test/d/", ""),
        (["a=1; Secure"], "https://a.test/d/", "a=1"),
        (["a=1; Domain=.A.test", "b=1; Domain=b.test"], "http://a.test/d/", "a=1"),
        (
            ["a=1", "a=; Max-Age=0", "b=1", "b=; Expires=Thu, 01-Jan-1970 00:00:00 GMT"],
            "http://a.test/d/",
            "",
        ),
        (
            ["a=1; Max-Age=5", "b=1; Max-Age=50; Expires=Thu, 01 Jan 1970 00:00:00 GMT"],
            "http://a.test/d/",
            "b=1",
        ),
        (["a=1; Expires=Sat, 01 Jan 2000 00:01:00 GMT", "b=1; Expires=soon"], "http://a.test/d/", "a=1; b=1"),
        (["", "=", "a=\x01", "b=" + "x" * 5000, "c=1; Max-Age=" + "9" * 5000], "http://a.test/d/", "c=1"),
    ],
)
def test_what_a_host_gets_back_ten_seconds_later(lines, url, sent):
    jars = Jars()
    jars.receive("http://a.test/d/set?to=/x/y", setting(*lines), 2e9)
    assert jars.of("a.test", 2e9 + 10).header(url) == sent


def test_the_oldest_cookies_and_jars_make_room(monkeypatch):
    url = "http://a.test/"
    many = Jar().after(url, setting(*(f"c{number}=1" for number in range(200))), 0)
    assert [cookie.name for cookie in many.cookies] == [f"c{number}" for number in range(150, 200)]
    large = many.after(url, setting(*(f"{name}={'x' * 3000}" for name in "xyz")), 0)
    assert [cookie.name for cookie in large.cookies] == ["y", "z"]
    monkeypatch.setattr(cookies, "MAX_JARS", 2)
    jars = Jars()
    for host in "abac":
        jars.receive(f"http://{host}/", setting("a=1"), 0)
    assert [len(jars.of(host, 0).cookies) for host in "abc"] == [1, 0, 1]


def test_cookies_go_to_no_other_host_or_run(web, crawl):
    links = page("/a", "/b", "http://www.a.test/x", "http://b.test/x")
    web.routes = {
        "/": Served(links, headers={"Set-Cookie": "id=1; Domain=a.test"}),
        "/a": page(),
        "/x": page(),
    }
    crawl(domains="test")
    crawl("http://a.test/later", domains="test")
    assert {hit.url for hit in web.log if "cookie" in hit.headers} == {"http://a.test/a", "http://a.test/b"}


def test_each_request_of_a_schedule_has_the_cookie_of_the_one_before(web, crawl):
    pages = tree(100)
    web.routes = lambda hit: Served(pages(hit) or "", headers={"Set-Cookie": f"last={hit.path}"})
    crawl("http://a.test/0")
    assert [hit.headers["cookie"] for hit in web.log[1:]] == [f"last={path}" for path in web.paths()[:-1]]


WALLS = {
    "itself": lambda path: setting_cookie(path),
    "there and back": lambda path: redirect(f"/set?{path}", 302),
    "set on the way out": lambda path: setting_cookie(f"/back?{path}"),
    "one way back for all": lambda path: redirect("/set?/a", 302),
}


def walled(wall, routes):
    def route(hit):
        path, _, back = hit.path.partition("?")
        if back:
            return setting_cookie(back) if path == "/set" else redirect(back, 302)
        return with_cookie(routes[path], WALLS[wall](path))(hit) if path in routes else None

    return route


@pytest.mark.parametrize("wall", WALLS)
def test_pages_behind_a_cookie_are_fetched_in_every_run(web, crawl, folder, tmp_path, wall):
    web.routes = walled(wall, {"/a": page("/c"), "/b": page(), "/c": page("/d"), "/d": page()})
    seeds = ["http://a.test/a", "http://a.test/b"]
    for limit in (2, 3, 4):
        result = crawl(seeds, max_pages=limit, policy="bfs")
        assert (result.pages, result.errors, result.changed) == (limit, 0, 0)
    assert stored(folder) == {f"http://a.test/{name}": 1 for name in "abcd"}
    result = crawl(seeds, revisit=0)
    assert (result.pages, result.errors, result.queued) == (4, 0, 0)
    if wall in ("itself", "there and back"):
        scanned = archive_indexer.scan(
            folder, output=tmp_path / "index", workers=1, text=False, live_only=True
        )
        assert (scanned.pages, scanned.skipped.get("redirect loop")) == (4, None)


@pytest.mark.parametrize("wall", list(WALLS)[1:])
def test_a_detour_that_a_stop_cut_short_is_finished(web, crawl, wall):
    behind = walled(wall, {"/a": page(), "/b": page()})
    web.routes = lambda hit: page("/a", "/b") if hit.path == "/" else behind(hit)
    assert crawl(exclude="*?").pages <= 2
    result = crawl()
    assert (result.pages, result.errors) == (3, 0)


@pytest.mark.parametrize("wall", list(WALLS)[:3])
def test_a_robots_txt_behind_a_cookie_is_obeyed(web, crawl, wall):
    web.routes = walled(wall, {"/robots.txt": plain("User-agent: *\nDisallow: /b"), "/": page("/b")})
    assert crawl().refused == {"disallowed by robots.txt": 1}
    assert not archive_indexer.explain_crawl("http://a.test/b", delay=0).allowed


def test_a_loop_that_sets_cookies_is_still_a_loop(web, crawl):
    numbers = itertools.count()
    web.routes = {
        "/": page("/same", "/new", "/x"),
        "/same": setting_cookie("/same", "same=1; Path=/same"),
        "/new": lambda hit: setting_cookie("/new", f"n={next(numbers)}; Path=/new"),
        "/x": lambda hit: setting_cookie("/y", f"n={next(numbers)}; Path=/y"),
        "/y": lambda hit: setting_cookie("/x", f"n={next(numbers)}; Path=/x"),
    }
    assert crawl().errors_by_reason == {"redirect loop": 3}
    assert [web.paths().count(path) for path in ("/same", "/new", "/x", "/y")] == [2, 4, 4, 4]
    assert crawl().requests == 0


def test_a_chain_that_sets_cookies_is_fetched_once(web, crawl):
    web.routes = {"/": redirect("/a", 302), "/a": setting_cookie("/b"), "/b": with_cookie(page("/"), None)}
    assert (crawl().pages, web.paths()) == (1, ["/robots.txt", "/", "/a", "/b"])


def test_a_crawl_of_an_earlier_release_catches_up_once(web, crawl, folder, monkeypatch):
    routes = {"/": page("/walled", "/proxied", "/loop"), "/proxied": Served(page("/a"), 203), "/a": page()}
    web.routes = routes | {
        "/walled": with_cookie(page(), setting_cookie("/walled")),
        "/loop": redirect("/loop"),
    }
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Jar, "after", lambda self, *_: self)
        earlier_release.setattr(clients, "PAGE_STATUSES", (200,))
        earlier_release.setattr(manager, "catch_up", lambda *_: None)
        assert crawl().errors_by_reason == {"redirect loop": 2}
    web.log.clear()
    assert (crawl().pages, sorted(web.paths())) == (4, ["/a", "/walled", "/walled"])
    assert crawl().requests == 0
