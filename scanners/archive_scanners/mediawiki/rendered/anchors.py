"""The ids that a rendered page gives to the headings of its text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from archive_scanners.web.documents.page import Block, Form

_HEADING = re.compile(rb"\n##.*")
_NO_LETTERS = re.compile(r"[\W_]+")


class Heading(NamedTuple):
    element: LexborNode
    #: The range of the page's blocks that it gave.
    start: int
    end: int


def heading_ids(text: bytes, headings: Sequence[Heading], blocks: Sequence[Block]) -> str | None:
    """A line for each heading of `text`. None if one has no id, so that all follow from their names."""
    candidates, ids = _filled(headings, blocks), []
    for line in _HEADING.findall(b"\n" + text):
        wanted = _NO_LETTERS.sub("", line.decode(errors="replace"))
        element = next((element for name, element in candidates if name == wanted), None)
        id = element and (element.css_first(".mw-headline") or element).id
        if not id or "\n" in id:
            return None
        ids.append(id)
    return "\n".join(ids) or None


def _filled(headings: Sequence[Heading], blocks: Sequence[Block]) -> Iterator[tuple[str, LexborNode]]:
    """The letters and the element of each heading, but for the plainly empty sections that a text drops."""
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        has_parts = following and (following.element.tag or "") > (heading.element.tag or "")
        below = (blocks[at] for at in range(heading.end, following.start if following else len(blocks)))
        if has_parts or any(block.form is not Form.ROW and block.text.strip(" \ufdd0") for block in below):
            name = "".join(
                each.text for each in blocks[heading.start : heading.end] if each.form is not Form.ROW
            )
            yield _NO_LETTERS.sub("", name), heading.element
