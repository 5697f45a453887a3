"""Write the table `external_links`: the addresses that wiki pages link to and cite."""

from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import DOCS, expose_resolved
from archive_ranking.schema import new_part
from archive_ranking.splits import Scanned, expose_wiki_tables

SQL = Script(__file__)


def write_external_links(db: Database, scanned: Scanned, resolved: Path, out: Path) -> None:
    with db.step():
        expose_wiki_tables(db, scanned, "external_links")
        expose_resolved(db, resolved, DOCS)
        db.execute(SQL["write"], path=new_part(out, "external_links"))
