"""A generation as a DuckDB database with a view per table."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from archive_indexer.errors import IndexerError, InputError, OutOfResources, UsageError
from archive_indexer.store.generation import open_generation
from archive_indexer.store.layout import is_unicode
from archive_ranking.interrupts import interruptibly

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

_BATCH_ROWS = 2048
#: How DuckDB's Parquet reader words damage when it does not name the file.
_SIGNS_OF_DAMAGE = ("TProtocolException", "don't know what type", "ZSTD", "Snappy", "corrupt", "Corrupt")


@dataclass(frozen=True)
class Query:
    text: str
    values: dict[str, Any] = field(default_factory=dict)
    #: Whether a user wrote part of the text, so that an error in it is theirs to mend.
    by_user: bool = False


class Database:
    """Holds a generation open. DuckDB starts at the first query, and each query has its own cursor."""

    def __init__(self, index: str | os.PathLike[str]) -> None:
        generation = open_generation(Path(index))
        self.folder, self.manifest = generation.path, generation.manifest
        self._release = weakref.finalize(self, generation.close)
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._guard = threading.Lock()

    def has(self, table: str) -> bool:
        return table in self.manifest.tables

    def arrow(self, query: Query) -> "pa.Table":
        with self.cursor(query.by_user) as cursor:
            return interruptibly(
                cursor, lambda: cursor.sql(query.text, params=query.values or None).to_arrow_table()
            )

    def rows(self, text: str, **values: Any) -> list[dict[str, Any]]:
        """The whole of a small result."""
        with self.stream(Query(text, values)) as (columns, rows):
            return [dict(zip(columns, row, strict=True)) for row in rows]

    @contextmanager
    def stream(self, query: Query) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
        """The column names and the rows of a result of any size."""
        with self.cursor(query.by_user) as cursor:
            interruptibly(cursor, lambda: cursor.execute(query.text, query.values or None))
            batches = iter(lambda: interruptibly(cursor, lambda: cursor.fetchmany(_BATCH_ROWS)), [])
            yield [column[0] for column in cursor.description], (row for batch in batches for row in batch)

    @contextmanager
    def cursor(self, by_user: bool = False) -> Iterator["duckdb.DuckDBPyConnection"]:
        import duckdb

        try:
            with self._guard:
                cursor = self._connect().cursor()
            with cursor:
                cursor.execute("SET enable_progress_bar = false")
                try:
                    yield cursor
                finally:
                    # Closing would wait for the threads that work ahead on a stream left unread.
                    cursor.interrupt()
        except duckdb.Error as error:
            raise self._explain(error, by_user) from error

    def close(self) -> None:
        with self._guard:
            if self._connection is not None:
                self._connection.close()
                self._connection = None
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _connect(self) -> "duckdb.DuckDBPyConnection":
        if self._connection is None:
            self.require_files()
            self._connection = _connect(self.folder, self.manifest.tables)
        return self._connection

    def require_files(self) -> None:
        if not self._release.alive:
            raise UsageError("This handle is closed. Call open_index again.")
        if not is_unicode(str(self.folder)):
            raise InputError(f"DuckDB cannot open {self.folder}, whose path is not UTF-8. Rename the folder.")
        for name, entry in self.manifest.files.items():
            try:
                size = (self.folder / name).stat().st_size
            except OSError as error:
                raise self.damaged(f"{name}: {error.strerror}") from error
            if size != entry["size"]:
                raise self.damaged(f"{name} has {size:,} bytes instead of {entry['size']:,}")

    def damaged(self, cause: str) -> InputError:
        return InputError(
            f"The index at {self.folder} is damaged: {cause.rstrip('.')}. "
            "Restore it from a copy, or remove it and scan again."
        )

    def _explain(self, error: "duckdb.Error", by_user: bool) -> IndexerError:
        import duckdb

        cause = str(error).partition("\n")[0]
        if isinstance(error, duckdb.OutOfMemoryException) or "No space left" in cause:
            return OutOfResources(f"{cause.rstrip('.')}. Ask for less, or free some memory or disk.")
        if not by_user or str(self.folder) in cause or any(sign in cause for sign in _SIGNS_OF_DAMAGE):
            return self.damaged(cause)
        return UsageError(str(error))


def require_unicode(*texts: str | None) -> None:
    for text in texts:
        if text and not is_unicode(text):
            raise UsageError(f"{text!r} is not valid UTF-8. Check the encoding of your terminal or script.")


def _connect(folder: Path, tables: dict[str, list[str]]) -> "duckdb.DuckDBPyConnection":
    from archive_ranking.database import connect, literal_path

    connection = connect(
        # Else a misspelt table could name one of our Python variables.
        python_enable_replacements=False,
        # DuckDB makes this folder only if it spills. Its default is in the working folder.
        temp_directory=os.path.join(tempfile.gettempdir(), f"archive-indexer-{os.urandom(8).hex()}"),
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    for table, names in tables.items():
        # A view cannot hold bound values, and variables do not reach other cursors.
        files = ", ".join("'" + literal_path(folder / name).replace("'", "''") + "'" for name in names)
        connection.execute(f'CREATE VIEW "{table}" AS FROM read_parquet([{files}], hive_partitioning=false)')
    return connection
