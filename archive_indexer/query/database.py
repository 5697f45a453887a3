"""An open generation: a DuckDB database with a view per table, and the wikis and terms that it records."""

import os
import re
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from archive_indexer.engine.resources import usable_cores
from archive_indexer.errors import IndexerError, InputError, OutOfResources, UsageError
from archive_indexer.store.generation import open_generation
from archive_indexer.store.integrity import file_faults, raise_unless_damage
from archive_indexer.store.layout import is_unicode
from archive_indexer.store.manifest import Manifest
from archive_indexer.store.spill import SPILL_PREFIX, spill_path
from archive_ranking.interrupts import interruptibly

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

    from archive_ranking.profile import Term
    from archive_scanners.mediawiki.site import Site

_BATCH_ROWS = 2048
_ALL_FILES = slice(None)
#: For work on whole tables, which spills beyond this. Each thread needs memory of its own.
_BOUNDS: dict[str, str | int | bool] = {
    "memory_limit": "512MB",
    "threads": min(usable_cores(), 4),
    "enable_external_file_cache": False,
}
#: How DuckDB's Parquet reader words damage when it does not name the file.
_SIGNS_OF_DAMAGE = ("TProtocolException", "don't know what type", "ZSTD", "Snappy", "corrupt", "Corrupt")


@dataclass(frozen=True)
class Query:
    text: str
    values: dict[str, Any] = field(default_factory=dict)
    #: Whether a user wrote part of the text, so that an error in it is theirs to mend.
    by_user: bool = False


class Database:
    """Holds a generation open. DuckDB starts at the first query, and each query has its own cursor.

    With `bounded`, queries keep to a small memory budget. What does not fit spills to `temp_dir`.
    With `padded`, the views have NULL for the columns that were added since the generation was written.
    """

    def __init__(
        self,
        index: str | os.PathLike[str],
        bounded: bool = False,
        temp_dir: Path | None = None,
        padded: bool = False,
    ) -> None:
        generation = open_generation(Path(index))
        self.folder, self.manifest = generation.path, generation.manifest
        self._tables = frozenset(self.manifest.tables)
        self._release = weakref.finalize(self, generation.close)
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._guard = threading.Lock()
        self._bounded, self._temp_dir, self._padded = bounded, temp_dir, padded

    def has(self, table: str) -> bool:
        return table in self._tables

    def source(self, table: str, files: slice = _ALL_FILES) -> str:
        """SQL that reads a table, or some of its files, on any connection while this generation is held."""
        from archive_ranking.database import path_list

        paths = path_list(self.folder / name for name in self.manifest.tables[table][files])
        return f"read_parquet({paths}, hive_partitioning=false)"

    def arrow(self, query: Query) -> "pa.Table":
        with self.cursor(query.by_user) as cursor:
            return interruptibly(
                cursor, lambda: cursor.sql(query.text, params=query.values or None).to_arrow_table()
            )

    def arrow_over(self, text: str, **tables: "pa.Table") -> "pa.Table":
        """The result of a query that also sees `tables`, by their names."""
        with self.cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            return interruptibly(cursor, lambda: cursor.sql(text).to_arrow_table())

    def rows(self, text: str, **values: Any) -> list[dict[str, Any]]:
        """The whole of a small result."""
        with self.cursor() as cursor:
            rows = interruptibly(cursor, lambda: cursor.execute(text, values or None).fetchall())
            columns = [column[0] for column in cursor.description]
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
            raise self.explain(error, by_user) from error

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
            sources = {table: self.source(table) for table in self.manifest.tables}
            if self._padded:
                sources = {table: _padded(table, source) for table, source in sources.items()}
            self._connection = _connect(sources, self._temp_dir, _BOUNDS if self._bounded else {})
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
                raise_unless_damage(error, self.folder / name)
                raise self.damaged(f"{name}: {error.strerror}") from error
            if size != entry["size"]:
                raise self.damaged(f"{name} has {size:,} bytes instead of {entry['size']:,}")

    def require_text(self, purpose: str, otherwise: str = "") -> None:
        """`purpose` completes "no text to". `otherwise` is a remedy that needs no new scan."""
        if not self.has("texts"):
            raise UsageError(
                f"The index at {self.folder} was built with --no-text or from SQL tables alone, so it has no "
                f"text to {purpose}. {f'{otherwise}, or scan' if otherwise else 'Scan'} again without "
                "--no-text, and with the wiki's XML dump beside any tables."
            )

    def damaged(self, cause: str) -> InputError:
        return InputError(
            f"The index at {self.folder} is damaged: {cause.rstrip('.')}. "
            "Restore it from a copy, or remove it and scan again."
        )

    def explain(self, error: "duckdb.Error", by_user: bool = False) -> IndexerError:
        import duckdb

        cause = str(error).partition("\n")[0]
        if isinstance(error, duckdb.OutOfMemoryException) or "No space left" in cause:
            return OutOfResources(f"{cause.rstrip('.')}. Ask for less, or free some memory or disk.")
        is_ours = str(self.folder) in cause
        if is_ours or not by_user:
            raise_unless_damage(error, self.folder)
        if not by_user:
            if isinstance(error, duckdb.IOException) and SPILL_PREFIX in cause.replace(str(self.folder), ""):
                return OutOfResources(f"{cause.rstrip('.')}. Set TMPDIR to a folder that can be written.")
            return self.damaged(cause)
        if added := self._added_since(cause):
            return UsageError(f"This index is older than the {added}. To get it, scan again.")
        # A user's own values and files can bring the same words, so the checksums decide.
        is_suspect = is_ours or any(sign in cause for sign in _SIGNS_OF_DAMAGE)
        is_mistake = isinstance(error, duckdb.BinderException | duckdb.ConversionException)
        if is_suspect and not is_mistake and file_faults(self.folder):
            return self.damaged(cause)
        return UsageError(str(error))

    def _added_since(self, cause: str) -> str | None:
        """The table or column that an error misses, if every scan now writes it."""
        from archive_ranking.schema import TABLES

        if missed := re.search(r'(?:Referenced column|have a column named) "(\w+)"', cause):
            return f"column {missed[1].lower()}" if self._lacks(missed[1].lower()) else None
        missed = re.search(r'Table with name "?(\w+)"? does not exist', cause)
        table = missed[1].lower() if missed else None
        return f"table {table}" if table in TABLES.keys() - self.manifest.tables.keys() - {"texts"} else None

    def _lacks(self, column: str) -> bool:
        from archive_ranking.schema import ADDED_COLUMNS

        return any(
            column not in self.arrow(Query(f"FROM {table} LIMIT 0")).column_names
            for table, added in ADDED_COLUMNS.items()
            if column in added and self.has(table)
        )


def _padded(table: str, source: str) -> str:
    from archive_ranking.schema import ADDED_COLUMNS, TABLES

    nulls = ", ".join(
        f"NULL::{TABLES[table][name]} AS {name}" for name in sorted(ADDED_COLUMNS.get(table, ()))
    )
    return f"(FROM {source} UNION ALL BY NAME SELECT {nulls} WHERE false)" if nulls else source


def require_unicode(*texts: str | None) -> None:
    for text in texts:
        if text and not is_unicode(text):
            raise UsageError(f"{text!r} is not valid UTF-8. Check the encoding of your terminal or script.")


def _connect(
    sources: dict[str, str], temp_dir: Path | None, settings: dict[str, str | int | bool]
) -> "duckdb.DuckDBPyConnection":
    from archive_ranking.database import connect

    spill = temp_dir if temp_dir and is_unicode(str(temp_dir)) else tempfile.gettempdir()
    connection = connect(
        # Else a misspelt table could name one of our Python variables.
        python_enable_replacements=False,
        # DuckDB makes this folder only if it spills. Its default is in the working folder.
        temp_directory=str(spill_path(Path(spill))),
        **settings,
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    for table, source in sources.items():
        # Deferred, so that only the tables which a query reads are opened.
        connection.execute(f'CREATE VIEW "{table}" WITH (DEFER_BINDING) AS FROM {source}')
    return connection


def sites_of(manifest: Manifest) -> tuple["Site", ...]:
    return tuple(map(_site, manifest.sites))


def _site(fields: dict[str, Any]) -> "Site":
    from archive_scanners.mediawiki.site import Namespace, Site

    namespaces = tuple(Namespace(**each) for each in fields.get("namespaces", ()))
    return Site(fields["base_url"], namespaces, *map(fields.get, ("language", "main_page", "dbname")))


def terms_of(manifest: Manifest) -> tuple["Term", ...]:
    from archive_ranking.profile import Term

    profile = manifest.settings.get("profile", [])
    return tuple(Term(term["name"], term["weight"], term["sql"]) for term in profile)
