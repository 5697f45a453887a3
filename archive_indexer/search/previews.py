"""What a list shows of a page that no query has found: the start of its text, and its language."""

import sys
from collections.abc import Sequence
from typing import Any

from archive_indexer.errors import PageNotFound
from archive_indexer.search.collection import Collection
from archive_indexer.search.kept import Kept
from archive_indexer.search.snippets import snippet

#: What Python needs to keep one start besides its characters.
_OVERHEAD = 200


class Previews:
    """The starts are kept, since the same well ranked pages are among the hits of many queries."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._kept = collection, Kept[str]()

    def rows(self, doc_ids: Sequence[int], snippets: bool) -> list[dict[str, Any]]:
        ranks = self._collection.order.ranks
        if unknown := [doc for doc in doc_ids if not (0 <= doc < len(ranks) and ranks[doc])]:
            raise PageNotFound(f"No page has the doc_id {min(unknown)}.")
        starts = self.starts(doc_ids) if snippets else dict.fromkeys(doc_ids, "")
        return [
            {"snippet": starts[doc], "language": self._collection.label(doc, "language")} for doc in doc_ids
        ]

    def starts(self, doc_ids: Sequence[int]) -> dict[int, str]:
        found = {doc: start for doc in doc_ids if (start := self._kept.get(doc)) is not None}
        # In the order of the texts, so that no row group is read twice.
        docs = sorted(set(doc_ids) - found.keys())
        for doc, summary in zip(docs, self._collection.tables["texts"].strings(docs, "summary"), strict=True):
            start = found[doc] = snippet(summary, 0, 0)
            self._kept.put(doc, start, sys.getsizeof(start) + _OVERHEAD)
        return found
