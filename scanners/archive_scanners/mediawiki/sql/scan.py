"""Scans a SQL table into the files that `tables` describes."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

from archive_scanners.job import Job
from archive_scanners.mediawiki import tables
from archive_scanners.mediawiki.site import CATEGORY, Site
from archive_scanners.mediawiki.sql.columns import equals, ids, is_filled, keys_of, texts
from archive_scanners.mediawiki.sql.format import GIVES
from archive_scanners.mediawiki.sql.header import Header
from archive_scanners.mediawiki.sql.pages import write_pages
from archive_scanners.mediawiki.sql.rows import RowReader, Rows, Wanted
from archive_scanners.native.columns import numbers
from archive_scanners.parquet import TableWriter

Writers = Mapping[str, TableWriter]

_SCHEMAS = {
    "entries": tables.ENTRIES,
    "redirect_rows": tables.REDIRECT_ROWS,
    "link_rows": tables.LINK_ROWS,
    "link_targets": tables.LINK_TARGETS,
    "category_rows": tables.CATEGORY_ROWS,
    "disambiguations": tables.DISAMBIGUATIONS,
    "wikidata_ids": tables.WIKIDATA_IDS,
}


def scan_table(
    job: Job, header: Header, site: Site, namespaces: Sequence[int] = (0,), limit: int | None = None
) -> None:
    with ExitStack() as stack:
        out = {name: stack.enter_context(_writer(job.out, name)) for name in GIVES[header.table]}
        if header.table == "page":
            write_pages(job, header, site, namespaces, limit, out["entries"])
        else:
            wanted, write = _READERS[header.table]
            for rows in RowReader(job, header, wanted):
                write(rows, site, out)


def _writer(folder: Path, name: str) -> TableWriter:
    # Ids come nearly in order, and writing their differences takes half the time.
    schema = _SCHEMAS[name]
    ordered = {column: "DELTA_BINARY_PACKED" for column in ("page_id", "target_id") if column in schema.names}
    return TableWriter(folder / f"{name}.parquet", schema, column_encoding=ordered)


def _write_redirects(rows: Rows, site: Site, out: Writers) -> None:
    pages, namespaces = rows.numbers
    targets = numbers(keys_of(rows.titles, namespaces, site), pa.int64(), ~is_filled(rows.words))
    out["redirect_rows"].write(page_id=ids(pages), target=targets)


def _write_links(rows: Rows, site: Site, out: Writers) -> None:
    pages, namespaces, target_ids = rows.numbers
    if not len(rows.titles.data):
        out["link_rows"].write(page_id=ids(pages), target_id=ids(target_ids))
        return
    # While a wiki migrates, its older rows have only the title, and its newest only the id.
    is_named = is_filled(rows.titles)
    targets = numbers(keys_of(rows.titles, namespaces, site), pa.int64(), is_named)
    out["link_rows"].write(page_id=ids(pages), target=targets, target_id=ids(target_ids, ~is_named))


def _write_targets(rows: Rows, site: Site, out: Writers) -> None:
    target_ids, namespaces = rows.numbers
    keys, is_category = keys_of(rows.titles, namespaces, site), namespaces == CATEGORY
    names = texts(rows.titles.take(np.arange(len(keys)), is_category), is_category)
    out["link_targets"].write(target_id=ids(target_ids), key=numbers(keys, pa.int64()), category=names)


def _write_categories(rows: Rows, site: Site, out: Writers) -> None:
    pages, target_ids = rows.numbers
    is_named, letters = is_filled(rows.titles), np.asarray(rows.titles.data)
    letters[letters == ord("_")] = ord(" ")
    out["category_rows"].write(
        page_id=ids(pages), category=texts(rows.titles, is_named), target_id=ids(target_ids, ~is_named)
    )


def _write_properties(rows: Rows, site: Site, out: Writers) -> None:
    [pages] = rows.numbers
    out["disambiguations"].write(page_id=ids(pages[equals(rows.words, b"disambiguation")]))
    items = np.flatnonzero(equals(rows.words, b"wikibase_item"))
    out["wikidata_ids"].write(page_id=ids(pages[items]), wikidata_id=texts(rows.titles.take(items)))


_READERS = {
    "redirect": (Wanted(("rd_from", "rd_namespace"), "rd_title", "rd_interwiki"), _write_redirects),
    "pagelinks": (Wanted(("pl_from", "pl_namespace", "pl_target_id"), "pl_title"), _write_links),
    "linktarget": (Wanted(("lt_id", "lt_namespace"), "lt_title"), _write_targets),
    "categorylinks": (Wanted(("cl_from", "cl_target_id"), "cl_to"), _write_categories),
    "page_props": (Wanted(("pp_page",), "pp_value", "pp_propname"), _write_properties),
}
