import json

import pytest

from archive_indexer import UsageError, explain_crawl
from archive_indexer.cli.app import run
from archive_indexer.crawl.scope import Patterns
from archive_scanners.web.urls.normalise import normalise_url
from support.crawls import Warnings
from support.sites import page, plain, redirect


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("/docs/", ["/docs/", "/docs/a?b"], ["/docs", "/a/docs/", "/Docs/"]),
        ("*.pdf$", ["/a/b.pdf", "/?f=a.pdf"], ["/a.pdf?x", "/apdf"]),
        ("/*?sort=", ["/?sort=1", "/a?sort=1"], ["/a?x&sort=1", "/a%3Fsort="]),
        ("/$", ["/"], ["/a", "/?a"]),
        ("/café x", ["/caf%C3%A9%20x"], ["/cafe"]),
        ("/A_(b)", ["/A_(b)", "/A_%28b%29"], ["/A_b"]),
        ("/Special%3a", ["/Special:A", "/Special%3AA"], ["/Special"]),
        ("*q=a%2Bb", ["/?q=a%2Bb"], ["/?q=ab"]),
        ("/a%2A", ["/a*", "/a%2A"], ["/ab"]),
        ("/a%2Fb", ["/a%2Fb"], ["/a/b"]),
    ],
)
def test_a_pattern_is_read_as_in_robots_txt(pattern, matching, others):
    found = [
        Patterns([pattern]).matching(normalise_url(path, "http://a.test/")) for path in matching + others
    ]
    assert found == [pattern] * len(matching) + [None] * len(others)


@pytest.mark.parametrize("pattern", ["", "docs/", "http://a.test/docs/", "/a#b", "/a\nb"])
def test_what_could_never_match_is_refused(crawl, web, pattern):
    with pytest.raises(UsageError, match=r"--exclude .* Start it with /"):
        crawl(exclude=[pattern])
    assert not web.log


def test_patterns_judge_links_and_redirects_but_let_the_crawl_start(web, crawl):
    web.routes = {
        "/": redirect("/home"),
        "/home": page("/docs/a", "/docs/old/a", "/blog", "/docs/out", "/docs/in"),
        "/docs/a": page(),
        "/docs/out": redirect("/shop"),
        "/docs/in": redirect("/docs/old/b"),
    }
    warnings = Warnings()
    seeds = ["http://a.test/", "http://a.test/docs/old/"]
    result = crawl(seeds, include="/docs/", exclude="/docs/old/", progress=warnings)
    assert sorted(web.paths()) == ["/", "/docs/a", "/docs/in", "/docs/out", "/home", "/robots.txt"]
    assert result.refused == {"matches --exclude /docs/old/": 3, "outside --include": 2}
    assert warnings.messages == [f"The seed {seeds[1]} is left out: matches --exclude /docs/old/."]


@pytest.mark.parametrize("is_local", [False, True])
def test_a_sitemap_is_read_and_its_pages_are_judged(web, crawl, tmp_path, is_local):
    entries = "".join(f"<url><loc>http://a.test/{path}</loc></url>" for path in ("", "d/a", "d/b.xml", "e"))
    (tmp_path / "map.xml").write_text(listing := f"<urlset>{entries}</urlset>")
    web.routes = {"/map.xml": plain(listing), "/d/a": page()}
    warnings = Warnings()
    sitemap = tmp_path / "map.xml" if is_local else "http://a.test/map.xml"
    crawl([], sitemaps=sitemap, include="/d/", exclude="*.xml$", progress=warnings)
    assert (set(web.paths()) - {"/robots.txt", "/map.xml"}, warnings.messages) == ({"/d/a"}, [])


def test_each_run_takes_its_own_patterns(web, crawl):
    web.routes = {"/": redirect("/home"), "/home": page("/a", "/b", "/c")}
    web.routes |= dict.fromkeys(["/a", "/b", "/c"], page())

    def fetched(**options):
        web.log.clear()
        crawl(**options)
        return sorted(set(web.paths()) - {"/robots.txt"})

    assert fetched(max_pages=1) == ["/", "/home"]
    assert fetched(include="/a") == ["/a"]
    assert fetched(exclude="/c") == ["/b"]
    assert fetched(include="/a", revisit=0) == ["/", "/a", "/home"]
    assert fetched() == ["/c"]


def test_explain_names_the_pattern(web, capsys):
    flags = ["--include", "/a", "--include", "/b", "--exclude", "/*?x", "--json"]
    rules = []
    for path in ("/", "/b?x=1", "/b"):
        run(["crawl", "--explain", f"http://a.test{path}", *flags])
        rules.append(json.loads(capsys.readouterr().out))
    assert [each["allowed"] for each in rules] == [False, False, True]
    assert [each["rule"] for each in rules[:2]] == ["outside --include", "matches --exclude /*?x"]
    assert explain_crawl("http://a.test/", "http://a.test/", include="/a").allowed
