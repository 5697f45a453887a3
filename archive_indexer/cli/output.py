"""What commands print on stdout: sentences, JSON, and tables.

A table is fitted to a terminal, whole in a pipe, and streamed in either case.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from archive_indexer.cli.terminal import bold, clean, columns, paragraph, shorten, width, wrap, write
from archive_indexer.serialisation import Rows, as_text, iter_json
from archive_indexer.units import counted

#: The rows that decide the columns' widths, and the lines in one write.
_SAMPLE = 1000
_GAP = "  "
_NARROWEST_TEXT = 12
#: In a pipe, a longer cell pushes its neighbours aside rather than padding every other row.
_WIDEST_PADDING = 80


@dataclass(frozen=True)
class Column:
    name: str
    #: Aligned to the right and never shortened.
    numeric: bool = False
    #: Left out, from the right, rather than squeezing the others.
    optional: bool = False


def say(text: str = "") -> None:
    """Prints text with every control character escaped but the line feed."""
    write(paragraph(text, sys.stdout))


def heading(text: str) -> None:
    """Starts a section, after an empty line."""
    write("\n" + "".join(f"{bold(line)}\n" for line in wrap(clean(text), columns(sys.stdout))))


def figure_text(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def print_json(result: object) -> None:
    # JSON is UTF-8. In another locale its own escapes keep it valid.
    is_utf8 = (sys.stdout.encoding or "utf-8").lower().replace("-", "") == "utf8"
    for piece in iter_json(result, ensure_ascii=not is_utf8):
        write(piece)


def print_rows(result: Rows) -> None:
    """Any query's result, with its values unrounded."""
    names, rows = result.columns, result.tuples
    sample = list(islice(rows, _SAMPLE))
    header = [Column(name, any(_is_number(row[at]) for row in sample)) for at, name in enumerate(names)]
    print_table(header, ([as_text(value) for value in row] for row in chain(sample, rows)))


def print_pages(rows: Iterable[Mapping[str, Any]]) -> None:
    """Rows of `pages` as a ranking. Views and hosts get a column where they tell pages apart."""
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE))
    header = [Column("rank", numeric=True), Column("title"), Column("score", numeric=True, optional=True)]
    if any(row["views"] is not None for row in sample):
        header.append(Column("views", numeric=True, optional=True))
    header.append(Column("inlinks", numeric=True, optional=True))
    if len({row["host"] for row in sample}) > 1:
        header.append(Column("host", optional=True))
    print_table(header, ([_page_cell(row, column.name) for column in header] for row in chain(sample, rows)))


def print_hosts(rows: Iterable[Mapping[str, Any]]) -> None:
    header = [Column("rank", numeric=True), Column("host"), Column("pages", numeric=True, optional=True)]
    cells = ([str(row["rank"]), row["host"], f"{row['pages']:,}", f"{row['pagerank']:.6f}"] for row in rows)
    print_table([*header, Column("pagerank", numeric=True, optional=True)], cells)


def _page_cell(row: Mapping[str, Any], name: str) -> str:
    value = row[name]
    if name == "title":
        return str(value or row["url"])
    if value is None:
        return "-"
    return format(value, {"score": ".3f", "views": ",", "inlinks": ","}.get(name, ""))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def print_views(views: Mapping[str, Any] | None, unmatched: int = 5) -> None:
    """How much of the view tables found a page, and the largest rows that did not."""
    if not views:
        return
    heading("Views")
    say(
        f"Matched {_part(views['matched_views'], views['views'], 'view')} "
        f"and {_part(views['matched_rows'], views['rows'], 'row')}."
    )
    first, last = views.get("first_day"), views.get("last_day")
    if first and last:
        say(f"They are dated {first}." if first == last else f"They are dated {first} to {last}.")
    if largest := views.get("largest_unmatched", [])[:unmatched]:
        header = [Column("views", numeric=True), Column("largest unmatched")]
        print_table(header, ([f"{row['views']:,}", str(row["name"])] for row in largest))


def print_skipped(skipped: Mapping[str, int]) -> None:
    """The records that were read but not written, by reason."""
    reasons = sorted(skipped.items(), key=lambda item: (-item[1], item[0]))
    if rows := [[f"{count:,}", reason] for reason, count in reasons if count]:
        heading("Skipped")
        print_table([Column("records", numeric=True), Column("reason")], rows)


def _part(part: int, whole: int, noun: str) -> str:
    if not whole:
        return f"0 of 0 {noun}s"
    # Rounding must not claim all or none.
    share = part / whole if part in (0, whole) else min(max(part / whole, 0.001), 0.999)
    return f"{part:,} of {counted(whole, noun)} ({share:.1%})"


def print_table(header: Sequence[Column], rows: Iterable[Sequence[str]]) -> None:
    """A table, or a block per row where the terminal is too narrow for one."""
    cells = ([clean(cell) for cell in row] for row in rows)
    sample = list(islice(cells, _SAMPLE))
    names = [clean(column.name) for column in header]
    needed = [max(width(row[at]) for row in (names, *sample)) for at in range(len(header))]
    limit = columns(sys.stdout)
    widths = _fit(header, needed, limit)
    if widths is None:
        blocks = (_field_lines(list(zip(names, row, strict=True))) for row in chain(sample, cells))
        _write_lines(line for block in blocks for line in (*block, ""))
        return
    title = bold(_line(names, header, widths, limit))
    _write_lines(chain([title], (_line(row, header, widths, limit) for row in chain(sample, cells))))


def print_fields(fields: Iterable[tuple[str, str]]) -> None:
    """Names beside their values, which wrap and are never cut."""
    _write_lines(_field_lines([(clean(name), clean(value)) for name, value in fields]))


def _fit(header: Sequence[Column], needed: list[int], limit: int | None) -> dict[int, int] | None:
    """The width of each column that is shown, by its position."""
    if limit is None:
        return {at: min(size, _WIDEST_PADDING) for at, size in enumerate(needed)}
    shown = dict(enumerate(needed))
    spare = [at for at, column in enumerate(header) if column.optional]
    while True:
        narrowest = 2 * _NARROWEST_TEXT if spare else _NARROWEST_TEXT
        for cap in range(limit, min(limit, narrowest) - 1, -1):
            widths = {at: size if header[at].numeric else min(size, cap) for at, size in shown.items()}
            if sum(widths.values()) + len(_GAP) * (len(widths) - 1) <= limit:
                # Later rows may be longer than the sample's, so the last text takes the room left.
                last = max(widths)
                if not header[last].numeric:
                    widths[last] += limit - sum(widths.values()) - len(_GAP) * (len(widths) - 1)
                return widths
        if not spare:
            return None
        del shown[spare.pop()]


def _line(row: Sequence[str], header: Sequence[Column], widths: dict[int, int], limit: int | None) -> str:
    parts = []
    for at, size in widths.items():
        cell = row[at] if limit is None or header[at].numeric else shorten(row[at], size)
        padding = " " * (size - width(cell))
        parts.append(padding + cell if header[at].numeric else cell + padding)
    return _GAP.join(parts).rstrip(" ")


def _field_lines(fields: list[tuple[str, str]]) -> Iterator[str]:
    limit = columns(sys.stdout)
    indent = max((width(name) for name, _ in fields), default=0) + len(_GAP)
    for name, value in fields:
        if limit is not None and limit - indent < _NARROWEST_TEXT:
            yield from wrap(f"{name}: {value}", limit)
            continue
        label = name
        for part in wrap(value, limit and limit - indent):
            yield (label + " " * (indent - width(label)) + part).rstrip(" ")
            label = ""


def _write_lines(lines: Iterator[str]) -> None:
    while batch := list(islice(lines, _SAMPLE)):
        write("\n".join(batch) + "\n")
