"""Sorts more rows than SQL handles quickly, where they have a small number such as a doc id to lead by.

Batches are sorted into runs on disk. Each range of that number then takes its slice of every run.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_ranking.database import Database

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Ranges are planned from a count per key, or beyond this many keys, per group of neighbours. A power of two.
MOST_COUNTS = 1 << 20
#: A range takes about 200 MB, which DuckDB's limit does not count, so only a large limit allows several.
BYTES_PER_THREAD = 1 << 30
BATCH_ROWS = 1 << 19
GROUP_ROWS = 1 << 17


class Plan:
    """Counts the rows of each key, on any thread. The ranges depend on those counts alone."""

    def __init__(self) -> None:
        self._counts, self._shift = np.zeros(MOST_COUNTS, np.int64), 0
        self._lock = threading.Lock()

    def add(self, keys: Any, rows: Any = 1) -> None:
        with self._lock:
            while keys.max(initial=0) >> self._shift >= MOST_COUNTS:
                halved = self._counts.reshape(-1, 2).sum(1)
                self._counts, self._shift = np.append(halved, np.zeros_like(halved)), self._shift + 1
            np.add.at(self._counts, keys >> self._shift, rows)

    def ranges(self, rows: int) -> list[tuple[int, int]]:
        """The first key and the end of each range of about so many rows."""
        present = np.flatnonzero(self._counts)
        parts = (self._counts.cumsum() - self._counts)[present] // rows
        bounds = np.append(present[np.diff(parts, prepend=-1) > 0], present[-1:] + 1)
        return list(pairwise((bounds << self._shift).tolist()))


def in_threads(db: Database, work: Callable[[int, Item], Result], items: Iterable[Item]) -> list[Result]:
    """Gives `work` each item with its number. Items are made only as fast as they are used."""
    threads, done = min(db.threads, 1 + db.memory_bytes // BYTES_PER_THREAD), []
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for number, item in enumerate(items):
            if len(pending) == threads:
                done.append(pending.popleft().result())
            db.check_cancelled()
            pending.append(pool.submit(work, number, item))
        return done + [each.result() for each in pending]


class Runs:
    """Rows on disk, by their first column."""

    def __init__(self, db: Database, batches: Iterable[pa.RecordBatch], folder: Path) -> None:
        self.plan, self._folder = Plan(), folder
        self._paths = in_threads(db, self._write, filter(len, batches))

    def _write(self, number: int, batch: pa.RecordBatch) -> Path:
        self.plan.add(keys := values(batch[0]))
        if (keys[1:] < keys[:-1]).any():
            bits = len(batch).bit_length()
            order = keys.astype(np.int64) << bits | np.arange(len(batch))
            order.sort()
            batch = batch.take(column(order & (1 << bits) - 1))
        path = self._folder / str(number)
        with path.open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
            writer.write_batch(batch)
        return path

    def read(self, bounds: tuple[int, int]) -> pa.RecordBatch:
        """The rows of a range, in no order."""
        return pa.concat_batches([self._slice(path, bounds) for path in self._paths])

    def sorted(self, bounds: tuple[int, int], order: Sequence[str]) -> pa.RecordBatch:
        rows = self.read(bounds)
        return rows.take(pc.sort_indices(rows, [(name, "ascending") for name in order]))

    @staticmethod
    def _slice(path: Path, bounds: tuple[int, int]) -> pa.RecordBatch:
        with pa.memory_map(str(path)) as file:
            batch = pa.ipc.open_file(file).get_batch(0)
            rows = rows_within(values(batch[0]), bounds)
            # A copy, so that only one run is mapped at a time.
            return pa.concat_batches([batch[rows]])


@contextmanager
def runs_of(db: Database, batches: Iterable[pa.RecordBatch]) -> Iterator[Runs]:
    with db.scratch() as scratch:
        yield Runs(db, batches, scratch)


def rows_within(keys: Any, bounds: tuple[int, int]) -> slice:
    """Of ascending keys. Bounds of another type would make numpy convert them all."""
    return slice(*keys.searchsorted(np.array([bounds[0] - 1, bounds[1] - 1], keys.dtype), "right").tolist())


def starts_group(rows: pa.RecordBatch, names: Sequence[str]) -> Any:
    """Whether each row differs from the one before it in any of some columns, which hold no NULL."""
    differs = np.arange(len(rows)) == 0
    for name in names:
        differs[1:] |= values(pc.not_equal(rows[name][1:], rows[name][:-1]).cast(pa.int8())).view(bool)
    return differs


def values(numbers: pa.Array) -> Any:
    """Arrow's own conversions, in both directions, import pandas where that is installed."""
    return np.from_dlpack(numbers)


def column(numbers: Any) -> pa.Array:
    data = np.packbits(numbers, bitorder="little") if numbers.dtype == bool else numbers
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(data)])


def write_rows(
    path: Path,
    columns: dict[str, pa.Array],
    ids: list[str],
    repeated: Sequence[str] = (),
    group_rows: int = GROUP_ROWS,
) -> None:
    table = pa.Table.from_arrays(list(columns.values()), list(columns))
    with table_writer(path, table.schema, ids, repeated) as writer:
        writer.write_table(table, group_rows)


def table_writer(
    path: Path, schema: pa.Schema, ids: list[str], repeated: Sequence[str] = ()
) -> pq.ParquetWriter:
    """Sorted `ids` are smaller and quicker to write as differences. `repeated` columns get a dictionary."""
    plain = {name: "PLAIN" for name in schema.names if name not in repeated}
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=list(repeated),
        column_encoding=plain | dict.fromkeys(ids, "DELTA_BINARY_PACKED"),
        write_statistics=ids,
        write_batch_size=GROUP_ROWS,
    )
