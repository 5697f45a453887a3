"""Writes the result of a user's query as a file, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from archive_indexer import destination
from archive_indexer.export.formats import Format, quoted, write_all
from archive_indexer.export.rows import BATCH_BYTES
from archive_indexer.query.database import Database, Query
from archive_indexer.serialisation import Rows, json_lines
from archive_ranking.interrupts import interruptibly

FORMATS = ("jsonl", "csv", "parquet")
_Part = TypeVar("_Part", bound=Sized)
_ROWS_AT_ONCE = 2048
_NESTED = {"list", "array", "struct", "tuple", "map"}
_INTEGERS = {f"{sign}{name}" for sign in ("", "u") for name in ("tinyint", "smallint", "integer", "bigint")}
_BARE_IN_CSV = {"boolean", "float", "double", "decimal", *_INTEGERS}
#: Arrow or Parquet would refuse these, or change their values.
_TEXT_IN_PARQUET = {"interval", "union", "variant", "bit", "bignum", "uhugeint", "time with time zone"}


@dataclass(frozen=True)
class SqlResult:
    #: None where the rows went to a stream.
    path: Path | None
    format: str
    rows: int
    bytes: int
    #: The generation that was queried.
    generation: str


def write_result(
    database: Database, query: Query, output: Path | destination.Stream, format: Format
) -> SqlResult:
    path = output if isinstance(output, Path) else None
    if path:
        destination.require_outside_index(path, database.folder)
    count = 0

    def counted(parts: Iterable[_Part]) -> Iterator[_Part]:
        nonlocal count
        for part in parts:
            count += len(part)
            yield part

    with destination.opened(output) as stream:
        if format.name == "jsonl":
            # The values are those of `sql --json`, whatever their types.
            with database.stream(query) as (columns, tuples):
                lines = counted(json_lines(Rows(columns, tuples)))
                size = write_all(format.framed("\n".join([*each, ""]).encode() for each in lines), stream)
        else:
            with database.cursor(by_user=True) as cursor, ThreadPoolExecutor(1) as thread:
                reader = interruptibly(cursor, lambda: _reader(cursor, query.text, format.name), thread)
                tables = counted(_tables(lambda: interruptibly(cursor, lambda: _next_batch(reader), thread)))
                size = write_all(format.encode(database, reader.schema, tables), stream)
    return SqlResult(path, format.name, count, size, database.manifest.generation)


def _reader(cursor: duckdb.DuckDBPyConnection, text: str, format: str) -> pa.RecordBatchReader:
    # Projecting gives repeated names a number.
    result = cursor.sql(_without_semicolons(text)).project("*")
    columns = (
        f"{_writable(f'#{number}', kind, format)} AS {quoted(name)}"
        for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    )
    return result.project(", ".join(columns)).to_arrow_reader(_ROWS_AT_ONCE)


def _without_semicolons(text: str) -> str:
    """A projection puts the query in brackets."""
    data = bytearray(text.encode())
    for start, _ in duckdb.tokenize(text):
        if data[start : start + 1] == b";":
            data[start] = ord(" ")
    return data.decode()


def _writable(column: str, kind: DuckDBPyType, format: str) -> str:
    if kind.id == "hugeint":
        # The type of every sum. Without the cast, a 39th digit would overflow unnoticed.
        return f"{column}::DECIMAL(38, 0)"
    if kind.id in _BARE_IN_CSV or (format == "parquet" and _fits_parquet(kind)):
        return column
    if kind.id in _NESTED:
        return f"to_json({column})::VARCHAR"
    return f"lower(hex({column}))" if kind.id == "blob" else f"{column}::VARCHAR"


def _fits_parquet(kind: DuckDBPyType) -> bool:
    if kind.id not in _NESTED:
        return kind.id not in _TEXT_IN_PARQUET
    children = [child for _, child in kind.children if isinstance(child, DuckDBPyType)]
    return bool(children) and all(map(_fits_parquet, children))


def _next_batch(reader: pa.RecordBatchReader) -> pa.RecordBatch | None:
    try:
        return next(reader, None)
    except OSError as error:
        # Arrow passes on only the message, which must not be taken for a failure to write.
        is_memory = str(error).startswith("Out of Memory")
        raise (duckdb.OutOfMemoryException if is_memory else duckdb.Error)(str(error)) from error


def _tables(read: Callable[[], pa.RecordBatch | None]) -> Iterator[pa.Table]:
    """Each is large enough for a row group."""
    held, size = [], 0
    while (batch := read()) is not None:
        held.append(batch)
        size += batch.nbytes + len(batch)
        if size >= BATCH_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
