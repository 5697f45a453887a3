"""Decide which scanned entries and captures are the pages, and which page each name leads to."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from archive_ranking.captures import resolve_captures
from archive_ranking.database import Database, Script
from archive_ranking.entries import expose_entries
from archive_ranking.schema import new_part, table_files
from archive_ranking.splits import Scanned, expose_by_wiki, number_wikis

SQL = Script(__file__)

#: The columns of `pages` that depend on neither links nor views, each page's `site`, and `links_doc`:
#: the candidate whose links it has.
DOCS = "docs.parquet"
#: key, doc_id: every title that leads to a page, directly or through redirects.
TITLES = "titles.parquet"
#: site, page_id, doc_id: the same for page ids.
PAGE_IDS = "page_ids.parquet"
#: loose_key, doc_id: the same for the addresses of those titles.
LOOSE_NAMES = "loose_names.parquet"
#: key, page, doc_id: every title of any namespace, and the entry that including it brings in.
INCLUDABLE = "includable.parquet"
#: key, loose_key, path_key, host, doc_id, is_alias, is_gone, is_https, twin_key: URLs that lead to a page.
#: The other addresses of a site's files follow, each with its loose key as `key`.
URLS = "urls.parquet"
#: doc_id, source_doc, sorted by doc_id: the pages that have the text of another URL's candidate.
#: That candidate need not be a page itself.
COPIES = "copies.parquet"

#: About this many redirects are sorted at once and make one file.
RANGE_ROWS = 500_000


@dataclass(frozen=True)
class Resolved:
    pages: int
    redirects: int
    #: Per reason, the captures, and the dumps' candidate pages and redirects with a URL, that are neither.
    skipped: dict[str, int]
    #: Rows of COPIES.
    copies: int
    #: The number of hosts that have pages, and the five that have the most.
    hosts: int
    largest_hosts: list[str]
    #: The second of the first page that was captured after `as_of`.
    first_later: int | None = None
    #: The pages that have no valid date, counted only under `as_of`.
    undated: int = 0


def resolve(
    db: Database,
    scanned: Scanned,
    end_doc: int,
    out: Path,
    live_only: bool = False,
    language: str | None = None,
    as_of: int | None = None,
) -> Resolved:
    """Write the files above and the table `redirects`, from the scanned `entries` and `captures`.

    `end_doc` is the number of candidates in all splits. `language` is for the pages that declare none.
    Captures after the microsecond `as_of` do not count.
    """
    if not (scanned["entries"] or scanned["captures"]):
        return Resolved(0, 0, {}, 0, 0, [])
    skipped: Counter[str] = Counter()
    first_later = None
    with db.step():
        db.execute(SQL["url_signals"])
        redirects, copies = _resolve_entries(db, scanned, out, skipped), 0
        if scanned["captures"]:
            db.expose("loose_names", [out / LOOSE_NAMES])
            part = new_part(out, "redirects", len(table_files(out, "redirects")))
            web = resolve_captures(db, scanned, live_only, end_doc, out / URLS, out / COPIES, part, as_of)
            redirects, copies, first_later = redirects + web.aliases, web.copies, web.first_later
            skipped.update(web.skipped)
        else:
            db.execute(SQL["no_web"], urls=out / URLS, copies=out / COPIES)
        views = {"entries": "dump_docs", "captures": "web_docs"}
        kinds = [f"FROM {view}" for table, view in views.items() if scanned[table]]
        db.execute(f"CREATE VIEW all_docs AS {' UNION ALL BY NAME '.join(kinds)}")
        with db.joins_as_written():
            pages = db.count(SQL["write"], path=out / DOCS, language=language)
        db.expose("docs", [out / DOCS])
        hosts, largest_hosts = count_hosts(db)
        undated = 0 if as_of is None else db.count("SELECT count(*) FROM docs WHERE timestamp IS NULL")
    return Resolved(
        pages, redirects, dict(sorted(skipped.items())), copies, hosts, largest_hosts, first_later, undated
    )


def count_hosts(db: Database) -> tuple[int, list[str]]:
    """The number of hosts in the view `docs`, and the five that have the most pages."""
    top = db.execute(SQL["hosts"])
    return top[0][1] if top else 0, [host for host, _ in top]


def expose_resolved(db: Database, resolved: Path, *files: str) -> None:
    """Make each of the files above a view of the same name."""
    for file in files:
        db.expose(Path(file).stem, [resolved / file])


def _resolve_entries(db: Database, scanned: Scanned, out: Path, skipped: Counter[str]) -> int:
    """Make the view `dump_docs`. Returns the number of redirects."""
    names = {"titles": out / TITLES, "page_ids": out / PAGE_IDS, "loose_names": out / LOOSE_NAMES}
    if not scanned["entries"]:
        db.execute(SQL["no_dumps"], **names)
        return 0
    expose_entries(db, scanned)
    if scanned.get("redirect_rows"):
        number_wikis(db, scanned)
        expose_by_wiki(db, scanned, "redirect_rows")
        db.execute(SQL["hops_with_tables"])
    else:
        db.execute(SQL["hops"])
    # Every round doubles the distance covered, so after these only loops are still under way.
    for _ in range(db.count(SQL["redirect_chains"]).bit_length()):
        db.execute(SQL["redirect_jump"])
    db.execute(SQL["redirect_ends"])
    db.execute(SQL["docs"])
    db.execute(SQL["names"], **names)
    db.execute(SQL["includable"], path=out / INCLUDABLE)
    skipped.update(dict(db.execute(SQL["skipped"])))
    with db.joins_as_written():
        return _write_redirects(db, out)


def _write_redirects(db: Database, out: Path) -> int:
    if db.count(SQL["reaching"]) <= RANGE_ROWS:
        return db.count(SQL["redirects"], path=new_part(out, "redirects"))
    from archive_ranking.text_sort import write_redirects

    return write_redirects(db, RANGE_ROWS, partial(new_part, out, "redirects"))
