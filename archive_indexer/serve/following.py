"""Keeps the current generation open, and lets go of each earlier one after its last call."""

import gc
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from archive_indexer.errors import IndexerError, InputError, UsageError
from archive_indexer.index import Index, open_index
from archive_indexer.progress import Progress
from archive_indexer.store.layout import CURRENT, MANIFEST

#: Seconds between looks at the index, and between attempts at one that cannot be opened.
LOOK_INTERVAL, RETRY_INTERVAL = 0.25, 2.0


@dataclass(frozen=True)
class Health:
    #: Whether the generation that is served can be read.
    ok: bool
    generation: str
    created: datetime
    age_seconds: float
    pages: int
    has_text: bool
    #: Why the index's current generation is not served, or cannot be read.
    problem: str | None


class _Opened:
    """A handle that has answered once, which finds missing files and spares a visitor the wait."""

    def __init__(self, path: Path) -> None:
        with ExitStack() as stack:
            self.index = stack.enter_context(open_index(path))
            self.created = self.index.created
            self.pages: int = self.index.sql("SELECT count(*) FROM pages")[0][0].as_py()
            if self.index.has_text:
                for best in self.index.top(1).to_pylist():
                    self.index.search_rows(best["title"] or best["url"], 1)
            stack.pop_all()
        self.calls = 0


class Follower:
    """Watches an index from a thread. If a new generation cannot be opened, the old one stays."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self._path, self._progress = path.absolute(), progress
        self._seen = _identity(self._path)
        self._current = _Opened(path)
        self._retired: list[_Opened] = []
        self._guard, self._closing = threading.Lock(), threading.Event()
        self._is_suspect, self._is_readable, self._is_behind = False, True, False
        self._next_attempt, self._last_warning = 0.0, ""
        self._thread = threading.Thread(target=self._watch, name="follower", daemon=True)
        self._thread.start()

    @contextmanager
    def held(self) -> Iterator[Index]:
        """The current generation, which stays open during the block."""
        with self._guard:
            opened = self._current
            opened.calls += 1
        try:
            yield opened.index
        except InputError as error:
            self._is_suspect = True
            self._warn(str(error))
            raise
        except UsageError as error:
            # Visitors read the message, and the folders of this machine are not their business.
            if f" at {opened.index.path}" in str(error):
                raise UsageError(str(error).replace(f" at {opened.index.path}", "")) from error
            raise
        finally:
            with self._guard:
                opened.calls -= 1

    def health(self) -> Health:
        opened, is_readable, problem = self._current, self._is_readable, None
        if not is_readable:
            problem = "The index is missing or damaged. The server's log has the cause."
        elif self._is_behind:
            problem = "The index's current generation cannot be opened. The server's log has the cause."
        age = max((datetime.now(UTC) - opened.created).total_seconds(), 0.0)
        index = opened.index
        return Health(
            is_readable,
            index.generation,
            opened.created,
            round(age, 3),
            opened.pages,
            index.has_text,
            problem,
        )

    def close(self) -> None:
        """Call it once no block of `held` runs."""
        self._closing.set()
        self._thread.join()
        for opened in (self._current, *self._retired):
            opened.index.close()

    def _watch(self) -> None:
        while not self._closing.wait(LOOK_INTERVAL):
            seen = _identity(self._path)
            is_due = (self._is_behind or self._is_suspect) and time.monotonic() >= self._next_attempt
            if seen != self._seen or is_due:
                self._seen, self._is_suspect = seen, False
                self._move()
                self._next_attempt = time.monotonic() + RETRY_INTERVAL
            if self._close_idle():
                gc.collect()  # A handle's caches are cycles, and large.

    def _move(self) -> None:
        served = self._current.index
        try:
            opened = _Opened(self._path)
        except Exception as error:  # Whatever it is, following must go on.
            self._is_readable, self._is_behind = _can_read(served.path), True
            cause = str(error) if isinstance(error, IndexerError) else f"Cannot open {self._path}: {error!r}."
            self._warn(cause + (f" Still serving {served.generation}." if self._is_readable else ""))
            return
        if self._is_behind or opened.index.generation != served.generation:
            self._progress.note(f"Serving generation {opened.index.generation}.")
            self._last_warning = ""
        with self._guard:
            self._retired.append(self._current)
            self._current, self._is_readable, self._is_behind = opened, True, False

    def _close_idle(self) -> bool:
        idle = [opened for opened in self._retired if not opened.calls]
        for opened in idle:
            self._retired.remove(opened)
            opened.index.close()
        return bool(idle)

    def _warn(self, message: str) -> None:
        if message != self._last_warning:
            self._last_warning = message
            self._progress.warn(message)


def _identity(path: Path) -> tuple[object, ...] | None:
    """Changes whenever `path` leads to another manifest, be it an index or one generation."""
    for manifest in (path / CURRENT / MANIFEST, path / MANIFEST):
        try:
            status = manifest.stat()
            return os.path.realpath(manifest), status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            continue
    return None


def _can_read(generation: Path) -> bool:
    try:
        with open_index(generation) as index:
            index.top(1)
    except Exception:
        return False
    return True
