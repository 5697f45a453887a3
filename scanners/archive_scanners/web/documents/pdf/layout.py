"""Finds the headings and paragraphs among the lines of a PDF, by their places and sizes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from archive_scanners.web.documents.page import Block, Form
from archive_scanners.web.documents.paragraphs import (
    NARROWEST,
    Line,
    Mender,
    columns,
    ends_sentence,
    runs_on,
    split_paragraphs,
)

MAX_HEADING_CHARACTERS = 200
#: How much larger than the body's type that of a heading is, at least.
HEADING_SCALE = 1.15
#: In sizes of type: double spacing, and a little more.
WIDEST_LEADING = 2.5
#: A running head stands on at least this many pages.
REPEATS = 3

_NUMBERS = re.compile(r"\d+|^[ivx]+$")
_LETTER = re.compile(r"[^\W\d_]")


class Placed(NamedTuple):
    """A line, in points along and across the direction of its writing."""

    text: str
    left: float
    right: float
    #: It falls from one line to the next.
    baseline: float
    size: float
    #: From 1.
    page: int


@dataclass
class _Paragraph:
    lines: list[str]
    size: float
    page: int


def read_blocks(lines: Sequence[Placed]) -> tuple[list[Block], str]:
    """The blocks, whose `element` is their page, and the most prominent words on the first page."""
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    lines = _without_running_heads(lines, body)
    mender, paragraphs = Mender(line.text for line in lines), _paragraphs(lines, body)
    blocks, largest, title = [], 0.0, ""
    for at, paragraph in enumerate(paragraphs):
        block = mender.block(paragraph.lines)._replace(element=paragraph.page)
        if paragraph.page == paragraphs[0].page and paragraph.size > largest and _can_head(block):
            largest, title = paragraph.size, block.text
        # On a slide or a poster, whole lists are in large type.
        around = paragraphs[max(0, at - 1) : at + 2]
        is_alone = sum((each.size, each.page) == (paragraph.size, paragraph.page) for each in around) == 1
        if paragraph.size >= HEADING_SCALE * body and is_alone and _can_head(block):
            block = block._replace(form=Form.HEADING, level=2 if paragraph.size >= 1.35 * body else 3)
        blocks.append(block)
    return [block for block in blocks if block.text], title


def _can_head(block: Block) -> bool:
    is_short = len(block.text) <= MAX_HEADING_CHARACTERS
    return block.form is Form.PARAGRAPH and is_short and len(_LETTER.findall(block.text)) > 1


def _without_running_heads(lines: Sequence[Placed], body: float) -> list[Placed]:
    """Drops page numbers, and all but the first of a line that recurs, set apart, at the pages' edge."""
    recurring: defaultdict[tuple[str, int], list[Placed]] = defaultdict(list)
    for _, group in groupby(lines, lambda line: line.page):
        page = list(group)
        heights = sorted({round(line.baseline) for line in page})
        if len(heights) < 2:
            continue
        edges = [edge for edge, inner in (heights[:2], heights[:-3:-1]) if abs(edge - inner) > 1.8 * body]
        for line in page:
            if round(line.baseline) in edges and line.size < HEADING_SCALE * body:
                recurring[_NUMBERS.sub("", line.text), round(line.baseline)].append(line)
    dropped: set[Placed] = set()
    for (words, _), alike in recurring.items():
        if not words.strip(" -–—/") and len(alike) > 1:
            dropped.update(alike)
        elif len(alike) >= REPEATS and _count_pages(alike):
            dropped.update(alike[1:])
    return [line for line in lines if line not in dropped]


def _count_pages(alike: Sequence[Placed]) -> bool:
    """Whether the lines' numbers are fixed or follow the page's. Any others, such as sums, are content."""
    numbers = [[int(each) for each in re.findall(r"\d{1,9}", line.text)] for line in alike]
    return all(
        len(set(column)) == 1 or len({n - line.page for n, line in zip(column, alike, strict=True)}) == 1
        for column in zip(*numbers, strict=False)
    )


def _paragraphs(lines: Sequence[Placed], body: float) -> list[_Paragraph]:
    paragraphs: list[_Paragraph] = []
    # The body's last paragraph, which may go on in the next column, past footnotes and captions.
    unfinished: _Paragraph | None = None
    last: Placed | None = None
    for run in _runs(lines):
        size, page = run[0].size, run[0].page
        if size >= HEADING_SCALE * body and sum(len(line.text) for line in run) <= MAX_HEADING_CHARACTERS:
            parts = [[line.text for line in run]]
        else:
            parts = list(split_paragraphs([Line(line.text, line.left, line.right) for line in run]))
        is_body = _is_like(size, body)
        if is_body and unfinished and last and _goes_on(last, run[0]):
            unfinished.lines += parts.pop(0)
        paragraphs += [_Paragraph(part, size, page) for part in parts]
        if is_body:
            unfinished, last = paragraphs[-1] if parts else unfinished, run[-1]
        elif size > body:
            unfinished = None
    return paragraphs


def _goes_on(line: Placed, following: Placed) -> bool:
    if following.page == line.page and following.baseline < line.baseline:
        return False
    is_long = min(columns(line.text), columns(following.text)) >= NARROWEST
    is_open = line.text[-1].isalpha() and not ends_sentence(line.text) and following.text[0].isalpha()
    return runs_on(line.text, following.text) or (is_long and is_open and not following.text[0].isupper())


def _runs(lines: Sequence[Placed]) -> Iterator[list[Placed]]:
    """Lines of one size that follow each other down a column without a gap."""
    drops: defaultdict[float, Counter[float]] = defaultdict(Counter)
    for line, following in pairwise(lines):
        if 0.8 < (drop := _drop(line, following)) < WIDEST_LEADING and not ends_sentence(line.text):
            drops[line.size][round(drop, 1)] += 1
    leading = {size: max(sorted(met), key=met.__getitem__) for size, met in drops.items()}
    run = list(lines[:1])
    for line, following in pairwise(lines):
        drop = _drop(line, following)
        if _is_like(line.size, following.size) and 0 < drop <= 1.2 * leading.get(line.size, 1.25):
            run.append(following)
        else:
            yield run
            run = [following]
    if run:
        yield run


def _drop(line: Placed, following: Placed) -> float:
    return (line.baseline - following.baseline) / line.size if line.page == following.page else -1


def _is_like(size: float, other: float) -> bool:
    return abs(size - other) <= 0.105 * max(size, other)
