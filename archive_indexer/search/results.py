"""The rows that a search returns."""

from typing import Any

import pyarrow as pa

from archive_indexer.search.collection import Collection
from archive_indexer.search.names import completions
from archive_indexer.search.query import parse_query
from archive_indexer.search.scoring import Weights
from archive_indexer.search.searcher import PARTS, find, on_sites
from archive_indexer.search.snippets import snippets, term_hashes

COLUMNS = {
    "url": pa.string(),
    "title": pa.string(),
    "score": pa.float64(),
    "snippet": pa.string(),
    "rank": pa.int64(),
    "doc_id": pa.int64(),
}
#: Per doc id: the URL, the title and the snippet.
Described = dict[int, tuple[str, str, str]]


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
    pages = _describe(collection, [match.doc_id for match in matches], term_hashes(query.plain))
    return [
        _row(collection, match.doc_id, match.score, pages) | ({"explain": match.parts} if explain else {})
        for match in matches
    ]


def completion_rows(collection: Collection, text: str, n: int) -> list[dict[str, Any]]:
    """The score is the page's static one."""
    query = parse_query(text, False)
    start = query.plain if query.sites or query.other_sites else text
    found = completions(collection, start, on_sites(collection, query), n)
    pages = _describe(collection, [named.doc_id for named in found], term_hashes(""))
    return [
        _row(collection, named.doc_id, collection.score(named.doc_id), pages) | {"completion": named.title}
        for named in found
    ]


def _describe(collection: Collection, doc_ids: list[int], hashes: Any) -> Described:
    """In the order of the tables, so that no row group is read twice."""
    doc_ids = sorted(doc_ids)
    texts = collection.texts.values(doc_ids, "text" if len(hashes) else "summary")
    shown = snippets((text.as_buffer().to_pybytes() for (text,) in texts), hashes)
    addresses = collection.docs.values(doc_ids, "url", "title")
    return {
        doc_id: (url.as_py(), title.as_py(), snippet)
        for doc_id, (url, title), snippet in zip(doc_ids, addresses, shown, strict=True)
    }


def _row(collection: Collection, doc_id: int, score: float, pages: Described) -> dict[str, Any]:
    url, title, snippet = pages[doc_id]
    rank = int(collection.ranks[doc_id])
    return dict(zip(COLUMNS, (url, title, score, snippet, rank, doc_id), strict=True))
