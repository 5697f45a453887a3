"""Runs the passes over a batch of pages."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from archive_scanners.grid import TABLE_GROWTH, Grid, new_grid
from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.language import language
from archive_scanners.mediawiki.prefixes import title_rules
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.text import html
from archive_scanners.mediawiki.text.inline import Dialect, mark_inline
from archive_scanners.mediawiki.text.layout import LEVELS, lay_out
from archive_scanners.mediawiki.text.lines import TABLE_FIELDS, classify_tables, mark_lines
from archive_scanners.mediawiki.variants import choose_variants
from archive_scanners.mediawiki.wikitext import annotations
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    kernel,
    new_bytes,
    new_ints,
    new_ints32,
    part,
)
from archive_scanners.native.columns import Strings, from_list, new_strings

#: No pass writes more than this many bytes for one of the page, plus SLACK, other than in tables.
GROWTH, SLACK = 3, 32
#: The room that `lay_out` may need for each byte that it reads.
ROOM = TABLE_GROWTH + 2 * GROWTH


class Scratch(NamedTuple):
    inline: Bytes
    lines: Bytes
    stack: Ints32
    state: Ints
    elements: html.Elements
    grid: Grid


def render_pages(expanded: Strings, site: Site) -> tuple[Strings, Strings]:
    """The summary and the text of each page, from wikitext whose templates are expanded."""
    pages = _without_odd_switches(choose_variants(expanded, site), site)
    lengths = np.diff(pages.offsets)
    rows, longest = len(lengths), int(lengths.max(initial=0)) + SLACK
    stack = new_ints32(TABLE_FIELDS * longest)
    scratch = Scratch(
        new_bytes(longest),
        new_bytes(GROWTH * longest),
        stack,
        new_ints(LEVELS),
        html.new_elements(longest),
        new_grid(GROWTH * longest, longest),
    )
    wiki = Dialect(title_rules(site), annotations.likelihood(site))
    room = GROWTH * int(lengths.sum()) + 2 * ROOM * longest
    while True:
        summaries, texts = (new_strings(rows, room) for _ in range(2))
        if render(pages, wiki, scratch, summaries, texts) == rows:
            return summaries.head(rows), texts.head(rows)
        room *= 4


@cache
def _odd_switches(code: str | None) -> re.Pattern[bytes] | None:
    """The names of switches that the kernel cannot tell by their shape, such as Japanese `＿＿目次＿＿`."""
    words = language(code).magic_words.values()
    names = [name for word in words if "__" in word.names[-1] for name in word.names]
    odd = [name for name in names if not re.fullmatch(r"__[^ a-z]*[^_ a-z]__", name)]
    # An odd name may be part of a regular one.
    longest_first = sorted((name for name in names if any(each in name for each in odd)), key=len)[::-1]
    return re.compile("|".join(map(re.escape, longest_first)).encode()) if odd else None


def _without_odd_switches(pages: Strings, site: Site) -> Strings:
    pattern = _odd_switches(site.language)
    if not (pattern and pattern.search(pages.data, 0, pages.offsets[-1])):
        return pages
    return from_list([pattern.sub(bytes([m.GAP]), pages.row(row)) for row in range(len(pages.offsets) - 1)])


@kernel
def render(pages: Strings, wiki: Dialect, scratch: Scratch, summaries: Strings, texts: Strings) -> int:
    """Returns how many pages there was room for."""
    for row in range(len(pages.offsets) - 1):
        page = part(pages.data, pages.offsets[row], pages.offsets[row + 1])
        size = mark_inline(page, wiki, scratch.inline, scratch.stack, scratch.elements)
        size = mark_lines(part(scratch.inline, 0, size), scratch.lines)
        size = classify_tables(part(scratch.lines, 0, size), scratch.stack)
        text = part(texts.data, texts.offsets[row], len(texts.data))
        summary = part(summaries.data, summaries.offsets[row], len(summaries.data))
        if min(len(text), len(summary)) < ROOM * size + SLACK:
            return row
        size, summary_size = lay_out(part(scratch.lines, 0, size), text, summary, scratch.state, scratch.grid)
        texts.offsets[row + 1] = texts.offsets[row] + size
        summaries.offsets[row + 1] = summaries.offsets[row] + summary_size
    return len(pages.offsets) - 1
