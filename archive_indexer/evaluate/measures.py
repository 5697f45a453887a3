"""The measures of one query's results, and how far their means over a sample of queries can be trusted."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from archive_ranking.bootstrap import RESAMPLES, Interval, interval

DEPTH = 10

Page = TypeVar("Page", bound=Hashable)


class Measures(NamedTuple):
    ndcg: float
    mrr: float
    recall: float
    first_right: float


def measure(found: Sequence[Page], grades: Mapping[Page, float]) -> Measures:
    """`grades` holds the right pages alone. A page's gain is its grade, as in trec_eval."""
    gains = [grades.get(page, 0.0) for page in found[:DEPTH]]
    places = [place for place, gain in enumerate(gains, 1) if gain]
    return Measures(
        ndcg=_dcg(gains) / _dcg(sorted(grades.values(), reverse=True)[:DEPTH]),
        mrr=1 / places[0] if places else 0.0,
        recall=len(places) / len(grades),
        first_right=float(1 in places),
    )


def _dcg(gains: Iterable[float]) -> float:
    return sum(gain / math.log2(place + 1) for place, gain in enumerate(gains, 1))


def means_with_intervals(scores: Any) -> list[tuple[float, Interval]]:
    """Per column of `scores`, which has a row per query: its mean, and a 95% bootstrap interval."""
    rng, queries = np.random.default_rng(0), len(scores)
    draws = (np.bincount(rng.integers(queries, size=queries), minlength=queries) for _ in range(RESAMPLES))
    resampled = np.array([times @ scores / queries for times in draws])
    means = [math.fsum(column) / queries for column in scores.T]
    return [(mean, interval(mean, each)) for mean, each in zip(means, resampled.T, strict=True)]
