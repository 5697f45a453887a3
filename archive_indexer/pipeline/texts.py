"""Writes one part of the table `texts`."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_indexer.pipeline.task import Part
from archive_scanners.native.columns import from_arrow, numbers

SCHEMA = pa.schema([("doc_id", pa.int64()), ("summary", pa.string()), ("text", pa.string())])
#: Small, since a reader who wants one page's text must decompress its whole row group.
ROW_GROUP_BYTES = 256 << 10


def write_texts(part: Part, out: Path) -> None:
    doc_ids = surviving_ids(part)
    (out / "texts").mkdir()
    # Named after its first id, so that names sort like the rows and stay as other parts come and go.
    path = out / "texts" / f"part-{doc_ids[0]:012}.parquet"
    options = {"compression_level": 1, "use_dictionary": False, "write_statistics": ["doc_id"]}
    with pq.ParquetWriter(path, SCHEMA, compression="zstd", **options) as writer:
        for batch in _numbered(part, doc_ids):
            groups = np.asarray(from_arrow(batch["text"]).offsets[:-1]) // ROW_GROUP_BYTES
            for start, end in pairwise([0, *np.flatnonzero(np.diff(groups)) + 1, len(batch)]):
                writer.write_batch(batch[start:end])


def surviving_ids(part: Part) -> Any:
    first, end = part.splits[0][1], part.end_doc
    with pq.ParquetFile(part.survivors) as file:
        bounds = (file.metadata.row_group(group).column(0).statistics for group in range(file.num_row_groups))
        groups = [group for group, each in enumerate(bounds) if each.max >= first and each.min < end]
        ids = np.from_dlpack(file.read_row_groups(groups, use_threads=False)["doc_id"].combine_chunks())
    return ids[(ids >= first) & (ids < end)]


def _numbered(part: Part, doc_ids: Any) -> Iterator[pa.RecordBatch]:
    for folder, first_doc in part.splits:
        with pq.ParquetFile(folder / "texts.parquet") as file:
            for group in range(file.num_row_groups):
                for rows in file.read_row_group(group, use_threads=False).to_batches():
                    ids = np.from_dlpack(rows["doc"]).astype(np.int64) + first_doc
                    batch = pa.record_batch([numbers(ids, pa.int64()), rows["summary"], rows["text"]], SCHEMA)
                    kept = np.isin(ids, doc_ids)
                    if kept.any():
                        yield batch if kept.all() else batch.filter(numbers(kept, pa.bool_()))
