"""Answers queries from the search tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from archive_indexer.reading.spellings import host_spellings
from archive_indexer.search.collection import Collection
from archive_indexer.search.matching import Matcher
from archive_indexer.search.names import exact_names
from archive_indexer.search.query import Alternative, Query, parse_query
from archive_indexer.search.scoring import Scorer, Weights
from archive_indexer.search.tables import ALL_FIELDS

#: Nearness is worked out for this many of the best pages, or for as many as are asked for.
RERANKED = 100
PARTS = ("exact", "words", *ALL_FIELDS, "proximity", "static")


@dataclass(frozen=True)
class Match:
    doc_id: int
    #: What adds up to the score, by the names in PARTS.
    parts: dict[str, float]

    @property
    def score(self) -> float:
        return sum(self.parts.values())


def find(
    collection: Collection, text: str, n: int, require_all: bool, weights: Weights
) -> tuple[list[Match], Query]:
    query, matcher = parse_query(text, require_all), Matcher(collection)
    allowed = on_sites(collection, query)
    exact = _exact_tiers(collection, matcher, text, query, allowed, n)
    best = {doc: Match(doc, dict.fromkeys(PARTS, 0.0)) for doc in exact}
    for alternative in query.alternatives:
        for match in _matches(matcher, alternative, allowed, list(exact), max(n, RERANKED), weights):
            if match.doc_id not in best or match.score > best[match.doc_id].score:
                best[match.doc_id] = match
    # More than any other page can get.
    step = 1 + max((len(each.terms) for each in query.alternatives), default=0)
    for doc, tier in exact.items():
        best[doc].parts["exact"] = float(tier * step)
    return sorted(best.values(), key=lambda match: (-match.score, collection.ranks[match.doc_id]))[:n], query


def on_sites(collection: Collection, query: Query) -> Any:
    def hosts(sites: Sequence[str]) -> list[str]:
        return [host for site in sites for host in host_spellings(site.lstrip("*."))]

    allowed = collection.on_hosts(hosts(query.sites)) if query.sites else np.ones(collection.size, bool)
    return allowed & ~collection.on_hosts(hosts(query.other_sites)) if query.other_sites else allowed


def _exact_tiers(
    collection: Collection, matcher: Matcher, text: str, query: Query, allowed: Any, n: int
) -> dict[int, int]:
    """Pages named by the query: 1 by an alias, 2 by the title, and 2 more if case and accents agree too."""
    found = exact_names(collection, text, allowed, n + RERANKED)
    if query.plain != text.strip() and len(query.alternatives) == 1:
        admitted = allowed & matcher.admitted(query.alternatives[0])
        found += exact_names(collection, query.plain, admitted, n + RERANKED)
    tiers: dict[int, int] = {}
    for named in found:
        as_typed = any(_same_but_first_letter(named.title, each.strip()) for each in (text, query.plain))
        tiers[named.doc_id] = max(tiers.get(named.doc_id, 0), 2 - named.is_alias + 2 * as_typed)
    return tiers


def _same_but_first_letter(title: str, typed: str) -> bool:
    return title[1:] == typed[1:] and title[:1].lower() == typed[:1].lower()


def _matches(
    matcher: Matcher, alternative: Alternative, allowed: Any, named: list[int], most: int, weights: Weights
) -> list[Match]:
    scorer, standing = Scorer(matcher, alternative.words, weights), matcher.collection.standing
    pages = np.flatnonzero((scorer.matched > 0) & allowed & matcher.admitted(alternative))
    if len(pages) > most:
        rough = scorer.matched[pages] + scorer.bm25()[pages].astype(float) * (
            1 + weights.static * standing[pages]
        )
        pages = pages[np.argpartition(-rough, most)[:most]]
    pages = np.union1d(pages, np.array(named, np.int64))
    relevance = scorer.bm25_by_field(pages) | {"proximity": scorer.proximity(pages)}
    static = sum(relevance.values()) * weights.static * standing[pages]
    table = np.array([np.zeros(len(pages)), scorer.matched[pages], *relevance.values(), static]).T.tolist()
    return [
        Match(doc, dict(zip(PARTS, row, strict=True))) for doc, row in zip(pages.tolist(), table, strict=True)
    ]
