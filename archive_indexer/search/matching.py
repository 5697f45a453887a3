"""Which pages a query admits."""

from collections.abc import Sequence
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
            docs = reduce(_common, sorted((each.docs for each in lists), key=len))
            for start in range(0, len(docs), PAGES_AT_ONCE):
                found[_in_order(phrase, lists, docs[start : start + PAGES_AT_ONCE])] = True
        return found


def _common(few: Any, many: Any) -> Any:
    return few[rows_in(many, few)[1]]


def _in_order(phrase: Phrase, lists: Sequence[Postings], docs: Any) -> Any:
    if len(phrase) == 1:
        return docs
    starts = (each.places(docs) - token.position for token, each in zip(phrase, lists, strict=True))
    return docs[(reduce(_common, starts) + phrase[0].position) >> PAGE_SHIFT]
