"""Crawls without a network: runs each policy and bundle size over pages whose links are known."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from archive_indexer.crawl.messages import Link
from archive_indexer.crawl.policies import POLICIES, Candidate, Policy, make_policy
from archive_indexer.crawl.simulation import Simulation
from archive_indexer.crawl.simulation.graph import Graph, load_graph
from archive_indexer.crawl.simulation.measures import Measures
from archive_indexer.crawl.topic import MAX_CHARACTERS, RELEVANT, Topic, topic_words
from archive_indexer.errors import UsageError
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database, Query, require_unicode

#: The negated priority, the number in order of discovery, and the page.
_HeapItem = tuple[float, int, int]

_Item = TypeVar("_Item", str, int)
_TEXTS_AT_ONCE = 16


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


class _Queue:
    """A change of priority adds an entry to the heap, and outdated entries are passed over."""

    def __init__(self, policy: Policy, hosts: Sequence[int]) -> None:
        self._policy, self._hosts = policy, hosts
        self._waiting: dict[int, tuple[Candidate, _HeapItem]] = {}
        self._heap: list[_HeapItem] = []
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

    def _push(self, entry: _HeapItem) -> _HeapItem:
        if len(self._heap) > 3 * len(self._waiting):
            # Else the heap would grow with the links, not with the pages.
            self._heap = [current for _, current in self._waiting.values()]
            heapq.heapify(self._heap)
        heapq.heappush(self._heap, entry)
        return entry


def simulate(
    database: Database,
    policy: str | Iterable[str] | None,
    bundle_size: int | Iterable[int] | None,
    seed: str | Iterable[str] | None,
    topic: str | None,
    max_pages: int | None,
    progress: Progress,
) -> Simulation:
    require_unicode(topic)
    words = () if topic is None else topic_words(topic)
    names = _distinct(policy) or [name for name in POLICIES if words or name != "topic"]
    policies, sizes = {name: make_policy(name, words) for name in names}, _distinct(bundle_size) or [1]
    _require_positive("--bundle-size", sizes)
    _require_positive("--max-pages", _distinct(max_pages))
    graph = load_graph(database, _distinct(seed))
    reachable, indexed = graph.links.pages, database.manifest.counts["pages"]
    if 2 * reachable < indexed:
        progress.warn(f"The seeds reach only {reachable:,} of {indexed:,} pages. Name others with --seed.")
    relevance = _relevance(database, graph, Topic(words), progress) if words else np.zeros(reachable)
    fetched = min(reachable, max_pages or reachable)
    measures = Measures(graph, fetched, relevance >= RELEVANT if words else None)
    fetch, hosts, crawls = _fetcher(graph, relevance), graph.hosts.tolist(), list(product(names, sizes))
    with progress.stage("Simulating", len(crawls) + 1) as advance:
        orderings = [measures.random()]
        for name, size in crawls:
            advance(len(orderings))
            order = islice(replay(policies[name], graph.seeds, hosts, fetch, size), fetched)
            orderings.append(measures.crawl(name, size, np.fromiter(order, np.int64)))
        orderings.append(measures.oracle())
    return Simulation(
        generation=database.manifest.generation,
        seeds=[graph.urls[page] for page in graph.seeds],
        topic=list(words),
        reachable=reachable,
        fetched=fetched,
        top_pages=measures.top_pages,
        relevant=int((relevance >= RELEVANT).sum()) if words else None,
        checkpoints=measures.checkpoints,
        orderings=orderings,
    )


def _distinct(given: _Item | Iterable[_Item] | None) -> list[_Item]:
    if given is None:
        return []
    if isinstance(given, str | int) or not isinstance(given, Iterable):
        return [given]
    return list(dict.fromkeys(given))


def _require_positive(option: str, numbers: Sequence[int]) -> None:
    for number in numbers:
        if not isinstance(number, int) or number < 1:
            raise UsageError(f"{option} must be a whole number from 1, not {number!r}.")


def _fetcher(graph: Graph, relevance: Any) -> Callable[[int], Fetched]:
    """The `links` table has no anchors, so the title of a link's target stands in."""
    starts, links = graph.links.starts(), list(map(Link, graph.urls, graph.titles))

    def fetch(page: int) -> Fetched:
        targets = graph.links.dst[starts[page] : starts[page + 1]].tolist()
        return Fetched(float(relevance[page]), [links[target] for target in targets], targets)

    return fetch


def _relevance(database: Database, graph: Graph, topic: Topic, progress: Progress) -> Any:
    database.require_text("compare with a topic", "Leave out --topic")
    pages = {doc_id: page for page, doc_id in enumerate(graph.doc_ids.tolist())}
    relevance, done = np.zeros(len(pages)), 0
    query = Query("SELECT doc_id, left(coalesce(text, ''), $most) FROM texts", {"most": MAX_CHARACTERS})
    with progress.stage("Reading texts", len(pages)) as advance, database.stream(query) as (_, rows):
        reached = ((pages[doc_id], text) for doc_id, text in rows if doc_id in pages)
        while batch := dict(islice(reached, _TEXTS_AT_ONCE)):
            texts = [f"{graph.titles[page]}\n{text}" for page, text in batch.items()]
            relevance[list(batch)] = topic.relevances(texts)
            advance(done := done + len(batch))
    return relevance
