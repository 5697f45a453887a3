"""Find when the web pages of an index as of a date vanished, by all captures, the later ones too."""

from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import DOCS, resolve
from archive_ranking.splits import Scanned

SQL = Script(__file__)


def write_departures(db: Database, scanned: Scanned, end_doc: int, resolved: Path, path: Path) -> None:
    """`resolved` is what `resolve` made of the same splits under the date."""
    with db.scratch() as latest:
        resolve(db, scanned, end_doc, latest)
        with db.step():
            db.expose("docs", [resolved / DOCS])
            db.expose("latest", [latest / DOCS])
            db.execute(SQL["departures"], path=path)
