"""Write the table `captures`: every response and revisit of the web archives."""

from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.schema import new_part
from archive_ranking.splits import Scanned, expose_files, expose_scanned

SQL = Script(__file__)


@dataclass(frozen=True)
class Captures:
    rows: int


def write_captures(db: Database, scanned: Scanned, out: Path) -> Captures:
    """From the scanned `responses`."""
    with db.step():
        expose_files(db, expose_scanned(db, scanned, "responses"), "files")
        if db.count(SQL["responses"]):
            db.execute(SQL["originals"])
        return Captures(db.count(SQL["write"], path=new_part(out, "captures")))
