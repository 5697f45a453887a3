"""How well the index's order foretells later views, beside simpler orders."""

import tempfile
from collections import Counter
from pathlib import Path

from archive_indexer import JudgedOrder, open_index, scan
from benchmarks import markdown
from benchmarks.archives import CRAWL
from benchmarks.dumps import LATGALIAN
from benchmarks.search import MANUAL_QUERIES
from benchmarks.search_queries import read_queries
from benchmarks.workspace import Workspace

EARLIER, LATER = (f"data/views/ltg.wikipedia-{year}.json" for year in (2017, 2018))
HEADER = ("Order", "Top 1%", "Top 10%", "NDCG", "Top 10% minus the first row's")
BASELINES = {"PageRank": "PageRank", "in-links": "In-links", "length": "Length", "alphabet": "Alphabet"}


def run(workspace: Workspace) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        return f"{_wiki(workspace, Path(folder))}\n\n{_manual(workspace, Path(folder))}"


def _wiki(workspace: Workspace, folder: Path) -> str:
    dump, earlier, later = map(workspace.data_file, (LATGALIAN.source, EARLIER, LATER))
    scan(dump, freq=earlier, output=folder / "wiki", text=False)
    with open_index(folder / "wiki") as index:
        result = index.eval(freq=later)
    labels = {"index": "The default profile", "views": "Views alone", **BASELINES}
    return (
        f"The Latgalian Wikipedia, judged by {result.views:,} views of {result.viewed_pages:,} of its "
        f"{result.pages:,} pages other than the main page:\n\n{_table(result.orders, labels)}"
    )


def _manual(workspace: Workspace, folder: Path) -> str:
    entries = Counter(
        url for urls in read_queries(workspace.data_file(MANUAL_QUERIES)).values() for url in urls
    )
    views = folder / "entries.tsv"
    views.write_text(
        "url\tviews\n" + "".join(f"{url}\t{n}\n" for url, n in entries.items()), encoding="utf-8"
    )
    scan(workspace.data_file(CRAWL), output=folder / "manual", text=False)
    with open_index(folder / "manual") as index:
        result = index.eval(freq=views, profile="web")
    labels = {"index": "The default profile", "profile": "`--profile web`", **BASELINES}
    return (
        f"The PostgreSQL manual, ranked without views and judged by {result.views:,} index entries:\n\n"
        f"{_table(result.orders, labels)}"
    )


def _table(orders: list[JudgedOrder], labels: dict[str, str]) -> str:
    named = {order.name: order for order in orders}
    return markdown.table(HEADER, [[label, *_cells(named[name])] for name, label in labels.items()], 1)


def _cells(order: JudgedOrder) -> list[str]:
    figures = {"capture_0.01": order.capture[0.01], "capture_0.1": order.capture[0.1], "ndcg": order.ndcg}
    gap = _with_interval(order.differences["capture_0.1"], order.difference_intervals["capture_0.1"], "+")
    cells = [_with_interval(value, order.intervals[name]) for name, value in figures.items()]
    return [*cells, "" if order.name == "index" else gap]


def _with_interval(value: float, interval: tuple[float, float], sign: str = "") -> str:
    return f"{value:{sign}.3f} ({interval[0]:{sign}.3f} to {interval[1]:{sign}.3f})"
