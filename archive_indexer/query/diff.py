"""What moved between two generations, and the names by which users choose them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from archive_indexer.errors import InputError
from archive_indexer.path_names import PathName
from archive_indexer.query.database import Database
from archive_indexer.query.listings import checked_count
from archive_indexer.store.generation import earlier_generations
from archive_indexer.store.layout import CURRENT, GENERATIONS, generation_ids, index_of
from archive_ranking.interrupts import interruptibly
from archive_ranking.schema import COUNTED_TABLES, TEXT_DIGESTS

if TYPE_CHECKING:
    import duckdb

#: What an edit changes. One hash stands for it all, so that the join on keys stays narrow.
_VERSION = """hash(
    title, url, length, gone_at IS NULL, digest, infobox,
    coalesce(content_digest, revision_id::VARCHAR, timestamp::VARCHAR)
)"""
_NO_DIGESTS = "(SELECT NULL::BIGINT AS doc_id, NULL::BIGINT AS digest LIMIT 0)"
_INFOBOX_DIGESTS = """(
    SELECT doc_id, bit_xor(hash(template, position, field, value)) AS infobox FROM {} GROUP BY doc_id
)"""
_NO_INFOBOXES = "(SELECT NULL::BIGINT AS doc_id, NULL::UBIGINT AS infobox LIMIT 0)"
#: Which pairs each list holds, and their order. Moves are ratios, since attention falls off with rank.
_LISTS = {
    "new": ("old_rank IS NULL", "new_rank"),
    "gone": ("new_rank IS NULL", "old_rank"),
    "edited": ("edited", "new_rank"),
    "risen": ("new_rank < old_rank", "new_rank / old_rank, new_rank"),
    "fallen": ("new_rank > old_rank", "old_rank / new_rank, old_rank"),
}

_PREVIOUS = "previous"


@dataclass(frozen=True)
class ChangedPage:
    """The names are the newest that the page had. A rank is None where the page is absent."""

    key: str
    title: str | None
    url: str
    old_rank: int | None
    new_rank: int | None
    #: The former title of a page that was renamed.
    old_title: str | None


@dataclass(frozen=True)
class RowCounts:
    """The rows of a table in two generations. None where the generation is older than the table."""

    old: int | None
    new: int | None


@dataclass(frozen=True)
class Diff:
    old_generation: str
    new_generation: str
    #: How many pages are new, gone, edited, risen and fallen. The lists hold the first few of each.
    counts: dict[str, int]
    new: list[ChangedPage]
    gone: list[ChangedPage]
    edited: list[ChangedPage]
    risen: list[ChangedPage]
    fallen: list[ChangedPage]
    #: For `infoboxes`, `external_links` and `category_parents`.
    tables: dict[str, RowCounts] = field(default_factory=dict)


def pairs_query(old: Database, new: Database, old_pages: str, new_pages: str, infoboxes: bool = False) -> str:
    """A row per key of either relation of pages, from `old` and `new`: `old_rank`, `new_rank`, `edited`.

    With `infoboxes`, a change in those alone is an edit too, if both generations have read them.
    """
    infoboxes &= all(each.has("infoboxes") and each.has("texts") for each in (old, new))
    has_digests = old.has(TEXT_DIGESTS) and new.has(TEXT_DIGESTS)

    def versions(database: Database, pages: str) -> str:
        digests = database.source(TEXT_DIGESTS) if has_digests else _NO_DIGESTS
        boxes = _INFOBOX_DIGESTS.format(database.source("infoboxes")) if infoboxes else _NO_INFOBOXES
        return f"""(
            SELECT key, rank, {_VERSION} AS version
            FROM (FROM {pages}) AS listed
            LEFT JOIN {digests} AS digests USING (doc_id) LEFT JOIN {boxes} AS boxes USING (doc_id)
        )"""

    return f"""
        SELECT earlier.rank AS old_rank, later.rank AS new_rank,
            coalesce(earlier.version <> later.version, false) AS edited
        FROM {versions(old, old_pages)} AS earlier
        FULL JOIN {versions(new, new_pages)} AS later USING (key)"""


def compare(home: Path, old: PathName | None, new: PathName | None, n: int) -> Diff:
    """`home` is an index or a generation. It is the default for `new`, and the place to look for ids."""
    n = checked_count(n)
    with (
        Database(_newer(home, new), bounded=True) as later,
        Database(locate_generation(_PREVIOUS if old is None else old, home, later.folder)) as earlier,
        later.cursor() as cursor,
    ):
        earlier.require_files()
        counts, lists = interruptibly(cursor, lambda: _compare(cursor, earlier, later, n))
        before, after = earlier.manifest, later.manifest
        tables = {name: RowCounts(before.counts.get(name), after.counts.get(name)) for name in COUNTED_TABLES}
        return Diff(before.generation, after.generation, counts, **lists, tables=tables)


def _newer(home: Path, name: PathName | None) -> Path:
    if name is None:
        return home
    return locate_generation(name, home, home / CURRENT if (home / CURRENT).exists() else home)


def _compare(
    cursor: "duckdb.DuckDBPyConnection", old: Database, new: Database, n: int
) -> tuple[dict[str, int], dict[str, list[ChangedPage]]]:
    old_pages = old.source("pages")
    cursor.execute(f"CREATE TEMP TABLE pairs AS {pairs_query(old, new, old_pages, 'pages', infoboxes=True)}")
    tallies = ", ".join(f"count(*) FILTER ({condition})" for condition, _ in _LISTS.values())
    [counts] = cursor.execute(f"SELECT {tallies} FROM pairs").fetchall()
    lists = {name: _first_pages(cursor, old_pages, *definition, n) for name, definition in _LISTS.items()}
    return dict(zip(_LISTS, counts, strict=True)), lists


def _first_pages(
    cursor: "duckdb.DuckDBPyConnection", old_pages: str, condition: str, order: str, n: int
) -> list[ChangedPage]:
    query = f"""
        WITH listed AS MATERIALIZED (FROM pairs WHERE {condition} ORDER BY {order} LIMIT $n),
        earlier AS (SELECT rank, key, title, url FROM {old_pages} SEMI JOIN listed ON rank = old_rank),
        later AS (SELECT rank, key, title, url FROM pages SEMI JOIN listed ON rank = new_rank)
        SELECT coalesce(later.key, earlier.key), if(new_rank IS NULL, earlier.title, later.title),
            coalesce(later.url, earlier.url), old_rank, new_rank,
            if(earlier.title <> later.title, earlier.title, NULL)
        FROM listed LEFT JOIN earlier ON earlier.rank = old_rank LEFT JOIN later ON later.rank = new_rank
        ORDER BY {order}"""
    return [ChangedPage(*row) for row in cursor.execute(query, {"n": n}).fetchall()]


def locate_generation(name: PathName, home: Path, later: Path) -> Path:
    """The folder for an id, `current`, `previous` or a path.

    Ids are those of `home`, an index or one of its generations. `previous` is the generation that
    came before the one in the folder `later`.
    """
    index = _index_of(home)
    if name == _PREVIOUS:
        return _before(Path(os.path.realpath(later)))
    if name == CURRENT:
        return index
    kept = generation_ids(index)
    if name in kept:
        return index / GENERATIONS / name
    if os.path.isdir(name):
        return Path(name)
    raise InputError(
        f'"{os.fspath(name)}" is no index folder, and no generation of {index}. It may have been pruned: '
        f"`scan --keep N` keeps more. Kept now: {', '.join(kept) or 'none'}."
    )


def _index_of(folder: Path) -> Path:
    return index_of(Path(os.path.realpath(folder))) or folder


def _before(generation: Path) -> Path:
    index = _index_of(generation)
    kept = generation_ids(index)
    if earlier := next(earlier_generations(index, generation.name), None):
        return index / GENERATIONS / earlier
    state = (
        f"Of the generations that {index} keeps ({', '.join(kept)}), none led to {generation.name}"
        if len(kept) > 1
        else f"{index} has only one generation"
    )
    raise InputError(
        f"{state}, so there is no previous one to compare with. A scan of changed inputs adds a "
        "generation, and `scan --keep N` sets how many stay."
    )
