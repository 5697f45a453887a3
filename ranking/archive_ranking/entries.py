"""Find the newest entry of each page id and title, over all splits of all dumps."""

from archive_ranking.database import Database, Script
from archive_ranking.splits import Scanned, expose_files, expose_wiki_tables

SQL = Script(__file__)


def expose_entries(db: Database, scanned: Scanned) -> None:
    """Make `splits`, and `entries` with its two parts, `current_entries` and `superseded`."""
    expose_wiki_tables(db, scanned, "entries")
    if not db.count(SQL["entries"]):
        return
    expose_files(db, scanned["entries"], "dump_files")
    db.execute(SQL["newest"])
    if len({split.is_listing for split in scanned["entries"]}) > 1:
        db.execute(SQL["listed_ids"])
