"""The SQLite database in which a crawl keeps all but its responses."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from archive_indexer.errors import IndexBusy, InputError, OutOfResources, UsageError
from archive_indexer.store.disk import FULL, make_folder
from archive_indexer.store.layout import LOCK
from archive_indexer.store.lock import writer_lock

#: Hidden, so that `scan` passes it by.
STATE_FOLDER = ".crawl"
FORMAT = 1
_CACHE_KIB = 64 << 10


class State(sqlite3.Connection):
    def fact(self, name: str, default: Any = None) -> Any:
        row = self.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else default

    def note(self, **facts: object) -> None:
        self.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts.items())

    def has_changed(self, name: str, value: object) -> bool:
        """Notes a fact, and tells whether an earlier run noted another value."""
        before = self.fact(name, value)
        self.note(**{name: value})
        return bool(before != value)


@contextmanager
def open_state(folder: Path) -> Iterator[State]:
    """Holds the folder against other crawls. Whatever is not committed at the end is rolled back."""
    with _explained(folder), ExitStack() as stack:
        if (folder / LOCK).exists():
            raise UsageError(f"{folder} is an index. Choose another folder for the crawl with -o.")
        make_folder(folder / STATE_FOLDER)
        try:
            stack.enter_context(writer_lock(folder / STATE_FOLDER))
        except IndexBusy:
            raise IndexBusy(
                f"Another crawl is writing to {folder}. Wait for it to end, or stop it."
            ) from None
        path = (folder / STATE_FOLDER / "state.sqlite").absolute()
        state = stack.enter_context(closing(sqlite3.connect(path, factory=State)))
        _prepare(state, folder)
        yield state


def _prepare(state: State, folder: Path) -> None:
    # A commit must be on the disk before a WARC file that it covers loses its `.open`.
    state.executescript(
        f"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -{_CACHE_KIB};"
    )
    (found,) = state.execute("PRAGMA user_version").fetchone()
    if found == 0:
        schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
        state.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
    elif found != FORMAT:
        raise InputError(f"{folder}: another version began this crawl. Go on with that, or use a new folder.")


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    cannot_write = f"Cannot write the crawl {folder}"
    no_room = "Free some space, and the same command continues."
    not_writable = "Choose a folder that you can write to with -o."
    try:
        yield
    except OSError as error:
        if error.errno in FULL:
            raise OutOfResources(f"{cannot_write}: {error.strerror}. {no_room}") from error
        raise UsageError(f"{cannot_write}: {error.strerror or error}. {not_writable}") from error
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                raise OutOfResources(f"{cannot_write}: {error}. {no_room}") from error
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
                raise UsageError(f"{cannot_write}: {error}. {not_writable}") from error
            case sqlite3.SQLITE_BUSY:
                raise IndexBusy(f"Another program has locked the state of {folder}. Close it.") from error
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise InputError(
                    f"{folder / STATE_FOLDER}: the crawl's state is damaged ({error}). Remove that folder "
                    "to crawl anew; the WARC files stay."
                ) from error
        raise
