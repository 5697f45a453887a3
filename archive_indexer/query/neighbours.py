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
    [pages] = _named(
        database, _linked_ranks(database, page, direction, checked_count(n), checked_offset(offset))
    )
    return pages


def best_linked(
    database: Database, page: dict[str, Any], n: int
) -> tuple[list[LinkedPage], list[LinkedPage] | None]:
    """The best that link to it, and those that it links to unless listing them would mean a wait."""
    is_quick = page["outlinks"] == 0 or database.manifest.counts.get("links", 0) <= MOST_LINKS_READ
    targets = _linked_ranks(database, page, "out", n, 0) if is_quick else []
    inward, outward = _named(database, _linked_ranks(database, page, "in", n, 0), targets)
    return inward, outward if is_quick else None


def best_pages(database: Database, doc_ids: list[int], n: int) -> list[LinkedPage]:
    return _named(database, _ranks(database, "$ids", n, 0, ids=doc_ids))[0] if doc_ids else []


def _linked_ranks(
    database: Database, page: dict[str, Any], direction: Direction, n: int, offset: int
) -> list[int]:
    if page[f"{direction}links"] == 0 or not database.has("links"):
        return []
    own, other = ("dst", "src") if direction == "in" else ("src", "dst")
    return _ranks(database, f"(SELECT {other} FROM links WHERE {own} = $id)", n, offset, id=page["doc_id"])


def _ranks(database: Database, doc_ids: str, n: int, offset: int, **values: Any) -> list[int]:
    query = f"SELECT rank FROM pages WHERE doc_id IN {doc_ids} ORDER BY rank LIMIT $n OFFSET $skipped"
    return [row["rank"] for row in database.rows(query, n=n, skipped=offset, **values)]


def _named(database: Database, *lists: list[int]) -> list[list[LinkedPage]]:
    """The pages of each list of ranks. `pages` is sorted by rank, so only a few row groups are read, once."""
    wanted = ", ".join(str(rank) for ranks in lists for rank in ranks)
    rows = (
        database.rows(f"SELECT rank, title, url, key FROM pages WHERE rank IN ({wanted})") if wanted else []
    )
    pages = {row["rank"]: LinkedPage(**row) for row in rows}
    return [[pages[rank] for rank in ranks] for ranks in lists]
