"""The pages that a crawl could reach in an index, and their links, in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from archive_indexer.errors import InputError
from archive_indexer.query.database import Database, Query
from archive_indexer.query.lookup import find_page
from archive_scanners.native.columns import offsets_of, to_numpy

#: The graph is held in memory, and the policies are called for every link.
MAX_PAGES, MAX_LINKS = 1_000_000, 25_000_000

# An index does not keep the order of a page's links. Ids or ranks would leak which pages are good.
# A main page's views are left out: they can outweigh the rest, and every crawl starts with them.
_PAGES = """
SELECT doc_id, url, coalesce(title, '') AS title, dense_rank() OVER (ORDER BY host) AS host,
    pagerank, if(kind = 'main', 0, coalesce(views, 0))::DOUBLE AS views
FROM pages ORDER BY md5(url), url
"""
_LINKS = """
WITH numbered AS (SELECT doc_id, row_number() OVER (ORDER BY md5(url), url) - 1 AS page FROM pages)
SELECT a.page::INTEGER AS src, b.page::INTEGER AS dst
FROM links JOIN numbered a ON a.doc_id = links.src JOIN numbered b ON b.doc_id = links.dst
ORDER BY ALL
"""
_DEFAULT_SEED = "SELECT doc_id FROM pages WHERE outlinks > 0 ORDER BY kind = 'main' DESC, rank LIMIT 1"


@dataclass(frozen=True)
class Links:
    """Pairs of pages numbered from 0, sorted by `src`."""

    pages: int
    src: Any
    dst: Any

    def starts(self) -> Any:
        """Page `i` links to `dst[starts[i] : starts[i + 1]]`."""
        return offsets_of(np.bincount(self.src, minlength=self.pages))

    def among(self, kept: Any) -> "Links":
        """The links between the pages of a mask, which are numbered anew in the same order."""
        numbers, within = np.cumsum(kept, dtype=np.int32) - 1, kept[self.src] & kept[self.dst]
        return Links(int(kept.sum()), numbers[self.src[within]], numbers[self.dst[within]])

    def reachable(self, seeds: Sequence[int]) -> Any:
        starts, reached, waiting = self.starts(), np.zeros(self.pages, bool), list(seeds)
        reached[waiting] = True
        while waiting:
            page = waiting.pop()
            targets = self.dst[starts[page] : starts[page + 1]]
            new = targets[~reached[targets]]
            reached[new] = True
            waiting += new.tolist()
        return reached


@dataclass(frozen=True)
class Graph:
    seeds: list[int]
    links: Links
    doc_ids: Any
    urls: list[str]
    titles: list[str]
    #: A number for each page's host.
    hosts: Any
    pagerank: Any
    views: Any


def load_graph(database: Database, seeds: Sequence[str]) -> Graph:
    """Seeds are titles or URLs. Without any, it is the best main page that has links, or the best page."""
    _require_size(database)
    seed_ids = _seed_ids(database, seeds)
    pages, pairs = database.arrow(Query(_PAGES)), database.arrow(Query(_LINKS))
    links = Links(pages.num_rows, _numbers(pairs["src"]), _numbers(pairs["dst"]))
    doc_ids = _numbers(pages["doc_id"])
    kept = links.reachable(np.flatnonzero(np.isin(doc_ids, seed_ids)).tolist())
    doc_ids = doc_ids[kept]
    urls, titles = (np.array(pages[name].to_pylist(), object)[kept].tolist() for name in ("url", "title"))
    return Graph(
        [int(np.argmax(doc_ids == doc_id)) for doc_id in seed_ids],
        links.among(kept),
        doc_ids,
        urls,
        titles,
        *(_numbers(pages[name])[kept] for name in ("host", "pagerank", "views")),
    )


def _require_size(database: Database) -> None:
    pages, links = (database.manifest.counts.get(name, 0) for name in ("pages", "links"))
    if pages > MAX_PAGES or links > MAX_LINKS:
        raise InputError(
            f"The index at {database.folder} has {pages:,} pages and {links:,} links, and simulate takes "
            f"up to {MAX_PAGES:,} and {MAX_LINKS:,}. Build a smaller one with `scan --limit N`."
        )
    if not links:
        raise InputError(
            f"No page of the index at {database.folder} links to another, so there is no crawl to simulate. "
            "Scan more of the site."
        )


def _seed_ids(database: Database, seeds: Sequence[str]) -> list[int]:
    if not seeds:
        return [row["doc_id"] for row in database.rows(_DEFAULT_SEED)]
    return list(dict.fromkeys(find_page(database, seed)[0].doc_id for seed in seeds))


def _numbers(column: Any) -> Any:
    return np.concatenate([to_numpy(chunk) for chunk in column.chunks])
