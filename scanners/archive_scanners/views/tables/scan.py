"""The rows of a table, JSON or Parquet file, without the notes, headings and totals among them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, groupby, islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.io.tables import (
    Record,
    is_comment,
    is_data,
    is_missing,
    is_numeric,
    matching,
    parse_count,
    records,
)
from archive_scanners.views.arrays import texts
from archive_scanners.views.description import JSON, PARQUET, TABLE, ViewsFile
from archive_scanners.views.lines import Blocks, Fields
from archive_scanners.views.output import HEADING, OTHER_TABLE, TOTALS, Output
from archive_scanners.views.projects import Wikis
from archive_scanners.views.tables.analytics import is_grand_total, opens_table
from archive_scanners.views.tables.columns import TITLE_HEADINGS, VIEWS_HEADINGS
from archive_scanners.views.tables.json_records import read_records
from archive_scanners.views.tables.parquet_file import as_text, open_parquet
from archive_scanners.views.tables.wikidata import ITEM_HEADINGS
from archive_scanners.views.tables.writer import CellWriter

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


def scan_table(output: Output, file: ViewsFile, wikis: Wikis, by_day: bool) -> None:
    writer = CellWriter(output, file, wikis, by_day, "line" if file.format == TABLE else "record")
    if file.format == JSON:
        _scan_json(writer)
    elif file.format == PARQUET:
        _scan_parquet(writer)
    else:
        _TableRows(writer).scan()


def _names_by_role(writer: CellWriter) -> dict[str, str]:
    return {role: writer.layout.names[index] for role, index in writer.layout.columns.by_role().items()}


def _scan_json(writer: CellWriter) -> None:
    names = _names_by_role(writer)
    records = read_records(writer.output.job.path, writer.file.encoding, writer.file.code_pages)
    for first in count(1, BATCH_ROWS):
        batch = list(islice(records, BATCH_ROWS))
        if not batch:
            return
        cells = {role: texts(record.get(name, "") for record in batch) for role, name in names.items()}
        writer.write(cells, range(first, first + len(batch)))


def _scan_parquet(writer: CellWriter) -> None:
    job, names, done = writer.output.job, _names_by_role(writer), 0
    with open_parquet(job.path) as file:
        for batch in file.iter_batches(BATCH_ROWS, columns=list(names.values()), use_threads=False):
            cells = {role: as_text(batch.column(name)) for role, name in names.items()}
            writer.write(cells, range(done + 1, done + 1 + len(batch)))
            done += len(batch)
            job.progress(job.split.end * done // file.metadata.num_rows)


class _Block(NamedTuple):
    data: bytes
    lines: range
    #: The cells by role, if every line is a plain row.
    columns: dict[str, pa.Array] | None


class _TableRows:
    def __init__(self, writer: CellWriter) -> None:
        self._writer, self._layout = writer, writer.layout
        self._views = self._layout.columns.views
        self._roles = self._layout.columns.by_role()
        self._title = next(self._roles[role] for role in ("title", "page_id", "item") if role in self._roles)
        self._last_line = 0
        self._started = self._elsewhere = False

    def scan(self) -> None:
        held: list[Record] = []
        for is_plain, blocks in groupby(self._blocks(), lambda block: block.columns is not None):
            if is_plain and not self._elsewhere:
                for block in blocks:
                    self._writer.write(block.columns or {}, block.lines)
                    self._last_line, self._started = block.lines[-1], True
            else:
                rows = self._rows(self._records(blocks), held)
                while self._write(islice(rows, BATCH_ROWS)):
                    pass
        self._settle_totals(held)

    def _blocks(self) -> Iterator[_Block]:
        lines = range(1, 1)
        for data in Blocks(self._writer.output.job, self._writer.file, is_cut=lambda line: False):
            lines = range(lines.stop, lines.stop + data.count(b"\n") - 1)
            yield _Block(data, lines, self._plain(data) if lines[0] > self._layout.header_line else None)

    def _plain(self, data: bytes) -> dict[str, pa.Array] | None:
        """The columns of a block in which `_rows` would pass every line on as it is."""
        delimiter = self._layout.dialect.delimiter.encode()
        if len(delimiter) > 1 or b"\n#" in data or (self._layout.dialect.quoting and b'"' in data):
            return None
        fields = Fields(data, delimiter)
        if (fields.widths != len(self._layout.names)).any() or (fields.numbers(self._views) < 0).any():
            return None
        cells = {index: fields.text(index).view(pa.string()) for index in self._roles.values()}
        if pc.is_in(pc.utf8_trim_whitespace(cells[self._title]), texts(_TOTAL_LABELS)).true_count:
            return None
        return {role: cells[index] for role, index in self._roles.items()}

    def _records(self, blocks: Iterator[_Block]) -> Iterator[Record]:
        first = next(blocks)
        lines = chain.from_iterable(block.data[1:-1].decode().split("\n") for block in chain([first], blocks))
        return records(lines, self._layout.dialect, first.lines[0])

    def _rows(self, found: Iterator[Record], held: list[Record]) -> Iterator[Record]:
        """Rows of the table's width. Those that may be totals go to `held` until the sum is known."""
        width, header_line = len(self._layout.names), self._layout.header_line
        views, title, started, elsewhere = self._views, self._title, self._started, self._elsewhere
        for number, cells in found:
            if number <= header_line:
                self._writer.output.skip(HEADING, self._could_be_row(number, cells))
                continue
            if elsewhere or len(cells) != width or not cells[views].isdecimal() or cells[0][:1] == "#":
                if is_comment(cells) or not any(map(str.strip, cells)):
                    continue
                if elsewhere := self._in_other_table(cells, elsewhere):
                    self._writer.output.skip(OTHER_TABLE)
                    continue
                cells = self._fit(number, cells, width)
                if not cells or self._is_heading(cells, started):
                    continue
            started = started or is_numeric(cells[views])
            if cells[title].strip() in _TOTAL_LABELS and len(held) < MAX_TOTALS:
                held.append((number, cells))
            else:
                yield number, cells
        self._started, self._elsewhere = started, elsewhere

    def _in_other_table(self, cells: list[str], was: bool) -> bool:
        """Another table lasts from its header until ours is repeated."""
        if [cell.strip() for cell in cells if cell.strip()] == [name for name in self._layout.names if name]:
            return False
        return was or opens_table(cells, self._layout.several_tables)

    def _could_be_row(self, number: int, cells: list[str]) -> bool:
        """Such lines above the rows count as skipped. A header of unknown words may be a faulty row."""
        if number == self._layout.header_line and any(self._layout.names):
            is_report = self._layout.labels or self._layout.several_tables
            return not is_report and not matching(cells, TITLE_HEADINGS + VIEWS_HEADINGS + ITEM_HEADINGS)
        return is_data(cells)

    def _fit(self, number: int, cells: list[str], width: int) -> list[str]:
        """The cells at the table's width, or none for a row that was rejected."""
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if is_grand_total(cells, width, self._title):
            self._writer.output.skip(TOTALS)
            return []
        if len(cells) == 1 and re.search(r"[\t;,]\d+$|^\d+[\t;,]", cells[0]):
            remedy = "Use one delimiter throughout, or skip such rows with --allow-damaged."
            self._writer.reject(number, "this row has another delimiter than the first rows", remedy)
            return []
        if len(cells) <= width or self._layout.dialect.delimiter == "\t":
            return (cells + [""] * width)[:width]
        if fitted := self._without_surplus(cells, width):
            return fitted
        self._writer.reject(number, f"this row has {len(cells)} cells, but the table {width}", _ROW_REMEDY)
        return []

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
        if cell != self._layout.names[self._views] or tuple(map(str.strip, cells)) != self._layout.names:
            if is_numeric(cell) or is_missing(cell):
                return False
            named = matching([cell], VIEWS_HEADINGS) and not is_numeric(cells[self._title])
            if not (named or cell in _TOTAL_LABELS or not (started or re.search(r"\d", cell))):
                return False
        self._writer.output.skip(TOTALS if cell in _TOTAL_LABELS else HEADING)
        return True

    def _write(self, rows: Iterable[Record]) -> bool:
        """Returns whether there were any."""
        # One flat list, since a list kept for each row would keep the garbage collector busy.
        numbers, flat, width = [], [], len(self._layout.names)
        for number, cells in rows:
            numbers.append(number)
            flat += cells
        if not numbers:
            return False
        counts = zip(reversed(numbers), reversed(flat[self._views :: width]), strict=True)
        self._last_line = next((number for number, cell in counts if is_numeric(cell)), self._last_line)
        columns = {role: texts(flat[index::width]) for role, index in self._roles.items()}
        self._writer.write(columns, numbers)
        return True

    def _settle_totals(self, held: list[Record]) -> None:
        """There is a page called Total. A totals row equals the sum, or comes last and exceeds it."""
        total, pages = self._writer.total, []
        for number, cells in held:
            count = parse_count(cells[self._views], self._layout.decimal) or 0
            is_sum = total and (count == total or (count > total and number > self._last_line))
            if is_sum or self._layout.only_addresses or "item" in self._roles:
                self._writer.output.skip(TOTALS)
            else:
                pages.append((number, cells))
        self._write(pages)
