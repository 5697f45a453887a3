"""The crawl policies on two real link graphs, through `scan` and `simulate`."""

import json
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from benchmarks import harvest, markdown
from benchmarks.archives import write_crawl, write_dump
from benchmarks.peers import output_of
from benchmarks.workspace import PRODUCT, Workspace

BUNDLE_SIZES = "1,256"
HEADER = (
    "Policy",
    "Bundle",
    "Mean PageRank",
    "PageRank at 10%",
    "Top 100 at 10%",
    "Tau at 10%",
    "Tau at 50%",
)
#: A hub, and two ordinary articles.
WIKISPEEDIA_SEEDS = ("United States", "Barn Owl", "Johann Sebastian Bach")
HOLLINS_SEEDS = ("http://www.hollins.edu/", "http://www1.hollins.edu/")

Graph = dict[str, list[str]]


def run(workspace: Workspace) -> str:
    sections = []
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        wiki = _dump(_wikispeedia(workspace), Path(folder, "a.xml"))
        site = _crawl(_hollins(workspace), Path(folder, "a.warc"))
        for name, archive, seed_sets in (
            ("Wikispeedia", wiki, [[each] for each in WIKISPEEDIA_SEEDS]),
            ("Hollins", site, [list(HOLLINS_SEEDS)]),
        ):
            index = Path(folder, name)
            scanned = json.loads(output_of([PRODUCT, "scan", archive, "--no-text", "-o", index, "--json"]))
            results = [_simulate(index, seeds) for seeds in seed_sets]
            sections.append(
                f"{name}: {scanned['pages']:,} pages and {scanned['links']:,} links; "
                f"{results[0]['reachable']:,} pages are reachable.\n\n{_table(results)}"
            )
    return "\n\n".join([*sections, harvest.run(workspace)])


def _simulate(index: Path, seeds: list[str]) -> Any:
    options = [f"--bundle-size={BUNDLE_SIZES}", *(f"--seed={seed}" for seed in seeds)]
    return json.loads(output_of([PRODUCT, "simulate", "-i", index, "--json", *options]))


def _table(results: list[Any]) -> str:
    """Each figure is the mean over the simulations."""
    rows = []
    for at, ordering in enumerate(results[0]["orderings"]):
        columns = zip(*(_figures(result, result["orderings"][at]) for result in results), strict=True)
        means = (f"{sum(column) / len(column):.3f}" for column in columns)
        rows.append([ordering["policy"], str(ordering["bundle_size"] or ""), *means])
    return markdown.table(HEADER, rows, text_columns=1)


def _figures(result: Any, ordering: Any) -> list[float]:
    tenth, half = (result["checkpoints"].index(-(-result["fetched"] // parts)) for parts in (10, 2))
    curves = (ordering[name] for name in ("pagerank", "top_recall", "kendall_tau"))
    return [ordering["mean_pagerank"], *(curve[tenth] for curve in curves), ordering["kendall_tau"][half]]


def _wikispeedia(workspace: Workspace) -> Graph:
    def rows(name: str) -> Iterator[list[str]]:
        lines = workspace.data_file(f"data/graphs/wikispeedia/{name}.tsv").read_text("utf-8").splitlines()
        return (unquote(line).replace("_", " ").split("\t") for line in lines if line[:1] not in ("", "#"))

    graph: Graph = {title: [] for (title,) in rows("articles")}
    for source, target in rows("links"):
        graph[source].append(target)
    return graph


def _hollins(workspace: Workspace) -> Graph:
    head, *lines = workspace.data_file("data/graphs/hollins.dat").read_text("latin-1").splitlines()
    pages = int(head.split()[0])
    urls = dict(line.strip().split(maxsplit=1) for line in lines[:pages])
    graph: Graph = {url: [] for url in urls.values()}
    for source, target in map(str.split, lines[pages:]):
        graph[urls[source]].append(urls[target])
    return graph


def _dump(graph: Graph, path: Path) -> Path:
    texts = (" ".join(["An article.", *(f"[[{to}]]" for to in targets)]) for targets in graph.values())
    return write_dump(path, zip(graph, texts, strict=True))


def _crawl(graph: Graph, path: Path) -> Path:
    # Pages with the same bytes could be taken for copies of one page.
    bodies = (
        f"<title>Page {number}</title>" + "".join(f'<a href="{escape(to)}">link</a>' for to in targets)
        for number, targets in enumerate(graph.values())
    )
    return write_crawl(path, zip(graph, bodies, strict=True))
