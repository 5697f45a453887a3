from urllib.parse import unquote

import pytest

from archive_indexer.crawl.storage.twins import Twins
from support.sites import Served, page, plain, redirect

PLAIN, ESCAPED = "/A_(b)", "/A_%28b%29"


@pytest.mark.parametrize("order", [1, -1])
def test_twins_are_fetched_once_as_first_found(web, crawl, order):
    first, second = (PLAIN, ESCAPED)[::order]
    routes = {
        "/": page(first, second, "/r", "/x"),
        "/r": redirect(second),
        "/x": page(second),
        PLAIN: page(second),
    }
    web.routes = lambda hit: routes.get(unquote(hit.path))
    assert crawl().errors == 0
    assert sorted(web.paths()) == ["/", first, "/r", "/robots.txt", "/x"]
    assert crawl(f"http://a.test{second}").requests == 0


def test_escapes_that_mean_something_make_no_twins(web, crawl):
    paths = [
        "/a/b",
        "/a%2Fb",
        "/?q=a&b",
        "/?q=a%26b",
        "/?q=a+b",
        "/?q=a%2Bb",
        "/a;b",
        "/a%3Bb",
        "/%2528",
        "/(",
    ]
    web.routes = lambda hit: page(*paths)
    assert crawl().pages == 1 + len(paths)


@pytest.mark.parametrize("answer", [redirect(PLAIN), Served(status=404)])
def test_a_server_may_insist_on_one_spelling(web, crawl, answer):
    web.routes = {"/": page(ESCAPED, PLAIN), ESCAPED: answer, PLAIN: page(ESCAPED)}
    result = crawl()
    assert (result.pages, web.paths()[2:]) == (2, [ESCAPED, PLAIN])
    assert "redirect loop" not in result.errors_by_reason


@pytest.mark.parametrize(("rule", "fetched"), [("/*%28", [PLAIN]), ("/A", [])])
def test_robots_txt_may_allow_only_one_spelling(web, crawl, rule, fetched):
    rules = plain(f"User-agent: *\nDisallow: {rule}")
    web.routes = {"/robots.txt": rules, "/": page(ESCAPED, PLAIN), PLAIN: page()}
    assert [crawl().ended, crawl().ended, *web.paths()[2:]] == ["finished", "finished", *fetched]


@pytest.mark.parametrize("pages", [1, 2])
def test_a_crawl_that_has_queued_both_goes_on_with_one(web, crawl, monkeypatch, pages):
    web.routes = {"/": page(ESCAPED, PLAIN, "/z"), ESCAPED: page(), PLAIN: page(), "/z": page(PLAIN)}
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Twins, "stand_ins", lambda self, entries: list(entries))
        assert crawl(max_pages=pages).queued == 4 - pages
    assert (crawl().queued, sorted(web.paths())) == (0, ["/", ESCAPED, "/robots.txt", "/z"])
