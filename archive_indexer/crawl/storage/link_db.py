"""The Link DB: every link found, whether or not its target is in scope."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from archive_indexer.crawl.storage.state import State


class Outlinks(NamedTuple):
    source: int
    #: What they add to the depth: 1 for a page's links, and 0 for its redirect.
    step: int
    targets: Sequence[int]


class LinkDB:
    """A row per page rather than per link makes a hundredth of the writes."""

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
