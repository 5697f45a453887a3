"""The hosts and categories by which a list of pages can be narrowed."""

from collections.abc import Sequence
from dataclasses import dataclass

from archive_indexer.query.database import Database
from archive_indexer.query.listings import checked_count

#: A query's facets are those of this many hits, which is as many as any search ranks in full.
HITS = 50
#: An index's main categories are those that hold most of this many best pages.
BEST_PAGES = 10_000

_HOSTS = """
    SELECT host AS name, count(*) AS pages FROM pages WHERE {among} AND host <> ''
    GROUP BY host ORDER BY pages DESC, min(rank) LIMIT $n"""
_MAIN_CATEGORIES = f"""
    WITH main AS (
        SELECT category, count(*) AS best, min(rank) AS first
        FROM categories JOIN pages USING (doc_id) WHERE rank <= {BEST_PAGES}
        GROUP BY category ORDER BY best DESC, first, category LIMIT $n
    )
    SELECT category AS name, count(*) AS pages
    FROM main JOIN categories USING (category) SEMI JOIN pages USING (doc_id)
    GROUP BY category, best, first ORDER BY best DESC, first, category"""
# A hit counts for less the later it stands, or the many that have one common word would decide.
_CATEGORIES_OF_HITS = """
    SELECT category AS name, count(*) AS pages FROM categories WHERE doc_id IN $docs
    GROUP BY category ORDER BY sum(1000000 // (4 + list_position($docs, doc_id))) DESC, category LIMIT $n"""


@dataclass(frozen=True)
class Facet:
    name: str
    pages: int


@dataclass(frozen=True)
class Facets:
    """Each list starts with its chief entry."""

    hosts: list[Facet]
    categories: list[Facet]


def facets_of_index(database: Database, n: int) -> Facets:
    return _facets(database, _HOSTS.format(among="true"), _MAIN_CATEGORIES, n=checked_count(n))


def facets_of_hits(database: Database, doc_ids: Sequence[int], n: int) -> Facets:
    if not doc_ids:
        return Facets([], [])
    hosts = _HOSTS.format(among="doc_id IN $docs")
    return _facets(database, hosts, _CATEGORIES_OF_HITS, n=checked_count(n), docs=list(doc_ids))


def _facets(database: Database, hosts: str, categories: str, **values: object) -> Facets:
    def listed(query: str) -> list[Facet]:
        return [Facet(**row) for row in database.rows(query, **values)]

    return Facets(listed(hosts), listed(categories) if database.has("categories") else [])
