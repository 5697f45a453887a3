"""Turn the titles that pages link to, and the templates that they use, into the table `links`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Progress
from archive_ranking.ranges import each_range
from archive_ranking.resolve import DOCS, TITLES, ScannedSplit, expose_splits
from archive_ranking.schema import new_part, table_files, write_empty
from archive_ranking.templates import TEMPLATE_LINKS, TEMPLATE_USES

#: About this many links, repeats included, are sorted at once and make one file.
RANGE_ROWS = 4_000_000


@dataclass(frozen=True)
class Links:
    links: int
    #: Typed link rows in the splits, with repeats, self-links and those that leave or reach no page.
    scanned: int
    #: Those of `links` that only a template makes.
    via_templates: int
    #: The ten pages that most of those lead to, as (title, count).
    most_linked_through_templates: list[tuple[str, int]]


def build_links(
    db: Database,
    splits: Sequence[ScannedSplit],
    resolved: Path,
    templates: Path | None,
    out: Path,
    progress: Progress | None = None,
) -> Links:
    """Write the table `links`, sorted by (dst, src) within and across files. Progress is in links written.

    `templates` is the `out` folder of `resolve_templates`, or None for typed links alone.
    """
    links = 0
    with db.step():
        _expose_inputs(db, splits, resolved, templates)
        [(scanned, included)] = db.run("links_resolve")
        for number in each_range(db, "pairs", "dst", scanned + included, RANGE_ROWS, weight="uses"):
            links += db.count("links_write", path=new_part(out, "links", number))
            if progress:
                progress(links)
        if not table_files(out, "links"):
            write_empty(db, "links", out)
        if not included:
            return Links(links, scanned, 0, [])
        db.expose("links", table_files(out, "links"))
        return Links(links, scanned, db.count("links_included"), db.run("links_most_included"))


def _expose_inputs(
    db: Database, splits: Sequence[ScannedSplit], resolved: Path, templates: Path | None
) -> None:
    expose_splits(db, splits, "links")
    db.expose("docs", [resolved / DOCS])
    db.expose("titles", [resolved / TITLES])
    if templates:
        db.expose("template_links", [templates / TEMPLATE_LINKS])
        db.expose("template_uses", [templates / TEMPLATE_USES])
    else:
        db.run("links_no_templates")
