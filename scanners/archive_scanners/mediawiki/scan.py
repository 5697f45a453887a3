"""Scans one split of a dump into the files that `tables` describes."""

import numpy as np
import pyarrow as pa

from archive_scanners.job import Job
from archive_scanners.mediawiki import tables
from archive_scanners.mediawiki.entries import Entries, write_entries
from archive_scanners.mediawiki.export.header import Dump
from archive_scanners.mediawiki.export.pages import PageBatch, PageReader
from archive_scanners.mediawiki.options import DumpOptions
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.titles import normalise
from archive_scanners.mediawiki.wikitext.links import Found, find_links
from archive_scanners.mediawiki.wikitext.marks import new_markup
from archive_scanners.native import new_ints32
from archive_scanners.native.columns import new_strings, numbers
from archive_scanners.parquet import TableWriter


def scan_dump(job: Job, dump: Dump, options: DumpOptions) -> None:
    with (
        TableWriter(job.out / "entries.parquet", tables.ENTRIES) as entries_out,
        TableWriter(job.out / "links.parquet", tables.LINKS) as links_out,
    ):
        for batch in PageReader(job, dump.encoding):
            entries = write_entries(batch, dump, options.namespaces, options.limit, job, entries_out)
            _write_links(batch, entries, dump.site, links_out)
            if job.counts["candidates"] == options.limit:
                break


def _write_links(batch: PageBatch, entries: Entries, site: Site, out: TableWriter) -> None:
    size = len(batch.texts.data)
    found = Found(new_strings(size, size), new_ints32(size))
    markup = new_markup(int(np.diff(batch.texts.offsets).max()))
    count = find_links(batch.texts, np.flatnonzero(entries.is_candidate), markup, found)
    targets = normalise(found.targets.head(count), site)
    docs, keys = entries.docs[np.asarray(found.pages[:count])][targets.valid], targets.keys[targets.valid]
    first = np.sort(np.unique(keys + docs, return_index=True)[1])
    out.write(doc=numbers(docs[first], pa.int32()), target=numbers(keys[first], pa.int64()))
