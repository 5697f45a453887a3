import networkx as nx
import pytest

from archive_ranking import hosts
from archive_scanners.web.tables import REDIRECT
from support.ranking_tables import SITE, Capture, Entry, last_labels


def test_a_link_counts_for_the_host_where_it_ends_or_else_the_one_it_names(bench):
    a, b, short = "https://a.example/", "https://www.b.example/", "https://short.example/1"
    bench.add_crawl(
        [
            Capture(a, links=(b, short, a + "2", "https://far/1", "https://far/2")),
            Capture(a + "2", links=(short, a + "missing")),
            Capture(short, outcome=REDIRECT, to=b),
            Capture(b, links=(a,)),
            Capture("https://alone.example/"),
        ]
    )
    report, rows, links = bench.rank_hosts(bench.rank())
    assert [tuple(row.values()) for row in links] == [
        ("a.example", "far", 2),
        ("a.example", "www.b.example", 2),
        ("www.b.example", "a.example", 1),
    ]
    assert [(row["host"], row["domain"], row["pages"]) for row in rows] == [
        ("a.example", "a.example", 2),
        ("far", None, 0),
        ("www.b.example", "b.example", 1),
        ("alone.example", "alone.example", 1),
    ]
    graph = nx.DiGraph([(row["src_host"], row["dst_host"]) for row in links])
    graph.add_node("alone.example")
    expected = nx.pagerank(graph, tol=1e-12, max_iter=1000)
    assert {row["host"]: row["pagerank"] for row in rows} == pytest.approx(expected, abs=1e-5)
    assert (report.hosts, report.host_links) == (4, 3)


def test_a_wiki_alone_is_a_star_that_settles_at_once_and_asks_for_domains_in_batches(bench, monkeypatch):
    monkeypatch.setattr(hosts, "BATCH_HOSTS", 400)
    bench.add_split([Entry("A", external=tuple(f"https://it's.h{n}.example/" for n in range(1000)))])
    batches = []

    def domain_of(batch):
        batches.append(len(batch))
        return last_labels(batch)

    report, rows, _ = bench.rank_hosts(bench.rank(), domain_of)
    assert (batches, rows[-1]["host"]) == ([400, 400, 201], SITE)
    assert all(row["host"].endswith("." + row["domain"]) for row in rows)
    assert report.iterations <= 3
