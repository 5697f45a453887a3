"""Measure orders of the pages against views that came later, and make other orders for search to try."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Any

from archive_ranking.bootstrap import BAND_GROWTH, GROUPS, Bootstrap, Interval, Resampled, interval, ratio
from archive_ranking.database import Database, Script
from archive_ranking.expressions import terms_view
from archive_ranking.profile import Profile
from archive_ranking.resolve import DOCS, LOOSE_NAMES, PAGE_IDS, TITLES, URLS, count_hosts
from archive_ranking.views import VIEWS

SQL = Script(__file__)

TOP_SHARES = (0.01, 0.1, 0.25)
CURVE_POINTS = (0.0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, *(step / 20 for step in range(1, 21)))

#: An ORDER BY term over the table `judged`, or a weight for each term of the profile.
Key = str | list[float]

_BASELINES = {
    "alphabet": "name",
    "dump order": "doc_id",
    "length": "length DESC NULLS LAST",
    "in-links": "inlinks DESC",
    "PageRank": "pagerank DESC",
}
# Sums in floating point differ in their last bits with the number of threads.
_DIGITS = 6


@dataclass(frozen=True)
class Measures:
    capture: dict[float, float]
    ndcg: float
    spearman: float | None
    curve: list[float]
    intervals: dict[str, Interval]
    differences: dict[str, float]
    difference_intervals: dict[str, Interval]


@dataclass(frozen=True)
class _Sums:
    #: The gain up to each of CURVE_POINTS.
    captured: list[float]
    dcg: float
    #: Of each page's place and its doubled rank by gain.
    products: int
    resampled: Resampled


def restore_resolved(db: Database, names: Path, out: Path) -> list[str]:
    """Write what `join_views` needs of `resolve`'s files. Returns the hosts with the most pages."""
    with db.step():
        db.expose("names", [names])
        files = (DOCS, TITLES, PAGE_IDS, LOOSE_NAMES, URLS)
        db.execute(SQL["names"], **{Path(name).stem: out / name for name in files})
        return count_hosts(db)[1]


def list_orders(profile: Profile, is_trial: bool, has_views: bool) -> dict[str, Key]:
    """The orders to compare. With `is_trial`, the profile is not the one that ranked the index."""
    weights = [term.weight for term in profile.terms]
    orders: dict[str, Key] = {"index": "rank"}
    if is_trial:
        orders["profile"] = weights
    orders.update(_BASELINES)
    if has_views:
        orders["views"] = "popularity DESC NULLS LAST"
    for at, term in enumerate(profile.terms):
        orders[f"without {term.name}"] = [*weights[:at], 0.0, *weights[at + 1 :]]
    return orders


def write_search_orders(db: Database, pages: Sequence[Path], out: Path) -> dict[str, Path]:
    """By name, the files of the orders that know nothing of the pages' worth."""
    files = {name: out / f"{name}.parquet" for name in ("alphabet", "none")}
    db.expose("pages", pages)
    db.execute(SQL["plain_orders"], **files)
    return files


def write_profile_order(db: Database, pages: Sequence[Path], profile: Profile, path: Path) -> dict[str, int]:
    """The order that a scan with `profile` would give. Returns on how many pages each term is undefined."""
    db.expose("pages", pages)
    _expose_terms(db, profile)
    db.execute(SQL["profile_order"], weights=[term.weight for term in profile.terms], path=path)
    return _undefined(db, profile)


def _expose_terms(db: Database, profile: Profile) -> None:
    signals = f"(SELECT *, {db.count('SELECT count(*) FROM pages')}::BIGINT AS N FROM pages)"
    db.execute(terms_view([term.sql for term in profile.terms], signals))
    db.execute(SQL["weighing"])


def _undefined(db: Database, profile: Profile) -> dict[str, int]:
    return {profile.terms[at].name: pages for at, pages in db.execute(SQL["undefined"])}


class Judge:
    """Holds the pages beside their later views. `later` is the folder that `join_views` wrote."""

    def __init__(self, db: Database, pages: Sequence[Path], later: Path, profile: Profile) -> None:
        self._db = db
        db.expose("pages", pages)
        db.expose("later", [later / VIEWS])
        _expose_terms(db, profile)
        (totals,) = db.execute(SQL["judged"], groups=GROUPS)
        self.pages: int = totals[0]
        self.viewed_pages: int = totals[1]
        self.views: int = totals[2]
        self.total: float = totals[3]
        self.has_views: bool = totals[4]
        self.has_same_views: bool = totals[5]
        self._squares: int = totals[6]
        self._bootstrap = Bootstrap(min(self.pages, GROUPS), TOP_SHARES)
        self._first: dict[str, tuple[float, Any]] = {}
        self.undefined = _undefined(db, profile)
        self._sizes = [math.ceil(Fraction(str(share)) * self.pages) for share in CURVE_POINTS]
        self._best = self._sums("gain DESC")

    @property
    def best_curve(self) -> list[float]:
        return self._curve(self._best)

    def measure(self, key: Key) -> Measures:
        """The differences are from the first order that was measured."""
        sums = self._sums(key)
        figures = self._figures(sums)
        self._first = self._first or figures
        gaps = {
            name: (round(value - self._first[name][0], _DIGITS), resampled - self._first[name][1])
            for name, (value, resampled) in figures.items()
        }
        return Measures(
            capture={share: figures[f"capture_{share}"][0] for share in TOP_SHARES},
            ndcg=figures["ndcg"][0],
            spearman=self._spearman(sums.products),
            curve=self._curve(sums),
            intervals=_intervals(figures),
            differences={name: value for name, (value, _) in gaps.items()},
            difference_intervals=_intervals(gaps),
        )

    def _figures(self, sums: _Sums) -> dict[str, tuple[float, Any]]:
        """By name, each figure that is defined, and its value in each resample."""
        best, figures = self._best, {}
        captures = ratio(sums.resampled.captured, best.resampled.captured).T
        for share, resampled in zip(TOP_SHARES, captures, strict=True):
            at = CURVE_POINTS.index(share)
            figures[f"capture_{share}"] = round(sums.captured[at] / best.captured[at], _DIGITS), resampled
        figures["ndcg"] = round(sums.dcg / best.dcg, _DIGITS), ratio(sums.resampled.dcg, best.resampled.dcg)
        if (spearman := self._spearman(sums.products)) is not None:
            figures["spearman"] = spearman, sums.resampled.spearman
        return figures

    def _curve(self, sums: _Sums) -> list[float]:
        return [round(gain / self.total, _DIGITS) for gain in sums.captured]

    def _sums(self, key: Key) -> _Sums:
        source = "judged"
        if not isinstance(key, str):
            self._db.execute(SQL["scores"], weights=key)
            source, key = "rescored", "score DESC"
        self._db.execute(
            f"""CREATE OR REPLACE VIEW placed AS
            SELECT row_number() OVER (ORDER BY {key}, tie) AS place, page_group, gain, double_rank
            FROM {source}"""
        )
        rows = self._db.execute(SQL["sums"], sizes=self._sizes, band_growth=BAND_GROWTH)
        gains = {row[0]: row[1] for row in rows}
        captured = list(accumulate(gains.get(at, 0.0) for at in range(len(CURVE_POINTS))))
        resampled = self._bootstrap.resample(self._db.execute(SQL["cells"]), self._db.execute(SQL["moments"]))
        return _Sums(captured, sum(row[2] for row in rows), sum(row[3] for row in rows), resampled)

    def _spearman(self, products: int) -> float | None:
        """Pearson's r of places, which are 1 to n, and doubled ranks, whose mean is n + 1."""
        n = self.pages
        spread = (n**3 - n) * (self._squares - n * (n + 1) ** 2) / 12
        return round((products - n * (n + 1) ** 2 // 2) / math.sqrt(spread), _DIGITS) if spread else None


def _intervals(figures: dict[str, tuple[float, Any]]) -> dict[str, Interval]:
    spans = {name: interval(*figure) for name, figure in figures.items()}
    # Adding 0 turns -0.0 into 0.0.
    return {name: (round(low, _DIGITS) + 0, round(high, _DIGITS) + 0) for name, (low, high) in spans.items()}
