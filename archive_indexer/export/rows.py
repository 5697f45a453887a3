"""Assembles the exported rows: pages with their aliases, categories and text.

Of each table, only the row groups that can hold the wanted pages are read.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_indexer.export.reordering import POSITION, Reordered, Run, Spill, spans
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database
from archive_indexer.store.integrity import raise_unless_damage

BATCH_BYTES = 16 << 20
_PAGE_BYTES = 700
_LISTS = ("aliases", "categories")
_TEXTS = ("summary", "text")
#: All that is said of a deleted page. Its other columns were true only of the old generation.
_IDENTITY = ("key", "url", "host", "title", "source", "page_id", "namespace")


class Keys:
    """The value of one integer column for each row of the export."""

    def __init__(self, column: str, values: Any) -> None:
        self.column = column
        self._positions = np.argsort(values, kind="stable").astype(np.uint32)
        self._sorted = values[self._positions]

    def __len__(self) -> int:
        return len(self._sorted)

    def any_between(self, low: int, high: int) -> bool:
        return bool(self._sorted.searchsorted(low) < self._sorted.searchsorted(high, "right"))

    def placed(self, table: pa.Table) -> pa.Table:
        """The rows that are wanted, each with its position."""
        values = table[self.column].to_numpy()
        places = self._sorted.searchsorted(values).clip(max=len(self._sorted) - 1)
        wanted = self._sorted[places] == values
        kept = table if wanted.all() else table.filter(pa.array(wanted))
        return kept.append_column(POSITION, pa.array(self._positions[places[wanted]]))


def export_schema(database: Database, text: bool) -> pa.Schema:
    lists = [pa.field(name, pa.list_(pa.string())) for name in _LISTS]
    texts = [pa.field(name, pa.string()) for name in _TEXTS if text]
    return pa.schema([*table_schema(database, "pages"), *lists, *texts])


def title_rows(database: Database, ranks: Any) -> Iterator[pa.Table]:
    return read_rows(database, "pages", Keys("rank", ranks), ["rank", "title", "url"])


def deleted_rows(database: Database, ranks: Any, schema: pa.Schema) -> Iterator[pa.Table]:
    for pages in read_rows(database, "pages", Keys("rank", ranks), _IDENTITY):
        known = {name: pages[name] for name in _IDENTITY} | dict.fromkeys(_LISTS, _lists([], 0, len(pages)))
        columns = [known.get(field.name, pa.nulls(len(pages), field.type)) for field in schema]
        yield pa.table(columns, schema=schema)


def page_rows(
    database: Database, ranks: Any, schema: pa.Schema, spill: Spill, progress: Progress
) -> Iterator[pa.Table]:
    """The pages that have these ascending ranks, in batches of a bounded size."""
    if not len(ranks):
        return
    by_rank, sizes = Keys("rank", ranks), np.full(len(ranks), _PAGE_BYTES, np.int64)
    details = _gather(database, by_rank, "text" in schema.names, spill, sizes, progress)
    pages = Run(read_rows(database, "pages", by_rank, [n for n in schema.names if n not in _LISTS + _TEXTS]))
    with progress.stage("Writing", int(sizes.sum()), "bytes") as advance:
        done = 0
        for start, end in spans(sizes, BATCH_BYTES):
            columns = one_each(database, "pages", list(pages.before(end)), end - start)
            columns |= {name: _lists(details[name].before(end), start, end) for name in _LISTS}
            if "texts" in details:
                columns |= one_each(database, "texts", details["texts"].before(end), end - start)
            yield pa.table([columns[name] for name in schema.names], schema=schema)
            advance(done := done + int(sizes[start:end].sum()))


def _gather(
    database: Database, by_rank: Keys, text: bool, spill: Spill, sizes: Any, progress: Progress
) -> dict[str, Reordered]:
    """Reads what the other tables hold of the pages, each table in one pass."""
    by_doc = doc_keys(database, by_rank)
    with progress.stage("Sorting aliases and categories"):
        aliases = map(_alias, read_rows(database, "redirects", by_doc, ["title", "url"]))
        details = {
            "aliases": Reordered(aliases, spill, sizes),
            "categories": Reordered(read_rows(database, "categories", by_doc, ["category"]), spill, sizes),
        }
    if text:
        with progress.stage("Sorting texts", len(sizes)) as advance:
            texts = counted_rows(read_rows(database, "texts", by_doc, _TEXTS), advance)
            details["texts"] = Reordered(texts, spill, sizes)
    return details


def doc_keys(database: Database, by_rank: Keys) -> Keys:
    """The same pages by their doc ids. A rank that no page has gets an id that none has."""
    doc_ids = np.full(len(by_rank), -1, np.int64)
    for pages in read_rows(database, "pages", by_rank, ["doc_id"]):
        doc_ids[pages[POSITION].to_numpy()] = pages["doc_id"].to_numpy()
    return Keys("doc_id", doc_ids)


def _alias(redirects: pa.Table) -> pa.Table:
    names = pc.coalesce(redirects["title"], redirects["url"])
    return pa.table({"alias": names, POSITION: redirects[POSITION]})


def counted_rows(tables: Iterator[pa.Table], advance: Callable[[int], None]) -> Iterator[pa.Table]:
    done = 0
    for table in tables:
        yield table
        advance(done := done + len(table))


def one_each(database: Database, table: str, pieces: list[pa.Table], count: int) -> dict[str, Any]:
    if sum(map(len, pieces)) != count:
        raise database.damaged(f"the table {table} does not have one row for each page")
    rows = pa.concat_tables(pieces).sort_by(POSITION)
    return dict(zip(rows.column_names, rows.columns, strict=True))


def _lists(pieces: list[pa.Table], start: int, end: int) -> pa.Array:
    """For each position, the sorted values of the pieces' first column."""
    if not pieces:
        return pa.ListArray.from_arrays(np.zeros(end - start + 1, np.int32), pa.array([], pa.string()))
    rows = pa.concat_tables(pieces).combine_chunks()
    rows = rows.sort_by([(POSITION, "ascending"), (rows.column_names[0], "ascending")])
    offsets = rows[POSITION].to_numpy().searchsorted(np.arange(start, end + 1))
    return pa.ListArray.from_arrays(offsets.astype(np.int32), rows.column(0).combine_chunks())


def table_schema(database: Database, table: str) -> pa.Schema:
    with _readable(database), pa.OSFile(str(database.folder / database.manifest.tables[table][0])) as file:
        return pa.schema((field.name, field.type) for field in pq.read_schema(file))


def read_rows(database: Database, table: str, keys: Keys, columns: Sequence[str]) -> Iterator[pa.Table]:
    """`columns` and the position of the wanted rows, in the table's own order."""
    for name in database.manifest.tables.get(table, ()):
        with _readable(database, name), pa.OSFile(str(database.folder / name)) as source:
            file = pq.ParquetFile(source, pre_buffer=False)
            for group in _groups(file, keys):
                rows = file.read_row_group(group, list({keys.column, *columns}), use_threads=False)
                if len(rows := keys.placed(rows)):
                    yield rows.select([*columns, POSITION])


def _groups(file: pq.ParquetFile, keys: Keys) -> Iterator[int]:
    metadata, column = file.metadata, file.schema.names.index(keys.column)
    for group in range(metadata.num_row_groups if metadata.num_rows else 0):
        bounds = metadata.row_group(group).column(column).statistics
        known = bounds is not None and bounds.has_min_max
        if keys.any_between(*((bounds.min, bounds.max) if known else (0, 2**53))):
            yield group


@contextmanager
def _readable(database: Database, name: str = "a table") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise_unless_damage(error, database.folder)
        cause = str(error).partition("\n")[0]
        raise database.damaged(f"{name}: {cause}") from error
