"""Indexes the texts or infoboxes of one part, or the names of one range of pages, for the merge."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_indexer.search.build import inverter
from archive_indexer.search.tables import FIELDS, FOLDED_FILE, INFOBOX_POSTINGS, LENGTHS_FILE, LOOSE_FILE
from archive_indexer.search.tokens import fold
from archive_indexer.search.words import language_bits, loose_names
from archive_scanners.native.columns import from_arrow, numbers, to_arrow, to_numpy
from archive_scanners.parquet import TableWriter

ANCHOR = FIELDS["name_postings"].index("anchor")
FOLDED_SCHEMA = pa.schema(
    [("name", pa.string()), ("doc_id", pa.int64()), ("title", pa.string()), ("is_alias", pa.bool_())]
)
LOOSE_SCHEMA = pa.schema([("name", pa.string()), ("doc_id", pa.int64()), ("is_alias", pa.bool_())])
NAMES_AT_ONCE = 16_384


def index_texts(batches: Iterable[pa.RecordBatch], doc_ids: Any, languages: pa.Array, out: Path) -> None:
    """Writes the runs and the lengths of batches of `texts`, given the language of each of the pages."""
    bits = language_bits(languages)

    def columns(batch: pa.RecordBatch) -> tuple[Any, Any, pa.Array, Any]:
        docs = to_numpy(batch["doc_id"])
        return docs, inverter.BY_LINE, batch["text"], bits[doc_ids.searchsorted(docs)]

    _index("postings", map(columns, _in_pieces(batches)), out)


def index_infoboxes(
    batches: Iterable[tuple[Any, pa.Array]], doc_ids: Any, languages: pa.Array, out: Path
) -> None:
    """As `index_texts`, for batches of pages with the values of each as one text."""
    bits = language_bits(languages)
    _index(
        INFOBOX_POSTINGS, ((docs, 0, text, bits[doc_ids.searchsorted(docs)]) for docs, text in batches), out
    )


def _in_pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A long text is a piece by itself."""
    for batch in batches:
        long = np.flatnonzero(np.diff(from_arrow(batch["text"]).offsets) > inverter.LONG_TEXT_BYTES)
        for start, end in pairwise(sorted({0, *long, *long + 1, len(batch)})):
            yield batch[start:end]


def index_names(path: Path, out: Path) -> None:
    """Writes the runs, the lengths and the folded titles of a file of names in the order of their docs."""
    with pq.ParquetFile(path) as file:
        names = file.read(use_threads=False).combine_chunks().to_batches()[0]
    docs, fields, bits = to_numpy(names["doc_id"]), to_numpy(names["field"]), language_bits(names["language"])
    batches = ((docs[rows], fields[rows], names["text"][rows], bits[rows]) for rows in _whole_docs(docs))
    _index("name_postings", batches, out)
    with (
        TableWriter(out / FOLDED_FILE, FOLDED_SCHEMA) as folded_writer,
        TableWriter(out / LOOSE_FILE, LOOSE_SCHEMA) as loose_writer,
    ):
        for rows in _whole_docs(docs):
            is_title = fields[rows] != ANCHOR
            titles = names["text"][rows].filter(numbers(is_title, pa.bool_()))
            folded = fold(from_arrow(titles))
            name = to_arrow(folded, len(titles))
            owners = {
                "doc_id": numbers(docs[rows][is_title], pa.int64()),
                "is_alias": numbers(fields[rows][is_title] != 0, pa.bool_()),
            }
            folded_writer.write(name=name, title=titles, **owners)
            for loose in loose_names(folded):
                other = to_arrow(loose, len(titles))
                differs = pc.not_equal(other, name)
                columns = {"name": other, **owners}
                loose_writer.write(**{key: column.filter(differs) for key, column in columns.items()})


def _whole_docs(docs: Any) -> Iterator[slice]:
    start = 0
    while start < len(docs):
        end = int(docs.searchsorted(docs[min(start + NAMES_AT_ONCE, len(docs)) - 1], "right"))
        yield slice(start, end)
        start = end


def _index(table: str, batches: Iterable[tuple[Any, Any, pa.Array, Any]], out: Path) -> None:
    names = FIELDS[table]
    runs = inverter.RunWriter(out, len(names))
    schema = pa.schema([("doc_id", pa.int64()), *((name, pa.int32()) for name in names)])
    with TableWriter(out / LENGTHS_FILE, schema) as writer:
        for docs, fields, texts, languages in batches:
            column = from_arrow(texts)
            start, end = column.offsets[0], column.offsets[-1]
            if table == "postings" and len(docs) == 1 and end - start > inverter.LONG_TEXT_BYTES:
                lengths = runs.add_long(docs, column.data[start:end], languages)
            else:
                lengths = runs.add(docs, fields, column, languages)
            firsts = np.flatnonzero(np.diff(docs, prepend=-1))
            sums = zip(names, np.add.reduceat(lengths, firsts).T, strict=True)
            counts = {name: numbers(column, pa.int32()) for name, column in sums}
            writer.write(doc_id=numbers(docs[firsts], pa.int64()), **counts)
    runs.flush()
