"""The columns of Matomo's and Google's reports of pages, in any language.

Both translate their headings. What stays is the order of the columns, the arithmetic between them, and
Matomo's internal names. Where these leave a doubt, no column is chosen.
"""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from archive_scanners.io.tables import is_missing, is_numeric, matching, parse_count, plain
from archive_scanners.views.cells import HOST, PLACEHOLDERS, is_written_date, period_in_cell
from archive_scanners.views.tables.sample import Sample

# Of "Metadata: url", only the first word is translated. Some metrics have no translation at all.
_MATOMO_NAME = re.compile(
    r"(?:.+: ?|metadata_)(?:url|segment|is_aggregate|actions_page\w+)|idsubdatatable|nb_hits_with_\w+", re.I
)
_MATOMO_SEGMENT = re.compile(r"(?:entry|exit)?page(?:url|title)", re.I)
_WITH_UNIT = re.compile(r".+[(（].+[)）]")
_DURATION = re.compile(r"(\d+):(\d\d):(\d\d)(?:[.,]\d+)?")
#: A spreadsheet may have saved a ratio with one decimal place.
_ROUNDING = 0.051

#: A column's value in each row.
Numbers = Sequence[float | None]


@dataclass(frozen=True)
class MatomoReport:
    label: int
    day: int | None
    url: int | None
    segment: int | None
    aggregate: int | None


def has_matomo_names(names: Sequence[str]) -> bool:
    return any(_MATOMO_NAME.fullmatch(name.strip()) for name in names)


def matomo_report(sample: Sample) -> MatomoReport | None:
    names = [plain(name) for name in sample.names]
    texts = (n for n in range(len(names)) if any(map(_is_label, sample.cells(n))))
    label = names.index("label") if "label" in names else next(texts, None)
    if label is None or sample.is_google or not any(names):
        return None
    in_english = names[label] == "label" and {"nbhits", "uniquepageviews"} & {*names}
    if not (in_english or has_matomo_names(sample.names) or _is_bare_matomo(sample, label)):
        return None
    # A report of several periods has each row's before its label.
    days = [n for n in range(label) if sample.share(n, _is_period) > 0.8]
    found = (_metadata(sample, key) for key in ("url", "segment", "is_aggregate"))
    return MatomoReport(label, days[0] if days else None, *found)


def matomo_views(sample: Sample, report: MatomoReport) -> int:
    """After the label come unique views, for single days visitors, then views and the seconds spent."""
    if report.segment is not None and not sample.share(report.segment, _MATOMO_SEGMENT.match):
        raise sample.refuse("it is a report of Matomo, but not that of pages")
    if has_matomo_names([sample.names[report.label]]):
        raise sample.refuse("it is a report of Matomo whose columns were moved, so the views could be in any")
    columns = _count_columns(sample, report.label + 1)[:4]
    seconds = _seconds_spent(sample, columns)
    counts = [_counts(sample, column) for column in columns[:seconds]]
    places = [len(counts) - 1] if seconds is not None else range(1, min(3, len(counts)))
    fitting = [
        place
        for place in places
        if place > 0
        and _holds(operator.ge, counts[place], counts[0])
        and all(_holds(operator.le, visitors, counts[0]) for visitors in counts[1:place])
    ]
    if not fitting or counts[fitting[0]] != counts[fitting[-1]]:
        shown = sample.describe(columns or range(len(sample.names)))
        raise sample.refuse(f"it is a report of Matomo, whose views could be in any of columns {shown}")
    return columns[fitting[0]]


def google_views(sample: Sample) -> int | None:
    """GA4 gives views, users, perhaps new users, views per user, and later events, which include views."""
    columns = _count_columns(sample, 0)
    counts = {column: _counts(sample, column) for column in columns}
    found = [
        views
        for views in columns
        if views + 1 in counts
        and any(
            _is_quotient([_fraction(row[n]) for row in sample.rows], counts[views], counts[views + 1])
            for n in range(views + 2, min(views + 4, len(sample.names)))
        )
        and any(_holds(operator.ge, counts[n], counts[views]) for n in columns if n > views + 2)
    ]
    return found[0] if len(found) == 1 else None


def google_day(sample: Sample) -> int | None:
    return _only(
        sample, lambda cell: re.fullmatch(r"20\d{6}(\d\d){0,2}", cell) and period_in_cell(cell, None)
    )


def google_host(sample: Sample) -> int | None:
    """Sources of traffic look like hosts too, but have `(direct)` and `google` among them."""
    return _only(sample, lambda cell: "/" not in cell and re.match(HOST, cell))


def _only(sample: Sample, test: Callable[[str], object]) -> int | None:
    """The one column whose cells all pass."""
    values = ({*sample.cells(n)} - {*PLACEHOLDERS} for n in range(len(sample.names)))
    found = [n for n, cells in enumerate(values) if cells and all(map(test, cells))]
    return found[0] if len(found) == 1 else None


def _is_period(cell: str) -> bool:
    return is_written_date(cell) or bool(not cell.isdecimal() and period_in_cell(cell, None))


def _is_label(cell: str) -> bool:
    return not (is_numeric(cell) or is_missing(cell) or _is_period(cell))


def _metadata(sample: Sample, key: str) -> int | None:
    found = matching(sample.names, [re.compile(rf"(?:.+[: ]|metadata_)?{key}")], str.casefold)
    return next((column for column in found if sample.cells(column)), None)


def _is_bare_matomo(sample: Sample, label: int) -> bool:
    """Without its metadata, a report still has the seconds spent, and `/index` or its closing rates."""
    if _seconds_spent(sample, _count_columns(sample, label + 1)[:4]) not in (2, 3):
        return False
    return "/index" in sample.cells(label) or any(
        sample.share(n, _DURATION.fullmatch) == 1
        and all(sample.share(rate, lambda cell: "%" in cell) == 1 for rate in (n + 1, n + 2))
        for n in range(len(sample.names) - 2)
    )


def _seconds_spent(sample: Sample, columns: Sequence[int]) -> int | None:
    """The place among `columns` of the one that names its unit, or has the average time for each visit."""
    least = []
    for timed in (n for n in range(len(sample.names)) if columns and sample.share(n, _DURATION.fullmatch)):
        rows = zip(sample.rows, _counts(sample, columns[0]), strict=True)
        averages = [(_seconds(row[timed]) or 0, visits or 0) for row, visits in rows]
        # Views pass for seconds only if no page held anybody for longer than a moment.
        if any(seconds > 3 for seconds, _ in averages):
            least.append([(seconds - 1) * visits for seconds, visits in averages])
    for place, column in enumerate(columns):
        counts = _counts(sample, column)
        if _WITH_UNIT.fullmatch(sample.names[column]) or any(_holds(operator.ge, counts, n) for n in least):
            return place
    return None


def _count_columns(sample: Sample, start: int) -> list[int]:
    columns = range(start, len(sample.names))
    return [n for n in columns if sample.share(n, lambda cell: parse_count(cell) is not None) > 0.5]


def _counts(sample: Sample, column: int) -> Numbers:
    return [parse_count(row[column]) for row in sample.rows]


def _fraction(cell: str) -> float | None:
    return (
        float(cell.replace(",", "."))
        if re.fullmatch(r"\s*\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?\s*", cell)
        else None
    )


def _seconds(cell: str) -> int | None:
    parts = _DURATION.fullmatch(cell.strip())
    return int(parts[1]) * 3600 + int(parts[2]) * 60 + int(parts[3]) if parts else None


def _holds(relation: Callable[[float, float], bool], left: Numbers, right: Numbers) -> bool:
    return all(relation(a, b) for a, b in zip(left, right, strict=True) if a is not None and b is not None)


def _is_quotient(quotients: Numbers, dividends: Numbers, divisors: Numbers) -> bool:
    rows = zip(quotients, dividends, divisors, strict=True)
    fits = [abs(q - a / b) <= _ROUNDING for q, a, b in rows if q is not None and a and b]
    # A row of totals may have summed the ratios.
    return any(fits) and fits.count(False) <= len(fits) // 4
