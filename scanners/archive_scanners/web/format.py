"""The format of web archives: how they are recognised and split, and what a scan's counts mean.

It is kept apart from the scanner, whose imports only a worker needs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Self

from archive_scanners.errors import BadInput
from archive_scanners.formats import Archive, Counts, Format, ScanOptions
from archive_scanners.io.containers import container_of
from archive_scanners.io.splits import equal_splits
from archive_scanners.io.stored import open_stored
from archive_scanners.job import Split
from archive_scanners.web.media import how_to_read, unasked_documents
from archive_scanners.web.records.layout import Layout, WebArchive, find_layout
from archive_scanners.web.records.splits import AlignedSplit, record_starts

#: What a split of web records leaves.
TABLES = frozenset({"captures", "responses", "url_links", "texts"})

_PLAIN_SCALE = 4

#: Names in a job's counts, of the captures that are written but are no page by themselves.
REVISITS, REDIRECTS, GONE, NOINDEX = "web_revisits", "web_redirects", "web_gone", "web_noindex"

_CAPTURES = {REDIRECTS: "redirect", GONE: "status 404 or 410", NOINDEX: "noindex"}


class Reason(StrEnum):
    """Why a record is skipped, in the words of the manifest."""

    REQUEST = "request record"
    METADATA = "metadata record"
    CONTINUATION = "continuation segment"
    OTHER_RECORD = "other record type"
    NOT_HTTP = "not http(s)"
    NOT_HTML = "not HTML"
    UNREADABLE = "unreadable document"
    EMPTY = "empty body"
    UNDECODABLE = "undecodable body"
    PASSING_ERROR = "status 5xx or 429"
    OTHER_STATUS = "other status"
    SELF_REDIRECT = "redirect to itself"
    SPARE_COPY = "backup or compressed copy"


_BOOKKEEPING = {Reason.REQUEST, Reason.METADATA, Reason.OTHER_RECORD}


@dataclass(frozen=True)
class WebOptions:
    #: Extract text, summaries and the anchors of links.
    text: bool = True
    #: Stop after this many pages.
    limit: int | None = None
    #: Names in `MEDIA`.
    media: tuple[str, ...] = ()
    #: The name and version of each library that those need. Only the cache's keys read it.
    libraries: tuple[tuple[str, str], ...] = ()


def web_options(options: ScanOptions) -> WebOptions:
    return WebOptions(
        options.template_rules is not None, options.limit, options.media, options.media_libraries
    )


@dataclass(frozen=True)
class WebFile(Archive):
    tables = TABLES
    scans_groups = True

    archive: WebArchive

    @classmethod
    def recognise(cls, path: Path, format: Format) -> Self | None:
        archive = inspect_web_archive(path)
        return cls(path, format, archive) if archive else None

    def splits(self) -> list[Split]:
        return plan_web_splits(self.path, self.archive)

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        return self.archive, web_options(options)

    def described(self) -> dict[str, str]:
        return {"format": self.archive.format}

    def why_no_pages(self, counts: Counts, skipped: Counts) -> str:
        return why_no_pages(counts, skipped)


def inspect_web_archive(path: Path | str) -> WebArchive | None:
    """None for a file of another kind. Raises BadInput only if the file cannot be opened."""
    with open_stored(path) as stored:
        try:
            if container_of(stored) == "zip":
                from archive_scanners.web.records.wacz import is_wacz

                return WebArchive("wacz", splittable=True) if is_wacz(stored, stored.path.name) else None
            layout = find_layout(stored, stored.path.name)
        except BadInput:  # Such as a 7z archive of many files.
            return None
    return WebArchive(layout.grammar.name, layout.splittable) if layout else None


def plan_web_splits(path: Path | str, archive: WebArchive) -> list[Split]:
    """Splits that cover the file and depend on it alone. For a plain file, this reads every header."""
    with open_stored(path) as stored:
        if not archive.splittable:
            return [Split(0, stored.size)]
        layout = find_layout(stored, stored.path.name) if container_of(stored) == "plain" else None
        if layout and layout.container == "plain":
            return _aligned_splits(layout)
        return equal_splits(stored.size)


def _aligned_splits(layout: Layout) -> list[Split]:
    size, starts, bounds = layout.stored.size, record_starts(layout), [0]
    for split in equal_splits(size, _PLAIN_SCALE)[1:]:
        if bounds[-1] < split.start:
            bounds.append(next((start for start in starts if start >= split.start), size))
    return [AlignedSplit(start, end) for start, end in pairwise([*bounds, size]) if start < end]


def why_no_pages(counts: Mapping[str, int], skipped: Mapping[str, int]) -> str:
    """The cause and the remedy for a web archive that gave no page."""
    if counts.get(REVISITS):
        return "it has revisit records, but not the pages that they repeat. Add the original crawl."
    met = {reason: n for reason, n in skipped.items() if n and reason not in _BOOKKEEPING}
    met |= {label: counts[name] for name, label in _CAPTURES.items() if counts.get(name)}
    if met:
        listed = ", ".join(f"{reason}: {n:,}" for reason, n in sorted(met.items()))
        unasked = unasked_documents(counts)
        remedy = how_to_read(unasked) if unasked else "Give a crawl with pages that answered 200."
        return f"it has no HTML page to index ({listed}). {remedy}"
    if skipped.get(Reason.METADATA):
        return "it holds only metadata, as a WAT file does. Scan the crawl's WARC or WET files."
    return "it holds no responses. Give the crawl's other files too."
