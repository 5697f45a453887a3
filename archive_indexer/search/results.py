"""The rows that a search returns, each with the passage of its text that best answers the query."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from archive_indexer.search.collection import Collection
from archive_indexer.search.names import Wanted, completed_pages, completions
from archive_indexer.search.postings import INFOBOX_START
from archive_indexer.search.query import parse_query
from archive_indexer.search.searcher import PARTS, Found, Match, Request, Searcher
from archive_indexer.search.sections import section_at
from archive_indexer.search.snippets import LONGEST_SNIPPET, locate, snippet
from archive_indexer.search.sorted_table import SortedTable
from archive_indexer.search.tables import DEPARTURES, DOCS

COLUMNS = {
    "url": pa.string(),
    "title": pa.string(),
    "score": pa.float64(),
    "snippet": pa.string(),
    "rank": pa.int64(),
    "doc_id": pa.int64(),
}
#: These come after `completion` and `explain`, which had their places first.
LATER_COLUMNS = {
    "key": pa.string(),
    "section": pa.string(),
    "section_url": pa.string(),
    "gone_at": pa.timestamp("us"),
    "corrected": pa.string(),
    "duplicates": pa.int64(),
}

#: Short texts are worked on together, up to about this size.
BATCH_BYTES = 256 << 10


@cache
def result_type(prefix: bool, explain: bool) -> pa.StructType:
    parts = {"explain": pa.struct(dict.fromkeys(PARTS, pa.float64()))} if explain else {}
    return pa.struct(COLUMNS | ({"completion": pa.string()} if prefix else parts) | LATER_COLUMNS)


def search_rows(searcher: Searcher, request: Request, found: Found | None = None) -> list[dict[str, Any]]:
    """`found` is what the request finds, if that is known."""
    matches, corrected = found or searcher.find(request)
    extras = [
        {"score": each.score} | ({"explain": each.explanation} if request.explain else {}) for each in matches
    ]
    return _rows(searcher.collection, matches, extras, corrected)


def completion_rows(searcher: Searcher, request: Request) -> list[dict[str, Any]]:
    """The score is the page's static one."""
    query, order = parse_query(request.text), searcher.collection.order
    start = query.plain if query.sites or query.other_sites else request.text
    allowed = searcher.on_sites(query, request.allowed)
    wanted = Wanted(allowed, request.offset + request.n, searcher.groups(request))
    found = completions(searcher.collection, start, wanted)[request.offset :]
    matches = [Match(each.doc_id) for each in found]
    if wanted.groups and matches:
        docs = np.unique(completed_pages(searcher.collection, start))
        groups = wanted.groups.standing[docs if allowed is None else docs[allowed[docs]]]
        for match in matches:
            match.duplicates = max(
                0, int(np.count_nonzero(groups == wanted.groups.standing[match.doc_id])) - 1
            )
    extras = [
        {"score": float(order.scores[order.ranks[each.doc_id] - 1]), "completion": each.title}
        for each in found
    ]
    return _rows(searcher.collection, matches, extras, None)


def _rows(
    collection: Collection, matches: Sequence[Match], extras: Sequence[dict[str, Any]], corrected: str | None
) -> list[dict[str, Any]]:
    rows = {}
    docs, pages, texts = (collection.tables[name] for name in (DOCS, "pages", "texts"))
    # In the order of the tables, so that no row group is read twice.
    for match, (text, *anchors), (start, end) in _located(texts, sorted(matches, key=attrgetter("doc_id"))):
        group, at = docs.place(match.doc_id)
        urls, titles = docs.read(group, "url", "title")
        url, title = (
            urls.strings.row(at).decode(),
            titles.strings.row(at).decode() or titles.array[at].as_py(),
        )
        group, at = pages.place(rank := int(collection.order.ranks[match.doc_id]))
        keys, sources = pages.read(group, "key", "source")
        is_wiki = sources.strings.row(sources.numbers[at]) == b"mediawiki"
        section: tuple[str | None, str] = None, url
        if _is_in_text(match):
            section = section_at(text, start, url, is_wiki, b"".join(anchors) or None)
        gone_at = None if is_wiki else _gone_at(collection, match.doc_id, rank)
        rows[match.doc_id] = (
            {
                "url": url,
                "title": title,
                "score": None,
                "snippet": _infobox_snippet(collection, match) or snippet(text, start, end),
                "rank": rank,
                "doc_id": match.doc_id,
            },
            {
                "key": keys.strings.row(at).decode(),
                "section": section[0],
                "section_url": section[1],
                "gone_at": gone_at,
                "corrected": corrected,
                "duplicates": match.duplicates,
            },
        )
    return [
        rows[match.doc_id][0] | extra | rows[match.doc_id][1]
        for match, extra in zip(matches, extras, strict=True)
    ]


def _is_in_text(match: Match) -> bool:
    return match.passage is not None and match.passage[0] < INFOBOX_START


def _infobox_snippet(collection: Collection, match: Match) -> str | None:
    """The fields that hold the passage, each as `field: value`, if it lies in an infobox."""
    if match.passage is None or _is_in_text(match):
        return None
    table, doc_id = collection.tables["infoboxes"], match.doc_id
    [group] = table.groups(doc_id, doc_id)
    ids, fields, column = table.read(group, "doc_id", "field", "value")
    rows = range(bisect_left(ids.numbers, doc_id), bisect_right(ids.numbers, doc_id))
    values = [column.strings.row(row) for row in rows]
    first, last = (position - INFOBOX_START for position in match.passage)
    [(start, end)] = locate([b"\n".join(values)], [(first, last)])
    offsets = accumulate((len(value) + 1 for value in values), initial=0)
    return "; ".join(
        f"{fields.strings.row(row).decode()}: {snippet(value, max(start - at, 0), min(end - at, len(value)))}"
        for row, value, at in zip(rows, values, offsets, strict=False)
        if at < end and start < at + len(value)
    )[:LONGEST_SNIPPET]


def _gone_at(collection: Collection, doc_id: int, rank: int) -> datetime | None:
    """A hit's link is followed today, so it also tells of what happened after --as-of."""
    name, key = (DEPARTURES, doc_id) if DEPARTURES in collection.tables else ("pages", rank)
    group, at = collection.tables[name].place(key)
    gone_at: datetime | None = collection.tables[name].read(group, "gone_at")[0].array[at].as_py()
    return gone_at


def _located(texts: SortedTable, matches: Sequence[Match]) -> Iterator[tuple[Match, list[bytes], list[int]]]:
    """Each with its text, any anchors and the bytes of its passage, or else with its summary."""
    first, batch, size = 0, [], 0
    names = [name for name in ("text", "anchors") if name in texts.names]
    whole = texts.string_rows([match.doc_id for match in matches if _is_in_text(match)], *names)
    summaries = texts.string_rows([match.doc_id for match in matches if not _is_in_text(match)], "summary")
    for end, match in enumerate(matches, 1):
        batch.append(next(whole if _is_in_text(match) else summaries))
        size += len(batch[-1][0])
        if size >= BATCH_BYTES or end == len(matches):
            some = matches[first:end]
            passages = [each.passage if each.passage and _is_in_text(each) else (-1, -1) for each in some]
            yield from zip(some, batch, locate([row[0] for row in batch], passages), strict=True)
            first, batch, size = end, [], 0
