import json
import math
import random
from dataclasses import asdict

import networkx
import numpy as np
import pytest
from scipy.stats import kendalltau

from archive_indexer import InputError, PageNotFound, Progress, UsageError, open_index
from archive_indexer.crawl.simulation import graph
from archive_indexer.crawl.simulation.measures import kendall_tau, pagerank
from support import SAMPLES
from support.dumps import command, dump, page, scan_text, write


@pytest.fixture(scope="module")
def birds(tmp_path_factory):
    path = tmp_path_factory.mktemp("simulate") / "index"
    command("scan", SAMPLES / "birds.xml.bz2", "--freq", SAMPLES / "birds-views.tsv", "-o", path)
    with open_index(path) as index:
        yield index


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """The main page has no links, and nothing links to Z."""
    folder = tmp_path_factory.mktemp("chain")
    texts = {"Main Page": "Hello", "A": "[[B]]", "B": "[[C]]", "C": "[[D]]", "D": "End", "Z": "[[D]]"}
    scan_text(folder, dump(*(page(title, text) for title, text in texts.items())), text=False)
    with open_index(folder / "index") as index:
        yield index


@pytest.mark.parametrize("seed", range(20))
def test_kendall_tau_is_scipys(seed):
    rng = random.Random(seed)
    size = rng.randrange(20, 300)
    first, second = (rng.choices(range(rng.choice([2, 9, 999])), k=size) for _ in range(2))
    assert kendall_tau(first, second) == pytest.approx(kendalltau(first, second).statistic)


def test_kendall_tau_of_nothing_but_ties():
    assert kendall_tau([1], [1]) is kendall_tau([1, 1], [1, 2]) is None


@pytest.mark.parametrize("edges", [0, 40, 400])
def test_pagerank_is_networkxs(edges):
    network = networkx.gnm_random_graph(50, edges, seed=1, directed=True)
    src, dst = np.array(sorted(network.edges), np.int32).reshape(-1, 2).T
    expected = list(networkx.pagerank(network, tol=1e-12, max_iter=999).values())
    assert np.abs(pagerank(graph.Links(50, src, dst)) - expected).sum() < 1e-5


def test_the_figures_of_a_chain(chain):
    result = chain.simulate(seed="A", policy="bfs")
    ranks = [chain.show(title).pagerank for title in "ABCD"]
    curve = np.cumsum(ranks) / sum(ranks)
    bfs = result.orderings[1]
    assert (result.reachable, result.checkpoints, result.top_pages) == (4, [1, 2, 3, 4], 1)
    assert (bfs.pagerank, bfs.mean_pagerank) == (pytest.approx(curve), pytest.approx(curve.mean()))
    assert (bfs.top_recall, bfs.kendall_tau) == ([0, 0, 0, 1], [None, 1, 1, 1])
    assert bfs.views is bfs.mean_views is bfs.harvest_rate is None


def test_a_main_page_without_links_is_no_seed_and_a_short_reach_is_a_warning(chain):
    warnings, progress = [], Progress()
    progress.warn = warnings.append
    assert chain.simulate(progress=progress).seeds == ["https://en.wikipedia.org/wiki/C"]
    assert warnings == ["The seeds reach only 2 of 6 pages. Name others with --seed."]
    assert chain.simulate(seed=["Z", "A", "Z"]).reachable == 5
    assert chain.simulate(seed="D").orderings[1].pagerank == [1]


def test_every_crawl_gathers_everything_and_never_beats_the_oracle(birds):
    result = birds.simulate(topic="owls", bundle_size=[1, 8])
    assert result == birds.simulate(topic="owls", bundle_size=[1, 8])
    assert result.seeds == ["https://birds.example.org/wiki/Main_Page"]
    assert len(result.orderings) == 12
    for ordering in result.orderings:
        assert ordering.pagerank[-1] == ordering.views[-1] == ordering.top_recall[-1] == 1
        assert ordering.kendall_tau[-1] == 1
        assert math.isclose(ordering.harvest_rate[-1] * result.reachable, result.relevant, abs_tol=1e-6)
        for name in ("pagerank", "views", "top_recall", "harvest_rate"):
            assert np.all(np.array(getattr(ordering, name)) <= getattr(result.orderings[-1], name))


def test_the_views_of_the_main_page_are_left_out(tmp_path):
    text = dump(page("Main Page", "[[A]]"), page("A", "[[B]]"), page("B", "End"))
    views = write(tmp_path / "views.tsv", "Main Page\t1000\nA\t1\nB\t3\n")
    scan_text(tmp_path, text, text=False, freq=views)
    with open_index(tmp_path / "index") as index:
        _, bfs, oracle = index.simulate(policy="bfs").orderings
    assert (bfs.views, oracle.views) == ([0, 0.25, 1], [0, 0.75, 1])


def test_max_pages_and_the_topic(birds):
    result = birds.simulate(policy=["bfs", "topic"], topic="owls", max_pages=6)
    _, bfs, topic, _ = result.orderings
    assert (result.fetched, result.checkpoints[-1]) == (6, 6)
    assert topic.harvest_rate[-1] >= 2 * bfs.harvest_rate[-1] > 0
    assert birds.simulate(policy="bfs", max_pages=10**30).fetched == result.reachable


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"policy": "topic"}, UsageError, "--topic"),
        ({"policy": "best"}, UsageError, "Choose from"),
        ({"bundle_size": 0}, UsageError, "--bundle-size"),
        ({"max_pages": 0}, UsageError, "--max-pages"),
        ({"max_pages": 1e3}, UsageError, "whole number"),
        ({"topic": "owls"}, UsageError, "--no-text"),
        ({"seed": "Nowhere"}, PageNotFound, "Nowhere"),
    ],
)
def test_wrong_options(chain, options, error, message):
    with pytest.raises(error, match=message):
        chain.simulate(**options)


def test_graphs_too_large_or_without_links_are_refused(chain, tmp_path, monkeypatch):
    scan_text(tmp_path, dump(page("A", "Alone")), text=False)
    with open_index(tmp_path / "index") as index, pytest.raises(InputError, match="no crawl to simulate"):
        index.simulate()
    monkeypatch.setattr(graph, "MAX_LINKS", 3)
    with pytest.raises(InputError, match=r"6 pages and 4 links.*--limit"):
        chain.simulate()


def test_the_command(birds):
    options = ("simulate", "-i", birds.path, "--policy", "opic", "--bundle-size", "1,4", "--bundle-size", 9)
    expected = birds.simulate(policy="opic", bundle_size=[1, 4, 9])
    assert json.loads(command(*options, "--json").stdout) == asdict(expected)
    rows = [line.split()[:3] for line in command(*options).stdout.splitlines()[4:]]
    assert rows == [
        [o.policy, str(o.bundle_size or "-"), f"{o.mean_pagerank:.3f}"] for o in expected.orderings
    ]
    refused = command(*options, "--bundle-size", "1,x")
    assert (refused.returncode, "whole numbers" in refused.stderr) == (2, True)
