"""Finds pages by the words of their titles and aliases, which needs none of the search tables."""

from typing import Any

from archive_indexer.query.database import Database, require_unicode
from archive_indexer.query.listings import checked_count, checked_offset, page_filter
from archive_indexer.query.topics import Topic

#: Each word is one more test of every title.
_MOST_WORDS = 16

_QUERY = """
    WITH names AS (
        SELECT doc_id, lower(strip_accents(name)) AS name, lower(strip_accents($whole)) AS whole
        FROM (
            SELECT doc_id, coalesce(title, url) AS name FROM pages
            UNION ALL SELECT doc_id, title FROM redirects
        )
    ), named AS (
        SELECT doc_id, max((name = whole)::INTEGER + starts_with(name, whole)::INTEGER) AS closeness
        FROM names WHERE {has_words} GROUP BY doc_id
    )
    SELECT url, title, rank, doc_id, key, gone_at FROM pages JOIN named USING (doc_id)
    WHERE {condition} ORDER BY closeness DESC, rank LIMIT $n OFFSET $offset"""


def find_titles(
    database: Database, text: str, n: int, offset: int, category: Topic | None, host: str | None
) -> list[dict[str, Any]]:
    require_unicode(text)
    condition, values = page_filter(database, None, category, host)
    words = {f"word{number}": word for number, word in enumerate(text.split()[:_MOST_WORDS])}
    has_words = " AND ".join(f"contains(name, lower(strip_accents(${name})))" for name in words)
    return database.rows(
        _QUERY.format(has_words=has_words or "false", condition=condition),
        whole=" ".join(text.split()),
        n=checked_count(n),
        offset=checked_offset(offset),
        **values,
        **words,
    )
