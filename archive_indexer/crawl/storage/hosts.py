"""What a crawl knows of each host name. Its schemes and ports share one delay."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

from archive_indexer.crawl.storage.state import State

_stored = attrgetter("id", "name", "known", "fetched", "last", "paused_until", "crawl_delay")


@dataclass(slots=True, eq=False)
class Host:
    id: int
    name: str
    #: How many of its URLs have been queued, and how many of those have answered.
    known: int = 0
    fetched: int = 0
    #: When its last request was known to be over.
    last: float = 0.0
    paused_until: float = 0.0
    crawl_delay: float = 0.0

    # The rest lasts for one run.
    place: Literal["idle", "resting", "ready", "lent", "given up"] = "idle"
    #: The negated priority and the id of its best queued URL.
    best: tuple[float, int] | None = None
    #: The seconds that its last request took.
    latency: float | None = None
    #: How many different URLs in a row found it busy or unreachable.
    failures: int = 0


class Hosts:
    def __init__(self, state: State, now: float) -> None:
        self._state = state
        # A killed run may have asked any host just before it died, and a clock may have been set back.
        was_killed = state.fact("is_running", False)
        state.execute(
            "UPDATE hosts SET last = :now WHERE :all OR last > :now", {"now": now, "all": was_killed}
        )
        self._by_id = [Host(*row) for row in state.execute("SELECT * FROM hosts ORDER BY id")]
        self._by_name = {host.name: host for host in self._by_id}
        self._changed: set[Host] = set()

    def __getitem__(self, host_id: int) -> Host:
        return self._by_id[host_id - 1]

    def __iter__(self) -> Iterator[Host]:
        return iter(self._by_id)

    def named(self, name: str) -> Host:
        if not (host := self._by_name.get(name)):
            host = self._by_name[name] = Host(len(self._by_id) + 1, name)
            self._by_id.append(host)
            self.save(host)
        return host

    def save(self, host: Host) -> None:
        self._changed.add(host)

    def flush(self) -> None:
        rows = map(_stored, self._changed)
        self._state.executemany("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        self._changed.clear()
