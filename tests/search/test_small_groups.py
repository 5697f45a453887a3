"""Our Parquet writer against readers that share no code with it."""

import random
from itertools import pairwise

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from archive_indexer.search.build.small_groups import GroupWriter
from archive_indexer.search.parquet_pages import DELTA, DELTA_LENGTHS, DICTIONARY, PLAIN

SCHEMA = pa.schema(
    [
        pa.field("term", pa.dictionary(pa.int32(), pa.string()), nullable=False),
        ("doc_id", pa.int64()),
        pa.field("count", pa.int32(), nullable=False),
        pa.field("positions", pa.binary(), nullable=False),
        ("text 100%", pa.string()),
    ]
)


def open_writer(path):
    return GroupWriter(
        path, SCHEMA, [DICTIONARY, DELTA, DICTIONARY, DELTA_LENGTHS, PLAIN], ["term", "doc_id"]
    )


def in_runs(rng, rows, make):
    longest, values = rng.choice([1, 3, 12, 500]), []
    while len(values) < rows:
        values += [make()] * rng.randint(1, longest)
    return values[:rows]


def random_batch(rng, rows):
    top, absent = rng.choice([1, 2, 300, 70_000, 2**31]), rng.choice([0, 0.5, 1])
    largest_id = 2 ** rng.choice([1, 9, 31, 33, 55])
    makers = [
        lambda: rng.choice(["", "z", "ж", "%b" * 70]) + str(rng.randrange(top) or ""),
        lambda: rng.randrange(largest_id),
        lambda: rng.randrange(top),
        lambda: rng.randbytes(rng.randrange(top) % 40),
        lambda: None if rng.random() < absent else "kite é " * rng.randrange(30),
    ]
    return pa.record_batch([in_runs(rng, rows + 1, make) for make in makers], SCHEMA)[1:]


@pytest.mark.parametrize("seed", range(10))
def test_other_readers_find_the_rows_and_bounds_that_were_written(tmp_path, seed):
    rng, groups, path = random.Random(seed), [], tmp_path / "t.parquet"
    with open_writer(path) as writer:
        for rows in (1, 2, 8, 9, 33, 128, 129, 130, 700, 2500):
            batch = random_batch(rng, rows)
            starts = sorted({0, *rng.choices(range(rows), k=rng.choice([0, 3]))})
            writer.write(batch, starts)
            groups += [batch[start:end].to_pydict() for start, end in pairwise([*starts, rows])]
    with pq.ParquetFile(path) as file:
        assert file.schema_arrow == SCHEMA.set(0, SCHEMA.field(0).with_type(pa.string()))
        assert [file.read_row_group(number).to_pydict() for number in range(file.num_row_groups)] == groups
        for number, group in enumerate(groups):
            for column, name in enumerate(["term", "doc_id"]):
                bounds = file.metadata.row_group(number).column(column).statistics
                assert (bounds.min, bounds.max) == (min(group[name]), max(group[name]))
    rows = [row for group in groups for row in zip(*group.values(), strict=True)]
    with duckdb.connect() as db:
        assert db.execute("FROM read_parquet(?)", [str(path)]).fetchall() == rows
        term, doc_id, *_ = rng.choice(rows)
        found = db.execute("FROM read_parquet(?) WHERE term = ? AND doc_id = ?", [str(path), term, doc_id])
        assert found.fetchall() == [row for row in rows if row[:2] == (term, doc_id)]
    assert polars.read_parquet(path).rows() == rows
    # Each of these skips row groups by their bounds.
    later = [row for row in rows if row[0] >= term and row[1] <= doc_id]
    chosen = (polars.col("term") >= term) & (polars.col("doc_id") <= doc_id)
    assert polars.scan_parquet(path).filter(chosen).collect().rows() == later
    frame = pandas.read_parquet(path, filters=[("term", ">=", term), ("doc_id", "<=", doc_id)])
    assert list(zip(frame["term"], frame["doc_id"], strict=True)) == [row[:2] for row in later]


def test_a_file_without_rows_has_its_columns(tmp_path):
    with open_writer(tmp_path / "t.parquet") as writer:
        writer.write(random_batch(random.Random(0), 0))
    assert pq.read_table(tmp_path / "t.parquet").shape == (0, 5)
    assert duckdb.read_parquet(str(tmp_path / "t.parquet")).columns == SCHEMA.names
    assert polars.read_parquet(tmp_path / "t.parquet").shape == (0, 5)
