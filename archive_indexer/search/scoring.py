"""How well a page matches: BM25F over its fields, for the pages that can still be among the best."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_indexer.search.collection import BEST_STANDING, Collection, Order
from archive_indexer.search.nearness import FIRST, LAST, nearness_in
from archive_indexer.search.postings import (
    CANDIDATES,
    IS_CLOSED,
    TOUCHED,
    Pages,
    Tally,
    Word,
)
from archive_indexer.search.query import Role, Token
from archive_indexer.search.sorted_table import joined
from archive_indexer.search.tables import ALL_FIELDS, FIELDS, LENGTHS
from archive_indexer.search.weights import UNIT, WHOLE, Weights
from archive_scanners.native import Ints, Ints32, Text, kernel, new_ints, routine

#: Where a word stands is ignored if it is on more than this share of the pages, unless it is the rarest.
#: It would add next to nothing to a score, and its positions would be most of what the query reads.
COMMON_SHARE = 0.5
#: For the same reasons, such a word is left out altogether if that is more pages than this.
MANY_PAGES = 1_000_000
#: A root or a character of a longer word says little, and is not sought if it is on more pages than this.
MOST_HINT_PAGES = 50_000
_STANDING_BITS, _UNIT_BITS = BEST_STANDING.bit_length() - 1, UNIT.bit_length() - 1


def field_factors(collection: Collection, weights: Weights) -> Any:
    """For each field and page, what one occurrence adds: the field's weight, discounted for its length."""
    names = [name for table in collection.postings for name in FIELDS[table]]
    factors, table = np.zeros((len(names), collection.size), np.int32), collection.tables[LENGTHS]
    doc_ids = joined(table.columns("doc_id")[0])
    for name, row in zip(names, factors, strict=True):
        lengths, (weight, b) = joined(table.columns(name)[0]), getattr(weights, name)
        relative = lengths.astype(np.float32) * np.float32(np.count_nonzero(lengths) / max(1, lengths.sum()))
        row[doc_ids] = np.ceil(weight * UNIT / np.maximum(1 - b + b * relative, 0.01))
    # Arrow would keep what reading these columns took, which in a large index is more than the factors.
    pa.default_memory_pool().release_unused()
    return factors


class Sought(NamedTuple):
    token: Token
    word: Word
    is_corrected: bool = False


class Scorer:
    """Scores pages for the words of one alternative."""

    def __init__(
        self, sought: Sequence[Sought], pages: Pages, tally: Tally, order: Order, weights: Weights
    ) -> None:
        self._pages, self._tally, self._order, self._weights = pages, tally, order, weights
        total, worth = len(order.doc_ids), dict[Word, float]()
        self._sought = _worth_seeking(sought, total)
        kinds = {Role.JOINED: weights.joined, Role.CHARACTER: weights.character, Role.ROOT: weights.root}
        fragments = {token.position - back for token, _, _ in self._sought for back in range(token.fragments)}
        for token, word, is_corrected in self._sought:
            kind = kinds.get(token.role, weights.fragment if token.position in fragments else 1)
            kind = 1 if token.fragments else kind
            idf = math.log(1 + (total - word.pages + 0.5) / (word.pages + 0.5))
            worth[word] = worth.get(word, 0) + idf * kind * (weights.corrected if is_corrected else 1)
        scale = WHOLE / weights.most / (sum(worth.values()) or 1)
        #: These only add to pages that another word has found, if one has.
        self._hints = set(worth) - {word for token, word, _ in self._sought if not token.is_hint}
        #: What each word can add to BM25, the most first.
        self._shares = {
            word: max(1, int(worth[word] * scale))
            for word in sorted(worth, key=lambda word: (word in self._hints, -worth[word]))
        }

    @property
    def finding_words(self) -> list[Word]:
        """Those that make a page a match."""
        return [word for word in self._shares if word not in self._hints] or list(self._shares)

    def best(self, allowed: Any, most: int, is_copy: Any = b"") -> tuple[Any, Any]:
        """The `most` best pages before nearness, with those that tie with the last, and their relevance.

        The rarest words come first. Once the rest could lift no further page among the best, they are looked
        up only for the pages that still have a chance. Copies do not count towards the `most`.
        """
        tally, weights = self._tally, self._weights
        pages = self._pages if allowed is None else self._pages.only(allowed)
        bounds = [share + 1 for share in self._shares.values()]
        heap, candidates = new_ints(min(most, len(tally.scores))), np.asarray(tally.candidates)
        within = (
            np.flatnonzero(allowed)
            if allowed is not None and any(word.has_many_pieces for word in self._shares)
            else None
        )
        remaining = total = sum(bounds)
        for (word, share), bound in zip(self._shares.items(), bounds, strict=True):
            if word in self._hints and len(self._hints) < len(self._shares):
                tally.state[IS_CLOSED] = 1
            if tally.state[IS_CLOSED] and (word.has_many_pieces or word.is_sparse(tally.state[CANDIDATES])):
                within = np.sort(candidates[: tally.state[CANDIDATES]]).astype(np.int64)
            word.count(pages, tally, within)
            remaining -= bound
            add_word(tally, share, int(weights.k1 * UNIT))
            if 2 * remaining < total:
                prune(tally, self._order.standing, int(weights.static * UNIT), remaining, heap, is_copy)
        docs, scores = (
            np.sort(candidates[: tally.state[CANDIDATES]]).astype(np.int64),
            np.asarray(tally.scores),
        )
        relevance = scores[docs].astype(np.int64)
        scores[docs] = tally.state[CANDIDATES] = tally.state[IS_CLOSED] = 0
        return docs, relevance

    def static(self, docs: Any, relevance: Any) -> Any:
        """What the pages' standing adds to their relevance."""
        return (
            relevance * self._order.standing[docs] // BEST_STANDING * int(self._weights.static * UNIT) // UNIT
        )

    def parts(self, docs: Any, relevance: Any) -> dict[str, Any]:
        """Divides the relevance of ascending docs. A word's score goes to the fields as its count does."""
        allowed = np.zeros(len(self._tally.scores), bool)
        allowed[docs] = True
        pages, counted = self._pages.only(allowed), np.asarray(self._tally.counts)
        fields = np.zeros((len(ALL_FIELDS), len(docs)))
        for word, share in self._shares.items():
            counts = np.zeros_like(fields)
            for field, row in zip(ALL_FIELDS, counts, strict=True):
                word.count(pages, self._tally, docs, field)
                row[:], counted[docs], self._tally.state[TOUCHED] = counted[docs], 0, 0
            fields += share * counts / (counts.sum(axis=0) + self._weights.k1 * UNIT)
        whole = fields.astype(np.int64)
        whole[fields.argmax(axis=0), np.arange(len(docs))] += relevance - whole.sum(axis=0)
        return dict(zip(ALL_FIELDS, whole, strict=True))

    def nearness(self, docs: Any, every_word: bool = False) -> Any:
        """Per ascending doc: the fields of NEARNESS. Without `every_word`, the commonest are passed over."""
        placed = [each for each in self._sought if every_word or each.word not in self._hints]
        rarest = min((each.word.pages for each in placed), default=0)
        limit = max(len(self._order.doc_ids) * (1 if every_word else COMMON_SHARE), rarest)
        words = [(token, word) for token, word, _ in placed if word.pages <= limit]
        return nearness_in(docs, words, self._shares, self._pages, self._weights)

    def passage(self, doc: int) -> tuple[int, int] | None:
        """The first and last position of the passage of a page that best answers the query."""
        nearest = (self.nearness(np.array([doc]), every_word)[0].tolist() for every_word in (False, True))
        return next(((near[FIRST], near[LAST]) for near in nearest if near[FIRST] >= 0), None)


def _worth_seeking(sought: Sequence[Sought], total: int) -> list[Sought]:
    present = [
        each for each in sought if 0 < each.word.pages <= (MOST_HINT_PAGES if each.token.is_hint else total)
    ]
    rarest = min((each.word.pages for each in present if not each.token.is_hint), default=0)
    return [each for each in present if each.word.pages <= max(COMMON_SHARE * total, MANY_PAGES, rarest)]


@kernel
def add_word(tally: Tally, share: int, k1: int) -> int:
    """Turns the counts of one word into scores."""
    candidates = tally.state[CANDIDATES]
    for at in range(tally.state[TOUCHED]):
        doc = tally.touched[at]
        count, tally.counts[doc] = tally.counts[doc], 0
        tally.candidates[candidates] = doc
        candidates += tally.scores[doc] == 0
        tally.scores[doc] += share * count // (count + k1) + 1
    tally.state[TOUCHED], tally.state[CANDIDATES] = 0, candidates
    return candidates


@routine
def _boosted(relevance: int, standing: int, static: int) -> int:
    # Shifts, since a division that rounds down takes several more steps.
    return relevance + ((relevance * standing >> _STANDING_BITS) * static >> _UNIT_BITS)


@kernel
def prune(tally: Tally, standing: Ints32, static: int, remaining: int, heap: Ints, is_copy: Text) -> int:
    """Closes the tally if `remaining` more can lift no new page among the best `len(heap)`.

    It then drops the candidates that cannot get there either. `is_copy` may be empty.
    """
    count = tally.state[CANDIDATES]
    if count < len(heap):
        return count
    for at in range(len(heap)):
        heap[at] = 0
    for at in range(count):
        doc = tally.candidates[at]
        score = _boosted(tally.scores[doc], standing[doc], static)
        if score > heap[0] and not (len(is_copy) and is_copy[doc]):
            _replace_least(heap, score)
    if _boosted(remaining, BEST_STANDING, static) >= heap[0] and not tally.state[IS_CLOSED]:
        return count
    kept, least = 0, heap[0]
    for at in range(count):
        doc = tally.candidates[at]
        stays = _boosted(tally.scores[doc] + remaining, standing[doc], static) >= least
        tally.candidates[kept] = doc
        tally.scores[doc] *= stays
        kept += stays
    tally.state[CANDIDATES], tally.state[IS_CLOSED] = kept, 1
    return kept


@routine
def _replace_least(heap: Ints, value: int) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= value:
            break
        heap[at], at = heap[child], child
    heap[at] = value
