"""What a list shows of a page that no query has found: the start of its text, and its language."""

from collections.abc import Sequence
from typing import Any

from archive_indexer.errors import PageNotFound
from archive_indexer.search.collection import Collection
from archive_indexer.search.results import snippet


def previews(collection: Collection, doc_ids: Sequence[int]) -> list[dict[str, Any]]:
    ranks, pages = collection.order.ranks, collection.tables["pages"]
    # In the order of the texts, so that no row group is read twice.
    docs, found = sorted(set(doc_ids)), {}
    if unknown := [doc for doc in docs if not (0 <= doc < len(ranks) and ranks[doc])]:
        raise PageNotFound(f"No page has the doc_id {unknown[0]}.")
    for doc, summary in zip(docs, collection.tables["texts"].strings(docs, "summary"), strict=True):
        group, at = pages.place(int(ranks[doc]))
        language = pages.read(group, "language")[0].array[at].as_py()
        found[doc] = {"snippet": snippet(summary, 0, 0), "language": language}
    return [dict(found[doc]) for doc in doc_ids]
