"""The rows that a search returns."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from archive_indexer.search.collection import Collection
from archive_indexer.search.names import completions
from archive_indexer.search.query import parse_query
from archive_indexer.search.scoring import Weights
from archive_indexer.search.searcher import PARTS, find, on_sites
from archive_indexer.search.snippets import snippet, term_hashes

COLUMNS = {
    "url": pa.string(),
    "title": pa.string(),
    "score": pa.float64(),
    "snippet": pa.string(),
    "rank": pa.int64(),
    "doc_id": pa.int64(),
}


def result_schema(prefix: bool, explain: bool) -> pa.Schema:
    if prefix:
        return pa.schema(COLUMNS | {"completion": pa.string()})
    return pa.schema(
        COLUMNS | ({"explain": pa.struct(dict.fromkeys(PARTS, pa.float64()))} if explain else {})
    )


def search_rows(
    collection: Collection, text: str, n: int, require_all: bool, explain: bool
) -> list[dict[str, Any]]:
    matches, query = find(collection, text, n, require_all, Weights())
    hashes = term_hashes(query.plain)
    return [
        _row(collection, match.doc_id, match.score, hashes) | ({"explain": match.parts} if explain else {})
        for match in matches
    ]


def completion_rows(collection: Collection, text: str, n: int) -> list[dict[str, Any]]:
    """The score is the page's static one."""
    query = parse_query(text, False)
    start = query.plain if query.sites or query.other_sites else text
    found = completions(collection, start, on_sites(collection, query), n)
    return [
        _row(collection, named.doc_id, collection.score(named.doc_id), []) | {"completion": named.title}
        for named in found
    ]


def _row(collection: Collection, doc_id: int, score: float, hashes: Sequence[int]) -> dict[str, Any]:
    url, title = collection.docs.row(doc_id, "url", "title")
    (text,) = collection.texts.row(doc_id, "text" if len(hashes) else "summary")
    shown = snippet(text.encode(), hashes)
    return {
        "url": url,
        "title": title,
        "score": score,
        "snippet": shown,
        "rank": int(collection.ranks[doc_id]),
        "doc_id": doc_id,
    }
