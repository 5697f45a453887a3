"""Finds the pages that a list names, as `show` would find each, but with one join for all its lines."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from archive_indexer.exporting.lists import heading_of, read_names, readings
from archive_indexer.exporting.result import UnmatchedLine
from archive_indexer.progress import Progress
from archive_indexer.reading.database import Database
from archive_indexer.reading.spellings import title_spellings, url_spellings, wiki_addresses
from archive_ranking.interrupts import interruptibly

Sites = list[dict[str, Any]]
#: Gives the stored values that a name may stand for, each with the prefix that the URL must have.
Speller = Callable[[str, Sites], list[tuple[str, str]]]

_BATCH = 16384
_LINES = pa.schema([("line", pa.int64()), ("name", pa.string())])
WANTED = pa.schema(
    [("entry", pa.int64()), ("spelling", pa.int32()), ("value", pa.string()), ("site", pa.string())]
)


def _exact_urls(name: str, sites: Sites) -> list[tuple[str, str]]:
    return [(name, "")] if "://" in name else []


def _keys(name: str, sites: Sites) -> list[tuple[str, str]]:
    return [(name, "")]


def _titles(name: str, sites: Sites) -> list[tuple[str, str]]:
    titles = [(title, "") for title in title_spellings(name)]
    for address in wiki_addresses(name, sites) if "/" in name else ():
        titles += [(title, address.base_url) for title in title_spellings(address.title)]
    return titles


def _page_ids(name: str, sites: Sites) -> list[tuple[str, str]]:
    addresses = wiki_addresses(name, sites) if "curid=" in name else []
    return [(str(each.page_id), each.base_url) for each in addresses if each.page_id is not None]


def _urls(name: str, sites: Sites) -> list[tuple[str, str]]:
    return [(url, "") for url in url_spellings(name)]


def _decoded_urls(name: str, sites: Sites) -> list[tuple[str, str]]:
    return [(unquote(url), "") for url in url_spellings(name)]


#: From the most exact reading to the loosest: a stored name, the value that it must equal, and its source.
ATTEMPTS: list[tuple[str, str, Speller]] = [
    ("url", "value", _exact_urls),
    ("title", "value", _titles),
    ("key", "value", _keys),
    ("page_id::VARCHAR", "value", _page_ids),
    ("url", "value", _urls),
    ("try(url_decode(url))", "value", _decoded_urls),
    ("lower(title)", "lower(value)", _titles),
]


class PageList:
    """The lines of one file. Remembers which have named a page in any generation."""

    def __init__(self, path: Path, sites: Sites, progress: Progress) -> None:
        self._path, self._progress = path, progress
        self._lines = rows_as_table(read_names(path, sites), _LINES)
        self._matched = np.zeros(len(self._lines), bool)
        self._heading = self._first_if_heading()

    def ranks(self, database: Database) -> Any:
        ranks, pending = [np.zeros(0, np.int64)], np.ones(len(self._lines), bool)
        if self._heading is not None:
            pending[0], self._matched[0] = self._heading_is_a_page(database, self._heading), True
        for stored, value, speller in ATTEMPTS:
            wanted = rows_as_table(self._spellings(pending, speller, database.manifest.sites), WANTED)
            if len(wanted):
                entries, found = (column.to_numpy() for column in join_names(database, wanted, stored, value))
                pending[entries], self._matched[entries] = False, True
                ranks.append(found)
        return np.concatenate(ranks)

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

    def _spellings(self, pending: Any, speller: Speller, sites: Sites) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(pending), _BATCH):
            entries = np.flatnonzero(pending[start : start + _BATCH])
            names = self._lines["name"].slice(start, _BATCH).take(entries).to_pylist()
            for entry, name in zip((entries + start).tolist(), names, strict=True):
                values = (value for reading in readings(name) for value in speller(reading, sites))
                yield from ((entry, spelling, *value) for spelling, value in enumerate(values))


def read_lists(
    files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None, sites: Sites, progress: Progress
) -> list[PageList]:
    paths = [files] if isinstance(files, str | os.PathLike) else files or ()
    return [PageList(Path(path), sites, progress) for path in paths]


def rows_as_table(rows: Iterable[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    rest, batches = iter(rows), []
    while batch := list(islice(rest, _BATCH)):
        batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
    return pa.Table.from_batches(batches, schema)


def join_names(database: Database, wanted: pa.Table, stored: str, value: str) -> list[pa.ChunkedArray]:
    """Entries and the ranks of their pages. Several wikis may share a title; a title beats an alias."""
    names = "SELECT doc_id, title, url, key, page_id, false AS is_alias FROM pages"
    if database.has("redirects"):
        names += " UNION ALL SELECT doc_id, title, url, NULL, NULL, true FROM redirects"
    query = f"""
        SELECT entry, rank FROM pages JOIN (
            SELECT entry, doc_id FROM ({names}) JOIN wanted ON {stored} = {value} AND starts_with(url, site)
            QUALIFY rank() OVER (PARTITION BY entry ORDER BY spelling, is_alias) = 1
        ) USING (doc_id)"""
    with database.cursor() as cursor:
        cursor.register("wanted", wanted)
        return list(interruptibly(cursor, lambda: cursor.sql(query).to_arrow_table()).columns)
