"""Indexes the texts of one part, and the names of one range of pages."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from archive_indexer.search.build.inverter import BY_LINE, RunWriter
from archive_indexer.search.tables import FIELDS, FOLDED_FILE, LENGTHS_FILE
from archive_indexer.search.tokens import fold
from archive_scanners.native.columns import from_arrow, numbers, to_arrow, to_numpy
from archive_scanners.parquet import TableWriter

ANCHOR = FIELDS["name_postings"].index("anchor")
FOLDED_SCHEMA = pa.schema(
    [("name", pa.string()), ("doc_id", pa.int64()), ("title", pa.string()), ("is_alias", pa.bool_())]
)
NAMES_AT_ONCE = 16_384


def index_texts(batches: Iterable[pa.RecordBatch], out: Path) -> None:
    """Writes the runs and the lengths of batches of `texts`."""
    _index("postings", ((to_numpy(rows["doc_id"]), BY_LINE, rows["text"]) for rows in batches), out)


def index_names(path: Path, out: Path) -> None:
    """Writes the runs, the lengths and the folded titles of a file of (doc_id, field, text) in doc order."""
    with pq.ParquetFile(path) as file:
        names = file.read(use_threads=False).combine_chunks().to_batches()[0]
    docs, fields = to_numpy(names["doc_id"]), to_numpy(names["field"])
    _index(
        "name_postings", ((docs[rows], fields[rows], names["text"][rows]) for rows in _whole_docs(docs)), out
    )
    with TableWriter(out / FOLDED_FILE, FOLDED_SCHEMA) as writer:
        for rows in _whole_docs(docs):
            is_title = fields[rows] != ANCHOR
            titles = names["text"][rows].filter(numbers(is_title, pa.bool_()))
            writer.write(
                name=to_arrow(fold(from_arrow(titles)), len(titles)),
                doc_id=numbers(docs[rows][is_title], pa.int64()),
                title=titles,
                is_alias=numbers(fields[rows][is_title] != 0, pa.bool_()),
            )


def _whole_docs(docs: Any) -> Iterator[slice]:
    start = 0
    while start < len(docs):
        end = int(docs.searchsorted(docs[min(start + NAMES_AT_ONCE, len(docs)) - 1], "right"))
        yield slice(start, end)
        start = end


def _index(table: str, batches: Iterable[tuple[Any, Any, pa.Array]], out: Path) -> None:
    names = FIELDS[table]
    runs = RunWriter(out, len(names))
    schema = pa.schema([("doc_id", pa.int64()), *((name, pa.int32()) for name in names)])
    with TableWriter(out / LENGTHS_FILE, schema) as writer:
        for docs, fields, texts in batches:
            lengths = runs.add(docs, fields, from_arrow(texts))
            counts = {
                name: numbers(column, pa.int32()) for name, column in zip(names, lengths.T, strict=True)
            }
            writer.write(doc_id=numbers(docs, pa.int64()), **counts)
    runs.flush()
