from datetime import date

import pytest

from archive_ranking.resolve import DOCS
from archive_ranking.view_matches import match_parts
from archive_ranking.views import VIEWS, combine_views, join_views
from archive_scanners.web.tables import GONE, REDIRECT
from support.ranking_tables import SITE, Capture, Entry, hash_of, loose, read_file, url_view, view

ARTICLE, BLOG = f"https://{SITE}/wiki/A", f"https://{SITE}/blog"
PLAIN, SECURE, OTHER = "http://a.example/p", "https://a.example/p", "https://b.example/p"


@pytest.fixture
def join(bench):
    bench.add_split([Entry("A", 1)])
    bench.add_crawl([Capture(url) for url in (BLOG, PLAIN, SECURE, OTHER)])

    def run(combine="sum", path_host=None):
        (resolved, _), out = bench.resolve(), bench.folder()
        urls = {row["doc_id"]: row["url"] for row in read_file(resolved / DOCS)}
        join_views(bench.db, resolved, bench.inputs, combine, out, path_host=path_host)
        return {urls[row["doc_id"]]: row["popularity"] for row in read_file(out / VIEWS)}

    return run


def test_titles_cover_only_the_wiki_even_on_its_own_host(bench, join):
    bench.add_views([view("A", 3), view("Missing", 1)])
    assert join() == {ARTICLE: 3}


def test_urls_cover_the_hosts_that_they_name(bench, join):
    bench.add_views([url_view(BLOG, 2), url_view("https://b.example/missing", 1)])
    assert join() == {ARTICLE: 0, BLOG: 2, OTHER: 0}


def test_files_with_and_without_loose_keys_add_up(bench, join):
    bench.add_views([view("A", 1), view("A", 10) | {"key": hash_of(loose(ARTICLE))}])
    bench.add_views([url_view(ARTICLE.replace("https", "http"), 100), url_view(PLAIN, 5)])
    assert join() == {ARTICLE: 111, BLOG: 0, PLAIN: 5, SECURE: 0}


def test_a_path_counts_on_one_host_for_a_live_page_and_then_for_https(bench, join):
    bench.add_views([url_view("/p", 4)])
    assert join() == {}
    assert join(path_host="a.example") == {PLAIN: 0, SECURE: 4}
    bench.add_crawl([Capture(SECURE, 1, GONE)])
    assert join(path_host="a.example") == {PLAIN: 4, SECURE: 0}


def test_a_page_that_moved_to_another_host_keeps_its_views_and_their_days(bench, join):
    old = "https://old.example/p"
    bench.add_crawl([Capture(old, outcome=REDIRECT, to=OTHER)])
    bench.add_views([url_view(old, views, date(2024, 1, views)) for views in (1, 2, 9)])
    assert join("median") == {OTHER: 2}


def test_a_file_of_mostly_misses_names_none_of_its_hits(bench, join):
    missing = [view(name, 1) for name in "XYZ"]
    bench.add_views([view("A", 9), url_view(BLOG, 8), *missing])
    report = join_views(bench.db, bench.resolve()[0], bench.inputs, "sum", bench.folder())
    assert report.unmatched == [("X", 1), ("Y", 1), ("Z", 1)]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_misses_add_up_over_nights_with_many_and_with_few(bench, join, order):
    bench.add_views([view("A", 9), view("X", 1), view("Y", 2)])
    bench.add_views([view("A", 9), view("A", 8), view("X", 4)])
    resolved, parts = bench.resolve()[0], {bench.folder(): [bench.inputs[night]] for night in order}
    for folder, part in parts.items():
        match_parts(bench.db, resolved, {folder: part})
    assert combine_views(bench.db, resolved, parts, "sum", bench.folder()).unmatched == [("X", 5), ("Y", 2)]
