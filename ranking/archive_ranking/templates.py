"""Work out what pages get from the templates that they include: links, categories and their kind."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import DOCS, INCLUDABLE, TITLES, expose_resolved
from archive_ranking.schema import new_part, table_files, write_empty
from archive_ranking.splits import Scanned, expose_wiki_tables
from archive_ranking.sql_tables import TABLE_CATEGORIES, TABLE_DISAMBIGUATIONS, expose_tables

SQL = Script(__file__)

#: template, dst, uses: every page that a template links to, itself or through those that it includes.
TEMPLATE_LINKS = "template_links.parquet"
#: src, template: the pages that use each of those templates directly.
TEMPLATE_USES = "template_uses.parquet"
#: doc_id: the disambiguation pages.
DISAMBIGUATIONS = "disambiguations.parquet"
#: key, category: the categories that each template gives to the category pages that use it.
GIVEN_PARENTS = "given_parents.parquet"

#: MediaWiki expands no deeper. A template that a page uses directly is at depth 1.
MAX_DEPTH = 100
#: About this many categories are sorted at once and make one file.
RANGE_ROWS = 1_000_000


@dataclass(frozen=True)
class Templates:
    #: The templates and other included pages that give links to a page that uses them directly.
    with_links: int
    #: Rows of the table `categories`.
    categories: int
    disambiguations: int


def resolve_templates(
    db: Database, scanned: Scanned, resolved: Path, out: Path, tables: Path | None = None
) -> Templates:
    """Write the files above and the table `categories`, sorted by doc_id.

    `tables` is the `out` folder of `match_tables`, whose categories and marks replace the pages' own.
    """
    with db.step():
        with_links = labels = 0
        if scanned["uses"]:
            expose_wiki_tables(db, scanned, "links", "uses", "labels", "parents", "transcluded")
            expose_resolved(db, resolved, DOCS, TITLES, INCLUDABLE)
            with_links, labels = _follow(db, out)
        else:
            db.execute(SQL["none"])
        if tables:
            expose_tables(db, tables, TABLE_CATEGORIES, TABLE_DISAMBIGUATIONS)
            labels += db.count(SQL["with_tables"])
        disambiguations = db.count(SQL["disambiguations"], path=out / DISAMBIGUATIONS)
        return Templates(with_links, _write_categories(db, labels, out), disambiguations)


def _follow(db: Database, out: Path) -> tuple[int, int]:
    """Returns the number of templates that give links, and a bound on that of the memberships."""
    if not db.count(SQL["included"]):
        files = {"uses": out / TEMPLATE_USES, "links": out / TEMPLATE_LINKS, "parents": out / GIVEN_PARENTS}
        return 0, db.count(SQL["none_included"], **files)
    db.execute(SQL["nesting"])
    _walk(db, "walk_down")
    db.execute(SQL["in_use"])
    with_links = _write_links(db, out)
    _walk(db, "walk_labels")
    labels = db.count(SQL["labels"])
    db.execute(SQL["given_parents"], path=out / GIVEN_PARENTS)
    return with_links, labels


def _walk(db: Database, start: str) -> None:
    """Carry each `item` of `frontier` along `steps`, into `reached`. The section `start` makes both.

    Carrying links and labels up, rather than listing the templates below each template, keeps the work
    near the size of the answer: the many templates that give nothing, or all the same, add no rows.
    """
    db.execute(SQL[start])
    db.execute(SQL["walk_start"])
    for _ in range(MAX_DEPTH - 1):
        if not db.count(SQL["walk_step"]):
            break


def _write_links(db: Database, out: Path) -> int:
    _walk(db, "walk_links")
    db.execute(SQL["uses"], path=out / TEMPLATE_USES)
    db.expose("template_uses", [out / TEMPLATE_USES])
    return db.count(SQL["links"], path=out / TEMPLATE_LINKS)


def _write_categories(db: Database, labels: int, out: Path) -> int:
    if labels <= RANGE_ROWS:
        return db.count(SQL["categories_write"], path=new_part(out, "categories"))
    from archive_ranking.text_sort import write_categories

    written = write_categories(db, RANGE_ROWS, partial(new_part, out, "categories"))
    if not table_files(out, "categories"):
        write_empty(db, "categories", out)
    return written
