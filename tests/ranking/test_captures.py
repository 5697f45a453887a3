"""The rules of a URL's history, one example each."""

import pytest

from archive_scanners.web.tables import GONE, NOINDEX, REDIRECT, RENDERED, RENDERED_FINAL, REVISIT, TEXT
from support.ranking_tables import Capture, Entry, moment

A, B, C, D, X = (f"https://site.example/{name}" for name in "abcdx")
WIKI = "https://en.wikipedia.org/wiki/"


def redirect(url, time, to):
    return Capture(url, time, REDIRECT, to=to)


def column(run, name):
    return {page["url"]: page[name] for page in run.pages}


def test_a_page_has_the_columns_of_its_newest_capture(bench):
    root = "https://wikipedia.org.example.net/"
    bench.add_crawl([Capture(root, 5), Capture(A, 9, body="new", title="New")], "it's new.warc")
    bench.add_crawl([Capture(A, 1, body="old"), Capture(A, None), Capture(WIKI + "AC/DC?x", None, title=" ")])
    run = bench.rank()
    expected = {
        "doc_id": 1,
        "title": "New",
        "host": "site.example",
        "source": "web",
        "page_id": None,
        "timestamp": moment(9),
        "content_digest": "new",
        "captures": 3,
        "first_seen": moment(1),
        "gone_at": None,
        "warc_filename": "it's new.warc",
        "warc_record_offset": 1,
    }
    assert {name: run.by_url[A][name] for name in expected} == expected
    assert {page["title"]: (page["kind"], page["slash_depth"], page["is_wiki"]) for page in run.pages} == {
        "New": ("article", 1, False),
        root: ("main", 0, False),
        WIKI + "AC/DC?x": ("article", 3, True),
    }
    assert {len(page["key"]) for page in run.pages} == {16}
    assert (run.resolved.hosts, run.resolved.skipped) == (3, {"superseded": 2})


def test_a_capture_counts_once_with_its_copy_and_its_wet_text(bench):
    bench.add_crawl([Capture(A, 1.5, body="html"), Capture(B, 1.5, NOINDEX)])
    bench.add_crawl([Capture(A, 1.5, body="html"), Capture(A, 1.7, TEXT), Capture(B, 1.7, TEXT)])
    assert [(page["url"], page["captures"], page["mime"]) for page in bench.rank().pages] == [
        (A, 1, "text/html")
    ]


@pytest.mark.parametrize(
    "clue",
    [{"refers_to": "id"}, {"refers_to_url": A, "refers_to_time": 1}, {"body": "same"}, {}],
    ids=["id", "date", "digest", "nothing"],
)
def test_a_revisit_in_another_file_revives_a_page(bench, clue):
    bench.add_crawl([Capture(A, 9, REVISIT, **clue), Capture(A, 5, GONE)])
    bench.add_crawl([Capture(A, 1.25, body="same", record="id")], "first.warc")
    [page] = bench.rank().pages
    assert (page["timestamp"], page["captures"], page["gone_at"]) == (moment(9), 2, None)
    assert (page["warc_filename"], page["content_digest"]) == ("first.warc", "same")


def test_a_revisit_of_absent_content_changes_nothing(bench):
    bench.add_crawl([Capture(A, 1, body="old"), Capture(A, 2, REVISIT, body="new"), Capture(B, 2, REVISIT)])
    bench.add_crawl([Capture(X, 1, REDIRECT, to=A, body="empty"), Capture(C, 2, REVISIT, body="empty")])
    run = bench.rank()
    assert (column(run, "timestamp"), run.aliases) == ({A: moment(1)}, {X: A})
    assert run.resolved.skipped == {"revisit without its original": 3}


def test_a_revisit_of_another_url_is_a_page_with_a_new_id_and_the_originals_links(bench):
    bench.add_crawl([Capture(A, 1, body="same", links=(C,)), Capture(A, 2), Capture(C)])
    bench.add_crawl([Capture(B, 3, REVISIT, body="same")])
    run = bench.rank()
    assert column(run, "doc_id") == {A: 1, C: 2, B: 3}
    assert (run.copies, run.resolved.copies) == ([{"doc_id": 3, "source_doc": 0}], 1)
    assert run.edges == {(B, C)}


def test_rendered_text_gives_the_id_and_the_page_gives_the_links(bench):
    bench.add_crawl([Capture(A, 0), Capture(A, 2, RENDERED_FINAL), Capture(A, 100, links=(B,))])
    bench.add_crawl([Capture(A, 101, RENDERED), Capture(B, 0), Capture(B, 1, RENDERED)])
    bench.add_crawl([Capture(B, 9, RENDERED_FINAL), Capture(C, 0), Capture(C, 50, GONE)])
    bench.add_crawl([Capture(C, 51, RENDERED_FINAL, body="Not found"), Capture(D, 0, RENDERED)])
    run = bench.rank()
    assert (column(run, "doc_id"), run.edges) == ({A: 3, B: 6, C: 7}, {(A, B)})


def test_a_vanished_page_stays_unless_only_live_ones_are_wanted(bench):
    bench.add_crawl([Capture(A, 1), redirect(A, 2, D), Capture(A, 3, GONE), Capture(A, 4, GONE)])
    bench.add_crawl([Capture(B, 1), redirect(B, 5, X), Capture(D)])
    bench.add_crawl([Capture(C, 1), Capture(C, 2, NOINDEX), Capture(C, 3, GONE)])
    assert column(bench.rank(), "gone_at") == {A: moment(3), B: moment(5), D: None}
    live = bench.rank(live_only=True)
    assert (list(live.by_url), live.resolved.skipped["page no longer live"]) == ([D], 2)


def test_links_follow_aliases_but_a_page_beats_a_redirect_of_its_second(bench):
    bench.add_crawl([Capture(A, 1), redirect(A, 2, B), redirect(B, 2, C), Capture(C, 3.1)])
    bench.add_crawl([redirect(C, 3.9, D), Capture(D, links=((A, "to a"), (C, "to a"), (D, "self")))])
    run = bench.rank()
    assert (run.aliases, run.edges) == ({A: C, B: C}, {(D, C)})
    assert [row["title"] for row in run.redirects] == [None, None]
    assert run.anchors == [{"dst": run.by_url[C]["doc_id"], "anchor": "to a", "sources": 1}]


def test_pages_that_redirect_to_each_other_both_stay(bench):
    bench.add_crawl([Capture(A), Capture(B), Capture(C), redirect(A, 2, B), redirect(B, 3, A)])
    bench.add_crawl([redirect(C, 4, A), redirect(A, 5, B)])
    run = bench.rank()
    assert (column(run, "gone_at"), run.aliases) == ({A: moment(2), B: moment(3)}, {C: A})


@pytest.mark.parametrize("length", [2, 4, 5, 300])
def test_the_last_page_on_a_dead_chain_stays(bench, length):
    chain = [redirect(f"{X}{number}", 5, f"{X}{number + 1}") for number in range(length)]
    bench.add_crawl([*chain, Capture(f"{X}0"), Capture(f"{X}{length - 1}")])
    _, report = bench.resolve()
    assert (report.pages, report.redirects) == (1, length - 1)


def test_an_article_in_a_dump_and_a_crawl_is_the_dumps(bench):
    plain = WIKI.replace("https", "http")
    bench.add_crawl(
        [Capture(WIKI + "P", links=(B,)), Capture(plain + "R"), redirect(plain + "Q", 1, WIKI + "Q")]
    )
    bench.add_split([Entry("P", 1, external=(A,)), Entry("Q", 2), Entry("R", 3, to="Q")])
    bench.add_crawl([Capture(A, links=(plain + "P", X)), Capture(B), redirect(X, 1, plain + "R")])
    bench.add_crawl([redirect(WIKI + "R", 1, WIKI + "Q")])
    run = bench.rank()
    assert column(run, "source") == {WIKI + "P": "mediawiki", WIKI + "Q": "mediawiki", A: "web", B: "web"}
    assert run.edges == {(A, WIKI + "P"), (A, WIKI + "Q"), (WIKI + "P", A)}
    assert sorted(row["url"] for row in run.redirects) == sorted([WIKI + "R", plain + "Q", X])
    assert run.resolved.skipped == {"also in a dump": 3}
    assert run.resolved.largest_hosts == ["en.wikipedia.org", "site.example"]


def test_a_crawl_can_mend_a_dumps_broken_redirect(bench):
    bench.add_split([Entry("P", 1), Entry("R", 2, to="Missing")])
    bench.add_crawl([redirect(WIKI + "R", 1, WIKI + "P")])
    assert bench.rank().aliases == {WIKI + "R": WIKI + "P"}


def test_a_crawl_without_records_has_no_pages(bench):
    bench.add_crawl([])
    run = bench.rank()
    assert (run.pages, run.resolved.hosts, run.resolved.skipped) == ([], 0, {})
    assert bench.rank_hosts(run)[1:] == ([], [])
