"""Runs the templates of one scanned split, and writes the tables that its scan left for later."""

import zlib
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.mediawiki import graph
from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.expansion.calls import CallTable, list_calls
from archive_scanners.mediawiki.expansion.pages import PageExpander
from archive_scanners.mediawiki.expansion.sources import read_sources
from archive_scanners.mediawiki.expansion.splices import Texts
from archive_scanners.mediawiki.expansion.store import Directory, StoredPages, write_reads
from archive_scanners.mediawiki.infoboxes.write import write_infoboxes
from archive_scanners.mediawiki.scan import write_texts
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.tables import INFOBOXES, TEXT_DIGESTS
from archive_scanners.mediawiki.templates.expand import expand_pages
from archive_scanners.mediawiki.templates.rules import Rules
from archive_scanners.mediawiki.text.render import render_pages
from archive_scanners.native.columns import Strings, numbers
from archive_scanners.parquet import TableWriter, open_tables
from archive_scanners.web.tables import TEXTS

TEMPLATES_NOTED = 200


def expand_split(
    split: Path, site: Site, rules: Rules, text: bool, store: tuple[Path, tuple[str, ...], int], out: Path
) -> dict[str, Any]:
    """`store` is the directory's folder, the folders of the splits that it numbers, and "now" in seconds."""
    expander, directory = _expander(site, rules, *store)
    expander.start_split()
    dropped: Counter[str] = Counter()
    schemas = graph.SCHEMAS | (
        {"texts": TEXTS, "text_digests": TEXT_DIGESTS, "infoboxes": INFOBOXES} if text else {}
    )
    with open_tables(out, schemas) as tables:
        for batch in read_sources(split):
            links = graph.GraphWriter(batch, site, tables, lists_calls=True)
            for expanded, texts in expander.expand(batch, links.calls, text):
                links.write_expanded(expanded)
                if texts:
                    _write_texts(texts, site, rules, dropped, tables)
            for expanded in expander.expand_categories(batch):
                links.write_expanded(expanded)
            links.finish()
            if text:
                _write_infoboxes(batch, links.calls, expander, site, rules, tables["infoboxes"])
    write_reads(expander.reads.existence, expander.reads.sources, out)
    return {
        "fingerprint": directory.fingerprint(out),
        "now": store[2] if expander.reads.now else None,
        "dropped_templates": dict(dropped.most_common(TEMPLATES_NOTED)),
        "lost_text": dict(expander.lost.most_common(TEMPLATES_NOTED)),
    }


@lru_cache(maxsize=1)
def _expander(
    site: Site, rules: Rules, folder: Path, splits: tuple[str, ...], now: int
) -> tuple[PageExpander, Directory]:
    """Kept for a worker's next split, with its parsed templates and compiled modules."""
    directory = Directory(folder)
    return PageExpander(
        site, StoredPages(directory, splits), datetime.fromtimestamp(now, UTC), rules
    ), directory


def _write_texts(
    expanded: Texts, site: Site, rules: Rules, dropped: Counter[str], out: dict[str, TableWriter]
) -> None:
    pages = expanded.pages
    texts = write_texts(pages, expanded.for_text, site, rules, dropped, out["texts"])
    rows = np.flatnonzero(pages.is_candidate)
    digests = np.zeros(len(pages.keys), np.int64)
    digests[rows] = _checksums(texts)
    if dated := expanded.dated:
        fixed, _ = expand_pages(expanded.for_digest, dated, pages.titles, site, rules)
        digests[dated] = _checksums(render_pages(fixed, site)[1])
    out["text_digests"].write(
        doc=numbers(pages.docs[rows], pa.int32()), digest=numbers(digests[rows], pa.int64())
    )


def _write_infoboxes(
    pages: ClassifiedPages,
    calls: CallTable,
    expander: PageExpander,
    site: Site,
    rules: Rules,
    out: TableWriter,
) -> None:
    if texts := expander.with_held_values(pages.texts, calls):
        pages, calls = replace(pages, texts=texts), list_calls(texts, np.flatnonzero(pages.is_candidate))
    write_infoboxes(pages, calls, expander.infobox_of, site, rules, out, expander.expand_values)


def _checksums(texts: Strings) -> list[int]:
    return [zlib.crc32(texts.data[start:end]) for start, end in pairwise(texts.offsets)]
