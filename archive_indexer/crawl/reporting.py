"""What a crawl reports while it runs and when it ends."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from archive_indexer.progress import Progress

Ending = Literal["finished", "max-pages", "max-time", "postponed", "interrupted"]

MAX_WARNINGS = 100
_INTERVAL = 0.25
#: The rate is taken over this many updates.
_SAMPLES = 40


@dataclass(frozen=True)
class CrawlStatus:
    pages: int
    queued: int
    #: Requests per second, of late.
    rate: float
    errors: int


@dataclass(frozen=True)
class CrawlResult:
    path: Path
    #: `postponed` means that all that is left is on hosts that fail or have asked for a long pause.
    ended: Ending
    policy: str

    # Of the folder, over all runs.
    pages: int
    queued: int
    #: The share of the pages that are about the topic. None without one.
    harvest_rate: float | None
    errors: int
    errors_by_reason: dict[str, int]
    #: How many URLs were found but not fetched, by reason.
    refused: dict[str, int]

    # Of this run.
    new_pages: int
    changed: int
    unchanged: int
    requests: int
    seconds: float

    #: The hosts that ask to be left alone, each with the time in UTC at which that ends.
    paused: dict[str, str] = field(default_factory=dict)


@dataclass
class Tally:
    """What a run has done so far."""

    earlier_pages: int = 0
    new_pages: int = 0
    changed: int = 0
    unchanged: int = 0
    requests: int = 0
    errors: int = 0

    @property
    def pages(self) -> int:
        return self.earlier_pages + self.new_pages


class Reporter:
    """Passes a crawl's warnings and its status on, neither too often."""

    def __init__(self, progress: Progress, watch: Callable[[CrawlStatus], None] | None) -> None:
        self._progress, self._watch = progress, watch
        self._warned: set[str] = set()
        self._samples = deque([(time.monotonic(), 0)], _SAMPLES)

    def warn(self, message: str) -> None:
        if message not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(message)
            self._progress.warn(message)
            if len(self._warned) == MAX_WARNINGS:
                self._progress.warn("There are no more warnings after this. The summary counts everything.")

    def update(self, tally: Tally, queued: int) -> None:
        if time.monotonic() - self._samples[-1][0] >= _INTERVAL:
            self.report(tally, queued)

    def report(self, tally: Tally, queued: int) -> None:
        now, (since, requests) = time.monotonic(), self._samples[0]
        self._samples.append((now, tally.requests))
        if self._watch:
            rate = (tally.requests - requests) / max(now - since, 1e-3)
            self._watch(CrawlStatus(tally.pages, queued, rate, tally.errors))
