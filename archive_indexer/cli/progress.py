"""Progress on stderr: a bar on a terminal, and plain lines in a log."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from archive_indexer.cli.terminal import clean, log
from archive_indexer.cli.values import duration_text, size_text
from archive_indexer.progress import Progress, Unit


def reporter() -> Progress:
    return Bars() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else LogLines()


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
        from tqdm import tqdm

        with tqdm.external_write_mode(file=sys.stderr):
            log(f"warning: {message}")


class LogLines(Progress):
    """A line when a stage starts, one every `interval` seconds, and one when a long stage ends."""

    def __init__(self, interval: float = 10, clock: Callable[[], float] = time.monotonic) -> None:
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


def _status(done: int, total: int | None, unit: Unit, elapsed: float) -> str:
    amount: Callable[[float], str] = size_text if unit == "bytes" else "{:,}".format
    parts = [f"{amount(done)} of {amount(total)} ({done / total:.0%})" if total else amount(done)]
    if done and elapsed:
        rate = done / elapsed
        parts.append(f"{size_text(rate)}/s" if unit == "bytes" else f"{rate:,.2f} steps/s")
        if total and done < total:
            parts.append(f"{duration_text((total - done) / rate)} left")
    return ", ".join(parts)
