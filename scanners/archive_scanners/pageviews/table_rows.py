"""The rows of a person's own table, without the notes, headings and totals among them."""

import re
from collections.abc import Iterator

import pyarrow as pa

from archive_scanners.pageviews import headings
from archive_scanners.pageviews.blocks import Blocks
from archive_scanners.pageviews.cells import CellWriter
from archive_scanners.pageviews.counts import is_missing, is_numeric, parse_count
from archive_scanners.pageviews.delimited import Record, is_data, records
from archive_scanners.pageviews.output import HEADING, TOTALS
from archive_scanners.pageviews.table_head import is_comment

BATCH_ROWS = 32768
#: More rows than this with a label such as "Total" are those of a page with that name.
MAX_TOTALS = 20

_TOTAL_WORDS = ("total", "totals", "grand total", "total views", "sum", "summe", "gesamt", "totale", "totaal")
_TOTAL_LABELS = frozenset(
    form + colon
    for word in (*_TOTAL_WORDS, "all", "all pages", "overall", "итого", "всего", "kopā", "合计", "合計")
    for form in (word, word.capitalize(), word.title(), word.upper())
    for colon in ("", ":")
)
_ROW_REMEDY = "Put quotes around cells that hold the delimiter, or skip such rows with --allow-damaged."


class TableRows:
    def __init__(self, writer: CellWriter) -> None:
        self._writer, self._layout = writer, writer.layout
        self._views = self._layout.columns.views
        self._roles = self._layout.columns.by_role()
        self._title = self._roles["title" if "title" in self._roles else "page_id"]
        self._last_line = 0

    def scan(self) -> None:
        held: list[Record] = []
        batch: list[Record] = []
        for row in self._rows(records(_lines(self._writer), self._layout.dialect)):
            if row[1][self._title].strip() in _TOTAL_LABELS and len(held) < MAX_TOTALS:
                held.append(row)
                continue
            batch.append(row)
            if len(batch) == BATCH_ROWS:
                self._write(batch)
                batch = []
        self._write(batch)
        self._settle_totals(held)

    def _rows(self, found: Iterator[Record]) -> Iterator[Record]:
        """Rows of the table's width, whose cell of views is meant as one."""
        width, views, header_line = len(self._layout.names), self._views, self._layout.header_line
        started = False
        for record in found:
            number, cells = record
            if number <= header_line:
                self._writer.output.skip(HEADING, number < header_line and is_data(cells))
            elif len(cells) == width and cells[views].isdecimal() and cells[0][:1] != "#":
                started = True
                yield record
            elif any(map(str.strip, cells)) and not is_comment(cells):
                fitted = self._fit(number, cells, width)
                if fitted and not self._is_heading(fitted, started):
                    started = started or is_numeric(fitted[views])
                    yield number, fitted

    def _fit(self, number: int, cells: list[str], width: int) -> list[str] | None:
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if len(cells) == 1 and re.search(r"[\t;,]\d+$|^\d+[\t;,]", cells[0]):
            remedy = "Use one delimiter throughout, or skip such rows with --allow-damaged."
            self._writer.reject(number, "this row has another delimiter than the first rows", remedy)
            return None
        if len(cells) <= width or self._layout.dialect.delimiter == "\t":
            return (cells + [""] * width)[:width]
        if fitted := self._without_surplus(cells, width):
            return fitted
        self._writer.reject(number, f"this row has {len(cells)} cells, but the table {width}", _ROW_REMEDY)
        return None

    def _without_surplus(self, cells: list[str], width: int) -> list[str] | None:
        """Reads extra cells as parts of an unquoted title or as a note, where only one reading fits."""
        title, views, end = self._title, self._views, self._title + len(cells) - width + 1
        joined = [*cells[:title], self._layout.dialect.delimiter.join(cells[title:end]), *cells[end:]]
        if views < title:
            # 1,234,Owl
            return None if re.fullmatch(r"\d{3}", cells[views + 1]) else joined
        if not is_numeric(joined[views]):
            return cells[:width] if not re.fullmatch(r"\d{3}", cells[views + 1]) else None
        # "Owl,1,234" has two readings, while the space in "May 4, 1970,234" marks a title's comma.
        spaced = cells[views].startswith(" ") and not joined[views].startswith(" ")
        return joined if spaced or not is_numeric(cells[views]) else None

    def _is_heading(self, cells: list[str], started: bool) -> bool:
        """A repeated header, a row of units below the first, or a total whose label is among the counts."""
        cell = cells[self._views].strip()
        if [name.strip() for name in cells] != list(self._layout.names):
            if is_numeric(cell) or is_missing(cell):
                return False
            named = headings.matching([cell], headings.VIEWS) and not is_numeric(cells[self._title])
            if not (named or cell in _TOTAL_LABELS or not (started or re.search(r"\d", cell))):
                return False
        self._writer.output.skip(TOTALS if cell in _TOTAL_LABELS else HEADING)
        return True

    def _write(self, batch: list[Record]) -> None:
        if not batch:
            return
        self._last_line = next((n for n, cells in reversed(batch) if is_numeric(cells[self._views])), 0)
        columns = {
            role: pa.array([cells[index] for _, cells in batch]) for role, index in self._roles.items()
        }
        self._writer.write(columns, [number for number, _ in batch])

    def _settle_totals(self, held: list[Record]) -> None:
        """There is a page called Total. A totals row equals the sum, or comes last and exceeds it."""
        total, pages = self._writer.total, []
        for number, cells in held:
            count = parse_count(cells[self._views], self._layout.decimal) or 0
            if total and (count == total or (count > total and number > self._last_line)):
                self._writer.output.skip(TOTALS)
            else:
                pages.append((number, cells))
        self._write(pages)


def _lines(writer: CellWriter) -> Iterator[str]:
    for block in Blocks(writer.output.job, writer.file, is_cut=lambda line: False):
        yield from block[1:-1].decode().split("\n")
