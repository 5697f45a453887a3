"""The steps of the search tables that sort and join. Tokenising happens between them, elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from archive_ranking.database import Database
from archive_ranking.links import ANCHORS
from archive_ranking.ranges import each_range
from archive_ranking.resolve import DOCS
from archive_ranking.schema import new_part, table_files

#: doc_id, field, text: the titles (0), aliases (1) and anchors (2) of one range of pages, in order.
NAME_FILES = "names-*.parquet"
#: About this many names, or pages, are sorted at once and make one file.
RANGE_ROWS = 500_000


def list_names(db: Database, resolved: Path, links: Path, out: Path) -> None:
    """Write NAME_FILES and the table `search_docs`."""
    with db.step():
        db.expose("docs", [resolved / DOCS])
        db.expose("redirects", table_files(resolved, "redirects"))
        db.expose("anchors", [links / ANCHORS])
        [(pages, names)] = db.run("search_sources")
        for number in each_range(db, "page_names", "doc_id", names, RANGE_ROWS):
            db.run("search_sources_write", path=out / NAME_FILES.replace("*", f"{number:05}"))
        for number in each_range(db, "addresses", "doc_id", pages, RANGE_ROWS):
            db.run("search_docs_write", path=new_part(out, "search_docs", number))


def write_names(
    db: Database,
    folded: Sequence[Path],
    text_lengths: Sequence[Path],
    name_lengths: Sequence[Path],
    out: Path,
) -> None:
    """Write the tables `search_names` and `search_lengths`."""
    with db.step():
        db.expose("folded", folded)
        db.expose("text_lengths", text_lengths)
        db.expose("name_lengths", name_lengths)
        db.run("search_names_write", path=new_part(out, "search_names"))
        db.run("search_lengths_write", path=new_part(out, "search_lengths"))
