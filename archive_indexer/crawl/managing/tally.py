"""Counts what a run has done, and what its folder holds."""

from dataclasses import dataclass

from archive_indexer.crawl.storage.entries import BARRED, DONE, FAILED, OUT_OF_SCOPE
from archive_indexer.crawl.storage.state import State

#: Errors name hosts, so there can be any number of kinds.
_MAX_REASONS = 20


@dataclass
class Tally:
    earlier_pages: int = 0
    new_pages: int = 0
    changed: int = 0
    unchanged: int = 0
    requests: int = 0
    errors: int = 0

    @property
    def pages(self) -> int:
        return self.earlier_pages + self.new_pages


def count_earlier(state: State, tally: Tally) -> None:
    query = f"SELECT count(*) FILTER (WHERE is_page), count(reason) FILTER (WHERE state = {DONE}) FROM urls"
    tally.earlier_pages, tally.errors = state.execute(query).fetchone()


def errors_by_reason(state: State) -> dict[str, int]:
    return _by_reason(state, DONE, FAILED)


def refusals_by_reason(state: State) -> dict[str, int]:
    return _by_reason(state, BARRED, OUT_OF_SCOPE)


def harvest_rate(state: State) -> float | None:
    from archive_indexer.crawl.topic import RELEVANT

    rate: float | None = state.execute("SELECT avg(relevance >= ?) FROM urls", (RELEVANT,)).fetchone()[0]
    return rate


def _by_reason(state: State, *states: int) -> dict[str, int]:
    rows = state.execute(
        "SELECT reason, count(*) FROM urls WHERE state IN (?, ?) AND reason IS NOT NULL "
        "GROUP BY reason ORDER BY 2 DESC, 1",
        states,
    )
    counts = dict(rows.fetchmany(_MAX_REASONS))
    if others := sum(count for _, count in rows):
        counts["other"] = others
    return counts
