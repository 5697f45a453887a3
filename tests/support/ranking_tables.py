"""Scanned splits and view tables made from plain rows, and every ranking step run over them."""

import hashlib
import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq

from archive_ranking.hosts import build_hosts
from archive_ranking.links import ANCHOR_FILES, build_links
from archive_ranking.pagerank import compute_pagerank
from archive_ranking.pages import write_pages
from archive_ranking.profile import load_profile
from archive_ranking.resolve import COPIES, resolve
from archive_ranking.schema import table_files
from archive_ranking.splits import InputFile, Split, Wiki
from archive_ranking.templates import resolve_templates
from archive_ranking.views import ViewsInput, join_views
from archive_scanners.mediawiki import tables
from archive_scanners.web import tables as web

SITE = "en.wikipedia.org"
SCANNED = {
    "entries": tables.ENTRIES,
    "links": tables.LINKS,
    "url_links": web.URL_LINKS,
    "uses": tables.USES,
    "labels": tables.LABELS,
    "parents": tables.PARENTS,
    "transcluded": tables.TRANSCLUDED,
}
VIEW_ROWS = pa.schema(
    {
        "site": pa.string(),
        "name": pa.string(),
        "key": pa.int64(),
        "page_id": pa.int64(),
        "day": pa.date32(),
        "views": pa.int64(),
        "rows": pa.int64(),
    }
)
URL_VIEW_ROWS = VIEW_ROWS.append(pa.field("loose_key", pa.int64()))
CANDIDATES = (web.PAGE, web.TEXT, web.RENDERED, web.RENDERED_FINAL)


@dataclass
class Transcluded:
    """What a page gives to those that include it. The `if_` fields stand in a branch.

    A label is a category, or None for the mark of a disambiguation page.
    """

    links: tuple = ()
    if_links: tuple = ()
    uses: tuple = ()
    if_uses: tuple = ()
    labels: tuple = ()
    if_labels: tuple = ()


@dataclass
class Entry:
    """A page of a dump. `to` makes it a redirect, with an invalid target when it is empty."""

    title: str
    page_id: int | None = None
    to: str | None = None
    links: tuple = ()
    year: int | None = 2020
    revision_id: int | None = 1
    namespace: int = 0
    length: int = 10
    uses: tuple = ()
    if_uses: tuple = ()
    labels: tuple = ()
    transcluded: Transcluded | None = None
    external: tuple = ()


@dataclass(eq=False)
class Capture:
    """A record of a web archive, `time` seconds into 2024. A link is a URL, or a URL and its text."""

    url: str
    time: float | None = 0
    outcome: int = web.PAGE
    body: str | None = None
    to: str | None = None
    links: tuple = ()
    record: str | None = None
    refers_to: str | None = None
    refers_to_url: str | None = None
    refers_to_time: float | None = None
    title: str | None = None
    #: Set when it is added to a split.
    doc_id: int | None = None
    filename: str | None = None
    offset: int | None = None


def moment(seconds):
    return None if seconds is None else datetime(2024, 1, 1) + timedelta(seconds=seconds)


def loose(url):
    return url.partition("://")[2]


def host_of(url):
    return urlsplit(url).hostname


def path_of(url):
    return "/" + loose(url).partition("/")[2]


def hash_of(text):
    return text and key_of(text, "")


def url_view(url, views, day=None):
    """A row of a table of URLs, or of paths."""
    row = view(url, views, day, site=host_of(url) or "")
    return row | {"key": hash_of(url), "loose_key": hash_of(loose(url)) if host_of(url) else None}


def last_labels(hosts):
    return [".".join(host.split(".")[-2:]) if "." in host else None for host in hosts]


def template(title, year=2020, **given):
    return Entry(title, namespace=10, year=year, transcluded=Transcluded(**given))


def key_of(title, site=SITE):
    return int.from_bytes(hashlib.md5(f"{site} {title}".encode()).digest()[:8], "big", signed=True)


def view(name, views, day=None, page_id=None, site=SITE, rows=1):
    key = name and key_of(name, site)
    return {
        "site": site,
        "name": name,
        "key": key,
        "page_id": page_id,
        "day": day,
        "views": views,
        "rows": rows,
    }


def read_table(out, table):
    return [row for file in table_files(out, table) for row in read_file(file)]


def read_file(path):
    with path.open("rb") as file:
        return pq.ParquetFile(file).read().to_pylist()


class Workbench:
    def __init__(self, db, folder: Path):
        self.db = db
        self.root = folder
        self.splits = []
        self.inputs = []
        self._numbers = itertools.count()
        self._docs = 0

    def folder(self):
        path = self.root / f"n={next(self._numbers)}"
        path.mkdir(parents=True)
        return path

    def add_split(self, entries, site=SITE, base_url=None, main_page=None):
        base_url = base_url or f"https://{site}/wiki/"
        rows, docs = {name: [] for name in SCANNED}, 0
        for number, entry in enumerate(entries):
            row = _entry_row(entry, site, base_url)
            if entry.namespace == 0 and entry.to is None:
                row["doc"] = docs
                for name, own in _own_rows(entry, site).items():
                    rows[name] += [{"doc": docs, **one} for one in own]
                docs += 1
            if entry.transcluded:
                rows["transcluded"] += [
                    {"entry": number, **one} for one in _transcluded_rows(entry.transcluded, site)
                ]
            rows["entries"].append(row)
        folder = self.folder()
        for name, schema in SCANNED.items():
            pq.write_table(pa.Table.from_pylist(rows[name], schema), folder / f"{name}.parquet")
        main_key = main_page and key_of(main_page, site)
        host = urlsplit(base_url).hostname
        self.splits.append(Split(folder, self._docs, Wiki(site, host, base_url, "en", main_key)))
        self._docs += docs

    def add_crawl(self, captures, filename=None):
        folder, first_doc = self.folder(), self._docs
        filename = filename or f"{folder.name}.warc"
        rows, links = [], []
        for offset, capture in enumerate(captures):
            capture.filename, capture.offset, doc = filename, offset, None
            if capture.outcome in CANDIDATES:
                capture.doc_id, doc = self._docs, self._docs - first_doc
                links += [{"doc": doc, **_link_row(link)} for link in capture.links]
                self._docs += 1
            rows.append({"doc": doc, **_capture_row(capture)})
        pq.write_table(pa.Table.from_pylist(rows, web.CAPTURES), folder / "captures.parquet")
        pq.write_table(pa.Table.from_pylist(links, web.URL_LINKS), folder / "url_links.parquet")
        self.splits.append(Split(folder, first_doc, files=[InputFile(filename)]))

    def add_views(self, rows, group=0, first_day=None, last_day=None):
        folder = self.folder()
        files = [folder / "even.parquet", folder / "odd.parquet"]
        schema = URL_VIEW_ROWS if any("loose_key" in row for row in rows) else VIEW_ROWS
        for start, file in enumerate(files):
            pq.write_table(pa.Table.from_pylist(rows[start::2], schema), file)
        self.inputs.append(ViewsInput(files, group, first_day, last_day))

    @property
    def scanned(self):
        return {
            table: [split for split in self.splits if (split.folder / f"{table}.parquet").exists()]
            for table in (*SCANNED, "captures")
        }

    def resolve(self, live_only=False):
        out = self.folder()
        return out, resolve(self.db, self.scanned, self._docs, out, live_only)

    def rank(
        self, combine="sum", profile=None, shard_rows=1000, typed_only=False, live_only=False, path_host=None
    ):
        db, run = self.db, SimpleNamespace(views=None)
        resolved, run.resolved = self.resolve(live_only)
        run.copies = read_file(resolved / COPIES)
        templates, links, ranks, pages = (self.folder() for _ in range(4))
        views = self.folder() if self.inputs else None
        run.templates = resolve_templates(db, self.scanned, resolved, templates)
        run.linked = build_links(db, self.scanned, resolved, None if typed_only else templates, links)
        run.pagerank = compute_pagerank(db, resolved, links, ranks)
        if views:
            run.views = join_views(db, resolved, self.inputs, combine, views, path_host=path_host)
        run.written = write_pages(
            db, resolved, templates, ranks, views, profile or load_profile(None, {}), shard_rows, pages
        )
        run.folders = {"pages": pages, "links": links, "redirects": resolved, "categories": templates}
        for table, folder in run.folders.items():
            setattr(run, table, read_table(folder, table))
        anchors = [row for file in links.glob(ANCHOR_FILES) for row in read_file(file)]
        run.anchors = sorted(anchors, key=lambda row: (row["dst"], row["anchor"]))
        run.by_url = {page["url"]: page for page in run.pages}
        url = {page["doc_id"]: page["url"] for page in run.pages}
        run.edges = {(url[row["src"]], url[row["dst"]]) for row in run.links}
        run.aliases = {row["url"]: url[row["doc_id"]] for row in run.redirects}
        run.by_title = {page["title"]: page for page in run.pages}
        title = {page["doc_id"]: page["title"] for page in run.pages}
        run.via_template = {(title[row["src"]], title[row["dst"]]): row["via_template"] for row in run.links}
        run.memberships = [(title[row["doc_id"]], row["category"]) for row in run.categories]
        return run

    def rank_hosts(self, run, domain_of=last_labels):
        out = self.folder()
        report = build_hosts(
            self.db, self.scanned, run.folders["redirects"], run.folders["links"], domain_of, out
        )
        return report, read_table(out, "hosts"), read_table(out, "host_links")


def _link_row(link):
    url, anchor = (link, None) if isinstance(link, str) else link
    return {
        "target": hash_of(url),
        "loose_target": hash_of(loose(url)),
        "host": host_of(url),
        "anchor": anchor,
    }


def _capture_row(capture):
    return {
        "outcome": capture.outcome,
        "key": hash_of(capture.url),
        "loose_key": hash_of(loose(capture.url)),
        "path_key": hash_of(path_of(capture.url)),
        "url": capture.url,
        "host": host_of(capture.url),
        "timestamp": moment(capture.time),
        "target": hash_of(capture.to),
        "loose_target": capture.to and hash_of(loose(capture.to)),
        "record_id": hash_of(capture.record),
        "payload": hash_of(capture.body),
        "refers_to_id": hash_of(capture.refers_to),
        "refers_to_key": hash_of(capture.refers_to_url),
        "refers_to_time": moment(capture.refers_to_time),
        "title": capture.title,
        "mime": "text/plain" if capture.outcome == web.TEXT else "text/html",
        "length": len(capture.body or ""),
        "content_digest": capture.body if capture.outcome in CANDIDATES else None,
        "offset": capture.offset,
    }


def _own_rows(entry, site):
    uses = dict.fromkeys(entry.if_uses, True) | dict.fromkeys(entry.uses, False)
    return {
        "links": [{"target": key_of(to, site), "via_template": False} for to in dict.fromkeys(entry.links)],
        "url_links": [_link_row(link) for link in entry.external],
        "uses": [{"target": key_of(to, site), "conditional": branch} for to, branch in uses.items()],
        "labels": [{"category": label} for label in entry.labels],
    }


def _transcluded_rows(transcluded, site):
    yield {"kind": tables.SOURCE, "conditional": False}
    for conditional, links, uses, labels in (
        (False, transcluded.links, transcluded.uses, transcluded.labels),
        (True, transcluded.if_links, transcluded.if_uses, transcluded.if_labels),
    ):
        for kind, targets in ((tables.LINK, links), (tables.USE, uses)):
            for target in targets:
                yield {"kind": kind, "target": key_of(target, site), "conditional": conditional}
        for label in labels:
            kind = tables.DISAMBIGUATION if label is None else tables.CATEGORY
            yield {"kind": kind, "category": label, "conditional": conditional}


def _entry_row(entry, site, base_url):
    chosen = entry.namespace == 0
    return {
        "key": key_of(entry.title, site),
        "is_redirect": entry.to is not None,
        "target": key_of(entry.to, site) if entry.to else None,
        "page_id": entry.page_id,
        "revision_id": entry.revision_id,
        "namespace": entry.namespace,
        "timestamp": entry.year and datetime(entry.year, 1, 1),
        "title": entry.title if chosen else None,
        "url": base_url + entry.title if chosen else None,
        "loose_key": hash_of(loose(base_url + entry.title)) if chosen else None,
        "length": entry.length,
        "content_digest": "digest",
    }
