"""Decide which scanned entries are the pages, and which page each title and page id leads to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database
from archive_ranking.schema import new_part

#: The columns of `pages` that depend on neither links nor views, and each page's `site`.
DOCS = "docs.parquet"
#: key, doc_id: every title that leads to a page, directly or through redirects.
TITLES = "titles.parquet"
#: site, page_id, doc_id: the same for page ids.
PAGE_IDS = "page_ids.parquet"
#: key, page, doc_id: every title of any namespace, and the entry that including it brings in.
INCLUDABLE = "includable.parquet"


@dataclass(frozen=True)
class ScannedSplit:
    #: Holds entries, links, uses, labels and offers, each a .parquet file.
    folder: Path
    #: The doc id of the split's candidate page number 0.
    first_doc: int
    #: Names the wiki across dumps.
    site: str
    host: str
    base_url: str
    language: str | None
    #: The title key of the wiki's main page.
    main_page: int | None


@dataclass(frozen=True)
class Resolved:
    pages: int
    redirects: int
    #: Per reason, the candidate pages and the redirects with a URL that were not written.
    skipped: dict[str, int]


def resolve(db: Database, splits: Sequence[ScannedSplit], out: Path) -> Resolved:
    """Write the files above and the table `redirects`. Give one split or more, oldest input first."""
    with db.step():
        expose_splits(db, splits, "entries")
        db.run("resolve_newest")
        _follow_redirects(db)
        db.run("url_signals")
        pages = db.count("resolve_docs", path=out / DOCS)
        db.run("resolve_names", titles=out / TITLES, page_ids=out / PAGE_IDS)
        db.run("resolve_includable", path=out / INCLUDABLE)
        redirects = db.count("resolve_redirects", path=new_part(out, "redirects"))
        return Resolved(pages, redirects, dict(db.run("resolve_skipped")))


def expose_splits(db: Database, splits: Sequence[ScannedSplit], *tables: str) -> None:
    """Make each table of the splits the view `scanned_<table>`, which joins `splits` on `file_index`."""
    for table in tables:
        db.expose(f"scanned_{table}", [split.folder / f"{table}.parquet" for split in splits], numbered=True)
    fields = ("first_doc", "site", "host", "base_url", "language", "main_page")
    db.run("splits", **{field: [getattr(split, field) for split in splits] for field in fields})


def _follow_redirects(db: Database) -> None:
    chained = db.count("redirect_chains")
    # Every round doubles the distance covered, so after these only loops are still under way.
    for _ in range(chained.bit_length()):
        db.run("redirect_jump")
    db.run("redirect_ends")
