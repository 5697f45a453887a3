"""Lines up the rows of a page's tables, once it is known which of them are its text."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from archive_scanners.grid import LONGEST_SPAN, MOST_COLUMNS, TABLE_GROWTH, Grid, put_table
from archive_scanners.native import Bytes, kernel, new_bytes, new_ints32
from archive_scanners.web.documents.html.boxes import Attributes
from archive_scanners.web.documents.page import Block, Form, one_line

UNDISPLAYED = re.compile(r"(?:^|[;\s])display\s*:\s*none", re.IGNORECASE)
_NUMBER = re.compile(r"\s*\+?0*([0-9]{1,5})")
#: What a span adds to the size of a table's content, as it does in wikitext.
_SPAN_SIZE = 11


class Row(NamedTuple):
    """A row or a caption."""

    #: All the rows of its table, since one that is left out may still have a cell that reaches down.
    table: list["Cells"]
    position: int


class Cells(NamedTuple):
    #: Rises by LONGEST_SPAN with each group of rows, as no span reaches into the next.
    number: int
    blocks: Sequence[Sequence[Block]]
    #: Those of each cell. A caption has none.
    attributes: Sequence[Attributes] | None


def _span(value: str | None, zero: int) -> int:
    number = _NUMBER.match(value) if value else None
    return min(LONGEST_SPAN, int(number[1]) or zero) if number else 1


def _cell_text(blocks: Sequence[Block]) -> str:
    """Its lines, paragraphs and items on one line, joined as `grid.put_joint` does."""
    if len(blocks) == 1 and blocks[0].form is Form.PARAGRAPH and "\n" not in blocks[0].text:
        return blocks[0].text
    parts: list[str] = []
    for form, text, *_ in blocks:
        lines = [one_line(text)] if form is Form.CODE else text[2 * (form is Form.ITEM) :].split("\n")
        for line in filter(None, lines):
            if parts:
                parts.append(" " if parts[-1][-1] in ".,;:/&(-" or line[0] in "(,;&" else "; ")
            parts.append(line)
    return "".join(parts)


@kernel
def write_table(grid: Grid, content: int, out: Bytes) -> int:
    return put_table(grid, len(grid.cells), content, out)


def _lines(table: Sequence[Cells], kept: Container[int]) -> Iterator[str]:
    """A line for each row that is kept."""
    words, content = bytearray(), 0
    fields: list[int] = []
    for position, (number, cells, attributes) in enumerate(table):
        content += 2
        for blocks, each in zip(cells, attributes or [{}], strict=False):
            rows, columns, start = 1, int(attributes is not None), len(words)
            if each:
                if not blocks and ("hidden" in each or UNDISPLAYED.search(each.get("style") or "")):
                    continue
                rows, columns = _span(each.get("rowspan"), LONGEST_SPAN), _span(each.get("colspan"), 1)
            if position in kept:
                words += _cell_text(blocks).encode(errors="replace")
            fields += (start, len(words), number, rows, columns, 0)
            content += 2 + _SPAN_SIZE if rows * columns > 1 else 2
    content += len(words)
    out = new_bytes((TABLE_GROWTH + 3) * content)
    grid = Grid(memoryview(words), np.array(fields, np.int32).data, new_ints32(MOST_COLUMNS))
    size = write_table(grid, content, out)
    return filter(None, str(out[:size], "utf-8").split("\n"))


def line_up(blocks: Sequence[Block]) -> list[Block]:
    """The blocks, with each run of one table's rows as one paragraph."""
    kept = defaultdict(set)
    for block in blocks:
        if block.row:
            kept[id(block.row.table)].add(block.row.position)
    lined: list[Block] = []
    lines: dict[int, Iterator[str]] = {}
    for table, group in groupby(blocks, lambda block: block.row and id(block.row.table)):
        run = list(group)
        if table:
            if table not in lines:
                lines[table] = _lines(run[0].row.table, kept[table])
            run = [Block(Form.PARAGRAPH, "\n".join(islice(lines[table], len(run))))]
        lined += run
    return lined
