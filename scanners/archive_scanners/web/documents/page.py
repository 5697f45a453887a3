"""What a reader makes of a document: a page, whose text and summary come from a list of blocks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile
from typing import Any, NamedTuple

#: The lead takes paragraphs until it is this long, and is cut at the second size.
LEAD_CHARACTERS, MAX_SUMMARY_CHARACTERS = 300, 1200
MAX_TITLE_CHARACTERS, MAX_ANCHOR_CHARACTERS = 500, 300

_INVISIBLE = re.compile("[\0-\b\x0e-\x1b\x7f\xad\u200b\ufeff]")
_SENTENCE_ENDS = tuple(".!?:。！？।؟…")
_FALSE_HEADING = re.compile(r"^##", re.MULTILINE)


@dataclass
class Page:
    title: str | None = None
    language: str | None = None
    noindex: bool = False
    nofollow: bool = False
    #: The other URL that an immediate refresh leads to.
    refresh: str | None = None
    #: The normalised URL that it names as canonical.
    canonical: str | None = None
    #: The normalised URLs that may be followed, with their anchors if text is wanted.
    links: dict[str, str] = field(default_factory=dict)
    summary: str = ""
    text: str = ""
    #: The fragments that lead to the headings of `text`, on a line each.
    anchors: str | None = None
    #: The page has more tags than are read.
    is_cut: bool = False
    #: What else was not read, as the rest of a sentence about the document.
    loss: str | None = None


class Unreadable(Exception):
    """A document gives no page. The argument says why, as the rest of a sentence about it."""


class Form(Enum):
    PARAGRAPH = auto()
    HEADING = auto()
    ITEM = auto()
    ROW = auto()
    CODE = auto()


class Block(NamedTuple):
    form: Form
    text: str
    #: How many of its characters are the text of links.
    linked: int = 0
    #: Of a heading: 1 to 6.
    level: int = 0
    #: Of a heading: where its reader found it.
    element: Any = None
    #: In HTML: the number of the innermost element that holds it.
    box: int = 0
    #: Of a row or caption in HTML: its place in its table.
    row: Any = None


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(visible(line).split())


def shorten(text: str, most: int) -> str:
    """Cuts between words where there are any."""
    if len(text) <= most:
        return text
    space = text.rfind(" ", most // 2, most + 1)
    return text[: most if space < 0 else space]


def with_anchor(known: str, anchor: str) -> str:
    """The distinct texts of the links to one target, on a line each, with one more."""
    if not anchor or anchor in known.split("\n"):
        return known
    return shorten(f"{known}\n{anchor}".lstrip(), MAX_ANCHOR_CHARACTERS)


def plain_blocks(text: str) -> list[Block]:
    """Text without markup, where each line is a paragraph."""
    return [Block(Form.PARAGRAPH, line) for line in map(one_line, text.splitlines()) if line]


def join_blocks(blocks: Sequence[Block]) -> str:
    parts, previous = [], None
    for form, text, _, level, *_ in blocks:
        parts.append("\n" if form is previous and form in (Form.ITEM, Form.ROW) else "\n\n")
        if form is Form.HEADING:
            parts.append(f"{'#' * max(level, 2)} {text}")
        else:
            parts.append(_FALSE_HEADING.sub(" ##", text) if "##" in text else text)
        previous = form
    return "".join(parts[1:])


def summarise(blocks: Sequence[Block], description: str = "") -> str:
    """The first real paragraphs, else the description, else whatever text comes first."""
    title = next((at for at, block in enumerate(blocks) if block.level == 1), 0)
    summary = _lead(blocks[title:]) or _lead(blocks[:title]) or description
    if not summary:
        summary = next((block.text for block in blocks if block.form is not Form.HEADING), "")
    return shorten(summary, MAX_SUMMARY_CHARACTERS)


def _lead(blocks: Sequence[Block]) -> str:
    start = next((at for at, block in enumerate(blocks) if _is_prose(block)), len(blocks))
    lead = ""
    for block in takewhile(_is_prose, blocks[start:]):
        lead = f"{lead}\n\n{block.text}" if lead else block.text
        if len(lead) >= LEAD_CHARACTERS:
            break
    return lead


def _is_prose(block: Block) -> bool:
    size = len(block.text)
    if block.form is not Form.PARAGRAPH or 3 * block.linked > 2 * size:
        return False
    return size >= 80 or (size >= 20 and block.text.endswith(_SENTENCE_ENDS))
