"""Answers queries from the search tables: which pages a query admits, and which of them are best."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.collection import Collection, Order
from archive_indexer.search.corrections import find_corrections
from archive_indexer.search.duplicates import Groups
from archive_indexer.search.highlights import Highlighter
from archive_indexer.search.names import Wanted, name_tiers
from archive_indexer.search.nearness import COVERAGE, FIRST, LAST, PROXIMITY
from archive_indexer.search.posting_rows import Postings
from archive_indexer.search.postings import (
    PAGES_AT_ONCE,
    TOUCHED,
    Pages,
    Tally,
    Word,
    find_phrase,
    new_tally,
)
from archive_indexer.search.previews import Previews
from archive_indexer.search.query import Alternative, Phrase, Query, parse_query, with_words_replaced
from archive_indexer.search.scoring import Scorer, Sought, field_factors
from archive_indexer.search.tables import ALL_FIELDS
from archive_indexer.search.vocabulary import Vocabulary
from archive_indexer.search.weights import WHOLE, Weights
from archive_indexer.spellings import host_spellings
from archive_scanners.native import new_bytes, new_ints, pinned
from archive_scanners.native.columns import offsets_of

#: Nearness is worked out for this many of the best pages, however many are asked for, so that a longer list
#: starts with the shorter one.
RERANKED = 50
PARTS = ("exact", "words", *ALL_FIELDS, "proximity", "static")


@dataclass(frozen=True)
class Request:
    text: str
    n: int = 10
    offset: int = 0
    require_all: bool = False
    exact: bool = False
    explain: bool = False
    #: Whether each doc id passes the filters, or None if all do.
    allowed: Any = None
    #: In place of the index's.
    order: Order | None = None
    keep_duplicates: bool = False


@dataclass
class Match:
    doc_id: int
    #: Out of WHOLE, before any tier of an exact name.
    relevance: int = 0
    #: The first and last position of the passage that best answers the query.
    passage: tuple[int, int] | None = None
    #: Under `explain`, what adds up to the relevance.
    parts: dict[str, int] = field(default_factory=dict)
    tier: int = 0
    #: The other pages of its group that match too, and are not shown.
    duplicates: int = 0

    @property
    def score(self) -> float:
        return self.tier + self.relevance / WHOLE

    @property
    def explanation(self) -> dict[str, float]:
        return {name: self.parts.get(name, 0) / WHOLE for name in PARTS} | {"exact": float(self.tier)}


class Found(NamedTuple):
    matches: list[Match]
    #: The query as it was searched, if a word of it was replaced.
    corrected: str | None


class Searcher:
    """Threads may share it, and their queries run side by side."""

    def __init__(self, collection: Collection, weights: Weights | None = None) -> None:
        weights = weights or Weights()
        self.collection, self._weights = (
            collection,
            weights._replace(static=weights.static * collection.trust),
        )
        self._postings = Postings(collection, field_factors(collection, self._weights))
        self._vocabulary = Vocabulary(self._postings, self._weights.likeness)
        self._pages = pinned(Pages(collection.languages, new_bytes(0)))
        self._tallies: list[Tally] = []
        self.previews = Previews(collection)

    def find(self, request: Request) -> Found:
        text, replacements = request.text, set[str]()
        query = parse_query(text, request.require_all, request.exact)
        if corrections := find_corrections(query, self._vocabulary):
            text, replacements = with_words_replaced(text, corrections), set(corrections.values())
            query = parse_query(text, request.require_all, request.exact)
        order, most = request.order or self.collection.order, request.offset + request.n
        allowed = self.on_sites(query, request.allowed)
        best: dict[int, Match] = {}
        groups, scorers = self.groups(request), []
        with self._tally() as tally:
            admitted = [self._admitted(each, query, allowed, tally) for each in query.alternatives]
            wanted = Wanted(allowed, most + RERANKED, groups)
            tiers = name_tiers(self.collection, text, wanted, not (query.operators or request.exact))
            if query.plain != text.strip() and len(query.alternatives) == 1:
                wanted = wanted._replace(allowed=admitted[0])
                for doc, tier in name_tiers(self.collection, query.plain, wanted, not request.exact).items():
                    tiers[doc] = max(tier, tiers.get(doc, 0))
            for alternative, own in zip(query.alternatives, admitted, strict=True):
                sought = [
                    Sought(each, self._vocabulary.word(each), each.spelled in replacements)
                    for each in alternative.words
                ]
                scorer = Scorer(sought, self._pages, tally, order, self._weights)
                scorers.append((scorer, own))
                for match in self._matches(scorer, own, list(tiers), order, request):
                    if match.doc_id not in best or match.relevance > best[match.doc_id].relevance:
                        best[match.doc_id] = match
            if query.lists_sites:
                best |= {
                    doc: Match(doc) for doc in Wanted(allowed, most, groups).among(order.doc_ids).tolist()
                }
            for doc, tier in tiers.items():
                best.setdefault(doc, Match(doc)).tier = tier
            ranked = sorted(best.values(), key=lambda match: (-match.score, order.ranks[match.doc_id]))
            if groups and ranked:
                ranked = [ranked[at] for at in groups.firsts([match.doc_id for match in ranked])]
            shown = ranked[request.offset : most]
            if groups:
                self._fold(shown, groups, scorers, allowed if query.lists_sites else None, tally)
        return Found(shown, text if corrections else None)

    def close(self) -> None:
        self._postings.close()
        self.collection.close()

    def highlighter(self, text: str, exact: bool) -> Highlighter:
        return Highlighter(parse_query(text, exact=exact), self._vocabulary, self.collection.pages)

    def groups(self, request: Request) -> Groups | None:
        """Those that the request folds."""
        return None if request.keep_duplicates else self.collection.groups

    def on_sites(self, query: Query, allowed: Any) -> Any:
        if query.sites:
            allowed = _both(allowed, self._on_any(query.sites))
        return _both(allowed, ~self._on_any(query.other_sites)) if query.other_sites else allowed

    def _on_any(self, sites: Sequence[str]) -> Any:
        return self.collection.on_hosts(
            [host for site in sites for host in host_spellings(site.lstrip("*."))]
        )

    @contextmanager
    def _tally(self) -> Iterator[Tally]:
        """A query that fails may leave its sums behind, so its tally is not used again."""
        try:
            tally = self._tallies.pop()
        except IndexError:
            tally = new_tally(self.collection.size)
        yield tally
        self._tallies.append(tally)

    def _admitted(self, alternative: Alternative, query: Query, allowed: Any, tally: Tally) -> Any:
        """Whether each page meets the alternative's conditions, or None if all do. It need have no word."""
        if 0 < len(alternative.sites) < len(query.sites):
            allowed = allowed & self._on_any(alternative.sites)
        for phrase in dict.fromkeys(alternative.required):
            allowed = self._having(phrase, allowed, tally)
        for phrase in dict.fromkeys(alternative.excluded):
            allowed = _both(allowed, ~self._having(phrase, allowed, tally))
        return allowed

    def _having(self, phrase: Phrase, allowed: Any, tally: Tally) -> Any:
        """Which of the allowed pages have it."""
        placed = [(self._vocabulary.word(token), token.position) for token in phrase.tokens]
        placed.sort(key=lambda each: each[0].pages)
        found = allowed
        for word in dict.fromkeys(word for word, _ in placed):
            found = self._having_word(word, found, tally)
        if len(placed) > 1:
            docs, found = np.flatnonzero(found), np.zeros(self.collection.size, bool)
            for start in range(0, len(docs), PAGES_AT_ONCE):
                found[_in_order(placed, docs[start : start + PAGES_AT_ONCE], self._pages)] = True
        if phrase.joined:
            found |= self._having_word(self._vocabulary.word(phrase.joined), allowed, tally)
        return found

    def _having_word(self, word: Word, allowed: Any, tally: Tally) -> Any:
        if allowed is None:
            word.count(self._pages, tally)
        else:
            word.count(
                self._pages.only(allowed),
                tally,
                np.flatnonzero(allowed) if word.has_many_pieces else None,
            )
        docs, found = np.asarray(tally.touched)[: tally.state[TOUCHED]], np.zeros(self.collection.size, bool)
        found[docs], np.asarray(tally.counts)[docs], tally.state[TOUCHED] = True, 0, 0
        return found

    def _fold(
        self, shown: list[Match], groups: Groups, scorers: list[tuple[Scorer, Any]], listed: Any, tally: Tally
    ) -> None:
        """Counts the copies that match, and shows the standing one if it has as many words as the best.

        Each scorer comes with the pages that it admits. Those in `listed` match without a word.
        """
        grouped = [(match, docs) for match in shown if len(docs := groups.members(match.doc_id)) > 1]
        if not grouped:
            return
        members = np.zeros(self.collection.size, bool)
        members[np.concatenate([docs for _, docs in grouped])] = True
        counts = np.zeros((len(scorers) + 1, len(within := np.flatnonzero(members))), np.int64)
        counts[-1] = 0 if listed is None else listed[within]
        for row, (scorer, admitted) in zip(counts, scorers, strict=False):
            for word in scorer.finding_words:
                row += self._having_word(word, _both(admitted, members), tally)[within]
        for match, docs in grouped:
            own = counts[:, within.searchsorted(docs)]
            words, is_shown = own.max(axis=0), docs == match.doc_id
            match.duplicates = int(np.count_nonzero(words[~is_shown]))
            if not is_shown[0] and words[0] >= max(1, words[is_shown][0]):
                match.doc_id, match.passage = int(docs[0]), None
                if (alternative := own[:, 0].argmax()) < len(scorers):
                    match.passage = scorers[alternative][0].passage(match.doc_id)

    def _matches(
        self, scorer: Scorer, allowed: Any, named: list[int], order: Order, request: Request
    ) -> list[Match]:
        """The best pages as far as the request goes, and the named ones."""
        most = request.offset + request.n
        groups = self.groups(request)

        def best_rows(docs: Any, scores: Any) -> Any:
            rows = np.lexsort((order.ranks[docs], -scores))
            return rows[groups.firsts(docs[rows])] if groups else rows

        docs, relevance = scorer.best(allowed, max(most, RERANKED), groups.is_copy if groups else b"")
        rows = best_rows(docs, relevance + scorer.static(docs, relevance))[: max(most, RERANKED)]
        docs, relevance, is_reranked = docs[rows], relevance[rows], np.arange(len(rows)) < RERANKED
        if others := list(set(named) - set(docs.tolist())):
            only = np.zeros(self.collection.size, bool)
            only[others] = True
            more = scorer.best(only, len(others))
            docs, relevance = np.append(docs, more[0]), np.append(relevance, more[1])
            is_reranked = np.append(is_reranked, np.ones(len(more[0]), bool))
        rows = docs.argsort()
        docs, relevance, is_reranked = docs[rows], relevance[rows], is_reranked[rows]
        is_named = np.fromiter(map(set(named).__contains__, docs.tolist()), bool, len(docs))
        nearness = scorer.nearness(docs)
        proximity, words = (nearness[:, each] * (is_reranked | is_named) for each in (PROXIMITY, COVERAGE))
        static = scorer.static(docs, relevance + proximity + words)
        total = relevance + proximity + words + static
        is_named[best_rows(docs, total)[:most]] = True
        rows = np.flatnonzero(is_named)
        if len(lacking := rows[nearness[rows, FIRST] < 0]):
            nearness[lacking] = scorer.nearness(docs[lacking], every_word=True)
        matches = [
            Match(doc, score, (near[FIRST], near[LAST]) if near[FIRST] >= 0 else None)
            for doc, score, near in zip(
                docs[rows].tolist(), total[rows].tolist(), nearness[rows].tolist(), strict=True
            )
        ]
        if request.explain and matches:
            parts = scorer.parts(docs[rows], relevance[rows]) | {
                "words": words[rows],
                "proximity": proximity[rows],
                "static": static[rows],
            }
            for row, match in enumerate(matches):
                match.parts = {name: int(column[row]) for name, column in parts.items()}
        return matches


def _both(allowed: Any, also: Any) -> Any:
    return also if allowed is None else allowed & also


def _in_order(placed: Sequence[tuple[Word, int]], docs: Any, pages: Pages) -> Any:
    """Those of the docs in which the words stand at these distances. A word that recurs is read once."""
    words = list(dict.fromkeys(word for word, _ in placed))
    lists = [np.concatenate([np.empty(0, np.int64), *word.occurrences(0, docs, pages)]) for word in words]
    for occurrences in lists:
        occurrences.sort(kind="stable")
    numbers, positions = np.array([(words.index(word), position) for word, position in placed]).T.copy()
    bounds, found = offsets_of(list(map(len, lists))), np.zeros(len(docs), bool)
    find_phrase(np.concatenate(lists), bounds, numbers, positions, new_ints(len(placed)), found)
    return docs[found]
