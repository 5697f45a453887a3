import gzip
import random
from collections import Counter

import pytest

import archive_indexer
from archive_indexer import InputError
from archive_indexer.crawl.policies import POLICIES
from archive_indexer.crawl.storage import corpus
from support.crawls import Warnings, records, stored, tree
from support.sites import Served, page, plain, redirect


def test_a_crawl_scans_into_a_searchable_index(web, crawl, folder, tmp_path):
    web.routes = {
        "/": page("/owls", "/old", "/gone", "http://b.test/"),
        "/owls": page("/", title="Owls", text="The barn owl hunts voles."),
        "/old": redirect("/owls"),
    }
    result = crawl()
    assert (result.ended, result.pages, result.queued, result.requests) == ("finished", 2, 0, 5)
    assert (result.errors_by_reason, result.refused) == ({"status 404": 1}, {"not on a seed's host": 1})
    assert archive_indexer.scan(folder, output=tmp_path / "index", workers=1).pages == 2
    found = archive_indexer.open_index(tmp_path / "index").search("voles")
    assert found["url"].to_pylist() == ["http://a.test/owls"]


def test_every_answer_is_stored_as_it_came_with_its_request(web, crawl, folder):
    packed = gzip.compress(page("/broken").encode())
    web.routes = {
        "/": Served(packed, headers={"Content-Encoding": "gzip", "X-Name": "caf\xe9"}),
        "/broken": Served("Oops", 500),
    }
    crawl(contact="me@a.test")
    answers, requests = records(folder, "response"), records(folder, "request")
    assert [answer.status for answer in answers] == [404, 200, 500, 500, 500]
    assert answers[1].body == packed
    assert [each.fields["WARC-Concurrent-To"] for each in requests] == [
        each.fields["WARC-Record-ID"] for each in answers
    ]
    assert b"X-Name: caf\xe9\r\n" in gzip.decompress(next(folder.glob("*.gz")).read_bytes())
    assert {hit.headers["user-agent"] for hit in web.log} == {
        f"archive-indexer/{archive_indexer.__version__} (+me@a.test)"
    }


def test_files_rotate(web, crawl, folder):
    web.routes = tree(20)
    crawl("http://a.test/0", warc_size="4KB")
    assert len(list(folder.glob("*.warc.gz"))) == len(records(folder, "warcinfo")) > 3
    assert not list(folder.glob("*.open"))
    assert list(stored(folder).values()) == [1] * 20


def test_no_url_is_fetched_twice_however_it_is_spelled(web, crawl):
    spellings = ["/a", "/%61", "/b/../a", "HTTP://A.TEST:80/a#top", "/a?utm_source=x", "/robots.txt", "/r"]
    web.routes = {"/": page(*spellings), "/a": page("/"), "/r": redirect("/a")}
    crawl(["http://a.test", "http://a.test./"])
    assert sorted(web.paths()) == ["/", "/a", "/r", "/robots.txt"]


def test_domains_match_whole_labels_at_every_hop(web, crawl):
    web.routes = {
        "http://uni.test/": page("http://lab.uni.test/", "http://notuni.test/", "/out"),
        "http://lab.uni.test/": page(),
        "/out": redirect("http://other.test/"),
    }
    assert crawl("http://uni.test/", domains="uni.test").refused == {"outside --domain": 2}
    assert {hit.host for hit in web.log} == {"uni.test", "lab.uni.test"}


@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_fetches_all_of_a_random_web_once(web, crawl, folder, monkeypatch, policy):
    monkeypatch.setattr(corpus, "MAX_HELD", 5)
    chance = random.Random(policy)
    urls = [f"http://h{number % 4}.test/{number}" for number in range(60)]
    for url, following in zip(urls, urls[1:] + urls[:1], strict=True):
        web.routes[url] = (
            redirect(following) if chance.random() < 0.1 else page(following, *chance.sample(urls, 4))
        )
    result = crawl(
        urls[0], domains="test", policy=policy, topic="owls" if policy == "topic" else None, clients=2
    )
    assert Counter(hit.url for hit in web.log if hit.path != "/robots.txt") == Counter(urls)
    assert (result.queued, result.pages) == (0, len(stored(folder)))


def test_breadth_first_keeps_its_order_in_bundles(web, crawl):
    web.routes = tree(120)
    crawl("http://a.test/0", policy="bfs")
    assert web.paths()[1:] == [f"/{number}" for number in range(120)]


def test_a_later_link_moves_a_queued_url_forward(web, crawl):
    web.routes = {"/": page("/a", "/b", "/c"), "/a": page("/c"), "/b": page(), "/c": page()}
    crawl(policy="backlinks")
    assert web.paths()[1:] == ["/", "/a", "/c", "/b"]


def test_a_topic_leads_the_crawl_and_gives_a_harvest_rate(web, crawl):
    web.routes = {f"/{number}": page(text="Trains") for number in range(10)}
    web.routes["/"] = page(*web.routes, ("http://b.test/birds", "Owls"))
    web.routes["/birds"] = page(("/more", "owl calls"), text="owls " * 5)
    web.routes["/more"] = page(text="owls " * 5)
    result = crawl(topic="owls", max_pages=2, clients=1, bundle_size=1, max_depth=0)
    assert (result.policy, result.harvest_rate) == ("topic", 0)
    result = crawl(topic="owls", clients=1, bundle_size=1)
    assert result.harvest_rate == pytest.approx(2 / 13)
    assert web.paths().index("/more") < web.paths().index("/5")


def test_max_pages_is_exact_and_counts_over_runs(web, crawl, folder):
    web.routes = lambda hit: None if hit.path == "/5" else tree(200)(hit)
    seeds = [f"http://h{number}.test/0" for number in range(5)]
    result = crawl(seeds, max_pages=33)
    assert (result.ended, result.pages, len(stored(folder))) == ("max-pages", 33, 33)
    assert crawl(seeds, max_pages=33).requests == 0
    assert crawl(seeds, max_pages=40).new_pages == 7
    assert list(stored(folder).values()) == [1] * 40


def test_max_depth_follows_the_shortest_way_even_if_it_is_found_late(web, crawl, folder):
    web.routes = {
        "http://a.test/": page("/1"),
        "/1": page("/hub"),
        "/hub": page("/leaf"),
        "/leaf": page("/beyond"),
        "http://b.test/": page("http://a.test/hub"),
    }
    assert crawl(max_depth=2).refused == {"beyond --max-depth": 1}
    assert "/leaf" not in web.paths()
    crawl(["http://a.test/", "http://b.test/"], max_depth=2)
    assert stored(folder)["http://a.test/leaf"] == 1
    assert "/beyond" not in web.paths()


def test_max_time_ends_a_crawl_that_has_more_to_do(web, crawl):
    web.routes = tree(10**9)
    result = crawl("http://a.test/0", max_time="0.3s", delay=0.05)
    assert result.ended == "max-time"
    assert result.queued


def test_traps_end(web, crawl):
    def route(hit):
        if hit.path.startswith("/hop"):
            return redirect(f"/hop{int(hit.path[4:]) + 1}")
        return page("loop/") if hit.path.startswith("/loop") else tree(10**9)(hit)

    web.routes = route
    result = crawl(["http://a.test/0", "http://b.test/hop0", "http://c.test/loop/"], max_pages_per_host=40)
    assert result.ended == "finished"
    assert set(result.refused) == {
        "beyond --max-pages-per-host",
        "too many redirects",
        "repeated path segments",
    }
    assert len(web.hits("a.test")) == 1 + 40


def test_meta_robots_and_refreshes_apply(web, crawl):
    web.routes = {
        "/": page("/shy", "/moved"),
        "/shy": page("/secret", head='<meta name="robots" content="nofollow">'),
        "/moved": page(head='<meta http-equiv="refresh" content="0; url=/new">'),
        "/new": page(),
    }
    assert crawl().pages == 3
    assert sorted(web.paths()) == ["/", "/moved", "/new", "/robots.txt", "/shy"]


def test_seeds_come_from_files_and_nested_sitemaps(web, crawl, folder, tmp_path):
    listed = "<urlset><url><loc>http://a.test/1</loc></url><url><loc>http://c.test/</loc></url></urlset>"
    web.routes = {
        "/map": plain("<sitemapindex><sitemap><loc>http://a.test/part.xml.gz</loc></sitemap></sitemapindex>"),
        "/part.xml.gz": plain(gzip.compress(listed.encode())),
        "/feed": plain("<urlset><url><loc>http://b.test/2</loc></url></urlset>"),
        "/1": page(),
        "/2": page(),
    }
    (tmp_path / "seeds.txt").write_text("http://b.test/feed\n")
    result = crawl([], sitemaps="http://a.test/map", seed_files=tmp_path / "seeds.txt")
    assert (result.pages, result.refused) == (2, {"not on a seed's host": 1})
    assert {"http://a.test/1", "http://b.test/2"} < set(stored(folder))


def test_stalled_and_endless_answers_are_counted_and_passed(web, crawl, folder):
    web.routes = {
        "/": page("/stalled", "/endless", "/fine"),
        "/stalled": Served(wait=60),
        "/endless": lambda hit: Served(iter(lambda: b"x" * 4096, None)),
        "/fine": page(),
    }
    result = crawl(timeout=0.5, max_bytes="20KB")
    assert result.errors_by_reason == {"cut at --max-bytes": 1, "no answer within 0.5 s": 1}
    [cut] = [each for each in records(folder) if "WARC-Truncated" in each.fields]
    assert len(cut.body) == 20_000


def test_a_crawl_without_a_page_says_why(web, crawl):
    web.routes = {"/": redirect("http://www.a.test/")}
    with pytest.raises(InputError, match=r"http://www\.a\.test/: not on a seed's host"):
        crawl()
    web.routes["http://www.a.test/"] = page()
    assert crawl(domains="a.test").pages == 1


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        ({}, "status 404"),
        ({"/": redirect("/?utm_source=x")}, "redirect loop"),
        ({"/robots.txt": Served("User-agent: *\nDisallow: /")}, "disallowed"),
    ],
)
def test_after_no_page_the_same_command_asks_anew(web, crawl, routes, cause):
    web.routes = routes
    with pytest.raises(InputError, match=cause):
        crawl()
    web.routes = {"/": page()}
    assert (crawl().pages, crawl().requests) == (1, 0)


def test_a_seed_that_asks_for_a_long_pause_is_not_called_wrong(web, crawl):
    web.routes = {"/": Served(status=429, headers={"Retry-After": "4000"})}
    for _ in range(2):
        with pytest.raises(InputError, match="again later"):
            crawl()
    assert web.paths() == ["/robots.txt", "/"]


def test_a_loop_of_redirects_is_an_error(web, crawl):
    web.routes = {"/": page("/a", "/c"), "/a": redirect("/b"), "/b": redirect("/a"), "/c": redirect("/")}
    assert crawl().errors_by_reason == {"redirect loop": 1}


def test_a_page_that_breaks_off_is_tried_again(web, crawl):
    broken = Served(
        raw=b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<a href=/b>"
    )
    web.routes = {"/": [broken, page("/a")], "/a": broken, "/b": page()}
    result = crawl()
    assert (result.pages, result.errors_by_reason) == (3, {"the transfer broke off": 1})
    assert web.paths() == ["/robots.txt", "/", "/", "/a", "/a", "/a", "/b"]


def test_a_page_that_a_sitemap_redirects_to_is_followed(web, crawl):
    web.routes = {"/sitemap.xml": redirect("/home"), "/home": page("/a"), "/a": page()}
    assert crawl("http://a.test/sitemap.xml").pages == 2


def test_endless_subdomains_end(web, crawl):
    web.routes = {"/": lambda hit: page(f"http://x.{hit.host}/")}
    result = crawl(domains="a.test")
    assert (result.pages, result.refused) == (9, {"URL too long": 1})


def test_a_seed_outside_the_domain_is_told(web, crawl):
    web.routes = {"/": page()}
    warnings = Warnings()
    crawl(["http://a.test/", "http://b.test/"], domains="a.test", progress=warnings)
    assert warnings.messages == ["The seed http://b.test/ is left out: outside --domain."]


def test_a_203_is_a_page_like_any_other(web, crawl):
    web.routes = {"/": Served(page("/a"), 203, {"ETag": '"1"'}), "/a": page()}
    assert crawl().pages == 2
    assert crawl(revisit=0).unchanged == 2
    assert [hit.headers.get("if-none-match") for hit in web.log if hit.path == "/"] == [None, '"1"']
