"""The pages that link to a page, and those that it links to."""

from dataclasses import dataclass
from typing import Any, Literal

from archive_indexer.errors import UsageError
from archive_indexer.query.database import Database
from archive_indexer.query.listings import checked_count, checked_offset

Direction = Literal["in", "out"]

#: `links` is sorted by target, so a page's own links are spread over all of it. `show` reads no more rows.
MOST_LINKS_READ = 20_000_000


@dataclass(frozen=True)
class LinkedPage:
    rank: int
    title: str | None
    url: str
    key: str | None = None


def linked_pages(
    database: Database, page: dict[str, Any], direction: Direction, n: int, offset: int = 0
) -> list[LinkedPage]:
    """`page` is a row of `pages`."""
    if direction not in ("in", "out"):
        raise UsageError(f'The direction of links is "in" or "out", not {direction!r}.')
    n, offset = checked_count(n), checked_offset(offset)
    if page[f"{direction}links"] == 0 or not database.has("links"):
        return []
    own, other = ("dst", "src") if direction == "in" else ("src", "dst")
    linked = f"(SELECT {other} FROM links WHERE {own} = $id)"
    return best_pages(database, linked, n, offset, id=page["doc_id"])


def is_quick(database: Database, page: dict[str, Any]) -> bool:
    """Whether the page's own links can be listed without a wait."""
    return page["outlinks"] == 0 or database.manifest.counts.get("links", 0) <= MOST_LINKS_READ


def best_pages(database: Database, doc_ids: str, n: int, offset: int = 0, **values: Any) -> list[LinkedPage]:
    """Of those whose ids the SQL `doc_ids` gives."""
    # Ranks first: `pages` is sorted by them, so that names are read from a few row groups only.
    query = f"SELECT rank FROM pages WHERE doc_id IN {doc_ids} ORDER BY rank LIMIT $n OFFSET $skipped"
    ranks = [row["rank"] for row in database.rows(query, n=n, skipped=offset, **values)]
    if not ranks:
        return []
    query = (
        f"SELECT rank, title, url, key FROM pages WHERE rank IN ({', '.join(map(str, ranks))}) ORDER BY rank"
    )
    return [LinkedPage(**row) for row in database.rows(query)]
