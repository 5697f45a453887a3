"""Reads plain text, as people lay it out by hand."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from archive_scanners.web.documents.addresses import written_links
from archive_scanners.web.documents.charset import find_codec, recode
from archive_scanners.web.documents.page import (
    Block,
    Form,
    Page,
    join_blocks,
    one_line,
    shorten,
    visible,
)
from archive_scanners.web.documents.paragraphs import (
    Line,
    Mender,
    columns,
    split_paragraphs,
    summarise_document,
)
from archive_scanners.web.documents.served import as_served
from archive_scanners.web.http import Headers, is_binary
from archive_scanners.web.urls.normalise import host_of

MAX_TITLE_CHARACTERS = 200
#: Nobody wraps text wider than this, so a longer line is a whole paragraph.
WIDEST = 132
#: Each line costs memory, however short it is.
MAX_LINES = 250_000

# Markup, JSON, RTF, PostScript and scripts.
_FOR_PROGRAMS = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:[<{]|\[\s*[{"]|[%#]!)')
_RULE = re.compile(r"\s*([-=~*_#^+])\1{2,}+\s*")
_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_LAID_OUT = re.compile(r"[^\s.!?]   +\S|[{};]$|^\s*\|")
_COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")
_FIRST_WORDS = re.compile(r"\w")


def is_text(body: bytes) -> bool:
    """Whether a body that does not declare itself is plain text."""
    return not is_binary(body) and not _FOR_PROGRAMS.match(body)


def read_page(body: bytes, url: str, headers: Headers, want_text: bool) -> Page:
    text = _COLOURS.sub("", recode(body, find_codec(body, headers.charset, host_of(url))).decode())
    lines = re.split(r"\r*\n|[\r\f]", text, maxsplit=MAX_LINES)
    page = Page(title=_title(lines), links=dict.fromkeys(written_links(visible(text)), ""))
    if len(lines) > MAX_LINES:
        page.loss = f"is cut at the limit of {MAX_LINES:,} lines"
    if want_text:
        blocks = list(_blocks([_cleaned(line) for line in lines[:MAX_LINES]]))
        page.summary, page.text = summarise_document(blocks), join_blocks(blocks)
    return as_served(page, url, headers)


def _cleaned(line: str) -> str:
    # A soft hyphen is invisible, but at the end it says that the word goes on.
    shown = visible(line).expandtabs().rstrip()
    return f"{shown}\xad" if shown and line.endswith("\xad") else shown


def _title(lines: Sequence[str]) -> str | None:
    first = next((line for line in lines if _FIRST_WORDS.search(line)), "")
    return shorten(one_line(first).strip("#=* "), MAX_TITLE_CHARACTERS) or None


def _blocks(lines: Sequence[str]) -> Iterator[Block]:
    mender = Mender(line.strip() for line in lines)
    for is_filled, group in groupby(lines, bool):
        if is_filled:
            yield from _between_gaps(list(group), mender)


def _between_gaps(lines: list[str], mender: Mender) -> Iterator[Block]:
    start = 1 if _RULE.fullmatch(lines[0]) else 0
    first, second = [*lines[start : start + 2], "", ""][:2]
    if first and len(first) <= WIDEST:
        if _RULE.fullmatch(second):
            yield Block(Form.HEADING, one_line(first), level=2 if "=" in second else 3)
            start += 2
        elif (marked := _HEADING.fullmatch(first)) and not second.startswith("#"):
            yield Block(Form.HEADING, one_line(marked[2]), level=len(marked[1]))
            start += 1
    if not (lines := [line for line in lines[start:] if not _RULE.fullmatch(line)]):
        return
    if len(lines) > 1 and 2 * sum(bool(_LAID_OUT.search(line)) for line in lines) > len(lines):
        yield Block(Form.CODE, visible("\n".join(lines)))
    elif 2 * sum(len(line) > WIDEST for line in lines) >= len(lines):
        yield from (mender.block([line.strip()]) for line in lines)
    else:
        placed = [Line(line.strip(), len(line) - len(line.lstrip()), columns(line)) for line in lines]
        yield from map(mender.block, split_paragraphs(placed))
