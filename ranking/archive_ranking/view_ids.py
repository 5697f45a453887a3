"""A short cut for large wikis: look page ids up in an array, and leave only the other rows to the SQL.

Page ids are nearly consecutive, and nearly every row of Wikimedia's daily files has one. An array answers
several times faster than a join, and adds up the views in the order of the pages with no sort.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

BATCH_ROWS = 1 << 17
#: A row with more is left to the SQL, whose sums cannot overflow.
MOST_VIEWS = 1 << 30


class PageIds:
    """`sizes` is the length of each site's array. Ids beyond it are not found."""

    def __init__(self, page_ids: Path, sizes: dict[str, int], end_doc: int) -> None:
        self._end_doc = end_doc
        # Each holds a doc id plus 1. The first place stays 0, for the ids that are out of range.
        self._docs = {site: np.zeros(size, np.int32) for site, size in sizes.items()}
        with pq.ParquetFile(page_ids, read_dictionary=["site"]) as file:
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                for site, places in self._places(batch):
                    self._docs[site][places] = np.where(places, batch["doc_id"].to_numpy() + 1, 0)

    def match(self, files: Sequence[Path], hits: Path, rest: Path) -> list[dict[str, Any]]:
        """Write the views that ids find for the day of the first row, and the other rows as they are.

        Returns the `site`, `day`, `rows` and `views` of what was found, for each site.
        """
        totals: dict[str, dict[str, Any]] = {}
        sums, day = np.zeros(self._end_doc + 1, np.int64), None
        schema = pq.read_schema(files[0])
        with pq.ParquetWriter(rest, schema, use_dictionary=False, write_statistics=False) as writer:
            for batch in _batches(files):
                day = batch["day"][0] if day is None else day
                on_day = (
                    pc.equal(batch["day"], day).fill_null(False) if day.is_valid else batch["day"].is_null()
                )
                views, rows = batch["views"].to_numpy(), batch["rows"].to_numpy()
                usable = on_day.to_numpy(zero_copy_only=False) & (views <= MOST_VIEWS)
                left = np.ones(len(batch), bool)
                for site, places in self._places(batch):
                    docs = self._docs[site][places * usable]
                    np.add.at(sums, docs, views)
                    if (found := docs > 0).any():
                        total = totals.setdefault(
                            site, {"site": site, "day": day.as_py(), "rows": 0, "views": 0}
                        )
                        total["rows"] += int(rows.sum(where=found))
                        total["views"] += int(views.sum(where=found))
                        left &= ~found
                if left.any():
                    writer.write_batch(batch.filter(left).cast(schema))
        _write_hits(sums[1:], pa.scalar(None, pa.date32()) if day is None else day, hits)
        return list(totals.values())

    def _places(self, batch: pa.RecordBatch) -> list[tuple[str, Any]]:
        """For each site of the rows, their places in its array."""
        ids, sites = batch["page_id"].fill_null(0).to_numpy(), batch["site"]
        numbers = sites.indices.fill_null(-1).to_numpy()
        return [
            (site, ids * ((numbers == number) & (ids > 0) & (ids < len(self._docs[site]))))
            for number, site in enumerate(sites.dictionary.to_pylist())
            if site in self._docs
        ]


def is_worthwhile(files: Sequence[Path]) -> bool:
    """Whether the rows start with page ids, and have neither a series of days nor members."""
    first = next(_batches(files, ["page_id"]), None)
    return bool(
        first
        and first["page_id"].null_count < len(first) / 2
        and {"series", "member"}.isdisjoint(pq.read_schema(files[0]).names)
    )


def _batches(files: Sequence[Path], columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    for path in files:
        with pq.ParquetFile(path, read_dictionary=["site"]) as file:
            yield from file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False)


def _write_hits(sums: Any, day: pa.Scalar, path: Path) -> None:
    docs = np.flatnonzero(sums)
    member = np.zeros(len(docs), np.int32)
    pq.write_table(
        pa.table({"doc_id": docs, "member": member, "day": pa.repeat(day, len(docs)), "views": sums[docs]}),
        path,
        row_group_size=1 << 15,
        use_dictionary=False,
        column_encoding="DELTA_BINARY_PACKED",
        write_statistics=["doc_id"],
    )
