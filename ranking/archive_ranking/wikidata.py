"""Give the pages their Wikidata ids, from whichever inputs know them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import DOCS, TITLES, expose_resolved
from archive_ranking.splits import Scanned, expose_wiki_tables

SQL = Script(__file__)

#: doc_id, item: the pages that have a Wikidata id, each with the number after its Q.
ITEMS = "items.parquet"


@dataclass(frozen=True)
class Items:
    #: Rows of ITEMS.
    pages: int


def match_items(db: Database, scanned: Scanned, resolved: Path, out: Path) -> Items:
    """Write ITEMS, from the scanned `wikidata_ids`."""
    with db.step():
        expose_wiki_tables(db, scanned, "wikidata_ids")
        expose_resolved(db, resolved, DOCS, TITLES)
        return Items(db.count(SQL["items"], path=out / ITEMS))


def restore_items(db: Database, pages: Sequence[Path], out: Path) -> Items:
    """Write ITEMS, from the files of a published table `pages`."""
    with db.step():
        db.expose("pages", pages)
        return Items(db.count(SQL["restore"], path=out / ITEMS))


def expose_items(db: Database, folder: Path | None) -> None:
    """Make ITEMS the view `items`, which is empty where no input knows any id."""
    if folder:
        db.expose("items", [folder / ITEMS])
    else:
        db.execute(SQL["no_items"])
