"""Writes one part of the table `texts`, and indexes it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_indexer.search.build.indexing import index_texts
from archive_indexer.search.build.small_groups import GroupWriter
from archive_indexer.search.parquet_pages import DELTA, PLAIN
from archive_scanners.native.columns import from_arrow, numbers, to_numpy

SCHEMA = pa.schema(
    [("doc_id", pa.int64()), ("summary", pa.string()), ("text", pa.string()), ("anchors", pa.string())]
)
#: Small, since a reader who wants one page's text must decompress its whole row group.
ROW_GROUP_BYTES = 16 << 10
COPIED_BYTES = 4 << 20
EMPTY_ROWS = 4096

#: Each split's folder, or None if its pages have no text, and the bounds of its doc ids.
Splits = Sequence[tuple[Path | None, int, int]]


def write_texts(splits: Splits, pages: tuple[Path, range], out: Path) -> None:
    """Takes the splits, and the file TEXT_SOURCES with the ids to take from it."""
    doc_ids, sources, languages = read_sources(*pages)
    (out / "texts").mkdir()
    # Named after its first id, so that names sort like the rows and stay as other parts come and go.
    path = out / "texts" / f"part-{doc_ids[0]:012}.parquet"
    with texts_writer(path) as writer:
        index_texts(_written(_numbered(splits, doc_ids, sources), writer), doc_ids, languages, out)


def texts_writer(path: Path) -> GroupWriter:
    return GroupWriter(path, SCHEMA, [DELTA, PLAIN, PLAIN, PLAIN], ["doc_id"])


def _written(batches: Iterator[pa.RecordBatch], writer: GroupWriter) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        groups = np.asarray(from_arrow(batch["text"]).offsets[:-1]) // ROW_GROUP_BYTES
        writer.write(batch, np.flatnonzero(np.diff(groups, prepend=-1)))
        yield batch


def read_sources(path: Path, doc_ids: range) -> tuple[Any, Any, pa.Array]:
    """The part's doc ids, the candidate that holds the text of each, and their languages. Both ids ascend."""
    first, end = doc_ids.start, doc_ids.stop
    with pq.ParquetFile(path) as file:
        bounds = (file.metadata.row_group(group).column(0).statistics for group in range(file.num_row_groups))
        groups = [group for group, each in enumerate(bounds) if each.max >= first and each.min < end]
        columns = file.read_row_groups(groups, use_threads=False).columns
    ids, sources, languages = (column.combine_chunks() for column in columns)
    within = slice(*to_numpy(ids).searchsorted([first, end]).tolist())
    return to_numpy(ids)[within], to_numpy(sources)[within], languages[within]


def _numbered(splits: Splits, doc_ids: Any, sources: Any) -> Iterator[pa.RecordBatch]:
    for folder, first_doc, end_doc in splits:
        if folder is None:
            yield from _empty(doc_ids[slice(*sources.searchsorted([first_doc, end_doc]))])
            continue
        with pq.ParquetFile(folder / "texts.parquet") as file:
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                start, end = sources.searchsorted([first_doc, first_doc + size])
                if start < end:
                    (texts,) = (
                        file.read_row_group(group, SCHEMA.names[1:], use_threads=False)
                        .combine_chunks()
                        .to_batches()
                    )
                    yield from _chosen(texts, sources[start:end] - first_doc, doc_ids[start:end])
                first_doc += size


def _empty(doc_ids: Any) -> Iterator[pa.RecordBatch]:
    for start in range(0, len(doc_ids), EMPTY_ROWS):
        ids = numbers(doc_ids[start : start + EMPTY_ROWS], pa.int64())
        empty = pa.repeat("", len(ids))
        yield pa.record_batch([ids, empty, empty, pa.nulls(len(ids), pa.string())], SCHEMA)


def _chosen(texts: pa.RecordBatch, rows: Any, doc_ids: Any) -> Iterator[pa.RecordBatch]:
    """In pieces, since many pages may copy one text."""
    is_whole = np.array_equal(rows, np.arange(len(texts)))
    longest = int(np.diff(from_arrow(texts["text"]).offsets).max(initial=1))
    step = len(rows) if is_whole else max(1, COPIED_BYTES // longest)
    for start in range(0, len(rows), step):
        piece = texts if is_whole else texts.take(numbers(rows[start : start + step], pa.int64()))
        yield pa.record_batch([numbers(doc_ids[start : start + step], pa.int64()), *piece.columns], SCHEMA)
