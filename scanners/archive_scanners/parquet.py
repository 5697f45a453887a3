"""Streamed Parquet output for scanners."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP_BYTES = 8 << 20


class TableWriter:
    """Writes batches as they come, holding at most one row group. The file exists even without rows."""

    def __init__(self, path: Path, schema: pa.Schema, **options: Any) -> None:
        self.schema = schema
        options = {"compression": "zstd", "compression_level": 1, "use_dictionary": False, **options}
        self._writer = pq.ParquetWriter(path, schema, **options)
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = 0

    def write(self, **columns: Any) -> None:
        """Append rows given as one sequence or array per column; a column left out is NULL."""
        rows = len(next(iter(columns.values())))
        if not rows:
            return
        arrays = [columns.get(field.name, pa.nulls(rows, field.type)) for field in self.schema]
        batch = pa.record_batch(arrays, schema=self.schema)
        self._held.append(batch)
        self._held_bytes += batch.nbytes
        if self._held_bytes >= ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._held:
            self._writer.write_table(pa.Table.from_batches(self._held))
        self._held, self._held_bytes = [], 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._flush()
        finally:
            self._writer.close()


@contextmanager
def open_tables(folder: Path, schemas: Mapping[str, pa.Schema]) -> Iterator[dict[str, TableWriter]]:
    """A writer of `NAME.parquet` for each name."""
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(TableWriter(folder / f"{name}.parquet", schema))
            for name, schema in schemas.items()
        }
