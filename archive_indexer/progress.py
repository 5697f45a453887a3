"""How long work reports itself. The library is silent; the command line draws these calls."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from archive_scanners import compile_progress

Unit = Literal["bytes", "steps"]


class Progress:
    """Ignores every report. Subclass it to watch a run."""

    @contextmanager
    def stage(
        self, name: str, total: int | None = None, unit: Unit = "steps"
    ) -> Iterator[Callable[[int], None]]:
        """Spans one stage of the work, and yields a function that takes the amount done so far."""
        yield lambda done: None

    def warn(self, message: str) -> None:
        """Something that the user should know, and that does not stop the run."""

    def note(self, message: str) -> None:
        """News of the run that asks for no action, such as the size of a download."""


def show_compiling(new_progress: Callable[[], Progress]) -> None:
    """For the whole process, since a call such as `search` takes no `progress` and may yet need a kernel."""
    compile_progress.new_watcher = new_progress


class TimedProgress(Progress):
    """Passes reports on, and times the stages for the manifest."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown
        self._start = time.monotonic()
        self._stages: dict[str, float] = {}

    @contextmanager
    def stage(
        self, name: str, total: int | None = None, unit: Unit = "steps"
    ) -> Iterator[Callable[[int], None]]:
        start = time.monotonic()
        with self._shown.stage(name, total, unit) as advance:
            yield advance
        self._stages[name] = self._stages.get(name, 0) + time.monotonic() - start

    def unshown(self) -> "TimedProgress":
        """For stages that run beside others, and count in the same timings."""
        other = TimedProgress(Progress())
        other._stages = self._stages
        return other

    def warn(self, message: str) -> None:
        self._shown.warn(message)

    def note(self, message: str) -> None:
        self._shown.note(message)

    def seconds(self) -> dict[str, float]:
        timings = {**self._stages, "total": time.monotonic() - self._start}
        return {name: round(seconds, 3) for name, seconds in timings.items()}
