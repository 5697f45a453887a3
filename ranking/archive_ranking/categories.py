"""Work out each wiki's tree of categories, from its category pages, indexed or not."""

from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import INCLUDABLE, expose_resolved
from archive_ranking.schema import new_part
from archive_ranking.splits import Scanned, expose_by_wiki, expose_scanned, expose_wiki_tables, number_wikis
from archive_ranking.templates import GIVEN_PARENTS

SQL = Script(__file__)


@dataclass(frozen=True)
class CategoryParents:
    rows: int


def write_parents(
    db: Database, scanned: Scanned, resolved: Path, templates: Path, out: Path
) -> CategoryParents:
    """Write `category_parents`, from the scanned `entries`, `parents`, `category_rows` and `link_targets`.

    `templates` is the `out` folder of `resolve_templates`.
    """
    with db.step():
        expose_wiki_tables(db, scanned, "entries")
        expose_resolved(db, resolved, INCLUDABLE)
        db.execute(SQL["category_pages"])
        if scanned["parents"]:
            expose_scanned(db, scanned, "parents")
            expose_resolved(db, templates, GIVEN_PARENTS)
            db.execute(SQL["of_texts"])
        if scanned["category_rows"]:
            number_wikis(db, scanned)
            expose_by_wiki(db, scanned, "category_rows")
            if scanned["link_targets"]:
                expose_by_wiki(db, scanned, "link_targets")
            else:
                db.execute(SQL["no_targets"])
            db.execute(SQL["of_tables"])
        return CategoryParents(db.count(SQL["write"], path=new_part(out, "category_parents")))
