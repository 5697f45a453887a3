"""Writes one part of the table `infoboxes`, and indexes its values."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_indexer.scanning.texts import read_sources
from archive_indexer.search.build.indexing import index_infoboxes
from archive_scanners.mediawiki.tables import INFOBOXES
from archive_scanners.native.columns import from_list, numbers, to_arrow, to_numpy

SCHEMA = INFOBOXES.set(0, pa.field("doc_id", pa.int64()))
#: A reader who wants one page's fields must decompress their whole row group.
GROUP_ROWS = 4096


def write_infoboxes(
    splits: Sequence[tuple[Path, int]], pages: tuple[Path, range], out: Path
) -> dict[str, int]:
    """Takes each split's folder and first doc id, and the file TEXT_SOURCES with the ids to take from it."""
    doc_ids, _, languages = read_sources(*pages)
    batches = _whole_pages(_of_pages(splits, doc_ids))
    if (first := next(batches, None)) is None:
        return {"rows": 0}
    (out / "infoboxes").mkdir()
    # Named after its first id, so that a page's file is known without opening any.
    path = out / "infoboxes" / f"part-{doc_ids[0]:012}.parquet"
    options = {"use_dictionary": ["template", "field"], "write_statistics": ["doc_id"]}
    with pq.ParquetWriter(path, SCHEMA, compression="zstd", compression_level=1, **options) as writer:
        index_infoboxes(_written(chain([first], batches), writer), doc_ids, languages, out)
    return {"rows": pq.read_metadata(path).num_rows}


def _of_pages(splits: Sequence[tuple[Path, int]], doc_ids: Any) -> Iterator[pa.RecordBatch]:
    """Without the rows of candidates that a newer revision replaced."""
    for folder, first_doc in splits:
        with pq.ParquetFile(folder / "infoboxes.parquet") as file:
            for batch in file.iter_batches(GROUP_ROWS, use_threads=False):
                ids = to_numpy(batch["doc"]).astype(np.int64) + first_doc
                is_page = doc_ids.take(doc_ids.searchsorted(ids), mode="clip") == ids
                if is_page.any():
                    rows = pa.record_batch([numbers(ids, pa.int64()), *batch.columns[1:]], SCHEMA)
                    yield rows.filter(numbers(is_page, pa.bool_()))


def _whole_pages(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Cut anew, so that all the rows of a page lie in one batch."""
    held = None
    for batch in batches:
        held = batch if held is None else pa.concat_batches([held, batch])
        ids = to_numpy(held["doc_id"])
        if len(ids) >= GROUP_ROWS and (cut := int(ids.searchsorted(ids[-1]))):
            yield held[:cut]
            held = held[cut:]
    if held is not None:
        yield held


def _written(batches: Iterator[pa.RecordBatch], writer: pq.ParquetWriter) -> Iterator[tuple[Any, pa.Array]]:
    """Gives the pages of each batch, and the values of each page on a line apiece."""
    [newline] = to_arrow(from_list([b"\n"]), 1)
    for batch in batches:
        writer.write_batch(batch)
        docs, starts = np.unique(to_numpy(batch["doc_id"]), return_index=True)
        values = pa.ListArray.from_arrays(numbers(np.append(starts, len(batch)), pa.int32()), batch["value"])
        yield docs, pc.binary_join(values, newline)
