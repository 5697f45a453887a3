"""Scans one split of a dump into the files that `tables` describes."""

from collections import Counter
from contextlib import ExitStack
from functools import partial

import numpy as np
import pyarrow as pa

from archive_scanners.io.folders import each_file
from archive_scanners.job import Job
from archive_scanners.mediawiki import graph, tables
from archive_scanners.mediawiki.dump.pages import PageReader
from archive_scanners.mediawiki.entries import ClassifiedPages, write_entries
from archive_scanners.mediawiki.expansion.sources import open_sources
from archive_scanners.mediawiki.format import Dump, DumpOptions
from archive_scanners.mediawiki.infoboxes.kinds import infobox_by_name
from archive_scanners.mediawiki.infoboxes.write import write_infoboxes
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.templates.expand import expand_pages
from archive_scanners.mediawiki.templates.rules import Rules
from archive_scanners.mediawiki.text.render import render_pages
from archive_scanners.mediawiki.titles import title_key
from archive_scanners.native.columns import Strings, numbers, to_arrow
from archive_scanners.parquet import TableWriter, open_tables
from archive_scanners.web.tables import TEXTS


def scan_dump(job: Job, dump: Dump, options: DumpOptions) -> None:
    if (main_page := title_key(dump.site.main_page or "Main Page", dump.site)) is not None:
        job.counts["main_page_key"] = main_page
    rules = options.template_rules
    schemas = (
        {}
        if options.run_templates
        else graph.SCHEMAS | ({"texts": TEXTS, "infoboxes": tables.INFOBOXES} if rules else {})
    )
    with open_tables(job.out, {"entries": tables.ENTRIES} | schemas) as out, ExitStack() as stack:
        sources = stack.enter_context(open_sources(job.out)) if options.run_templates else None
        files = stack.enter_context(each_file(job))
        for batch in (batch for _ in files for batch in PageReader(job, dump.encoding, options.until)):
            pages = write_entries(batch, dump, options.namespaces, options.limit, job, out["entries"])
            if sources:
                sources.write(pages)
            else:
                links = graph.GraphWriter(pages, dump.site, out, lists_calls=bool(rules))
                links.finish()
                if rules:
                    write_texts(pages, pages.texts, dump.site, rules, job.dropped_templates, out["texts"])
                    by_name = partial(infobox_by_name, dump.site)
                    write_infoboxes(pages, links.calls, by_name, dump.site, rules, out["infoboxes"])
            if job.counts["candidates"] == options.limit:
                break


def write_texts(
    pages: ClassifiedPages,
    wikitext: Strings,
    site: Site,
    rules: Rules,
    dropped: Counter[str],
    out: TableWriter,
) -> Strings:
    """Writes and returns the candidates' texts, and adds to `dropped`. `wikitext` has a row per page."""
    rows = np.flatnonzero(pages.is_candidate)
    if not len(rows):
        return wikitext.head(0)
    expanded, lost = expand_pages(wikitext, rows, pages.titles, site, rules)
    dropped.update(lost)
    summaries, texts = render_pages(expanded, site)
    out.write(
        doc=numbers(pages.docs[rows], pa.int32()),
        summary=to_arrow(summaries, len(rows)),
        text=to_arrow(texts, len(rows)),
    )
    return texts
