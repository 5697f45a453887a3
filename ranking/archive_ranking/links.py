"""Turn the titles that pages link to into the table `links`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Progress
from archive_ranking.ranges import each_range
from archive_ranking.resolve import DOCS, TITLES, ScannedSplit, expose_splits
from archive_ranking.schema import new_part, table_files, write_empty

#: About this many links are sorted at once and make one file.
RANGE_ROWS = 4_000_000


@dataclass(frozen=True)
class Links:
    links: int
    #: Link rows in the splits. Those beyond `links` are repeats, self-links, or leave or reach no page.
    scanned: int


def build_links(
    db: Database, splits: Sequence[ScannedSplit], resolved: Path, out: Path, progress: Progress | None = None
) -> Links:
    """Write the table `links`, sorted by (dst, src) within and across files. Progress is in links written."""
    links = 0
    with db.step():
        expose_splits(db, splits, "links")
        db.expose("docs", [resolved / DOCS])
        db.expose("titles", [resolved / TITLES])
        scanned = db.count("links_resolve")
        for number in each_range(db, "pairs", "dst", scanned, RANGE_ROWS):
            links += db.count("links_write", path=new_part(out, "links", number))
            if progress:
                progress(links)
    if not table_files(out, "links"):
        write_empty(db, "links", out)
    return Links(links, scanned)
