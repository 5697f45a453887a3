"""What a crawl reports while it runs and when it ends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Ending = Literal["finished", "max-pages", "max-time", "postponed", "interrupted"]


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
