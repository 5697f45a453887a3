"""The hosts and categories by which a list of pages can be narrowed."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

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
_ROOT = re.compile(r"([\u0e00-\u0eff\u3040-\u9fff]{2})|(\w{4})\w*")

_HOSTS = """
    SELECT host AS name, count(*) AS pages FROM pages WHERE {among} AND host <> ''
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
# A hit counts for less the later it stands, or the many that have one common word would decide.
_CATEGORIES_OF_HITS = f"""
    SELECT category AS name, count(*) AS pages, sum(1000000 // (4 + place)) AS weight,
        min_by(doc_id, place, {_SAMPLES}) AS samples
    FROM (SELECT *, list_position($docs, doc_id) AS place FROM categories WHERE doc_id IN $docs)
    GROUP BY category ORDER BY weight DESC, category LIMIT $n"""

#: As `Index.previews`, or None without text.
Previews = Callable[[Sequence[int]], list[dict[str, Any]]] | None


@dataclass(frozen=True)
class Facet:
    name: str
    pages: int


@dataclass(frozen=True)
class Facets:
    """Each list starts with its chief entry."""

    hosts: list[Facet]
    categories: list[Facet]


def find_facets(database: Database, hits: list[int] | None, n: int, previews: Previews) -> Facets:
    """Of some doc ids, best first, or of the whole index."""
    if hits == []:
        return Facets([], [])
    among, categories = ("doc_id IN $docs", _CATEGORIES_OF_HITS) if hits else ("true", _MAIN_CATEGORIES)
    values = {"docs": hits} if hits else {}
    hosts = [Facet(**row) for row in database.rows(_HOSTS.format(among=among), n=checked_count(n), **values)]
    if not database.has("categories"):
        return Facets(hosts, [])
    rows = database.rows(categories, n=checked_count(n * _CANDIDATES), **values)
    if previews and rows:
        rows = _topics_first(rows, previews)
    return Facets(hosts, [Facet(row["name"], row["pages"]) for row in rows[:n]])


def _topics_first(categories: list[dict[str, Any]], previews: Previews) -> list[dict[str, Any]]:
    """A wiki's largest categories are for its upkeep, as is "Articles with dead links".

    No table marks those, but unlike a topic's name, theirs has words that its pages do not start with.
    """
    assert previews
    docs = sorted({doc for each in categories for doc in each["samples"]})
    starts = {doc: _folded(each["snippet"]) for doc, each in zip(docs, previews(docs), strict=True)}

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
