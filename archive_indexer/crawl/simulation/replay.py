"""A crawl without a network: a policy's queue over pages whose links are known."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from archive_indexer.crawl.messages import Link
from archive_indexer.crawl.policies import Candidate, Policy


class Fetched(NamedTuple):
    relevance: float
    links: Sequence[Link]
    #: The page that each link leads to.
    targets: Sequence[int]


def replay(
    policy: Policy,
    seeds: Sequence[int],
    hosts: Sequence[int],
    fetch: Callable[[int], Fetched],
    bundle_size: int = 1,
) -> Iterator[int]:
    """The pages in crawl order. A bundle is chosen whole before any of its links is known."""
    queue = _Queue(policy, hosts)
    for seed in seeds:
        queue.add(seed, 0, 0, policy.seed_credit)
    while bundle := queue.take(bundle_size):
        for page, parent in bundle:
            yield page
            relevance, links, targets = fetch(page)
            for target, credit in zip(targets, policy.credits(parent, relevance, links), strict=True):
                queue.add(target, parent.depth + 1, 1, credit)


#: The negated priority, the number in order of discovery, and the page.
_Entry = tuple[float, int, int]


class _Queue:
    """A change of priority adds an entry to the heap, and outdated entries are passed over."""

    def __init__(self, policy: Policy, hosts: Sequence[int]) -> None:
        self._policy, self._hosts = policy, hosts
        self._waiting: dict[int, tuple[Candidate, _Entry]] = {}
        self._heap: list[_Entry] = []
        self._is_taken = bytearray(len(hosts))
        self._per_host: Counter[int] = Counter()
        self._known = 0

    def add(self, page: int, depth: int, inlinks: int, credit: float) -> None:
        if self._is_taken[page]:
            return
        if page in self._waiting:
            old, entry = self._waiting[page]
            credit = self._policy.merge(old.credit, credit)
            candidate = Candidate(min(old.depth, depth), old.inlinks + inlinks, credit, old.host_position)
            if (key := -self._policy.priority(candidate)) != entry[0]:
                entry = self._push((key, entry[1], page))
        else:
            candidate = Candidate(depth, inlinks, credit, self._per_host[self._hosts[page]])
            entry = self._push((-self._policy.priority(candidate), self._known, page))
            self._per_host[self._hosts[page]] += 1
            self._known += 1
        self._waiting[page] = candidate, entry

    def take(self, most: int) -> list[tuple[int, Candidate]]:
        bundle: list[tuple[int, Candidate]] = []
        while self._waiting and len(bundle) < most:
            entry = heapq.heappop(self._heap)
            page = entry[2]
            if not self._is_taken[page] and self._waiting[page][1] is entry:
                self._is_taken[page] = True
                bundle.append((page, self._waiting.pop(page)[0]))
        return bundle

    def _push(self, entry: _Entry) -> _Entry:
        if len(self._heap) > 3 * len(self._waiting):
            # Else the heap would grow with the links, not with the pages.
            self._heap = [current for _, current in self._waiting.values()]
            heapq.heapify(self._heap)
        heapq.heappush(self._heap, entry)
        return entry
