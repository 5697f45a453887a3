"""Seeded random crawls beside a wiki, full of ties, revisits, chains and loops, through every step."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from archive_ranking import hosts, links
from archive_ranking.database import Database
from archive_scanners.web import tables as web
from support import naive_ranking as naive
from support.ranking_tables import SITE, Capture, Entry, Workbench, host_of, loose, path_of, url_view

WIKI = f"https://{SITE}/wiki/"
URLS = [
    f"{scheme}://{host}/wiki/T{number}"
    for scheme in ("http", "https")
    for host in (SITE, "a.example", "www.b.example")
    for number in range(30)
]
ELSEWHERE = [f"https://far{number % 3}.example/{number}" for number in range(9)]
TIMES = [None, 1, 1.25, 1.5, 2, 4, 5, 8, 9]
MIX = {
    web.PAGE: 6,
    web.TEXT: 1,
    web.RENDERED: 1,
    web.RENDERED_FINAL: 1,
    web.REVISIT: 4,
    web.REDIRECT: 8,
    web.GONE: 1,
    web.NOINDEX: 1,
}


def random_crawl(rng):
    captures = []
    for number, outcome in enumerate(rng.choices(list(MIX), list(MIX.values()), k=700)):
        place = rng.randrange(len(URLS))
        one = Capture(URLS[place], rng.choice(TIMES), outcome, f"b{rng.randrange(150)}", record=f"r{number}")
        if outcome == web.PAGE:
            one.links = tuple((url, rng.choice(["x", "y", ""])) for url in rng.sample(URLS + ELSEWHERE, 6))
        elif outcome == web.REDIRECT:
            # Neighbours make loops likely.
            near = [URLS[place ^ 1], URLS[place ^ 1], URLS[place ^ 2], URLS[place - 1]]
            one.to = rng.choice([*near, *near, rng.choice(URLS), ELSEWHERE[0], None])
        elif outcome == web.REVISIT and captures:
            original = rng.choice(captures)
            one.url = rng.choice([one.url, original.url])
            one.body = rng.choice([None, None, original.body])
            one.refers_to = rng.choice([None, None, None, original.record, "absent"])
            one.refers_to_url = rng.choice([None, original.url])
            one.refers_to_time = rng.choice([None, None, original.time, 1])
        captures.append(one)
    return captures + [replace(one) for one in rng.sample(captures, 60)]


def fill(bench, seed, shuffled=False):
    rng = random.Random(seed)
    captures = random_crawl(rng)
    entries = [Entry(f"T{n}", n, external=tuple(rng.sample(URLS + ELSEWHERE, 5))) for n in range(6)]
    entries += [Entry("T6", 6, to="T0"), Entry("T7", 7, to="Missing")]
    names = [*rng.sample(URLS, 90), *map(path_of, URLS[:30])]
    rows = [url_view(name, rng.randrange(1, 99)) for name in names]
    bench.add_views(rows)
    for number in (3, 1, 0, 2) if shuffled else range(4):
        bench.add_crawl(captures[number::4], f"{number}.warc")
        if number == 1:
            bench.add_split(entries)
    return captures, entries[:6], rows


def shrink_batches(monkeypatch):
    monkeypatch.setattr(links, "RANGE_ROWS", 90)
    monkeypatch.setattr(links, "ANCHOR_RANGE_ROWS", 40)
    monkeypatch.setattr(hosts, "BATCH_HOSTS", 4)


def check_pages(run, model, captures):
    assert {page["url"] for page in run.pages if page["source"] == "web"} == model.pages
    assert len(run.by_url) == len({page["doc_id"] for page in run.pages}) == len(run.pages)
    copies = {row["doc_id"]: row["source_doc"] for row in run.copies}
    first_copy = 6 + sum(one.doc_id is not None for one in captures)
    assert list(copies) == list(range(first_copy, first_copy + run.resolved.copies))
    for url in model.pages:
        page, expected, text = run.by_url[url], model.columns(url), model.text_of(url)
        assert {name: page[name] for name in expected} == expected
        assert (page["doc_id"] if text.url == url else copies[page["doc_id"]]) == text.doc_id
    assert run.aliases == model.aliases() | {WIKI + "T6": WIKI + "T0"}
    assert len(run.aliases) == run.resolved.redirects
    skipped = run.resolved.skipped
    assert run.resolved.pages + run.resolved.redirects + sum(skipped.values()) == len(captures) + 8
    found = sum(own is not source for own, source in model.events)
    assert skipped["revisit without its original"] == sum(c.outcome == web.REVISIT for c in captures) - found


def check_links(bench, run, model, entries):
    typed = [(url, *link) for url in model.pages for link in model.last_good[url].source.links]
    typed += [(WIKI + entry.title, url, None) for entry in entries for url in entry.external]
    edges = [(src, dst, text) for src, url, text in typed if (dst := model.page_of(url)) not in (None, src)]
    assert run.edges == {(src, dst) for src, dst, _ in edges}
    anchors = Counter((run.by_url[dst]["doc_id"], text) for _, dst, text in set(edges) if text)
    assert [((row["dst"], row["anchor"]), row["sources"]) for row in run.anchors] == sorted(anchors.items())
    distinct = {(src, model.page_of(url) or url) for src, url, _ in typed}
    crossings = Counter((host_of(src), host_of(dst)) for src, dst in distinct if host_of(src) != host_of(dst))
    _, host_rows, host_links = bench.rank_hosts(run)
    assert {(row["src_host"], row["dst_host"]): row["links"] for row in host_links} == crossings
    pages = Counter(map(host_of, run.by_url))
    assert {row["host"]: (row["pages"], row["domain"]) for row in host_rows} == {
        host: (pages[host], host.removeprefix("www.").removeprefix("en."))
        for host in {*pages, *(dst for _, dst in crossings)}
    }


@pytest.mark.parametrize("seed", range(4))
def test_every_step_equals_the_naive_rules(bench, monkeypatch, seed):
    if seed == 0:
        shrink_batches(monkeypatch)
    live_only = seed % 4 == 3
    captures, entries, rows = fill(bench, seed)
    run = bench.rank(live_only=live_only, path_host="a.example")
    dump = {loose(WIKI + entry.title): WIKI + entry.title for entry in entries}
    model = naive.Web(captures, dump | {loose(WIKI + "T6"): WIKI + "T0"}, live_only)
    check_pages(run, model, captures)
    check_links(bench, run, model, entries)
    views = Counter()
    for row in rows:
        views[model.viewed(row["name"], "a.example")] += row["views"]
    assert {page["url"]: page["views"] for page in run.pages} == {url: views[url] for url in run.by_url}
    assert run.views.views - run.views.matched_views == views[None]


def test_only_doc_ids_depend_on_the_order_of_the_files_and_nothing_on_threads(bench, monkeypatch, tmp_path):
    def outcome(bench, shuffled):
        fill(bench, 7, shuffled)
        run = bench.rank(path_host="a.example")
        pages = [page | {"doc_id": None} for page in run.pages]
        return pages, run.edges, run.aliases, run.resolved, run.views, bench.rank_hosts(run)

    first = outcome(bench, shuffled=False)
    shrink_batches(monkeypatch)
    with Database(200 << 20, 4, tmp_path / "spill") as db:
        assert outcome(Workbench(db, tmp_path / "other"), shuffled=True) == first
        assert db.execute("SHOW ALL TABLES") == []
