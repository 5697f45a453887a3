"""How far the ranking of a partial crawl agrees with that of the whole one."""

import math
from typing import Any

import numpy as np

from archive_indexer.crawl.simulation.graph import Links
from archive_ranking.pagerank import DAMPING_PERCENT

DAMPING = DAMPING_PERCENT / 100
#: Stops with an L1 error under 1e-5, as the index's own PageRank does.
_SETTLED = 1e-5 * (1 - DAMPING) / DAMPING
_TOTAL_MASS = 2.0**52


def pagerank(links: Links) -> Any:
    """As `scan` would rank these pages. The mass is in whole numbers, so equal pages tie exactly."""
    outlinks = np.maximum(np.bincount(links.src, minlength=links.pages), 1)
    ranks, change = np.full(links.pages, _TOTAL_MASS // links.pages), _TOTAL_MASS
    while change >= _SETTLED * _TOTAL_MASS:
        shares = np.floor(DAMPING * ranks / outlinks)
        received = np.bincount(links.dst, shares[links.src], links.pages)
        following = received + (_TOTAL_MASS - received.sum()) // links.pages
        ranks, change = following, np.abs(following - ranks).sum()
    return ranks / _TOTAL_MASS


def kendall_tau(first: Any, second: Any) -> float | None:
    """Tau-b, which allows for ties. None if either side is all ties."""
    x, y = (np.unique(values, return_inverse=True)[1] for values in (first, second))
    pairs, both = math.comb(len(x), 2), x * len(x) + y
    apart_in_x, apart_in_y = pairs - _tied_pairs(x), pairs - _tied_pairs(y)
    if not apart_in_x or not apart_in_y:
        return None
    apart_in_both = apart_in_x + apart_in_y - (pairs - _tied_pairs(both))
    discordant = _inversions(y[np.argsort(both)])
    return (apart_in_both - 2 * discordant) / math.sqrt(apart_in_x * apart_in_y)


def _tied_pairs(values: Any) -> int:
    counts = np.unique(values, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())


def _inversions(values: Any) -> int:
    """The pairs whose greater value comes first, each counted at the highest bit where the two differ."""
    total = 0
    for bit in reversed(range(int(values.max()).bit_length())):
        # The values are sorted by their higher bits, and otherwise still in their first order.
        higher, ones = values >> (bit + 1), (values >> bit) & 1
        ones_before = np.cumsum(ones) - ones
        in_group = ones_before - ones_before[np.searchsorted(higher, higher)]
        total += int(in_group[ones == 0].sum())
        values = values[np.argsort(values >> bit, kind="stable")]
    return total
