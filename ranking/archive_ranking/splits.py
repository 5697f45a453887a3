"""What the ranking starts from: the tables that scanners left, a folder for each split of an input."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from archive_ranking.database import Database


@dataclass(frozen=True)
class Wiki:
    #: Names the wiki across dumps.
    site: str
    host: str
    base_url: str
    language: str | None
    #: The title key of the wiki's main page.
    main_page: int | None


class InputFile(NamedTuple):
    #: What its captures give as `warc_filename`, if it has any.
    name: str | None = None
    #: Its place among all inputs, with the oldest first.
    place: int = 0


@dataclass(frozen=True)
class Split:
    #: Holds a .parquet file for each of its tables.
    folder: Path
    #: The doc id of the split's candidate page number 0.
    first_doc: int
    #: The wiki that its titles belong to, if it has any.
    wiki: Wiki | None = None
    #: The files that its rows come from, by their column `member`, in which NULL means 0.
    files: Sequence[InputFile] = (InputFile(),)
    #: Whether its entries only name pages, as the rows of the SQL table `page` do.
    is_listing: bool = False


#: For each table that a step reads, the splits that have it, oldest input first. Listings come last, so that
#: a split has the same number in `entries` as in the tables that refer to its entries, which listings lack.
Scanned = Mapping[str, Sequence[Split]]

_WIKI_SPLITS = """
CREATE TABLE splits AS
SELECT
    generate_subscripts($first_doc::BIGINT[], 1) - 1 AS file_index,
    unnest($first_doc::BIGINT[]) AS first_doc,
    unnest($is_listing::BOOLEAN[]) AS is_listing,
    unnest($site::VARCHAR[]) AS site,
    unnest($host::VARCHAR[]) AS host,
    unnest($base_url::VARCHAR[]) AS base_url,
    unnest($language::VARCHAR[]) AS language,
    unnest($main_page::BIGINT[]) AS main_page
"""

_WIKIS = """
CREATE TABLE wikis AS
SELECT generate_subscripts($sites::VARCHAR[], 1)::INTEGER AS wiki, unnest($sites::VARCHAR[]) AS site
"""

_BY_WIKI = """
CREATE TABLE {table}_splits AS
SELECT file_index, wiki
FROM (SELECT generate_subscripts($sites::VARCHAR[], 1) - 1 AS file_index, unnest($sites::VARCHAR[]) AS site)
JOIN wikis USING (site);

CREATE VIEW {table} AS FROM scanned_{table} JOIN {table}_splits USING (file_index)
"""

_FILES = """
CREATE TABLE {table} AS
SELECT file_index, member, file.name AS filename, file.place AS input_order
FROM (
    SELECT file_index, (generate_subscripts(files, 1) - 1)::INTEGER AS member, unnest(files) AS file
    FROM (
        SELECT generate_subscripts(splits, 1) - 1 AS file_index, unnest(splits) AS files
        FROM (SELECT $files::JSON::STRUCT(name VARCHAR, place INTEGER)[][] AS splits)
    )
)
"""


def expose_scanned(db: Database, scanned: Scanned, table: str) -> Sequence[Split]:
    """Make a table the view `scanned_<table>`. Its `file_index` is a place in the returned splits."""
    splits = scanned[table]
    db.expose(f"scanned_{table}", [split.folder / f"{table}.parquet" for split in splits], numbered=True)
    return splits


def expose_files(db: Database, splits: Sequence[Split], table: str) -> None:
    """Make a table of the splits' input files, to be joined on `file_index` and `member`."""
    # As one string, since DuckDB takes seconds to bind lists of 100,000 values.
    files = json.dumps([[{"name": name, "place": place} for name, place in each.files] for each in splits])
    db.execute(_FILES.format(table=table), files=files)


def expose_wiki_tables(db: Database, scanned: Scanned, *tables: str) -> None:
    """The same for tables of wikis, with the table `splits`, which they all join on `file_index`."""
    splits, *others = (expose_scanned(db, scanned, table) for table in tables)
    wikis = [split.wiki for split in splits if split.wiki]
    if len(wikis) < len(splits) or any(each != splits for each in others):
        raise ValueError(f"a split that has one of the tables {tables} needs all of them, and a wiki")
    columns = {name: [getattr(wiki, name) for wiki in wikis] for name in Wiki.__annotations__}
    columns |= {name: [getattr(split, name) for split in splits] for name in ("first_doc", "is_listing")}
    db.execute(_WIKI_SPLITS, **columns)


def number_wikis(db: Database, scanned: Scanned) -> None:
    """Make the table `wikis`, which gives each `site` of the splits a number, `wiki`, to join on."""
    sites = {split.wiki.site for splits in scanned.values() for split in splits if split.wiki}
    db.execute(_WIKIS, sites=sorted(sites))


def expose_by_wiki(db: Database, scanned: Scanned, table: str) -> None:
    """Make a table a view of its own name, with each row's `wiki`, and `<table>_splits`. Needs `wikis`."""
    sites = [split.wiki and split.wiki.site for split in expose_scanned(db, scanned, table)]
    db.execute(_BY_WIKI.format(table=table), sites=sites)


_Split = TypeVar("_Split")


def in_parts(splits: Iterable[_Split], size_of: Callable[[_Split], int], enough: int) -> list[list[_Split]]:
    """Groups consecutive splits. A part ends with the split that brings its size to `enough`."""
    parts: list[list[_Split]] = []
    size = enough
    for split in splits:
        if size >= enough:
            parts.append([])
            size = 0
        parts[-1].append(split)
        size += size_of(split)
    return parts
