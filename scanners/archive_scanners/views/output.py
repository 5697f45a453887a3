"""The table that every views file becomes, and the tally of rows that goes with it."""

from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.job import Job
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.titles import title_keys
from archive_scanners.native.columns import numbers
from archive_scanners.parquet import TableWriter
from archive_scanners.views.arrays import NO_DAY, Integers, as_integers, flags, holding, replaced, text

SCHEMA = pa.schema(
    [
        # A wiki's id, a web page's host, or "" for a path without a host.
        ("site", pa.string()),
        ("name", pa.string()),
        # The key of a wiki's title, of a whole URL, or of a path without a host.
        ("key", pa.int64()),
        # Of a web page: the key that ignores the scheme.
        ("loose_key", pa.int64()),
        # The same with the final slash, with `www.`, and with both added or taken away.
        ("slash_key", pa.int64()),
        ("www_key", pa.int64()),
        ("www_slash_key", pa.int64()),
        ("page_id", pa.int64()),
        ("day", pa.date32()),
        ("views", pa.int64()),
        # Input rows that this one stands for: 0 on all but the first of those that an input row gives.
        ("rows", pa.int64()),
    ]
)
#: For a monthly file. A row with a series has the first of its days, and the sum of their views.
SERIES_SCHEMA = SCHEMA.append(
    pa.field("series", pa.list_(pa.struct([("day", pa.date32()), ("views", pa.int64())])))
)
#: For a table of Wikidata items. `site` is NULL for a row that names no wiki, and `item` follows the Q.
ITEM_SCHEMA = pa.schema(
    [("item", pa.int64()), *(SCHEMA.field(name) for name in ("site", "day", "views", "rows"))]
)

OTHER_PROJECT = "views of another project"
NO_TITLE = "view row without a title"
NO_COUNT = "view row without a count"
NOT_A_VIEW = "request that is no page view"
MALFORMED = "malformed view row"
TOTALS = "totals row"
HEADING = "heading among the views"
OTHER_TABLE = "row of another table"
FOLDER = "Matomo folder, whose pages only a flattened export lists"
NOT_SERVED = "request other than a GET with status 200 or 304"
BOT = "request by a bot"
ASSET = "request for an image, style, script or other file"


class Counts(NamedTuple):
    """Output rows, without their pages."""

    days: Integers
    views: Integers
    rows: Integers
    series: pa.Array | None = None

    def take(self, chosen: Any) -> "Counts":
        """Only tables are filtered, and they have no series."""
        return Counts(self.days[chosen], self.views[chosen], self.rows[chosen])


def series_of(offsets: Integers, days: Integers, views: Integers) -> pa.Array:
    """The column `series`. A row without days has NULL."""
    items = pa.StructArray.from_arrays(
        [numbers(days, pa.date32()), numbers(views, pa.int64())], ["day", "views"]
    )
    return pa.ListArray.from_arrays(numbers(offsets, pa.int32()), items, mask=flags(np.diff(offsets) == 0))


@dataclass(frozen=True)
class Output:
    job: Job
    writer: TableWriter

    def skip(self, reason: str, rows: Any = 1) -> None:
        if rows:
            self.job.counts["rows"] += int(rows)
            self.job.skipped[reason] += int(rows)

    def write_titles(
        self, site: Site, titles: pa.Array, ids: Integers, counts: Counts, pages: Integers | None = None
    ) -> None:
        """An empty title goes with a page id. `pages` gives each row's place in `titles` and `ids`."""
        if not len(titles):
            return
        titles, page_ids = titles.cast(pa.binary()), numbers(ids, pa.int64(), ids > 0)
        escaped = holding(titles, b"%")
        if not _is_utf8(titles):
            escaped = pc.match_substring_regex(titles, rb"[%\x80-\xff]")
        titles = replaced(titles, escaped, _title_as_utf8)
        names, keys = _spaced(replaced(titles, escaped, unquote_to_bytes)), title_keys(titles, site)
        if (untitled := flags(as_integers(pc.binary_length(titles)) == 0)).true_count:
            by_id = pc.binary_join_element_wise(text("page id"), page_ids.cast(pa.string()), text(" "))
            no_keys = pa.nulls(len(keys), keys.type)
            names, keys = pc.if_else(untitled, by_id, names), pc.if_else(untitled, no_keys, keys)
        if pages is not None:
            places = numbers(pages, pa.int64())
            names, keys, page_ids = names.take(places), keys.take(places), page_ids.take(places)
        self.write(counts, site=pa.repeat(text(site.id), len(names)), name=names, key=keys, page_id=page_ids)

    def write(self, counts: Counts, **pages: pa.Array) -> None:
        self.job.counts["rows"] += int(np.sum(counts.rows))
        self.job.counts["views"] += int(np.sum(counts.views))
        self.writer.write(
            **pages,
            day=numbers(counts.days, pa.date32(), counts.days != NO_DAY),
            views=numbers(counts.views, pa.int64()),
            rows=numbers(counts.rows, pa.int64()),
            series=counts.series,
        )


def _is_utf8(titles: pa.Array) -> bool:
    try:
        titles.cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return True


def _title_as_utf8(title: bytes) -> bytes:
    """Old logs hold titles, raw or escaped, as browsers sent them: often in Windows-1252."""
    decoded = unquote_to_bytes(title)
    try:
        decoded.decode()
        title.decode()
        return title
    except UnicodeDecodeError:
        return quote(decoded.decode("cp1252", "replace")).encode()


def _spaced(names: pa.Array) -> pa.Array:
    """Binary rows of UTF-8 as strings, with spaces for underscores."""
    # One byte replaces another, so the offsets hold; this is many times faster than Arrow's kernel.
    _, offsets, data = names.buffers()
    codes = np.frombuffer(data or b"", np.uint8)
    spaced = pa.py_buffer(codes - (codes == ord("_")) * np.uint8(ord("_") - ord(" ")))
    return pa.Array.from_buffers(pa.string(), len(names), [None, offsets, spaced], offset=names.offset)
