"""List the web pages for the search for copies, in an order that their URLs alone decide."""

from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import COPIES, DOCS, URLS, expose_resolved
from archive_ranking.splits import Scanned, expose_scanned

SQL = Script(__file__)

#: The web pages that have a text. The scanners' `web/duplicates/groups.py` describes the columns.
COMPARED = "compared.parquet"
#: doc_id, duplicate_of: the pages that another stands for.
DUPLICATES = "duplicates.parquet"

#: So many texts of a host under one title, or titles over one text, show that it names no single page.
CROWD = 6
#: An equal text makes no copy of a page with another title if it has fewer words than the first, or
#: fewer than the second and a crowd of titles. It is then a frame, such as a plea to turn on scripts.
TINY_WORDS, SHORT_WORDS = 20, 150


@dataclass(frozen=True)
class Compared:
    pages: int


def list_compared(db: Database, scanned: Scanned, resolved: Path, out: Path) -> Compared:
    """Write COMPARED."""
    with db.step():
        expose_resolved(db, resolved, DOCS, COPIES, URLS)
        splits = expose_scanned(db, scanned, "captures")
        db.execute(SQL["signed"], first_doc=[split.first_doc for split in splits])
        db.execute(SQL["texts"], crowd=CROWD, tiny=TINY_WORDS, short=SHORT_WORDS)
        return Compared(db.count(SQL["write"], crowd=CROWD, path=out / COMPARED))
