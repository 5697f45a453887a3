"""What a list shows of a page that no query has found: the start of its text, and its language."""

from collections.abc import Sequence
from typing import Any

from archive_indexer.errors import PageNotFound
from archive_indexer.search.collection import Collection
from archive_indexer.search.snippets import snippet


def previews(collection: Collection, doc_ids: Sequence[int], snippets: bool) -> list[dict[str, Any]]:
    ranks = collection.order.ranks
    # In the order of the texts, so that no row group is read twice.
    docs = sorted(set(doc_ids))
    if unknown := [doc for doc in docs if not (0 <= doc < len(ranks) and ranks[doc])]:
        raise PageNotFound(f"No page has the doc_id {unknown[0]}.")
    found = {doc: {"snippet": "", "language": collection.label(doc, "language")} for doc in docs}
    if snippets:
        for doc, summary in zip(docs, collection.tables["texts"].strings(docs, "summary"), strict=True):
            found[doc]["snippet"] = snippet(summary, 0, 0)
    return [dict(found[doc]) for doc in doc_ids]
