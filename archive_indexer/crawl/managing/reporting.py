"""Passes a crawl's warnings and its status on, neither too often."""

import time
from collections import deque
from collections.abc import Callable

from archive_indexer.crawl.managing.tally import Tally
from archive_indexer.crawl.result import CrawlStatus
from archive_indexer.progress import Progress

MAX_WARNINGS = 100
_INTERVAL = 0.25
#: The rate is taken over this many updates.
_SAMPLES = 40


class Reporter:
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
