"""How long work reports itself. The library is silent; the command line draws these calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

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
