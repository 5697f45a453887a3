"""Put each URL's captures in order of time, and decide which of them is its page.

This is the web's half of the step `resolve`, and runs in its database.
"""

from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.splits import Scanned, expose_files, expose_scanned

SQL = Script(__file__)


@dataclass(frozen=True)
class ResolvedCaptures:
    #: Rows of the table `redirects`.
    aliases: int
    #: Pages that have the text of another URL's candidate.
    copies: int
    skipped: dict[str, int]
    #: The second of the first page that was captured after `as_of`.
    first_later: int | None


def resolve_captures(
    db: Database,
    scanned: Scanned,
    live_only: bool,
    end_doc: int,
    urls: Path,
    copies: Path,
    redirects: Path,
    as_of: int | None,
) -> ResolvedCaptures:
    """Make the view `web_docs`, and write the three files. Copies get the doc ids from `end_doc` on."""
    splits = expose_scanned(db, scanned, "captures")
    expose_files(db, splits, "web_files")
    [(records, revisits, rendered, later, first_later)] = db.execute(
        SQL["captures"], first_doc=[split.first_doc for split in splits], as_of=as_of
    )
    if revisits:
        db.execute(SQL["revisits"])
        db.execute(SQL["bare_revisits"])
    db.execute(SQL["history"], live_only=live_only)
    if scanned.get("addresses"):
        expose_scanned(db, scanned, "addresses")
        db.execute(SQL["served"])
    if _follow_redirects(db):
        # The pages that stay are now the ends of the chains that pass through them.
        _follow_redirects(db)
    if rendered:
        db.execute(SQL["renderings"])
    copied = db.count(SQL["pages"], end_doc=end_doc, path=copies)
    db.execute(SQL["names"], path=urls)
    db.execute(SQL["docs"])
    skipped = dict(db.execute(SQL["skipped"], records=records, revisits=revisits, rendered=rendered))
    skipped |= {"after --as-of": later} if later else {}
    return ResolvedCaptures(db.count(SQL["redirects"], path=redirects), copied, skipped, first_later)


def _follow_redirects(db: Database) -> int:
    """Returns the number of URLs that keep their last page because their redirect fails."""
    for _ in range(db.count(SQL["chains"]).bit_length()):
        if not db.count(SQL["jump"]):
            break
    return db.count(SQL["ends"])
