"""Reads the table `page` as the entries that a dump would give, without their text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.errors import BadInput
from archive_scanners.io import whole
from archive_scanners.job import Job
from archive_scanners.mediawiki.entries import without
from archive_scanners.mediawiki.format import IN_NAMESPACE, NOT_WIKITEXT, OTHER_NAMESPACE
from archive_scanners.mediawiki.language import language
from archive_scanners.mediawiki.site import CATEGORY, Site
from archive_scanners.mediawiki.sql.columns import equals, ids, is_filled, keys_of, texts
from archive_scanners.mediawiki.sql.header import Header
from archive_scanners.mediawiki.sql.rows import RowReader, Wanted
from archive_scanners.mediawiki.titles import page_urls, title_key
from archive_scanners.native.columns import Strings, from_list, numbers, to_arrow
from archive_scanners.parquet import TableWriter
from archive_scanners.web.urls.keys import url_keys

# Not page_touched: it tells when a cache was cleared, and would pass for the time of the last edit.
_WANTED = Wanted(
    ("page_id", "page_namespace", "page_is_redirect", "page_latest", "page_len"),
    "page_title",
    "page_content_model",
)


def lists_redirects(path: Path, header: Header) -> bool:
    """Reads up to the first, which every wiki but a tiny one has among its first pages."""
    job = Job(path, whole(path), Path(), allow_damaged=True)
    return any((rows.numbers[2] > 0).any() for rows in RowReader(job, header, _WANTED))


def write_pages(
    job: Job, header: Header, site: Site, chosen: Sequence[int], limit: int | None, out: TableWriter
) -> None:
    if (main_page := title_key(site.main_page or "Main Page", site)) is not None:
        job.counts["main_page_key"] = main_page
    for batch in RowReader(job, header, _WANTED):
        page_ids, namespaces, redirects, revisions, lengths = batch.numbers
        keys, is_redirect = keys_of(batch.titles, namespaces, site), redirects > 0
        # An older wiki stores no model for a page that has its namespace's usual one.
        is_wikitext = ~is_filled(batch.words) | equals(batch.words, b"wikitext")
        known = without(np.ones(len(keys), bool), ~is_filled(batch.titles), "no title", job)
        is_chosen = np.isin(namespaces, chosen)
        is_candidate = known & is_chosen & is_wikitext & ~is_redirect
        docs = job.counts["candidates"] + np.cumsum(is_candidate) - 1
        if limit is not None:
            known = without(known, docs - is_candidate + 1 >= limit, "past --limit", job)
            is_candidate &= known
        listed = without(without(known, ~is_chosen, OTHER_NAMESPACE, job), ~is_wikitext, NOT_WIKITEXT, job)
        for namespace, pages in zip(*np.unique(namespaces[known], return_counts=True), strict=True):
            job.counts[f"{IN_NAMESPACE}{namespace}"] += int(pages)
        rows = np.flatnonzero(known)
        listed = listed[rows]
        names = _prefixed(batch.titles.take(rows, listed), namespaces[rows] * listed, site, job.path)
        urls = page_urls(names, site.base_url)
        is_category = ((namespaces == CATEGORY) & ~is_redirect)[rows]
        out.write(
            doc=numbers(docs[rows], pa.int32(), is_candidate[rows]),
            key=numbers(keys[rows], pa.int64()),
            is_redirect=numbers(is_redirect[rows], pa.bool_()),
            page_id=ids(page_ids[rows]),
            revision_id=ids(revisions[rows]),
            namespace=numbers(namespaces[rows], pa.int32()),
            title=texts(names, listed),
            url=to_arrow(urls, len(rows), listed),
            loose_key=numbers(url_keys(urls).loose, pa.int64(), listed),
            length=ids(lengths[rows]),
            member=numbers(np.zeros(len(rows)), pa.int32()),
            category=texts(batch.titles.take(rows, is_category), is_category),
        )
        job.counts["candidates"] += int(np.count_nonzero(is_candidate))
        job.counts["entries"] += len(rows)
        if job.counts["candidates"] == limit:
            break


def _prefixed(names: Strings, namespaces: Any, site: Site, path: Path) -> Strings:
    if not namespaces.any():
        return names
    known = language(site.language).namespace_names | {each.id: each.name for each in site.namespaces}
    if unnamed := set(namespaces.tolist()) - known.keys():
        cause = f"no table gives the name of namespace {min(unnamed)}, with which its titles start"
        raise BadInput(path, cause, "Add the wiki's XML dump, or leave that number out of --namespaces.")
    prefixes = {id: f"{name}:".encode() if id else b"" for id, name in known.items()}
    return from_list([prefixes[id] + names.row(row) for row, id in enumerate(namespaces.tolist())])
