"""The SQLite database in which a crawl keeps all but its responses, with its tables of hosts and links."""

import math
import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from archive_indexer.errors import IndexBusy, InputError, OutOfResources, UsageError
from archive_indexer.store.disk import FULL, make_folder
from archive_indexer.store.layout import LOCK
from archive_indexer.store.writer import writer_lock

#: Hidden, so that `scan` passes it by.
STATE_FOLDER = ".crawl"
FORMAT = 1
_CACHE_KIB = 64 << 10
#: No Retry-After bars a host for longer than this many seconds.
LONGEST_PAUSE = 86_400.0
# An earlier release stored pauses of up to a year, and a clock may have been set back.
_PAUSE_END = f"min(paused_until, min(last, :now) + {LONGEST_PAUSE})"

_stored_fields = attrgetter("id", "name", "known", "fetched", "last", "paused_until", "crawl_delay")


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


def stored_pause(folder: Path, host: str, now: float) -> float | None:
    """When a host's pause ends, if it has one. Writes nothing, and may run beside a crawl."""
    path = (folder / STATE_FOLDER / "state.sqlite").absolute()
    if not path.is_file():
        return None
    # Even a reader would leave a log behind where there is none.
    mode = "mode=ro" if path.with_suffix(".sqlite-wal").exists() else "immutable=1"
    with _explained(folder), closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as state:
        if state.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
            return None
        query = f"SELECT {_PAUSE_END} FROM hosts WHERE name = :host AND {_PAUSE_END} > :now"
        row = state.execute(query, {"host": host, "now": now}).fetchone()
    return row[0] if row else None


def pause_end(until: float) -> str:
    return f"{datetime.fromtimestamp(math.ceil(until), UTC):%Y-%m-%dT%H:%M:%SZ}"


def pause_text(host: str, until: float) -> str:
    return f"{host} asks to be left alone until {pause_end(until)}"


def _prepare(state: State, folder: Path) -> None:
    # A commit must be on the disk before a WARC file that it covers loses its `.open`.
    state.executescript(
        "PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        f"PRAGMA cache_size = -{_CACHE_KIB};"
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


@dataclass(slots=True, eq=False)
class Host:
    """What a crawl knows of one host name. Its schemes and ports share one delay."""

    id: int
    name: str
    #: How many of its URLs have been queued, and how many of those have answered.
    known: int = 0
    fetched: int = 0
    #: When its last request was known to be over.
    last: float = 0.0
    paused_until: float = 0.0
    crawl_delay: float = 0.0

    # The rest lasts for one run.
    place: Literal["idle", "resting", "ready", "reserved", "given up"] = "idle"
    #: The negated priority and the id of its best queued URL.
    best: tuple[float, int] | None = None
    #: The seconds that its last request took.
    latency: float | None = None
    #: How many different URLs in a row found it busy or unreachable.
    failures: int = 0


class Hosts:
    def __init__(self, state: State, now: float) -> None:
        self._state = state
        state.execute(f"UPDATE hosts SET paused_until = {_PAUSE_END} WHERE paused_until > 0", {"now": now})
        # A killed run may have asked any host just before it died, and a clock may have been set back.
        was_killed = state.fact("is_running", False)
        state.execute(
            "UPDATE hosts SET last = :now WHERE :all OR last > :now", {"now": now, "all": was_killed}
        )
        self._by_id = [Host(*row) for row in state.execute("SELECT * FROM hosts ORDER BY id")]
        self._by_name = {host.name: host for host in self._by_id}
        self._changed: set[Host] = set()

    def __getitem__(self, host_id: int) -> Host:
        return self._by_id[host_id - 1]

    def __iter__(self) -> Iterator[Host]:
        return iter(self._by_id)

    def paused(self, beyond: float) -> list[Host]:
        return [host for host in self._by_id if host.paused_until > beyond]

    def named(self, name: str) -> Host:
        if not (host := self._by_name.get(name)):
            host = self._by_name[name] = Host(len(self._by_id) + 1, name)
            self._by_id.append(host)
            self.save(host)
        return host

    def save(self, host: Host) -> None:
        self._changed.add(host)

    def flush(self) -> None:
        rows = map(_stored_fields, self._changed)
        self._state.executemany("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        self._changed.clear()


class Outlinks(NamedTuple):
    source: int
    #: What they add to the depth: 1 for a page's links, and 0 for its redirect.
    step: int
    targets: Sequence[int]


class LinkDB:
    """Every link found, in scope or not. A row per page, not per link, makes a hundredth of the writes."""

    def __init__(self, state: State) -> None:
        self._state = state

    def add(self, links: Outlinks) -> None:
        """Replaces those of the page's earlier version."""
        packed = struct.pack(f"<{len(links.targets)}q", *links.targets)
        self._state.execute("INSERT OR REPLACE INTO links VALUES (?, ?, ?)", (*links[:2], packed))

    def of(self, source: int) -> list[Outlinks]:
        return list(self._select("WHERE source = ?", source))

    def __iter__(self) -> Iterator[Outlinks]:
        """In the order in which the pages were fetched."""
        return self._select("ORDER BY rowid")

    def _select(self, clause: str, *values: int) -> Iterator[Outlinks]:
        for source, step, packed in self._state.execute(f"SELECT * FROM links {clause}", values):
            yield Outlinks(source, step, struct.unpack(f"<{len(packed) // 8}q", packed))
