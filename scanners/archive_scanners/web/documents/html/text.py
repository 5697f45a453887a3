"""Walks a parsed page and collects its blocks of text, without the site's navigation and hidden parts."""

import re
from collections.abc import Callable, Container, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from archive_scanners.grid import LONGEST_SPAN
from archive_scanners.web.documents.html.boxes import Attributes, Boxes
from archive_scanners.web.documents.html.tables import UNDISPLAYED, Cells, Row
from archive_scanners.web.documents.page import Block, Form, one_line, visible

#: With this much text outside links, an element holds content whatever it is called.
PROSE_CHARACTERS = 600

_HIDING = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_VISIBLE = re.compile(r"(?:^|[;\s])visibility\s*:\s*visible", re.IGNORECASE)
_ROLES = frozenset(("navigation", "banner", "contentinfo", "search", "menu", "menubar"))
# On any other element, an id such as "navigation" is more likely the anchor of a section about it.
_CONTAINERS = frozenset(("div", "ul", "ol", "table", "tr", "td", "aside", "header", "footer", "form"))

#: Below this depth text loses its form, which keeps the walk within Python's stack.
MAX_DEPTH = 180
#: A table row with a cell of more blocks than this only arranges the page.
MAX_BLOCKS_IN_CELL = 8

# Marks a <br> while white space is collapsed. The parser lets no NUL into text.
_BREAK = "\0"
_UNREAD = frozenset(
    ("audio", "canvas", "datalist", "rp", "rt", "select", "svg", "template", "title", "video")
)
# A header or footer within these is theirs, not the site's.
_SECTIONS = ("article", "blockquote", "figure", "main", "section")
_BLOCKS = (
    "address aside center dd details dialog dir div dl dt fieldset figcaption "
    "footer form header hgroup hr legend menu nav noscript ol p summary ul"
)


class Suspicion(IntEnum):
    NONE = 0
    #: Navigation on some sites and content on others: dropped if it is largely links.
    SOME = 1
    #: Dropped unless it holds the main heading or much prose, as it does when its end tag is missing.
    STRONG = 2
    CERTAIN = 3
    #: Dropped, though a script may show it.
    HIDDEN = 4


# Names are compared in lower case, without hyphens and underscores.
_NAMES = {
    Suspicion.CERTAIN: "elementfocusable hashlink headerlink katexhtml mweditsection mwjumplink "
    "screenreadershortcut skiplink skiptocontent skiptomain skiptomaincontent sronlyfocusable "
    "visuallyhiddenfocusable",
    Suspicion.STRONG: "breadcrumb breadcrumbs catlinks cookiebanner cookieconsent cookienotice footer "
    "mainmenu mainnav mwnavigation navbar navfooter navheader navigation nav pagination printfooter "
    "sitefooter siteheader sitenav sphinxsidebar topnav",
    Suspicion.SOME: "header leftnav masthead menu mwportlet navbox navlinks pager related share "
    "sidebar sidenav social tableofcontents toc toolbar topbar",
}
_BY_NAME = {name: suspicion for suspicion, names in _NAMES.items() for name in names.split()}


def suspect(tag: str, attributes: Attributes) -> Suspicion:
    classes = attributes.get("class") or ""
    if ("style" in attributes or "hidden" in attributes) and _is_hidden(attributes, classes):
        return Suspicion.HIDDEN
    if attributes.get("role") in _ROLES or attributes.get("aria-hidden") == "true":
        return Suspicion.STRONG
    if "id" in attributes and tag in _CONTAINERS and "section" not in classes:
        classes = f"{classes} {attributes['id']}"
    return _by_names(classes[:200]) if classes else _NONE


def _is_hidden(attributes: Attributes, classes: str) -> bool:
    """Closed tabs, parts that React streams in and the source of a wiki's formulas count as shown."""
    if attributes.get("role") == "tabpanel" or "mwe-math-mathml" in classes:
        return False
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found" and not (attributes.get("id") or "").startswith("S:")
    return _HIDING.search(attributes.get("style") or "") is not None


@lru_cache(4096)
def _by_names(names: str) -> Suspicion:
    words = names.lower().replace("-", "").replace("_", "").split()
    return max([_BY_NAME[word] for word in words if word in _BY_NAME], default=Suspicion.NONE)


def _content_of(blocks: Sequence[Block], suspicion: Suspicion, is_header: bool = False) -> Sequence[Block]:
    """What stays of a suspect element's text."""
    size, linked = sum(len(block.text) for block in blocks), sum(block.linked for block in blocks)
    enough = PROSE_CHARACTERS if suspicion is Suspicion.STRONG else 0
    if size - linked > max(enough, linked):
        return blocks
    for at, block in enumerate(blocks):
        # A heading that is a link is the site's name.
        if (block.level == 1 or (is_header and block.level)) and 2 * block.linked < len(block.text):
            return [each for each in blocks[at:] if 2 * each.linked < len(each.text)]
    return ()


def _is_only_navigation(node: LexborNode, suspicion: Suspicion) -> bool:
    """Whether nothing of it would stay. Menus are half of a page's elements, and this spares their walk."""
    if suspicion is not Suspicion.STRONG:
        return False
    size = len(node.text(strip=True))
    if size > PROSE_CHARACTERS:
        size -= sum([len(link.text(strip=True)) for link in node.css("a[href]")])
    if size > PROSE_CHARACTERS:
        return False
    return not node.css_first("main, h1, h2, h3, h4, h5, h6" if node.tag == "header" else "main, h1")


_SUSPECT_TAGS = {"nav": Suspicion.STRONG, "noscript": Suspicion.STRONG, "aside": Suspicion.SOME}
_SUSPECT_TAGS |= dict.fromkeys(("header", "footer"), Suspicion.STRONG)
_NONE = Suspicion.NONE


class Reading(NamedTuple):
    blocks: list[Block]
    boxes: Boxes
    #: The elements that were left out as hidden, or as meant for browsers without scripts.
    unseen: list[LexborNode]


def read_blocks(body: LexborNode, shown: Container[int] = ()) -> Reading:
    """The page's content, or where it has nothing else, its navigation.

    `shown` has the `mem_id` of each element that is read even if it is hidden.
    """
    reading = _read(body, Suspicion.SOME, shown)
    if all(block.form is Form.HEADING for block in reading.blocks):
        # On a page of contents, the list is the content.
        reading = _read(body, Suspicion.STRONG, shown)
    return reading if reading.blocks else _read(body, Suspicion.CERTAIN, shown)


def _read(body: LexborNode, drop_from: Suspicion, shown: Container[int]) -> Reading:
    walk = Walk(drop_from, shown)
    walk.block(body)
    walk.boxes.ends[0] = len(walk.boxes.ends)
    return Reading(walk.blocks, walk.boxes, walk.unseen)


class Walk:
    """Reads elements into blocks. A subclass that knows a site's markup replaces `_element`."""

    def __init__(self, drop_from: Suspicion, shown: Container[int]) -> None:
        self.blocks: list[Block] = []
        self.boxes = Boxes()
        self.unseen: list[LexborNode] = []
        self._drop_from, self._shown = drop_from, shown
        #: The pieces of the paragraph that is being read, and how much of them is in links.
        self._words: list[str] = []
        self._linked = 0
        #: The open box, and those of the paragraph's first and last words.
        self._box, self._first_box, self._last_box = 0, -1, 0
        self._depth = self._open_links = self._open_sections = self._mains = 0
        #: The rows of the open table, and the number of the last.
        self._table: list[Cells] = []
        self._row = 0

    def inline(self, parent: LexborNode) -> None:
        if self._depth == MAX_DEPTH:
            self._add(parent.text(separator=" "))
            return
        self._depth += 1
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if not text.isspace():
                    self._add(text)
                elif self._words:
                    self._words.append(" ")
            elif tag not in _UNREAD:
                self._element(node, tag, READERS.get(tag, Walk.inline))
        self._depth -= 1

    def _add(self, text: str) -> None:
        self._words.append(text)
        self._last_box = self._box
        if self._first_box < 0:
            self._first_box = self._box
        if self._open_links:
            self._linked += len(text.strip())

    def _element(self, node: LexborNode, tag: str, read: "Reader") -> None:
        attributes, boxes, parent = node.attributes, self.boxes, self._box
        box = self._box = len(boxes.tags)
        boxes.tags.append(tag)
        boxes.attributes.append(attributes)
        boxes.parents.append(parent)
        boxes.ends.append(0)
        suspicion = suspect(tag, attributes) if attributes else _NONE
        if tag in _SUSPECT_TAGS and not (self._open_sections and tag in ("header", "footer")):
            suspicion = max(suspicion, _SUSPECT_TAGS[tag])
        if suspicion < self._drop_from or node.mem_id in self._shown:
            read(self, node)
        elif suspicion is Suspicion.HIDDEN:
            self._hidden(node, attributes)
        else:
            if tag == "noscript":
                self.unseen.append(node)
            self._suspect(node, read, suspicion)
        boxes.ends[box], self._box = len(boxes.tags), parent

    def _hidden(self, node: LexborNode, attributes: Attributes) -> None:
        """Unlike `display`, `visibility` can be turned on again further in."""
        self.unseen.append(node)
        if "hidden" in attributes or UNDISPLAYED.search(attributes.get("style") or ""):
            return
        parts = list(node.iter())[::-1]
        while parts:
            part = parts.pop()
            style = part.attributes.get("style") or ""
            if _VISIBLE.search(style):
                self._depth += 1
                if self._depth < MAX_DEPTH:
                    self._element(part, tag := part.tag or "", READERS.get(tag, Walk.inline))
                self._depth -= 1
            elif not UNDISPLAYED.search(style):
                parts += list(part.iter())[::-1]

    def _suspect(self, node: LexborNode, read: "Reader", suspicion: Suspicion) -> None:
        if suspicion is Suspicion.CERTAIN:
            return
        if read in (Walk.inline, Walk.link):
            self._suspect_inline(node, read, suspicion)
        else:
            self._end_paragraph()
            if _is_only_navigation(node, suspicion):
                return
            start, mains = len(self.blocks), self._mains
            read(self, node)
            if self._mains == mains:
                self.blocks[start:] = _content_of(self.blocks[start:], suspicion, node.tag == "header")

    def _suspect_inline(self, node: LexborNode, read: "Reader", suspicion: Suspicion) -> None:
        """Drops icons and the like, without breaking the sentence around them."""
        if suspicion is Suspicion.SOME or len(node.text(strip=True)) > 200:
            read(self, node)

    def _end_paragraph(self) -> None:
        if not self._words:
            return
        text = "".join(self._words)
        if _BREAK in text:
            text = "\n".join(filter(None, map(one_line, text.split(_BREAK))))
        else:
            text = one_line(text)
        if text:
            box = self.boxes.holding(self._first_box, self._last_box)
            self.blocks.append(Block(Form.PARAGRAPH, text, min(self._linked, len(text)), 0, None, box))
        self._words.clear()
        self._linked, self._first_box = 0, -1

    def block(self, node: LexborNode) -> None:
        if self._words:
            self._end_paragraph()
        self.inline(node)
        if self._words:
            self._end_paragraph()

    def _take(self, node: LexborNode) -> list[Block]:
        """An element's blocks, for the caller to arrange."""
        self._end_paragraph()
        start = len(self.blocks)
        self.inline(node)
        self._end_paragraph()
        taken = self.blocks[start:]
        del self.blocks[start:]
        return taken

    def section(self, node: LexborNode) -> None:
        self._mains += node.tag == "main"
        self._open_sections += 1
        self.block(node)
        self._open_sections -= 1

    def heading(self, node: LexborNode) -> None:
        blocks = self._take(node)
        # Without its end tag, a heading holds the paragraphs after it.
        size = len(blocks) if sum(len(block.text) for block in blocks) <= 120 and len(blocks) <= 2 else 1
        if blocks:
            level = int((node.tag or "h2")[1])
            self.blocks += [
                Block(Form.HEADING, *_merged(blocks[:size]), level, node, self._box),
                *blocks[size:],
            ]

    def item(self, node: LexborNode) -> None:
        blocks = self._take(node)
        if blocks and blocks[0].form is Form.PARAGRAPH:
            text, linked = _merged(blocks[:1])
            blocks[0] = Block(Form.ITEM, f"- {text}", linked and linked + 2, box=blocks[0].box)
        self.blocks += blocks

    def table(self, node: LexborNode) -> None:
        outer, self._table, self._row = (self._table, self._row), [], 0
        self.block(node)
        self._table, self._row = outer

    def row_group(self, node: LexborNode) -> None:
        self._row += LONGEST_SPAN
        self.inline(node)

    def _add_row(self, cells: list[list[Block]], attributes: list[Attributes] | None) -> Row:
        self._row += 1
        self._table.append(Cells(self._row, cells, attributes))
        return Row(self._table, len(self._table) - 1)

    def caption(self, node: LexborNode) -> None:
        blocks = self._take(node)
        if len(blocks) == 1 and blocks[0].form is Form.PARAGRAPH:
            blocks = [blocks[0]._replace(row=self._add_row([blocks], None))]
        self.blocks += blocks

    def row(self, node: LexborNode) -> None:
        self._end_paragraph()
        cells, attributes = [], []
        for cell in node.iter():
            if cell.tag in ("td", "th"):
                box = len(self.boxes.tags)
                cells.append(self._cell(cell))
                attributes.append(self.boxes.attributes[box])
        row = self._add_row(cells, attributes)
        if any(map(_is_layout, cells)) or (
            len(cells) == 1 and not self._follows_row() and "rowspan" not in attributes[0]
        ):
            self.blocks += [block for cell in cells for block in cell]
        elif any(cells):
            # This text only serves to judge the row. `line_up` gives the one that is published.
            texts, linked = zip(*map(_merged, cells), strict=True)
            filled = [at for at, text in enumerate(texts) if text]
            text = " | ".join(texts[filled[0] : filled[-1] + 1])
            self.blocks.append(Block(Form.ROW, text, sum(linked), box=self._box, row=row))

    def _follows_row(self) -> bool:
        return bool(self.blocks) and self.blocks[-1].form is Form.ROW

    def _cell(self, node: LexborNode) -> list[Block]:
        start = len(self.blocks)
        self._element(node, "td", Walk.block)
        self._end_paragraph()
        taken = self.blocks[start:]
        del self.blocks[start:]
        return taken

    def code(self, node: LexborNode) -> None:
        self._end_paragraph()
        pieces = (
            each.text_content or "\n" * (each.tag in ("br", "div"))
            for each in node.traverse(include_text=True)
        )
        if text := visible("".join(pieces)).replace("\xa0", " ").rstrip().lstrip("\n"):
            self.blocks.append(Block(Form.CODE, text, box=self._box))

    def link(self, node: LexborNode) -> None:
        is_link = "href" in self.boxes.attributes[self._box]
        self._open_links += is_link
        self.inline(node)
        self._open_links -= is_link

    def line_break(self, _: LexborNode) -> None:
        self._words.append(_BREAK)

    def apart(self, node: LexborNode) -> None:
        self._words.append(" ")
        self.inline(node)
        self._words.append(" ")

    def superscript(self, node: LexborNode) -> None:
        if node.text().lstrip("-−+")[:1].isdigit():
            self._add("^")
        self.inline(node)

    def formula(self, node: LexborNode) -> None:
        sources = (
            each.text()
            for each in node.traverse()
            if each.tag == "annotation" and "tex" in (each.attributes.get("encoding") or "").lower()
        )
        tex = (next(sources, "") or node.attributes.get("alttext") or "").strip()
        self._add(f"${tex}$" if tex else node.text(separator=" "))


def _merged(blocks: Sequence[Block]) -> tuple[str, int]:
    """Blocks on one line, and how much of that is in links."""
    return one_line(" ".join(block.text for block in blocks)), sum(block.linked for block in blocks)


def _is_layout(cell: Sequence[Block]) -> bool:
    return len(cell) > MAX_BLOCKS_IN_CELL or any(block.form in (Form.HEADING, Form.ROW) for block in cell)


Reader = Callable[[Walk, LexborNode], None]
READERS: dict[str, Reader] = {
    **dict.fromkeys(_BLOCKS.split(), Walk.block),
    **dict.fromkeys(_SECTIONS, Walk.section),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), Walk.heading),
    **dict.fromkeys(("button", "img", "input", "label"), Walk.apart),
    "a": Walk.link,
    "br": Walk.line_break,
    "li": Walk.item,
    "math": Walk.formula,
    "pre": Walk.code,
    "sup": Walk.superscript,
    "table": Walk.table,
    "caption": Walk.caption,
    **dict.fromkeys(("thead", "tbody", "tfoot"), Walk.row_group),
    "tr": Walk.row,
}
