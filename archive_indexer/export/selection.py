"""Which pages an export holds. A set of pages is the ascending array of their ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from archive_indexer.export.list_file import heading_of, read_names, readings
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database, Query
from archive_indexer.query.diff import pairs_query
from archive_indexer.query.listings import checked_count, page_filter
from archive_indexer.query.lookup import find_pages, rows_as_table
from archive_indexer.query.topics import Topic
from archive_scanners.mediawiki.site import Site

_LINES = pa.schema([("line", pa.int64()), ("name", pa.string())])


@dataclass(frozen=True)
class UnmatchedLine:
    file: str
    line: int
    text: str


class PageList:
    """The lines of one file. Remembers which have named a page in any generation."""

    def __init__(self, path: Path, sites: Sequence[Site], progress: Progress) -> None:
        self._path, self._progress = path, progress
        self._lines = rows_as_table(read_names(path, sites), _LINES)
        self._matched = np.zeros(len(self._lines), bool)
        self._heading = self._first_if_heading()

    def ranks(self, database: Database) -> Any:
        first = 0
        if self._heading is not None:
            first, self._matched[0] = int(not self._heading_is_a_page(database, self._heading)), True
        entries, ranks = find_pages(database, self._lines["name"].slice(first), readings)
        self._matched[entries + first] = True
        return ranks

    @property
    def unmatched_count(self) -> int:
        return int((~self._matched).sum())

    def unmatched(self, limit: int) -> list[UnmatchedLine]:
        rows = self._lines.take(np.flatnonzero(~self._matched)[:limit]).to_pylist()
        return [UnmatchedLine(str(self._path), row["line"], row["name"][:300]) for row in rows]

    def _first_if_heading(self) -> str | None:
        first = readings(self._lines["name"][0].as_py())[-1] if len(self._lines) else ""
        return first if heading_of(first) else None

    def _heading_is_a_page(self, database: Database, heading: str) -> bool:
        is_page = bool(database.rows("SELECT 1 FROM pages WHERE title = $title LIMIT 1", title=heading))
        if is_page and not self._matched[0]:
            self._progress.warn(
                f'{self._path} starts with "{heading}", which is taken for the page of that title. '
                "If it is a heading, remove it or write it in lower case."
            )
        return is_page


@dataclass(frozen=True)
class Selection:
    top: int | None
    where: str | None
    category: Topic | None
    host: str | None
    include: list[PageList]
    exclude: list[PageList]

    def ranks(self, database: Database) -> Any:
        [count] = database.rows("SELECT count(*) AS pages FROM pages")
        top = count["pages"] if self.top is None else checked_count(self.top)
        chosen, excluded = np.zeros((2, count["pages"] + 1), bool)
        for listed in self.exclude:
            excluded[listed.ranks(database)] = True
        passing = self._passing(database, min(top + int(excluded.sum()), count["pages"]))
        chosen[passing[~excluded[passing]][:top]] = True
        for listed in self.include:
            chosen[listed.ranks(database)] = True
        return np.flatnonzero(chosen & ~excluded)

    def _passing(self, database: Database, limit: int) -> Any:
        if self.where is None and self.category is None and self.host is None:
            return np.arange(1, limit + 1)
        condition, values = page_filter(database, self.where, self.category, self.host)
        text = f"SELECT rank FROM pages WHERE {condition}"
        ranks = database.arrow(Query(text, values, by_user=self.where is not None))["rank"]
        return np.sort(ranks.to_numpy())[:limit]


@dataclass(frozen=True)
class Changes:
    #: The ranks of the added and the edited pages, and for each whether it was edited.
    ranks: Any
    edited: Any
    #: The ranks that the deleted pages had in the old generation.
    deleted: Any


def changes_between(old: Database, new: Database, selection: Selection) -> Changes:
    """What turns the selection from one generation into the same selection from another."""
    pairs = pairs_query(
        old,
        new,
        f"{old.source('pages')} SEMI JOIN old_ranks USING (rank)",
        "pages SEMI JOIN new_ranks USING (rank)",
    )
    query = f"""
        SELECT coalesce(new_rank, old_rank) AS rank, new_rank IS NULL AS deleted, edited FROM ({pairs})
        WHERE edited OR old_rank IS NULL OR new_rank IS NULL ORDER BY rank"""
    old_ranks, new_ranks = (pa.table({"rank": selection.ranks(database)}) for database in (old, new))
    changed = new.arrow_over(query, old_ranks=old_ranks, new_ranks=new_ranks)
    ranks, deleted, edited = (column.to_numpy() for column in changed.columns)
    return Changes(ranks[~deleted], edited[~deleted], ranks[deleted])
