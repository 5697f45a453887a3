"""The hosts and categories by which a list of pages can be narrowed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from archive_indexer.query.database import Database
from archive_indexer.query.listings import checked_count

#: A query's facets are those of this many hits, which is as many as any search ranks in full.
HITS = 50
#: An index's main categories are those that hold most of this many best pages.
BEST_PAGES = 10_000
#: For each category that is asked for, this many are judged, each by this many of its pages.
_CANDIDATES, _SAMPLES = 20, 3
#: The fit of a category whose pages have no word of its name.
_LEAST_FIT = 0.1
#: The first letters of words stand for their stems. A script without spaces gives pairs of characters.
_ROOT = re.compile(r"([\u0e00-\u0eff\u3040-\u9fff]{2})|(\w{3,4})\w+")

_HOSTS = """
    SELECT host AS name, count(*) AS pages FROM pages WHERE host <> ''
    GROUP BY host ORDER BY pages DESC, min(rank) LIMIT $n"""
_MAIN_CATEGORIES = f"""
    WITH main AS (
        SELECT category, count(*) AS weight, min(rank) AS first, min_by(doc_id, rank, {_SAMPLES}) AS samples
        FROM categories JOIN pages USING (doc_id) WHERE rank <= {BEST_PAGES}
        GROUP BY category ORDER BY weight DESC, first, category LIMIT $n
    )
    SELECT category AS name, count(*) AS pages, weight, samples
    FROM main JOIN categories USING (category) SEMI JOIN pages USING (doc_id)
    GROUP BY category, weight, first, samples ORDER BY weight DESC, first, category"""
_HITS = "SELECT doc_id, rank, host FROM pages WHERE doc_id IN $docs ORDER BY list_position($docs, doc_id)"
_CATEGORIES_OF_HITS = "SELECT doc_id, category FROM categories WHERE doc_id IN $docs"

#: Gives the start of each page's text.
Starts = Callable[[Sequence[int]], dict[int, str]]


class Hit(NamedTuple):
    doc_id: int
    rank: int
    host: str | None
    categories: list[str]


@dataclass(frozen=True)
class Facet:
    name: str
    pages: int


@dataclass(frozen=True)
class Facets:
    """Each list starts with its chief entry."""

    hosts: list[Facet]
    categories: list[Facet]


def hits_of(database: Database, docs: list[int]) -> list[Hit]:
    """For an index without the tables of search, which gives them sooner."""
    if not docs:
        return []
    hits = {row["doc_id"]: Hit(**row, categories=[]) for row in database.rows(_HITS, docs=docs)}
    for row in database.rows(_CATEGORIES_OF_HITS, docs=docs) if database.has("categories") else ():
        hits[row["doc_id"]].categories.append(row["category"])
    return list(hits.values())


def find_facets(database: Database, hits: list[Hit] | None, n: int, starts: Starts | None) -> Facets:
    """Of some hits, best first, or of the whole index."""
    n, candidates = checked_count(n), checked_count(n * _CANDIDATES)
    if hits is None:
        hosts = [Facet(**row) for row in database.rows(_HOSTS, n=n)]
        rows = database.rows(_MAIN_CATEGORIES, n=candidates) if database.has("categories") else []
    else:
        counts = Counter(hit.host for hit in sorted(hits, key=lambda hit: hit.rank) if hit.host)
        hosts, rows = [Facet(*each) for each in counts.most_common(n)], _categories_of(hits)[:candidates]
    if starts and len(rows) > 1:
        rows = _topics_first(rows, starts)
    return Facets(hosts, [Facet(row["name"], row["pages"]) for row in rows[:n]])


def _categories_of(hits: list[Hit]) -> list[dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for place, hit in enumerate(hits, 1):
        for name in hit.categories:
            row = found.setdefault(name, {"name": name, "pages": 0, "weight": 0, "samples": []})
            row["pages"] += 1
            # A hit counts for less the later it stands, or the many that have one common word would decide.
            row["weight"] += 1_000_000 // (2 + place) ** 2
            if row["pages"] <= _SAMPLES:
                row["samples"].append(hit.doc_id)
    return sorted(found.values(), key=lambda row: (-row["weight"], row["name"]))


def _topics_first(categories: list[dict[str, Any]], starts_of: Starts) -> list[dict[str, Any]]:
    """A wiki's largest categories are for its upkeep, as is "Articles with dead links".

    No table marks those, but unlike a topic's name, theirs has words that its pages do not start with.
    """
    docs = [doc for each in categories for doc in each["samples"]]
    starts = {doc: _folded(start) for doc, start in starts_of(docs).items()}

    def worth(category: dict[str, Any]) -> float:
        name = _folded(category["name"])
        roots = [pair or root for pair, root in _ROOT.findall(name)] or [name]
        found = [root in starts[doc] for doc in category["samples"] for root in roots]
        # A category of one page is mostly named after it, and leads nowhere else.
        others = category["weight"] * (1 - 0.9 / category["pages"])
        return float(others * (_LEAST_FIT + sum(found) / len(found)) ** 2)

    return sorted(categories, key=worth, reverse=True)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
