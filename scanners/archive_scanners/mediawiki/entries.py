"""Decides what each <page> is, finds where redirects point, and writes a row for each page."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.formats import AFTER_AS_OF, FIRST_LATER
from archive_scanners.job import Job
from archive_scanners.mediawiki.dump import elements as e
from archive_scanners.mediawiki.dump.pages import PageBatch
from archive_scanners.mediawiki.format import (
    IN_NAMESPACE,
    NOT_WIKITEXT,
    ONLY_LATER,
    OTHER_NAMESPACE,
    WITH_HISTORY,
    WITHOUT_TEXT,
    Dump,
)
from archive_scanners.mediawiki.language import redirect_words
from archive_scanners.mediawiki.site import CATEGORY
from archive_scanners.mediawiki.titles import normalise, page_urls, stored_titles
from archive_scanners.native.columns import Strings, from_list, numbers, offsets_of, to_arrow
from archive_scanners.parquet import TableWriter
from archive_scanners.web.urls.keys import url_keys

#: A redirect's word and link lie within this many bytes of its start.
OPENING_BYTES = 1024


@dataclass(frozen=True)
class ClassifiedPages:
    """What the rest of the scan needs of a batch. Each array has an item per page."""

    titles: Strings
    texts: Strings
    namespaces: Any
    #: Whether the page has a row in entries.parquet.
    is_entry: Any
    is_candidate: Any
    #: Counts the split's candidates; meaningless for other pages.
    docs: Any
    keys: Any
    #: Whether the page is wikitext, and no redirect, so that including it brings its own text.
    has_wikitext: Any
    #: Whether its text is here, and may be wanted: by itself, or by a page that includes or invokes it.
    has_source: Any
    #: The page's row in entries.parquet, if it has one.
    rows: Any

    @property
    def is_category(self) -> Any:
        return self.has_wikitext & (self.namespaces == CATEGORY)

    def part(self, start: int, end: int) -> "ClassifiedPages":
        def cut(column: Any) -> Any:
            return (
                Strings(column.data, column.offsets[start : end + 1])
                if type(column) is Strings
                else column[start:end]
            )

        return ClassifiedPages(*map(cut, vars(self).values()))


def write_entries(
    batch: PageBatch, dump: Dump, namespaces: Sequence[int], limit: int | None, job: Job, out: TableWriter
) -> ClassifiedPages:
    titles = stored_titles(batch.titles, dump.site, batch.fields[:, e.NAMESPACE])
    is_redirect, targets, has_target = _find_redirects(batch, dump)
    known = without(batch.usable, ~titles.valid, "no title", job)
    chosen, is_wikitext = np.isin(titles.namespaces, namespaces), ~batch.has(e.NOT_WIKITEXT)
    _count_later(job, batch, known & chosen)
    known = without(known, batch.edited_later & ~batch.has(e.HAS_REVISION), AFTER_AS_OF, job)
    known = without(known, ~batch.has(e.HAS_REVISION), "no revision", job)
    is_candidate = known & chosen & is_wikitext & ~is_redirect
    docs = job.counts["candidates"] + np.cumsum(is_candidate) - 1
    if limit is not None:
        known = without(known, docs - is_candidate + 1 >= limit, "past --limit", job)
        is_candidate &= known
    listed = without(without(known, ~chosen, OTHER_NAMESPACE, job), ~is_wikitext, NOT_WIKITEXT, job)
    lengths, is_stub = np.diff(batch.texts.offsets), _is_stub(batch)
    _count(job, titles.namespaces[known], is_candidate, lengths == 0, batch.fields[known, e.TIMESTAMP])

    rows = np.flatnonzero(known)
    names = batch.titles.take(rows, listed[rows])
    np.asarray(names.data)[np.asarray(names.data) == ord("_")] = ord(" ")
    urls = page_urls(names, dump.site.base_url)
    has_source = (is_candidate | (titles.namespaces % 2 == 0)) & ~is_stub
    # A revision with a digest wins over its own stub.
    has_digest = has_source[rows]
    is_category = ((titles.namespaces == CATEGORY) & ~is_redirect)[rows]
    out.write(
        doc=numbers(docs[rows], pa.int32(), is_candidate[rows]),
        key=numbers(titles.keys[rows], pa.int64()),
        is_redirect=numbers(is_redirect[rows], pa.bool_()),
        target=numbers(targets[rows], pa.int64(), has_target[rows]),
        page_id=_field(batch.fields[rows, e.PAGE_ID], pa.int64()),
        revision_id=_field(batch.fields[rows, e.REVISION_ID], pa.int64()),
        namespace=numbers(titles.namespaces[rows], pa.int32()),
        timestamp=_field(batch.fields[rows, e.TIMESTAMP], pa.timestamp("us"), 1_000_000),
        title=to_arrow(names, len(rows), listed[rows]),
        url=to_arrow(urls, len(rows), listed[rows]),
        loose_key=numbers(url_keys(urls).loose, pa.int64(), listed[rows]),
        length=numbers(np.where(is_stub, batch.fields[:, e.DECLARED_BYTES], lengths)[rows], pa.int64()),
        content_digest=to_arrow(_digests(batch.texts, rows, has_digest), len(rows), has_digest),
        member=numbers(np.full(len(rows), job.member), pa.int32()),
        category=to_arrow(titles.names.take(rows, is_category), len(rows), is_category),
    )
    numbered = job.counts["entries"] + np.cumsum(known) - 1
    job.counts["entries"] += len(rows)
    return ClassifiedPages(
        titles=batch.titles,
        texts=batch.texts,
        namespaces=titles.namespaces,
        is_entry=known,
        is_candidate=is_candidate,
        docs=docs,
        keys=titles.keys,
        has_wikitext=known & is_wikitext & ~is_redirect,
        has_source=has_source,
        rows=numbered,
    )


def without(pages: Any, unwanted: Any, reason: str, job: Job) -> Any:
    """The pages that are not unwanted. The others are counted as skipped."""
    if count := int(np.count_nonzero(pages & unwanted)):
        job.skipped[reason] += count
    return pages & ~unwanted


def _count(job: Job, namespaces: Any, is_candidate: Any, is_empty: Any, timestamps: Any) -> None:
    job.counts["candidates"] += int(np.count_nonzero(is_candidate))
    job.counts[WITHOUT_TEXT] += int(np.count_nonzero(is_candidate & is_empty))
    for namespace, pages in zip(*np.unique(namespaces, return_counts=True), strict=True):
        job.counts[f"{IN_NAMESPACE}{namespace}"] += int(pages)
    job.newest = int(timestamps.max(initial=job.newest))


def _count_later(job: Job, batch: PageBatch, wanted: Any) -> None:
    if with_history := int(np.count_nonzero(batch.has(e.HAS_HISTORY))):
        job.counts[WITH_HISTORY] += with_history
    if (later := wanted & batch.edited_later).any():
        job.counts[ONLY_LATER] += int(np.count_nonzero(later & ~batch.has(e.HAS_REVISION)))
        first = int(batch.fields[later, e.NEXT_EDIT].min())
        job.counts[FIRST_LATER] = min(job.counts.get(FIRST_LATER, first), first)


def _is_stub(batch: PageBatch) -> Any:
    return (np.diff(batch.texts.offsets) == 0) & (batch.fields[:, e.DECLARED_BYTES] > 0)


def _field(values: Any, kind: pa.DataType, scale: int = 1) -> pa.Array:
    return numbers(values * scale, kind, values != e.ABSENT)


def _digests(texts: Strings, rows: Any, wanted: Any) -> Strings:
    data, offsets = texts.data, np.asarray(texts.offsets)
    unused, digests = hashlib.sha1(usedforsecurity=False), bytearray()
    for start, end in zip(offsets[rows[wanted]].tolist(), offsets[rows[wanted] + 1].tolist(), strict=True):
        hashed = unused.copy()  # OpenSSL sets up a new one more slowly.
        hashed.update(data[start:end])
        digests += hashed.digest()
    return Strings(memoryview(digests.hex().encode()), offsets_of(wanted * 40).data)


@cache
def _redirect_start(language: str | None) -> re.Pattern[str]:
    words = "|".join(map(re.escape, redirect_words(language)))
    return re.compile(rf"\s*(?:{words})\s*:?\s*(?=\[\[)", re.IGNORECASE)


def _find_redirects(batch: PageBatch, dump: Dump) -> tuple[Any, Any, Any]:
    """Per page: whether it is a redirect, its target's key, and whether that key is valid."""
    # The mark is that of the page's last revision. Of an earlier one only the text tells, which a stub lacks.
    outdated = batch.edited_later & ~_is_stub(batch)
    is_redirect, named = batch.has(e.REDIRECT) & ~outdated, batch.has(e.NAMES_TARGET) & ~outdated
    targets = normalise(batch.targets, dump.site)
    keys, valid = targets.keys.copy(), targets.valid & named
    start = _redirect_start(dump.site.language)
    pages, typed = [], []
    for page in np.flatnonzero(~named & (is_redirect | _may_redirect(batch, dump, outdated))).tolist():
        opening = batch.texts.row(page, OPENING_BYTES).decode(errors="ignore")
        if (is_redirect[page] or start.match(opening)) and (target := _first_link(opening)) is not None:
            pages.append(page)
            typed.append(target.encode())
    if pages:
        targets = normalise(from_list(typed), dump.site)
        is_redirect[pages], keys[pages], valid[pages] = True, targets.keys, targets.valid
    return is_redirect, keys, valid


def _may_redirect(batch: PageBatch, dump: Dump, outdated: Any) -> Any:
    """A schema that marks redirects still omits the mark where the target is one that it rejects."""
    offsets = np.asarray(batch.texts.offsets)
    has_text = offsets[1:] > offsets[:-1]
    if dump.marks_redirects:
        starts_so = np.asarray(batch.texts.data)[offsets[:-1][has_text]] == ord("#")
        has_text[has_text] = starts_so | outdated[has_text]
    return has_text & ~batch.has(e.NOT_WIKITEXT)


def _first_link(text: str) -> str | None:
    import mwparserfromhell

    link = next(mwparserfromhell.parse(text[: text.find("]]") + 2]).ifilter_wikilinks(), None)
    return None if link is None else str(link.title)
