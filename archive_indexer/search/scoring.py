"""How well a page matches: BM25 over its fields, and a bonus where the query's words stand together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from archive_indexer.search.matching import Matcher
from archive_indexer.search.postings import rows_in
from archive_indexer.search.query import Token
from archive_indexer.search.tables import ALL_FIELDS
from archive_indexer.search.varints import PAGE_SHIFT


@dataclass(frozen=True)
class Field:
    weight: float
    #: BM25's k1 and b: how slowly repeats stop counting, and how much a long field is discounted.
    k1: float = 1.2
    b: float = 0.75


@dataclass(frozen=True)
class Weights:
    fields: Mapping[str, Field] = field(
        default_factory=lambda: {
            "body": Field(1.0),
            "heading": Field(0.4),
            "title": Field(0.6),
            "alias": Field(0.3, b=0.3),
            "anchor": Field(0.3, b=0.3),
        }
    )
    #: For words that stand as in the query, and for those within `window` positions, per table of postings.
    adjacent: tuple[float, float] = (0.4, 0.3)
    near: tuple[float, float] = (0.2, 0.1)
    window: int = 6
    #: The best ranked page's relevance counts this much more than the last page's.
    static: float = 0.15

    @property
    def most(self) -> float:
        """What no page's relevance reaches, with the terms' weights summing to 1."""
        parts = [each.weight for each in self.fields.values()] + [*self.adjacent, *self.near]
        return sum(parts) * (1 + self.static)


class Scorer:
    """Scores pages for a list of words. Every part is a share of the most that a page could get."""

    def __init__(self, matcher: Matcher, words: Sequence[Token], weights: Weights) -> None:
        self._matcher, self._words, self._weights = matcher, words, weights
        collection = matcher.collection
        #: How many of the distinct terms each page has.
        self.matched = np.zeros(collection.size, np.int8)
        idf = {}
        for term in dict.fromkeys(word.term for word in words):
            has_term = matcher.having((Token(term, 0),))
            self.matched += has_term
            if pages := np.count_nonzero(has_term):
                idf[term] = math.log(1 + (collection.pages - pages + 0.5) / (pages + 0.5))
        self._shares = {term: value / sum(idf.values()) / weights.most for term, value in idf.items()}

    def bm25(self) -> Any:
        """For every page."""
        total = np.zeros(self._matcher.collection.size, np.float32)
        for term, share in self._shares.items():
            for name, docs, counts in self._fields(term):
                rows = slice(None) if name == "body" else np.flatnonzero(counts)
                total[docs[rows]] += share * self._saturated(name, docs[rows], counts[rows])
        return total

    def bm25_by_field(self, pages: Any) -> dict[str, Any]:
        """For some ascending doc ids."""
        parts = {name: np.zeros(len(pages)) for name in ALL_FIELDS}
        for term, share in self._shares.items():
            for name, docs, counts in self._fields(term):
                rows, present = rows_in(docs, pages)
                parts[name][present] += share * self._saturated(name, docs[rows], counts[rows])
        return parts

    def proximity(self, pages: Any) -> Any:
        """For some ascending doc ids. Each pair of neighbours in the query weighs as its commoner word."""
        bonus = np.zeros(len(pages))
        known = [word for word in self._words if word.term in self._shares]
        pairs = {(a.term, b.term): b.position - a.position for a, b in pairwise(known) if a.term != b.term}
        places = {
            term: [each.places(pages) for each in self._matcher.postings(term)]
            for pair in pairs
            for term in pair
        }
        for (first, second), distance in pairs.items():
            share = min(self._shares[first], self._shares[second])
            for table, (a, b) in enumerate(zip(places[first], places[second], strict=True)):
                adjacent = a[rows_in(b, a + distance)[1]]
                near = a[
                    b.searchsorted(a - self._weights.window)
                    < b.searchsorted(a + self._weights.window, "right")
                ]
                for found, weight in ((adjacent, self._weights.adjacent), (near, self._weights.near)):
                    counts = np.bincount(found >> PAGE_SHIFT, minlength=len(pages))
                    bonus += share * weight[table] * counts / (counts + 1)
        return bonus

    def _fields(self, term: str) -> list[tuple[str, Any, Any]]:
        columns = [(each.docs, counts) for each in self._matcher.postings(term) for counts in each.counts]
        return [(name, *column) for name, column in zip(ALL_FIELDS, columns, strict=True)]

    def _saturated(self, name: str, docs: Any, counts: Any) -> Any:
        rule, counts = self._weights.fields[name], counts.astype(np.float32)
        lengths = self._matcher.collection.relative_lengths[name][docs]
        return rule.weight * counts / (counts + rule.k1 * (1 - rule.b + rule.b * lengths))
