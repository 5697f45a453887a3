"""The fields of a rendered page's infoboxes, by the labels that a reader sees."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from archive_scanners.mediawiki.rendered.text import is_hidden, is_side_panel, read_text
from archive_scanners.web.documents.page import one_line

#: In characters. What is longer is a cell of data.
LONGEST_LABEL = 80
#: Rows that lie deeper in a box are not read.
MAX_DEPTH = 40

_CANDIDATES = 'table, div[class*="infobox" i], div[class*="taxobox" i], aside[class*="infobox" i]'
_NAMED = re.compile("infobox|taxobox", re.IGNORECASE)
#: Sister projects' links and navigation borrow the look of an infobox.
_OTHER_BOXES = re.compile(r"navbox|sidebar|sister|metadata|mbox|navigation")
_LABEL_CLASS = re.compile(r"label(?!\S)")
_AROUND_LABEL = " :：•·-–—\u200e\u200f"


class Field(NamedTuple):
    template: str | None
    field: str
    value: str


def read_infoboxes(tree: LexborHTMLParser) -> Iterator[Field]:
    """In the order of the page. A box within another is part of it."""
    within: set[int] = set()
    for box in tree.css(_CANDIDATES):
        if box.mem_id not in within and _is_infobox(box):
            within.update(node.mem_id for node in box.css(_CANDIDATES))
            if pairs := list(_Box(box).fields(box)):
                template = _template(box)
                yield from (Field(template, label, value) for label, value in pairs)


def _is_infobox(node: LexborNode) -> bool:
    attributes = node.attributes
    classes = attributes.get("class") or ""
    if _OTHER_BOXES.search(classes) or is_hidden(node):
        return False
    if _NAMED.search(classes) or _NAMED.search(attributes.get("id") or ""):
        return True
    return "about" in attributes and is_side_panel(node)


def _template(box: LexborNode) -> str | None:
    """Parsoid names it on the first of the elements that a call made, which share their `about`."""
    node: LexborNode | None = box
    while node and "about" not in node.attributes:
        node = node.parent
    about = node and node.attributes["about"]
    while node and (not node.is_element_node or node.attributes.get("about") == about):
        if node.is_element_node and "mw:Transclusion" in (node.attributes.get("typeof") or ""):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                parts = json.loads(node.attributes.get("data-mw") or "")["parts"]
                # Calls that stand side by side may share one mark. The box has the most arguments.
                calls = [part["template"] for part in parts if isinstance(part, dict) and "template" in part]
                href = max(calls, key=lambda call: len(call["params"]))["target"]["href"]
                title = unquote(href.encode(errors="replace")) if isinstance(href, str) else ""
                return title.removeprefix("./").split(":", 1)[-1].replace("_", " ") or None
            return None
        node = node.prev
    return None


class _Box:
    def __init__(self, box: LexborNode) -> None:
        #: Then two plain cells side by side are both data, as the two parties to a war are.
        self._marks_labels = box.css_first("th + td") is not None
        #: The heading right above, which labels cells that have no label of their own.
        self._heading: LexborNode | None = None
        self._rows = 0

    def fields(self, parent: LexborNode, depth: int = 0) -> Iterator[tuple[str, str]]:
        term = None
        for node in parent.iter() if depth < MAX_DEPTH else ():
            if not node.is_element_node or is_hidden(node):
                continue
            if node.tag == "tr":
                yield from self._row(node, depth)
            elif node.tag == "dt" or _LABEL_CLASS.search(node.attributes.get("class") or ""):
                term = node
            elif term and node.tag in ("dd", "div"):
                yield from _field(term, [node])
            else:
                yield from self.fields(node, depth + 1)

    def _row(self, row: LexborNode, depth: int) -> Iterator[tuple[str, str]]:
        cells = [cell for cell in row.iter() if cell.tag in ("th", "td") and not is_hidden(cell)]
        filled = [cell for cell in cells if cell.text(strip=True)]
        heading, self._heading = self._heading, None
        self._rows += 1
        if not filled:
            return
        first, *others = filled
        if others and self._is_label(first, others):
            yield from _field(first, others)
        elif len(cells) == 1 and first.tag == "th":
            # The first row holds the page's name.
            self._heading = first if self._rows > 1 else None
        else:
            for cell in filled:
                if cell.css_first("table, dt, [class$=label]"):
                    yield from self.fields(cell, depth + 1)
                elif heading and cell.tag == "td" and not _has_picture(cell):
                    yield from _field(heading, [cell])

    def _is_label(self, cell: LexborNode, others: list[LexborNode]) -> bool:
        text = cell.text().strip()
        if cell.css_first("table") or all(other.tag == "th" for other in others):
            return False
        if cell.tag == "th" or text.endswith((":", "：")):
            return True
        if len(others) > 1 or _has_picture(cell) or len(text) > LONGEST_LABEL:
            return False
        bold = cell.css_first("b, strong")
        return not self._marks_labels or (bold is not None and bold.text().strip() == text)


def _has_picture(cell: LexborNode) -> bool:
    """Its text is then a caption. Flags and other icons are narrower."""
    widths = (image.attributes.get("width") or "" for image in cell.css("img"))
    return any(not width.isdecimal() or len(width) > 2 or int(width) > 50 for width in widths)


def _field(label: LexborNode, cells: list[LexborNode]) -> Iterator[tuple[str, str]]:
    value = " | ".join(filter(None, map(_text, cells)))
    if value and (name := _label(label)):
        yield name, value


def _label(cell: LexborNode) -> str:
    # Most labels are bare words, and need no walk.
    child = cell.child
    is_bare = child is not None and child.is_text_node and child.next is None
    return one_line(cell.text() if is_bare else _text(cell)).strip(_AROUND_LABEL)


def _text(cell: LexborNode) -> str:
    return "\n".join(filter(None, read_text(cell)[1].decode().split("\n")))
