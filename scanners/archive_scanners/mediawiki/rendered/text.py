"""The text of a rendered page, in the form that wikitext gives.

The web's reader walks the page. The signs by which wikitext loses its boxes decide what it passes over, and
the last passes over wikitext arrange its blocks.
"""

import json
import re
from contextlib import suppress
from functools import lru_cache

from selectolax.lexbor import LexborNode

from archive_scanners.grid import Grid, new_grid
from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.rendered.anchors import Heading, heading_ids
from archive_scanners.mediawiki.text import html, signs
from archive_scanners.mediawiki.text.layout import LEVELS, lay_out
from archive_scanners.mediawiki.text.lines import TABLE_FIELDS, classify_tables
from archive_scanners.mediawiki.text.render import GROWTH, ROOM, SLACK
from archive_scanners.mediawiki.text.spans import put_spans
from archive_scanners.native import Bytes, Ints, Ints32, Text, kernel, new_bytes, new_ints, new_ints32, part
from archive_scanners.web.documents.html.boxes import Attributes
from archive_scanners.web.documents.html.tables import UNDISPLAYED
from archive_scanners.web.documents.html.text import READERS, Reader, Suspicion, Walk
from archive_scanners.web.documents.page import Block, Form

#: What the software adds to a page, what a wiki's style sheet hides, and boxes with no other sign.
_APPARATUS = (
    "mw-references mw-references-wrap mw-cite-backlink mw-editsection mw-indicators ext-phonos "
    "mw-kartographer-container mw-kartographer-map geo-multi-punct geo-nondefault mbox-small sistersitebox"
)
_APPARATUS_CLASSES = frozenset(_APPARATUS.split())
_APPARATUS_TYPES = re.compile(
    r"mw:(?:File|Image|Video|Audio|Extension/(?:references|gallery|imagemap|indicator|mapframe|timeline|graph|score"
    r"|inputbox|categorytree|templatedata|hiero))"
)
_NOTE_CLASSES = frozenset(("mw-ref", "reference", "ext-phonos-attribution"))
_UNREAD = frozenset(("figure", "img", "link", "map", "meta", "noscript", "script", "style"))
_JUDGED = ("class", "style", "role", "id", "align", "width")
_MARKS = {name: mark for mark, names in html.WORDS.items() for name in names.split()}
_SOURCE = re.compile(r'"extsrc":("(?:[^"\\]|\\.)*+")')
_TEX_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)

# Stands for a GAP while white space is collapsed. It is no character, so no text holds it.
_GAP = "\ufdd0"
_CONTROLS = re.compile("[\0-\b\x0b-\x1f]")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)

# What `judge` finds of an element, in the bits above a table's mark.
_MARK_BITS, LEFT_OUT, FLOATS, CITATION = 31, 32, 64, 128


def read_text(body: LexborNode) -> tuple[bytes, bytes, str | None]:
    """The summary, the text, and the ids of its headings."""
    walk = _ArticleWalk()
    walk.block(body)
    marked = bytearray("".join(map(_marked, walk.blocks)).encode(errors="replace"))
    text, summary = (new_bytes(ROOM * len(marked) + SLACK) for _ in range(2))
    sizes, stack = new_ints(2), new_ints32(TABLE_FIELDS * (walk.tables + 2))
    grid = new_grid(GROWTH * len(marked) + SLACK, len(walk.blocks) + 1)
    arrange(marked, stack, new_ints(LEVELS), grid, text, summary, sizes)
    whole = bytes(text[: sizes[0]])
    return bytes(summary[: sizes[1]]), whole, heading_ids(whole, walk.titles, walk.blocks)


@kernel
def arrange(
    marked: Bytes, stack: Ints32, levels: Ints, grid: Grid, text: Bytes, summary: Bytes, sizes: Ints
) -> int:
    size, summary_size = lay_out(part(marked, 0, classify_tables(marked, stack)), text, summary, levels, grid)
    sizes[0], sizes[1] = size, summary_size
    return 0


@kernel
def judge(attributes: Text, mark: int) -> int:
    found = signs.signs_of(attributes, mark in (m.BLOCK, m.GRID))
    verdict = signs.table_mark(found)
    if html.is_left_out(mark, found & ~signs.CITATION):
        return verdict | LEFT_OUT
    if html.is_left_out(mark, found):
        return verdict | CITATION
    return verdict | FLOATS if mark in (m.BLOCK, m.GRID) and signs.floats_aside(found) else verdict


@kernel
def write_spans(attributes: Text, out: Bytes) -> int:
    return put_spans(attributes, out, 0)


@lru_cache(1024)
def _cell_mark(columns: str | None, rows: str | None) -> str:
    out = new_bytes(SLACK)
    size = write_spans(f"colspan={columns or 1} rowspan={rows or 1}".encode(errors="replace"), out)
    return chr(m.CELL) + str(out[:size], "ascii")


@lru_cache(8192)
def _verdict(mark: int, *values: str | None) -> int:
    if not _APPARATUS_CLASSES.isdisjoint((values[0] or "").split()):
        return LEFT_OUT
    pairs = ((name, value.replace('"', "'")) for name, value in zip(_JUDGED, values, strict=True) if value)
    return judge(" ".join(f'{name}="{value}"' for name, value in pairs).encode(errors="replace"), mark)


def is_hidden(node: LexborNode) -> bool:
    return "none" in (style := node.attributes.get("style") or "") and UNDISPLAYED.search(style) is not None


def is_side_panel(table: LexborNode) -> bool:
    """Whether it has the shape of an infobox, whatever its wiki calls it."""
    classes, style, _, _, align, width = map(table.attributes.get, _JUDGED)
    if "toccolours" in (classes or ""):
        return _verdict(m.GRID, classes, style, None, None, align, width) > _MARK_BITS
    return _verdict(m.GRID, classes, style, None, None, align, width) & FLOATS != 0


def _marked(block: Block) -> str:
    """A ROW stands for marks, since `_ArticleWalk` leaves the forming of rows to `lay_out`."""
    if block.form is Form.ROW:
        return block.text
    text = block.text.replace("&", "&amp;").replace("{|", "&#123;|").replace("|}", "&#124;}")
    if block.form is Form.CODE:
        text = _INDENT.sub(lambda run: "&#32;" * len(run[0].expandtabs(4)), _CONTROLS.sub("", text))
        text = text.replace("\n", "&#10;")
    else:
        text = text.replace("\n", chr(m.LINE_BREAK))
    return chr(m.BLOCK) + text.replace(_GAP, chr(m.GAP))


def _is_note_mark(node: LexborNode, tag: str, attributes: Attributes) -> bool:
    """A footnote's number, or a remark such as "[citation needed]". Neither leaves a gap in its sentence."""
    if not _NOTE_CLASSES.isdisjoint((attributes.get("class") or "").split()):
        return True
    if tag != "sup":
        return False
    text = node.text(strip=True)
    return text.startswith("[") and text.endswith("]") and node.css_first("a") is not None


class _ArticleWalk(Walk):
    def __init__(self) -> None:
        super().__init__(Suspicion.NONE, ())
        self.tables = 0
        self.titles: list[Heading] = []

    def _element(self, node: LexborNode, tag: str, read: Reader) -> None:
        attributes, mark = node.attributes, _MARKS.get(tag, m.BREAK)
        get = attributes.get
        if tag in _UNREAD or _APPARATUS_TYPES.search(get("typeof") or ""):
            if tag not in ("link", "meta", "style"):
                self._add(_GAP)
            return
        if _is_note_mark(node, tag, attributes):
            return
        if "mwe-math-element" in (get("class") or ""):
            self._wiki_formula(node)
            return
        id = "toc" if get("id") == "toc" else None
        verdict = _verdict(mark, get("class"), get("style"), get("role"), id, get("align"), get("width"))
        if verdict > _MARK_BITS and self._is_left_out(node, attributes, verdict):
            if mark == m.CELL and not UNDISPLAYED.search(get("style") or ""):
                self._end_paragraph()
                self.blocks.append(Block(Form.ROW, _cell_mark(get("colspan"), get("rowspan"))))
            self._add(f" {_GAP}" if mark >= m.BLOCK else _GAP)
        elif mark == m.GRID:
            self.tables += 1
            self._between(node, chr(verdict & _MARK_BITS or m.GRID), chr(m.TABLE_END))
        elif mark == m.HEADING:
            self._end_paragraph()
            start = len(self.blocks)
            self._between(node, chr(mark) + tag[1], chr(m.PARAGRAPH))
            self.titles.append(Heading(node, start, len(self.blocks)))
        elif mark in (m.ITEM, m.INDENTED):
            self._between(node, chr(mark), chr(m.PARAGRAPH))
        elif mark == m.CELL:
            self._between(node, _cell_mark(get("colspan"), get("rowspan")), "")
        elif mark == m.ROW:
            is_counted = tag == "tr" and "mw-empty-elt" not in (get("class") or "")
            self._between(node, chr(mark) + chr(m.COUNTED) * is_counted, chr(mark))
        elif tag in ("thead", "tbody", "tfoot"):
            self._between(node, chr(m.ROW) + chr(m.GROUP), "")
        elif tag == "sup":
            self._power(node)
        else:
            (Walk.inline if tag == "a" else READERS.get(tag, Walk.inline))(self, node)

    def _is_left_out(self, node: LexborNode, attributes: Attributes, verdict: int) -> bool:
        if verdict & CITATION:
            # An entry of a bibliography stays.
            return not (self._starts_item() and not "".join(self._words).strip(f" {_GAP}"))
        if verdict & FLOATS:
            # A table that the author typed stays wherever it stands.
            is_typed = node.tag == "table" and "about" not in attributes
            return not (is_typed or node.css_first(".wikitable, blockquote"))
        # A box whose end tag is missing holds the rest of the page.
        return not node.css_first("section > h2, section > .mw-heading2")

    def _starts_item(self) -> bool:
        return bool(self.blocks) and self.blocks[-1].text in (chr(m.ITEM), chr(m.INDENTED))

    def _between(self, node: LexborNode, opening: str, closing: str) -> None:
        self._end_paragraph()
        self.blocks.append(Block(Form.ROW, opening))
        self.block(node)
        self.blocks.append(Block(Form.ROW, closing))

    def _power(self, node: LexborNode) -> None:
        """Without a sign, ten to the third would read as 103."""
        if self._words and self._words[-1][-1:].isdigit() and node.text().lstrip("-−+")[:1].isdigit():
            self._add("^")
        self.inline(node)

    def _wiki_formula(self, node: LexborNode) -> None:
        """As it was typed if Parsoid tells, or else as hidden MathML or an image's text spells it."""
        if typed := _SOURCE.search(node.attributes.get("data-mw") or ""):
            with suppress(ValueError):
                if tex := json.loads(typed[1]).strip():
                    self._add(f"${tex}$")
                return
        source = node.css_first("annotation")
        image = node.css_first("img[alt]")
        tex = (source.text() if source else (image.attributes["alt"] or "") if image else node.text()).strip()
        styled = _TEX_STYLE.fullmatch(tex)
        if tex := (styled[1] if styled else tex).strip("$ "):
            self._add(f"${tex}$")
