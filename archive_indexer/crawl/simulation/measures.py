"""Judges an order in which to fetch the pages of a graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from archive_indexer.crawl.simulation.agreement import kendall_tau, pagerank
from archive_indexer.crawl.simulation.graph import Graph
from archive_indexer.crawl.simulation.result import Ordering

#: The curves are sampled after these percentages of the crawl.
PERCENTAGES = (1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
#: The top pages are this many, or a tenth of a smaller graph.
TOP_PAGES = 100
_RANDOM_SEED = 0


class Judge:
    """Measures crawls of `fetched` pages. `is_relevant` marks the pages on the topic, if there is one."""

    def __init__(self, graph: Graph, fetched: int, is_relevant: Any | None) -> None:
        self._graph, self._fetched, self._is_relevant = graph, fetched, is_relevant
        self.checkpoints = sorted({-(-fetched * percent // 100) for percent in PERCENTAGES})
        self.top_pages = min(TOP_PAGES, -(-graph.links.pages // 10))
        self._is_top = np.zeros(graph.links.pages)
        self._is_top[np.argsort(-graph.pagerank, kind="stable")[: self.top_pages]] = 1
        self._whole = pagerank(graph.links)

    def crawl(self, policy: str, bundle_size: int | None, order: Any) -> Ordering:
        return self._measure(policy, bundle_size, lambda _: order)

    def random(self) -> Ordering:
        """The seeds, then the other pages shuffled, whether or not a link to them is known."""
        # Unlike NumPy's newer generators, this one gives the same numbers in every version.
        luck = np.random.RandomState(_RANDOM_SEED).random_sample(self._graph.links.pages)
        return self.crawl("random", None, self._best_first(luck))

    def oracle(self) -> Ordering:
        """The seeds, then the other pages sorted by whatever is measured. No crawl gathers more."""
        return self._measure("oracle", None, self._best_first)

    def _best_first(self, values: Any) -> Any:
        order, seeds = np.argsort(-values, kind="stable"), self._graph.seeds
        return np.append(seeds, order[~np.isin(order, seeds)])[: self._fetched]

    def _measure(self, policy: str, bundle_size: int | None, order_for: Callable[[Any], Any]) -> Ordering:
        def gathered(values: Any) -> Any:
            return np.cumsum(values[order_for(values)])

        graph, at = self._graph, np.array(self.checkpoints) - 1
        ranks = gathered(graph.pagerank) / graph.pagerank.sum()
        views = gathered(graph.views) / graph.views.sum() if graph.views.any() else None
        relevant = None if self._is_relevant is None else gathered(self._is_relevant.astype(int))
        order = order_for(graph.pagerank)
        return Ordering(
            policy=policy,
            bundle_size=bundle_size,
            mean_pagerank=_rounded(ranks.mean()),
            mean_views=None if views is None else _rounded(views.mean()),
            pagerank=_curve(ranks[at]),
            views=None if views is None else _curve(views[at]),
            top_recall=_curve(gathered(self._is_top)[at] / self.top_pages),
            kendall_tau=[self._agreement(order[:size]) for size in self.checkpoints],
            harvest_rate=None if relevant is None else _curve(relevant[at] / (at + 1)),
        )

    def _agreement(self, pages: Any) -> float | None:
        kept = np.zeros(self._graph.links.pages, bool)
        kept[pages] = True
        partial = self._whole if kept.all() else pagerank(self._graph.links.among(kept))
        tau = kendall_tau(partial, self._whole[kept])
        return None if tau is None else _rounded(tau)


def _rounded(value: float) -> float:
    """Without the noise of summing in another order, so that a whole is 1."""
    return round(float(value), 9)


def _curve(values: Any) -> list[float]:
    return [_rounded(value) for value in values]
