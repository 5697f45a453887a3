"""Progress on stderr: a bar on a terminal, and plain lines in a log."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

import archive_indexer as library
from archive_indexer.cli.terminal import clean, columns, log
from archive_indexer.progress import Progress, Unit
from archive_indexer.units import counted, duration_text, size_text

_LOG_INTERVAL = 10


def reporter() -> Progress:
    return Bars() if _can_redraw() else LogLines()


def _can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


class Bars(Progress):
    """A bar with rate and time left, wiped when its stage ends."""

    def __init__(self) -> None:
        from tqdm import tqdm

        # Only this process draws. tqdm's own lock is a semaphore, which a killed run would leak.
        tqdm.set_lock(threading.RLock())

    @contextmanager
    def stage(
        self, name: str, total: int | None = None, unit: Unit = "steps"
    ) -> Iterator[Callable[[int], None]]:
        from tqdm import tqdm

        in_bytes = unit == "bytes"
        with tqdm(
            desc=clean(name),
            total=total,
            unit="B" if in_bytes else " steps",
            unit_scale=in_bytes,
            file=sys.stderr,
            leave=False,
            miniters=0,
            smoothing=0.05,
            # A new pseudo-terminal may report no size at all, in which tqdm would draw nothing.
            dynamic_ncols=all(os.get_terminal_size(sys.stderr.fileno())),
            ncols=79,
            nrows=24,
        ) as bar:

            def advance(done: int) -> None:
                bar.update(done - bar.n)

            yield advance

    def warn(self, message: str) -> None:
        self.note(f"warning: {message}")

    def note(self, message: str) -> None:
        from tqdm import tqdm

        with tqdm.external_write_mode(file=sys.stderr):
            log(message)


class LogLines(Progress):
    """A line when a stage starts, one every `interval` seconds, and one when a long stage ends."""

    def __init__(self, interval: float = _LOG_INTERVAL, clock: Callable[[], float] = time.monotonic) -> None:
        self._interval, self._clock = interval, clock

    @contextmanager
    def stage(
        self, name: str, total: int | None = None, unit: Unit = "steps"
    ) -> Iterator[Callable[[int], None]]:
        started = logged = self._clock()

        def advance(done: int) -> None:
            nonlocal logged
            now = self._clock()
            if now - logged >= self._interval:
                logged = now
                log(f"{name}: {_status(done, total, unit, now - started)}")

        log(f"{name}: {size_text(total)}" if total and unit == "bytes" else name)
        yield advance
        if (elapsed := self._clock() - started) >= 1:
            log(f"{name}: done in {duration_text(elapsed)}")

    def warn(self, message: str) -> None:
        log(f"warning: {message}")

    def note(self, message: str) -> None:
        log(message)


def _status(done: int, total: int | None, unit: Unit, elapsed: float) -> str:
    amount: Callable[[float], str] = size_text if unit == "bytes" else "{:,}".format
    parts = [f"{amount(done)} of {amount(total)} ({done / total:.0%})" if total else amount(done)]
    if done and elapsed:
        rate = done / elapsed
        parts.append(f"{size_text(rate)}/s" if unit == "bytes" else f"{rate:,.2f} steps/s")
        if total and done < total:
            parts.append(f"{duration_text((total - done) / rate)} left")
    return ", ".join(parts)


class StatusLine(Progress):
    """A crawl's one line: redrawn on a terminal, and written to a log now and then."""

    def __init__(self) -> None:
        self._redraws = _can_redraw()
        self._next_log = 0.0
        #: The newest status, while no log line has told it.
        self._untold = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")
        if self._untold:
            log(self._untold)

    def show(self, status: "library.CrawlStatus") -> None:
        text = (
            f"Crawling: {counted(status.pages, 'page')}, {status.queued:,} in queue, "
            f"{status.rate:,.1f} requests/s, {counted(status.errors, 'error')}"
        )
        if self._redraws:
            self._draw(text)
        elif time.monotonic() >= self._next_log:
            self._next_log, self._untold = time.monotonic() + _LOG_INTERVAL, ""
            log(text)
        else:
            self._untold = text

    def warn(self, message: str) -> None:
        self._draw("")
        log(f"warning: {message}")

    def _draw(self, text: str) -> None:
        if self._redraws:
            with suppress(OSError):
                sys.stderr.write(f"\r\x1b[K{text[: (columns(sys.stderr) or 80) - 1]}")
                sys.stderr.flush()
