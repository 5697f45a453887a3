"""Scans one split of a ZIM file: the pages of the clusters that start in it, and its share of redirects."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from urllib.parse import unquote

from archive_scanners.errors import BadInput, Damage
from archive_scanners.job import Job, Split
from archive_scanners.mediawiki.rendered.options import RenderedOptions
from archive_scanners.mediawiki.rendered.pages import PageWriter, RenderedPage, open_pages
from archive_scanners.mediawiki.rendered.zim.container import Broken, Entry, Zim
from archive_scanners.mediawiki.rendered.zim.format import cut_short, zim_splits
from archive_scanners.mediawiki.rendered.zim.identity import ZimWiki
from archive_scanners.mediawiki.rendered.zim.parts import PartStates, open_parts, part_states
from archive_scanners.mediawiki.rendered.zim.scraped import INDEX_PATHS, ScrapedPage, Titles, title_of_entry

SCRAPERS_OWN = "not a page of the wiki"


def scan_zim(job: Job, wiki: ZimWiki, options: RenderedOptions, later: PartStates) -> None:
    with open_parts(job.path) as stored, open_pages(job, wiki.site, options) as out:
        zim = Zim(stored)
        is_cut, is_first = zim.header.size > stored.size, job.split.start == 0
        # Unless damage is allowed, whichever split runs first ends the scan.
        if is_cut and (is_first or not job.allow_damaged):
            job.damaged(Damage(stored.size, cut_short(stored, zim.header)))
        reader = _Reader(job, zim, wiki.scraped, out)
        # A trial's split is the whole file, whose pages are too many to list at once.
        for split in zim_splits(stored.size):
            if job.split.start <= split.start < job.split.end and not out.is_full:
                reader.read_pages(split)
                reader.read_redirects(split)
        if is_first and not is_cut and options.limit is None and not zim.has_right_checksum():
            job.damaged(Damage(zim.header.checksum, "the ZIM file fails its checksum"))
    # Only sizes are compared, since a cluster's machines may see other times.
    if [state[0] for state in part_states(job.path)] != [state[0] for state in later]:
        raise BadInput(
            job.path, "its other parts changed during the scan", "Scan again once all are complete."
        )


class _Reader:
    def __init__(self, job: Job, zim: Zim, scraped: int | None, out: PageWriter) -> None:
        self._job, self._zim, self._scraped, self._out = job, zim, scraped, out
        self._titles = Titles(zim)

    def read_pages(self, split: Split) -> None:
        zim = self._zim
        for cluster, rows in groupby(zim.pages_between(split.start, split.end), itemgetter(0)):
            offsets = {blob: [row[2] for row in same] for blob, same in groupby(rows, itemgetter(1))}
            with self._reporting():
                self._job.progress(zim.cluster_offset(cluster))
                for same, html in zip(offsets.values(), zim.blobs(cluster, offsets), strict=True):
                    self._add([zim.entry_at(offset) for offset in same], ScrapedPage(html))
                    if self._out.is_full:
                        return

    def read_redirects(self, split: Split) -> None:
        zim, numbers = self._zim, self._zim.article_numbers()
        first, end = (len(numbers) * offset // zim.stored.size for offset in (split.start, split.end))
        for offset in zim.redirects_among(numbers[first:end]):
            with self._reporting():
                entry = zim.entry_at(offset)
                if zim.is_page(target := zim.followed(entry)):
                    self._add_redirect(entry, title_of_entry(target))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Broken as error:
            if self._job.problems[-1:] != [(error.damage.offset, error.damage.reason)]:
                self._job.damaged(error.damage)

    def _add(self, entries: list[Entry], page: ScrapedPage) -> None:
        """Several entries can share a blob. The one that its footer names is the page."""
        origin, job = page.origin, self._job
        address = unquote(origin.url or "").replace("_", " ")
        entry = max(entries, key=lambda each: address.endswith(tuple(c + title_of_entry(each) for c in "/=")))
        title = title_of_entry(entry)
        for alias in entries:
            if alias is not entry:
                self._add_redirect(alias, title)
        if (href := page.refresh) and (target := self._titles.of(href, entry)):
            self._add_redirect(entry, target)
            return
        job.counts["records"] += 1
        if href or page.is_placeholder or (entry.path in INDEX_PATHS and not origin.url):
            job.skipped[SCRAPERS_OWN] += 1
            return
        categories = page.categories
        html, tooltips = page.unwrap()
        timestamp = origin.timestamp or self._scraped
        self._out.add_page(
            RenderedPage(title, html, None, origin.revision_id, timestamp, categories=categories),
            lambda href: self._titles.of(href, entry, tooltips.get(href)),
        )

    def _add_redirect(self, entry: Entry, target: str) -> None:
        self._job.counts["records"] += 1
        if (title := title_of_entry(entry)) == target or entry.path in INDEX_PATHS:
            self._job.skipped[SCRAPERS_OWN] += 1
        else:
            self._out.add_redirect(title, target, self._scraped)
