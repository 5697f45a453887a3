"""How the measures of an order vary when the pages are drawn again with replacement.

The work does not grow with the pages. A hash deals them into GROUPS, which are drawn whole, and an order
is cut into bands of places, within which the gain counts as evenly spread. The first bands are single places.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

GROUPS, RESAMPLES = 1000, 2000
#: The arrays of so many resamples stay in the processor's cache.
_AT_ONCE = 100
#: Each band ends at this multiple of the place where it starts.
BAND_GROWTH = 1.03
#: The summed discounts of the first places. Later ones change so slowly that a band's middle stands for it.
_EXACT_PLACES = 4096
_DISCOUNTS = np.append(0, np.cumsum(1 / np.log2(np.arange(_EXACT_PLACES) + 2)))

Interval = tuple[float, float]


class Resampled(NamedTuple):
    """Each has a row per resample."""

    #: A column for each share of the pages: the gain of that many first pages.
    captured: Any
    dcg: Any
    spearman: Any


class Bootstrap:
    """Draws once, so that all orders meet the same resamples and their differences are paired."""

    def __init__(self, groups: int, shares: Sequence[float]) -> None:
        self._shares = shares
        draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES)
        self._draws = draws.astype(float)

    def resample(self, cells: Sequence[Sequence[float]], moments: Sequence[Sequence[float]]) -> Resampled:
        """Takes the rows of `cells` and `moments` in evaluation.sql."""
        group, band, *values = np.array(cells, float).T
        row, column = (np.unique(each, return_inverse=True)[1] for each in (group, band))
        tables = np.zeros((2, row.max() + 1, column.max() + 1))
        tables[:, row, column] = values
        parts = [
            self._measure(*part) for part in np.split(self._draws @ tables, RESAMPLES // _AT_ONCE, axis=1)
        ]
        captured, dcg = map(np.concatenate, zip(*parts, strict=True))
        return Resampled(captured, dcg, _correlation(self._draws @ np.array(moments, float)))

    def _measure(self, pages: Any, gains: Any) -> tuple[Any, Any]:
        """Takes a row per resample and a column per band."""
        ends, gain_each = np.cumsum(pages, axis=1), gains / np.maximum(pages, 1)
        sizes = np.ceil(np.round(ends[:, -1:] * np.array(self._shares), 6))
        # Each size ends within one band, so it has the gain up to that band's end, less the excess.
        at = np.arange(len(ends))[:, None], (ends[:, None, :] >= sizes[:, :, None]).argmax(axis=2)
        captured = np.cumsum(gains, axis=1)[at] - gain_each[at] * (ends[at] - sizes)
        return captured, (gain_each * _discounts(pages, ends)).sum(axis=1)


def _discounts(pages: Any, ends: Any) -> Any:
    """The sum over the places of each band."""
    exact = np.diff(_DISCOUNTS[np.minimum(ends, _EXACT_PLACES).astype(int)], prepend=0)
    if ends[:, -1].max() <= _EXACT_PLACES:
        return exact
    starts, ends = np.maximum(ends - pages, _EXACT_PLACES), np.maximum(ends, _EXACT_PLACES)
    return exact + (ends - starts) / np.log2((starts + ends + 3) / 2)


def _correlation(moments: Any) -> Any:
    """Pages keep the places and ranks that they have among all pages."""
    n, x, y, xx, yy, xy = moments.T
    return ratio(n * xy - x * y, np.sqrt(np.maximum((n * xx - x * x) * (n * yy - y * y), 0)))


def ratio(above: Any, below: Any) -> Any:
    """NaN for a resample that cannot be judged, such as one without a viewed page."""
    return above / np.where(below > 0, below, np.nan)


def interval(value: float, resampled: Any) -> Interval:
    """The middle 95% of the resamples, widened if need be to hold the value itself."""
    defined = resampled[np.isfinite(resampled)]
    low, high = np.quantile(defined, [0.025, 0.975]).tolist() if len(defined) else (value, value)
    return min(low, value), max(high, value)
