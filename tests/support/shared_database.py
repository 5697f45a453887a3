"""One DuckDB for the small scans that tests run in this process. Its start is a tenth of such a scan."""

from contextlib import suppress

import duckdb

from archive_ranking.database import Database

_idle = []


class BorrowingDatabase(Database):
    """Steps leave nothing behind, unless they fail. Then the next scan gets a new database."""

    _lent = None

    def _connect(self):
        if not self._is_small or self.threads > 1:
            return super()._connect()
        # A database that has spilled refuses another folder.
        with suppress(IndexError, duckdb.Error):
            kept = _idle.pop()
            kept.execute("SET temp_directory = ?", [str(self._folder / "spill")])
            kept.execute("SET memory_limit = ?", [f"{self.memory_bytes}B"])
            self._lent = kept
        self._lent = self._lent or super()._connect()
        return self._lent.cursor().execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")

    def __exit__(self, kind, *error):
        super().__exit__(kind, *error)
        if self._lent and kind is None:
            _idle.append(self._lent)
