"""The table that every views file becomes, and the tally of rows that goes with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote_to_bytes

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from archive_scanners.job import Job
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.titles import title_keys
from archive_scanners.parquet import TableWriter

SCHEMA = pa.schema(
    [
        ("site", pa.string()),
        ("name", pa.string()),
        ("key", pa.int64()),
        # Of a web page: the key that ignores the scheme.
        ("loose_key", pa.int64()),
        ("page_id", pa.int64()),
        ("day", pa.date32()),
        ("views", pa.int64()),
        # Input rows that this one stands for: 0 on all but the first of the days that a row is spread over.
        ("rows", pa.int64()),
    ]
)

OTHER_PROJECT = "views of another project"
NO_TITLE = "view row without a title"
NO_COUNT = "view row without a count"
NOT_A_VIEW = "request that is no page view"
MALFORMED = "malformed view row"
TOTALS = "totals row"
HEADING = "heading among the views"

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def as_mask(flags: pa.Array) -> Mask:
    mask: Mask = flags.to_numpy(zero_copy_only=False)
    return mask


@dataclass(frozen=True)
class Output:
    job: Job
    writer: TableWriter

    def skip(self, reason: str, rows: Any = 1) -> None:
        if rows:
            self.job.counts["rows"] += int(rows)
            self.job.skipped[reason] += int(rows)

    def write(
        self,
        site: Site,
        titles: pa.Array,
        page_ids: pa.Array,
        days: pa.Array,
        views: Integers,
        rows: Integers,
        pages: Integers | None = None,
    ) -> None:
        """An empty title goes with a page id. `pages` gives each row's place in `titles` and `page_ids`."""
        if not len(views):
            return
        titles = _as_utf8(titles)
        names, keys = _readable(titles), title_keys(titles, site)
        if (untitled := pc.equal(pc.binary_length(titles), 0)).true_count:
            by_id = pc.binary_join_element_wise("page id", page_ids.cast(pa.string()), " ")
            names, keys = pc.if_else(untitled, by_id, names), pc.if_else(untitled, None, keys)
        if pages is not None:
            names, keys, page_ids = names.take(pages), keys.take(pages), page_ids.take(pages)
        self.job.counts["rows"] += int(rows.sum())
        sites = pa.repeat(site.id, len(views))
        self.writer.write(
            site=sites, name=names, key=keys, page_id=page_ids, day=days, views=views, rows=rows
        )


def _as_utf8(titles: pa.Array) -> pa.Array:
    """Old logs hold titles, raw or escaped, as browsers sent them: often in Windows-1252."""
    titles = titles.cast(pa.binary())
    suspect = pc.match_substring(titles, "%")
    try:
        titles.cast(pa.string())
    except pa.ArrowInvalid:
        suspect = pc.match_substring_regex(titles, rb"[%\x80-\xff]")
    return _replaced(titles, suspect, _title_as_utf8).cast(pa.string())


def _title_as_utf8(title: bytes) -> bytes:
    decoded = unquote_to_bytes(title)
    try:
        decoded.decode()
        title.decode()
        return title
    except UnicodeDecodeError:
        return quote(decoded.decode("cp1252", "replace")).encode()


def _replaced(titles: pa.Array, chosen: pa.Array, change: Callable[[bytes], bytes]) -> pa.Array:
    if not chosen.true_count:
        return titles
    changed = [change(title) for title in titles.filter(chosen).to_pylist()]
    return pc.replace_with_mask(titles, chosen, pa.array(changed, pa.binary()))


def _readable(titles: pa.Array) -> pa.Array:
    escaped = pc.match_substring(titles, "%")
    names = _replaced(titles.cast(pa.binary()), escaped, unquote_to_bytes).cast(pa.string())
    # One byte replaces another, so the offsets hold; this is several times faster than Arrow's kernel.
    _, offsets, data = names.buffers()
    spaced = pa.py_buffer(data.to_pybytes().replace(b"_", b" ") if data else b"")
    return pa.Array.from_buffers(pa.string(), len(names), [None, offsets, spaced], offset=names.offset)
