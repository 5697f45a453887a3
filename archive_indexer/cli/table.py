"""Rows as aligned text: fitted to a terminal, whole in a pipe, and streamed in either case."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from archive_indexer.cli.terminal import bold, clean, columns, shorten, width, wrap, write

#: The rows that decide the columns' widths, and the lines in one write.
SAMPLE = 1000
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


def print_table(header: Sequence[Column], rows: Iterable[Sequence[str]]) -> None:
    """A table, or a block per row where the terminal is too narrow for one."""
    cells = ([clean(cell) for cell in row] for row in rows)
    sample = list(islice(cells, SAMPLE))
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
    while batch := list(islice(lines, SAMPLE)):
        write("\n".join(batch) + "\n")
