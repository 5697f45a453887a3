"""A DuckDB connection with a memory budget, and the .sql files that it runs."""

import json
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import duckdb

from archive_ranking.interrupts import T, interruptibly

#: Called with the amount of work done so far.
Progress = Callable[[int], None]

#: A step that used fewer CPU seconds than this cannot have taken much memory.
HEAVY_STEP_SECONDS = 1.0
#: On small tables, parsing a statement is a tenth of its cost. One that is parsed serves any connection.
MOST_PARSED = 1000
_parsed: dict[str, list[duckdb.Statement]] = {}

_NEW_VIEW = re.compile(r"(?m)^ *CREATE (?:OR REPLACE )?VIEW \w+(?= AS\b)")


def literal_path(path: Path | str) -> str:
    """The pattern that matches only `path`, for DuckDB's readers, which take every name for a glob."""
    return re.sub(r"[\[*?]", r"[\g<0>]", str(Path(path).absolute()))


def path_list(paths: Iterable[Path]) -> str:
    """Those patterns as a list in SQL, for a view, which cannot hold bound values."""
    # As one string, since DuckDB is slow to parse and bind a long list.
    listed = json.dumps(list(map(literal_path, paths))).replace("'", "''")
    return f"'{listed}'::JSON::VARCHAR[]"


def connect(**settings: str | int | bool) -> duckdb.DuckDBPyConnection:
    """An in-memory database that stays offline, prints nothing and keeps time in UTC."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    config: dict[str, Any] = {**offline, **settings}
    connection = duckdb.connect(config=config)
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


class Script:
    """The .sql file beside a module, by section. A line `-- ## name` starts one.

    Sections stand in the order in which they first run. Each says which tables it takes from earlier
    ones, and which it leaves.
    """

    def __init__(self, module_file: str) -> None:
        self.path = Path(module_file).with_suffix(".sql")

    @cached_property
    def sections(self) -> dict[str, str]:
        _, *parts = re.split(r"^-- ## (\w+)\n", self.path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        return dict(zip(parts[::2], parts[1::2], strict=True))

    def __getitem__(self, name: str) -> str:
        return self.sections[name]


class Database:
    """Where the ranking steps run. What exceeds `memory_bytes` spills to a folder inside `temp_dir`."""

    def __init__(self, memory_bytes: int, threads: int, temp_dir: Path, is_small: bool = False) -> None:
        self._is_small = is_small
        self.memory_bytes = memory_bytes
        self.threads = threads
        self._temp_dir = temp_dir
        self._cancelled = False

    def __enter__(self) -> Self:
        self._temp_dir.mkdir(parents=True, exist_ok=True)
        # Two databases that share a spill folder overwrite each other's files.
        self._folder = Path(tempfile.mkdtemp(prefix="duckdb-", dir=self._temp_dir)).absolute()
        self._thread = ThreadPoolExecutor(1)
        # It takes as long as a small step, and the caller has other work meanwhile.
        self._connected = self._thread.submit(self._connect)
        return self

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        return self._connected.result()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        return connect(
            memory_limit=f"{self.memory_bytes}B",
            threads=self.threads,
            temp_directory=str(self._folder / "spill"),
            # The files are local, so handing reads to other threads only costs.
            async_threads=0,
            preserve_insertion_order=False,
            # Each file is read in a few passes at most, and the operators need the memory more.
            enable_external_file_cache=False,
            # Packing values saves memory, but on small tables planning it costs a fifth of the time.
            disabled_optimizers="compressed_materialization" if self._is_small else "",
        )

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()
        if not self._connected.exception():
            self.connection.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def execute(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        """Run statements, binding each `$name` that they use. Returns the rows of the last one."""
        bound = {name: str(v.absolute()) if isinstance(v, Path) else v for name, v in values.items()}
        return self._call(lambda: self._execute(sql, bound))

    def run(self, step: Callable[[], T]) -> T:
        """Calls a function that runs many statements.

        On small tables, handing each to the thread that Ctrl-C can stop would add a tenth to its cost. So
        the whole step goes there. On large ones it has long work in NumPy too, which only a signal stops.
        """
        return self._call(step) if self._is_small else step()

    def cancel(self) -> None:
        """From another thread: make the running statement, and every later one, fail."""
        self._cancelled = True
        self.connection.interrupt()

    def check_cancelled(self) -> None:
        if self._cancelled:
            raise duckdb.InterruptException("Cancelled")

    def count(self, sql: str, **values: object) -> int:
        """Run statements that end in one number, such as the rows that a COPY wrote."""
        return int(self.execute(sql, **values)[0][0])

    def arrays(self, query: str) -> list[Any]:
        """The columns of a query, which holds no NULL, as numpy arrays."""
        return list(self._call(lambda: self.connection.execute(query).fetchnumpy()).values())

    def record_batches(self, query: str, rows: int) -> Iterator[Any]:
        """A query's rows, streamed as Arrow. No other statement may run until the last batch is taken."""
        with self._call(lambda: self.connection.sql(query).to_arrow_reader(rows)) as reader:
            while (batch := self._call(lambda: next(reader, None))) is not None:
                yield batch

    def batches(self, query: str, rows: int) -> Iterator[list[Any]]:
        """The same as numpy arrays, for numbers without NULL."""
        import numpy as np

        for batch in self.record_batches(query, rows):
            yield [np.from_dlpack(column) for column in batch.columns]

    def insert(self, table: str, **columns: Any) -> None:
        """Add rows from numpy arrays of numbers."""
        with self.registered("inserted", columns):
            self.execute(f"INSERT INTO {table} BY NAME FROM inserted")

    @contextmanager
    def registered(self, view: str, rows: Any) -> Iterator[None]:
        """Make rows that Arrow or numpy holds a view, for the block."""
        (connection := self.connection).register(view, rows)
        try:
            yield
        finally:
            with suppress(duckdb.Error):
                connection.unregister(view)

    def expose(
        self, view: str, files: Sequence[Path], *, numbered: bool = False, mixed: bool = False
    ) -> None:
        """Make Parquet files a view. `numbered` adds `file_index` and `file_row_number`, both from 0.

        With `mixed`, a column that only some files have is NULL in the others.
        """
        numbers = ", file_index::BIGINT AS file_index, file_row_number" if numbered else ""
        source = f"read_parquet({path_list(files)}, hive_partitioning = false, union_by_name = {mixed})"
        self.check_cancelled()
        self.connection.execute(
            f"CREATE OR REPLACE VIEW {view} WITH (DEFER_BINDING) AS SELECT *{numbers} FROM {source}"
        )

    @contextmanager
    def step(self) -> Iterator[None]:
        """Drop, at the end of the block, every table, view and macro that it made, and free its memory."""
        start = time.process_time()
        self.execute("CREATE SCHEMA step; USE step")
        try:
            yield
        except BaseException:
            # The first failure is the one to report, and it may have left the database unusable.
            with suppress(duckdb.Error):
                self._clear()
            raise
        self._clear()
        if not self._is_small and time.process_time() - start >= HEAVY_STEP_SECONDS:
            # DuckDB's allocator keeps what it has freed until it closes, and workers may run next.
            self.connection.close()
            self._connected = self._thread.submit(self._connect)

    @contextmanager
    def joins_as_written(self) -> Iterator[None]:
        """Within the block, the right side of each join is held in memory, and the left is streamed.

        After a filter, DuckDB may take the far larger side for the smaller.
        """
        [(before,)] = self.execute("SELECT current_setting('disabled_optimizers')")
        setting = "SET disabled_optimizers = $names"
        self.execute(setting, names=f"join_order,build_side_probe_side,{before}".rstrip(","))
        try:
            yield
        finally:
            with suppress(duckdb.Error):
                self.execute(setting, names=before)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder for intermediate files, removed at the end of the block."""
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            yield Path(folder)

    def _call(self, call: Callable[[], T]) -> T:
        self.check_cancelled()
        if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
            return call()
        return interruptibly(self.connection, call, self._thread)

    def _execute(self, sql: str, values: dict[str, object]) -> list[tuple[Any, ...]]:
        rows: list[tuple[Any, ...]] = []
        for statement in self._parse(sql):
            used = {name: values[name] for name in statement.named_parameters}
            rows = self.connection.execute(statement, used).fetchall()
        return rows

    def _parse(self, sql: str) -> list[duckdb.Statement]:
        if (statements := _parsed.get(sql)) is None:
            if len(_parsed) >= MOST_PARSED:
                _parsed.clear()
            # A view is bound whenever it is read. Binding it when it is made would open its files once more.
            deferred = _NEW_VIEW.sub(r"\g<0> WITH (DEFER_BINDING)", sql)
            statements = _parsed[sql] = self.connection.extract_statements(deferred)
        return statements

    def _clear(self) -> None:
        self.execute("USE memory.main; DROP SCHEMA step CASCADE")
