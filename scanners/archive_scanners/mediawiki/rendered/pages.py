"""Writes rendered pages and their redirects as the tables that a split of a dump has."""

import hashlib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from selectolax.lexbor import LexborHTMLParser

from archive_scanners.formats import AFTER_AS_OF, FIRST_LATER
from archive_scanners.job import Job
from archive_scanners.mediawiki import graph, tables
from archive_scanners.mediawiki.format import IN_NAMESPACE, ONLY_LATER, OTHER_NAMESPACE
from archive_scanners.mediawiki.rendered.infoboxes import read_infoboxes
from archive_scanners.mediawiki.rendered.markup import Mentions, TitleOf, parsoid_title, read_mentions
from archive_scanners.mediawiki.rendered.options import RenderedOptions
from archive_scanners.mediawiki.rendered.text import read_text
from archive_scanners.mediawiki.site import CATEGORY, Site
from archive_scanners.mediawiki.titles import STORED, Titles, normalise, page_urls, stored_titles, title_key
from archive_scanners.native.columns import Strings, from_list, numbers, to_arrow
from archive_scanners.parquet import TableWriter, open_tables
from archive_scanners.web.tables import TEXTS
from archive_scanners.web.urls.keys import normalise_urls, url_keys

#: Rows of a table that are held as Python objects before they are written.
HELD_ROWS = 256
#: The Wikidata item of each wiki's main page.
MAIN_PAGE_ITEM = "Q5296"


@dataclass(frozen=True)
class RenderedPage:
    #: With its namespace's prefix, like every title here.
    title: str
    html: str | bytes
    page_id: int | None = None
    revision_id: int | None = None
    #: In seconds since 1970.
    timestamp: int | None = None
    #: None leaves it to the title's prefix.
    namespace: int | None = None
    #: Besides those that the HTML names.
    categories: Sequence[str] = ()
    #: The titles that redirect to it.
    redirects: Sequence[str] = ()
    templates: Sequence[str] = ()
    wikidata_id: str | None = None
    #: Gives the length and the digest that a dump would, and tells which links are typed.
    wikitext: str | None = None


@contextmanager
def open_pages(job: Job, site: Site, options: RenderedOptions) -> Iterator["PageWriter"]:
    """Fills the job's folder with `options.TABLES`."""
    if (main_page := title_key(site.main_page or "Main Page", site)) is not None:
        job.counts["main_page_key"] = main_page
    schemas = {"entries": tables.ENTRIES, "wikidata_ids": tables.WIKIDATA_IDS} | graph.SCHEMAS
    schemas |= {"texts": TEXTS, "text_digests": tables.TEXT_DIGESTS} if options.text else {}
    schemas |= {"infoboxes": tables.INFOBOXES} if options.text else {}
    with open_tables(job.out, schemas) as out:
        writer = PageWriter(job, site, options, out)
        yield writer
        writer.flush()


class PageWriter:
    """Its caller counts the `records` that it reads, and stops once it `is_full`."""

    def __init__(
        self, job: Job, site: Site, options: RenderedOptions, out: Mapping[str, TableWriter]
    ) -> None:
        self._job, self._site, self._options, self._out = job, site, options, out
        self._held: dict[str, list[dict[str, Any]]] = {name: [] for name in out}

    @property
    def is_full(self) -> bool:
        return self._job.counts["candidates"] == self._options.limit

    def add_page(self, page: RenderedPage, title_of: TitleOf = parsoid_title) -> None:
        entry = self._entry(page.title, page.namespace, page.timestamp)
        if entry is None:
            return
        if page.wikidata_id == MAIN_PAGE_ITEM:
            self._job.counts["main_page_key"] = entry["key"]
        source = page.html if page.wikitext is None else page.wikitext
        source = source.encode(errors="replace") if isinstance(source, str) else source
        entry |= {
            "is_redirect": False,
            "page_id": page.page_id,
            "revision_id": page.revision_id,
            "length": len(source),
            "content_digest": hashlib.sha1(source, usedforsecurity=False).hexdigest(),
        }
        if entry["title"]:
            entry["doc"] = self._job.counts["candidates"]
            self._job.counts["candidates"] += 1
            self._read(page, entry["doc"], title_of)
            if page.wikidata_id:
                ids = {name: entry[name] for name in ("page_id", "key", "revision_id")}
                self._hold("wikidata_ids", ids | {"wikidata_id": page.wikidata_id})
        if entry["namespace"] == CATEGORY:
            entry["category"] = self._titles([page.title], CATEGORY).names.row(0)
            for parent in self._categories(page, read_mentions(LexborHTMLParser(page.html), title_of, None)):
                self._hold("parents", {"entry": self._job.counts["entries"] - 1, "parent": parent})
        self._hold("entries", entry)
        # They stood when the page was rendered, so they replace any page of their title that is older.
        for title in page.redirects:
            if title != page.title:
                self._job.counts["records"] += 1
                self._add_redirect(title, entry["key"], page.timestamp)

    def add_redirect(self, title: str, target: str, timestamp: int | None = None) -> None:
        self._add_redirect(title, int(self._titles([target]).keys[0]), timestamp)

    def flush(self) -> None:
        for table in self._held:
            self._write_held(table)

    def _add_redirect(self, title: str, target: int, timestamp: int | None) -> None:
        if entry := self._entry(title, None, timestamp):
            self._hold("entries", entry | {"is_redirect": True, "target": target})

    def _entry(self, title: str, namespace: int | None, timestamp: int | None) -> dict[str, Any] | None:
        """The columns that pages and redirects share. Outside the chosen namespaces, the title is None."""
        job, until = self._job, self._options.until
        parsed = self._titles([title], STORED if namespace is None else namespace)
        namespace = int(parsed.namespaces[0])
        is_chosen = namespace in self._options.namespaces
        if not parsed.valid[0]:
            job.skipped["no title"] += 1
            return None
        if timestamp is not None and until is not None and timestamp > until:
            job.skipped[AFTER_AS_OF] += 1
            if is_chosen:
                job.counts[FIRST_LATER] = min(job.counts.get(FIRST_LATER, timestamp), timestamp)
                job.counts[ONLY_LATER] += 1
            return None
        if not is_chosen:
            job.skipped[OTHER_NAMESPACE] += 1
        job.counts["entries"] += 1
        job.counts[f"{IN_NAMESPACE}{namespace}"] += 1
        job.newest = max(job.newest, timestamp or 0)
        return {
            "key": int(parsed.keys[0]),
            "namespace": namespace,
            "timestamp": None if timestamp is None else timestamp * 1_000_000,
            "title": title.replace("_", " ").encode(errors="replace") if is_chosen else None,
            "member": job.member,
        }

    def _titles(self, titles: Sequence[str], namespace: int = STORED) -> Titles:
        """The wiki has already given them their final spelling."""
        return stored_titles(_column(titles), self._site, namespace)

    def _read(self, page: RenderedPage, doc: int, title_of: TitleOf) -> None:
        tree = LexborHTMLParser(page.html)
        found = read_mentions(tree, title_of, page.wikitext)
        self._write_links(found, doc)
        self._write_urls(found.urls, doc)
        for url, in_reference in found.external:
            self._hold("external_links", {"doc": doc, "url": url, "in_reference": in_reference})
        known = graph.disambiguation_template_keys(self._site)
        is_marked = found.is_disambiguation or np.isin(self._titles(page.templates).keys, known).any()
        for category in [*self._categories(page, found), *([None] if is_marked else [])]:
            self._hold("labels", {"doc": doc, "category": category})
        if self._options.text:
            summary, text, anchors = read_text(tree.body) if tree.body else (b"", b"", None)
            self._hold("texts", {"doc": doc, "summary": summary, "text": text, "anchors": anchors})
            # A template can change the text while the revision stays.
            self._hold("text_digests", {"doc": doc, "digest": zlib.crc32(text)})
            for position, field in enumerate(read_infoboxes(tree)):
                self._hold("infoboxes", {"doc": doc, "position": position, **field._asdict()})

    def _categories(self, page: RenderedPage, found: Mentions) -> list[bytes]:
        names = self._titles([*page.categories, *found.categories], CATEGORY)
        return [*dict.fromkeys(names.names.row(row) for row in np.flatnonzero(names.valid).tolist())]

    def _write_links(self, found: Mentions, doc: int) -> None:
        titles, typed = self._titles(list(found.links)), normalise(_column(found.typed), self._site)
        is_made = np.array([made for _, made in found.links.values()], bool)
        is_made &= ~np.isin(titles.keys, typed.keys[typed.valid])
        first = np.sort(np.unique(titles.keys, return_index=True)[1])
        rows = first[titles.valid[first]]
        anchors = [anchor for anchor, _ in found.links.values()]
        # Anchors serve search alone, which wants the words that an author chose.
        wanted = ~is_made & self._options.text
        self._out["links"].write(
            doc=numbers(np.full(len(rows), doc), pa.int32()),
            target=numbers(titles.keys[rows], pa.int64()),
            anchor=pa.array([anchors[row] if wanted[row] else None for row in rows.tolist()], pa.string()),
            via_template=numbers(is_made[rows], pa.bool_()),
        )

    def _write_urls(self, found: Sequence[str], doc: int) -> None:
        urls, valid = normalise_urls(_column(found))
        keys = url_keys(urls)
        first = np.sort(np.unique(keys.exact, return_index=True)[1])
        rows = first[valid[first]]
        self._out["url_links"].write(
            doc=numbers(np.full(len(rows), doc), pa.int32()),
            target=numbers(keys.exact[rows], pa.int64()),
            loose_target=numbers(keys.loose[rows], pa.int64()),
            twin_target=numbers(keys.twin[rows], pa.int64(), keys.twin[rows] != 0),
            host=to_arrow(keys.hosts.take(rows), len(rows)),
        )

    def _hold(self, table: str, row: dict[str, Any]) -> None:
        self._held[table].append(row)
        if len(self._held[table]) >= HELD_ROWS:
            self._write_held(table)

    def _write_held(self, table: str) -> None:
        rows, self._held[table] = self._held[table], []
        if not rows:
            return
        out = self._out[table]
        columns = {
            each.name: pa.array([row.get(each.name) for row in rows], each.type) for each in out.schema
        }
        if table == "entries":
            is_listed = np.array([row["title"] is not None for row in rows])
            urls = page_urls(from_list([row["title"] or b"" for row in rows]), self._site.base_url)
            columns["url"] = to_arrow(urls, len(rows), is_listed)
            columns["loose_key"] = numbers(url_keys(urls).loose, pa.int64(), is_listed)
        out.write(**columns)


def _column(texts: Sequence[str]) -> Strings:
    return from_list([text.encode(errors="replace") for text in texts])
