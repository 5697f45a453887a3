import random
from functools import partial

import networkx as nx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from archive_indexer.scanning.pagerank import carry
from archive_ranking.database import Database
from archive_ranking.pagerank import SQL, iterate
from support import real


def pagerank(db, folder, nodes, edges):
    integers = pa.int64()
    pq.write_table(pa.table({"id": pa.array(nodes, integers)}), folder / "nodes.parquet")
    columns = {
        name: pa.array([edge[end] for edge in edges], integers) for end, name in enumerate(["src", "dst"])
    }
    pq.write_table(pa.table(columns), folder / "edges.parquet", row_group_size=10_000)
    with db.step():
        db.expose("nodes", [folder / "nodes.parquet"])
        db.expose("edges", [folder / "edges.parquet"])
        iterate(db, carry=carry)
        return dict(db.execute("SELECT id, pagerank FROM node_ranks"))


def assert_matches_networkx(db, folder, nodes, edges):
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    expected = nx.pagerank(graph, alpha=0.85, tol=1e-14, max_iter=1000)
    ranks = pagerank(db, folder, nodes, edges)
    assert sum(abs(ranks[node] - expected[node]) for node in nodes) < 1e-5
    assert sum(ranks.values()) == pytest.approx(1, abs=1e-12)


def random_graph(seed, size, edges, ids=2**40):
    rng = random.Random(seed)
    nodes = rng.sample(range(ids), size)
    pairs = {(rng.choice(nodes), nodes[int(size * rng.random() ** 3)]) for _ in range(edges)}
    return nodes, sorted((src, dst) for src, dst in pairs if src != dst)


@pytest.mark.parametrize(("size", "edges"), [(1, 0), (5, 0), (60, 50), (300, 2000)])
@pytest.mark.parametrize("ids", [1000, 2**40])
def test_random_graphs_match_networkx(db, tmp_path, size, edges, ids):
    assert_matches_networkx(db, tmp_path, *random_graph(size, size, edges, ids))


def test_a_graph_that_mixes_slowly_still_converges(db, tmp_path):
    path_into_a_cycle = [(node, node + 1) for node in range(80)] + [(80, 79)]
    assert_matches_networkx(db, tmp_path, list(range(81)), path_into_a_cycle)


def test_threads_change_no_bit(db, tmp_path):
    graph = random_graph(1, 2000, 60_000)
    with Database(200 << 20, 4, tmp_path) as other:
        assert pagerank(other, tmp_path, *graph) == pagerank(db, tmp_path, *graph)


@pytest.mark.parametrize(("seed", "ids"), [(0, 3000), (1, 300_000), (2, 300_000)])
def test_arrays_and_the_kernel_give_the_integers_of_the_sql(db, tmp_path, monkeypatch, seed, ids):
    rng = random.Random(seed)
    nodes = rng.sample(range(ids), 1000)
    edges = list({(rng.choice(nodes[:900]), nodes[int(1000 * rng.random() ** 3)]) for _ in range(8000)})
    edges.sort(key=lambda edge: edge[seed % 2])
    monkeypatch.setattr(db, "execute", partial(keep_masses, db.execute, masses := []))
    monkeypatch.setattr(db, "memory_bytes", 0)
    by_sql = pagerank(db, tmp_path, nodes, edges)
    monkeypatch.setattr(db, "memory_bytes", 1 << 30)
    assert pagerank(db, tmp_path, nodes, edges) == by_sql
    monkeypatch.setattr("archive_ranking.pagerank.LARGE_GRAPH", 0)
    monkeypatch.setattr("archive_ranking.pagerank_stream.BATCH_EDGES", 3000)
    monkeypatch.setattr("archive_ranking.pagerank_stream.PIECE_EDGES", 700)
    assert pagerank(db, tmp_path, nodes, edges) == by_sql
    assert masses[0] == masses[1] == masses[2]


def keep_masses(execute, masses, sql, **values):
    if sql == SQL["finish"]:
        masses.append(execute("SELECT id, mass, inlinks, outlinks FROM masses ORDER BY id"))
    return execute(sql, **values)


def test_ldbc_published_values(db, tmp_path):
    lines = [list(map(int, line.split())) for line in real("graphs/ldbc-dir-input").read_text().splitlines()]
    expected = dict(line.split() for line in real("graphs/ldbc-dir-output").read_text().splitlines())
    edges = [(line[0], dst) for line in lines for dst in line[1:]]
    ranks = pagerank(db, tmp_path, [int(node) for node in expected], edges)
    assert sum(abs(ranks[int(node)] - float(value)) for node, value in expected.items()) < 1e-5


def test_hollins_crawl_matches_networkx(db, tmp_path):
    head, *lines = real("graphs/hollins.dat").read_text(encoding="latin-1").splitlines()
    size = int(head.split()[0])
    edges = sorted({tuple(map(int, line.split())) for line in lines[size:]})
    assert_matches_networkx(db, tmp_path, list(range(1, size + 1)), edges)


def test_wikispeedia_matches_networkx(db, tmp_path):
    lines = real("graphs/wikispeedia/links.tsv").read_text().splitlines()
    ids = {}
    pairs = [line.split("\t") for line in lines if line and not line.startswith("#")]
    edges = {
        (ids.setdefault(src, len(ids)), ids.setdefault(dst, len(ids))) for src, dst in pairs if src != dst
    }
    assert_matches_networkx(db, tmp_path, list(ids.values()), sorted(edges))


def test_ids_too_large_for_the_streamed_kernel_are_left_to_sql(db, tmp_path, monkeypatch):
    nodes, edges = [1, 2, 2**40], [(1, 2), (2**40, 2), (2, 1)]
    by_sql = pagerank(db, tmp_path, nodes, edges)
    monkeypatch.setattr("archive_ranking.pagerank.LARGE_GRAPH", 0)
    assert pagerank(db, tmp_path, nodes, edges) == by_sql
