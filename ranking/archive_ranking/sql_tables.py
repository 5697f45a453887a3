"""Match the rows of MediaWiki's own tables of links, categories and page properties to the pages."""

from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import DOCS, TITLES, expose_resolved
from archive_ranking.splits import Scanned, expose_by_wiki, number_wikis

SQL = Script(__file__)

#: doc_id, wiki, and whether a table replaces the page's own links, categories and disambiguation mark.
REPLACED = "replaced.parquet"
#: src, dst, via_template, with repeats. The last is true unless the page has no text that could deny it.
TABLE_LINKS = "table_links.parquet"
#: doc_id, category, with repeats.
TABLE_CATEGORIES = "table_categories.parquet"
#: doc_id.
TABLE_DISAMBIGUATIONS = "table_disambiguations.parquet"

#: The scanned tables whose rows belong to a page id, each with MediaWiki's name for it.
ROW_TABLES = {
    "redirect_rows": "redirect",
    "link_rows": "pagelinks",
    "category_rows": "categorylinks",
    "disambiguations": "page_props",
}


@dataclass(frozen=True)
class TableRows:
    site: str
    #: As MediaWiki names it.
    table: str
    rows: int
    #: The rows whose page id no input has, and those whose target id `linktarget` lacks.
    unknown_pages: int
    unknown_targets: int


@dataclass(frozen=True)
class SqlTables:
    tables: list[TableRows]
    #: The pages whose links come from a table, and those of them that have no text.
    linked_pages: int
    linked_without_text: int


def match_tables(db: Database, scanned: Scanned, resolved: Path, out: Path) -> SqlTables:
    """Write the files above, from the scanned `entries`, `link_targets` and ROW_TABLES."""
    with db.step():
        expose_resolved(db, resolved, DOCS, TITLES)
        number_wikis(db, scanned)
        for table in ("entries", "link_targets", *ROW_TABLES):
            if scanned[table]:
                expose_by_wiki(db, scanned, table)
            else:
                db.execute(SQL["absent"].format(table=table))
        tables = _count_rows(db, scanned)
        db.execute(SQL["replaced"], path=out / REPLACED)
        db.execute(SQL["categories"], path=out / TABLE_CATEGORIES)
        db.execute(SQL["disambiguations"], path=out / TABLE_DISAMBIGUATIONS)
        [(linked, without_text)] = db.execute(SQL["links"], path=out / TABLE_LINKS)
    return SqlTables(tables, linked, without_text)


def expose_tables(db: Database, folder: Path, *files: str) -> None:
    """Make REPLACED and each of the other files a view of the same name."""
    expose_resolved(db, folder, REPLACED, *files)


def _count_rows(db: Database, scanned: Scanned) -> list[TableRows]:
    db.execute(SQL["known_ids"])
    found = []
    for table, name in ROW_TABLES.items():
        if scanned[table]:
            counts = db.execute(SQL["count"].format(table=table))
            found += [TableRows(site, name, *numbers) for site, *numbers in counts]
    return found
