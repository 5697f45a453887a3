"""Which pages a query admits."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np

from archive_indexer.search.collection import Collection
from archive_indexer.search.postings import Postings, rows_in
from archive_indexer.search.query import Alternative, Phrase
from archive_indexer.search.varints import PAGE_SHIFT

#: A phrase is checked in this many pages at a time, which bounds the positions in memory.
PAGES_AT_ONCE = 50_000


class Matcher:
    """Serves one query, and reads each term's postings once."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.postings = cache(collection.postings)

    def admitted(self, alternative: Alternative) -> Any:
        """Whether each page meets the alternative's conditions. It need not have any of its words."""
        admitted = np.ones(self.collection.size, bool)
        for phrase in alternative.required:
            admitted &= self.having(phrase)
        for phrase in alternative.excluded:
            admitted &= ~self.having(phrase)
        return admitted

    def having(self, phrase: Phrase) -> Any:
        found = np.zeros(self.collection.size, bool)
        for lists in zip(*(self.postings(token.term) for token in phrase), strict=True):
            docs = _common(each.docs for each in lists)
            if len(phrase) == 1:
                found[docs] = True
                continue
            for start in range(0, len(docs), PAGES_AT_ONCE):
                found[_in_order(phrase, lists, docs[start : start + PAGES_AT_ONCE])] = True
        return found


def phrase_starts(phrase: Phrase, places: Sequence[Any]) -> Any:
    """The places of the phrase's first term that the others follow, given the places of each."""
    shifted = (
        each - (token.position - phrase[0].position) for token, each in zip(phrase, places, strict=True)
    )
    return _common(shifted)


def _common(lists: Iterable[Any]) -> Any:
    return reduce(lambda few, many: few[rows_in(many, few)[1]], sorted(lists, key=len))


def _in_order(phrase: Phrase, lists: Sequence[Postings], docs: Any) -> Any:
    return docs[phrase_starts(phrase, [each.places(docs) for each in lists]) >> PAGE_SHIFT]
