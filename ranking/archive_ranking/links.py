"""Turn the titles and URLs that pages link to, and the templates that they use, into the table `links`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from archive_ranking.database import Database, Progress, Script
from archive_ranking.resolve import DOCS, LOOSE_NAMES, TITLES, URLS, expose_resolved
from archive_ranking.schema import new_part, table_files
from archive_ranking.splits import Scanned, expose_scanned, expose_wiki_tables
from archive_ranking.sql_tables import TABLE_LINKS, expose_tables
from archive_ranking.templates import TEMPLATE_LINKS, TEMPLATE_USES

SQL = Script(__file__)

#: dst, anchor, sources, in no order: the texts of the links that are edges, and how many pages use each.
ANCHOR_FILES = "anchors-*.parquet"

#: About this many links, repeats included, are sorted at once and make one file.
RANGE_ROWS = 4_000_000
#: Up to this many, one query sorts them sooner than arrays do.
FEW_ROWS = 1_000_000
ANCHOR_RANGE_ROWS = 1_000_000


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
    scanned: Scanned,
    resolved: Path,
    templates: Path | None,
    out: Path,
    progress: Progress | None = None,
    tables: Path | None = None,
) -> Links:
    """Write ANCHOR_FILES and the table `links`, sorted by (dst, src) within and across files.

    `templates` is the `out` folder of `resolve_templates`, or None for typed links alone.
    `tables` is that of `match_tables`, if it gave any page's links. Progress is in links written.
    """
    with db.step(), db.joins_as_written():
        expose_url_links(db, scanned, resolved)
        to_titles, made = _expose_title_links(db, scanned, resolved, templates)
        [(to_urls, anchors, included)] = db.execute(SQL["resolve"])
        if not anchors:
            db.execute(SQL["no_url_anchors"])
        typed, included = to_titles + to_urls, included + made
        if tables:
            expose_tables(db, tables, TABLE_LINKS)
            included += db.count(SQL["with_tables"])
        if typed + included <= min(FEW_ROWS, RANGE_ROWS):
            db.execute(SQL["anchors_write"], path=_anchor_file(out, 0))
            links = db.count(SQL["write"], path=new_part(out, "links"), typed_only=templates is None)
            db.expose("links", table_files(out, "links"))
            db.execute(SQL["included"])
        else:
            links = _write_many(db, templates is None, out, progress)
        if progress:
            progress(links)
        via_templates = db.count("SELECT coalesce(sum(inlinks), 0) FROM included_links")
        return Links(links, typed, via_templates, db.execute(SQL["most_included"]) if via_templates else [])


def expose_url_links(db: Database, scanned: Scanned, resolved: Path) -> None:
    """Make the views `docs` and `url_links`."""
    if splits := scanned["url_links"]:
        expose_scanned(db, scanned, "url_links")
    else:
        db.execute(SQL["no_urls"])
    expose_resolved(db, resolved, DOCS, URLS, LOOSE_NAMES)
    if not db.count(SQL["url_links"], first_doc=[split.first_doc for split in splits]):
        db.execute(SQL["no_web_pages"])


def _expose_title_links(
    db: Database, scanned: Scanned, resolved: Path, templates: Path | None
) -> tuple[int, int]:
    """Returns the number of typed links to titles, and of those that calls made."""
    expose_resolved(db, resolved, TITLES)
    if scanned["links"] and templates:
        db.expose("template_links", [templates / TEMPLATE_LINKS])
        db.expose("template_uses", [templates / TEMPLATE_USES])
    else:
        db.execute(SQL["no_templates"])
    if not scanned["links"]:
        db.execute(SQL["no_titles"])
        return 0, 0
    expose_wiki_tables(db, scanned, "links")
    db.execute(SQL["all_kinds" if templates else "typed_only"])
    [(links, made)] = db.execute(SQL["titles"])
    return links, made


def _write_many(db: Database, typed_only: bool, out: Path, progress: Progress | None) -> int:
    from archive_ranking.link_sort import held_titles, linked_rows, write_sorted
    from archive_ranking.text_sort import write_anchors

    titles = held_titles(db)
    anchors = linked_rows(db, titles, "anchors", "anchor")
    write_anchors(db, anchors, ANCHOR_RANGE_ROWS, partial(_anchor_file, out))
    if not any(out.glob(ANCHOR_FILES)):
        db.execute(SQL["anchors_write"], path=_anchor_file(out, 0))
    return write_sorted(db, titles, RANGE_ROWS, typed_only, out, progress)


def _anchor_file(out: Path, number: int) -> Path:
    return out / ANCHOR_FILES.replace("*", str(number))
