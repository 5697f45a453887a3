"""Finds the boxes in what a template made, which are no part of the article's text."""

import re

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.text import html, signs
from archive_scanners.mediawiki.wikitext.preprocessor import holds_no_wikitext
from archive_scanners.native import Bytes, Text, copy, find_byte, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

_ASIDE_TAG = re.compile(rb"<(?:ref|references|infobox|indicator|mapframe)[\s/>]", re.IGNORECASE)
#: A class that leaves a table out. With it, no table's start grows more than GROWTH times.
LEFT_OUT, GROWTH = b" class=infobox ", 4
#: In place of a position: what follows depends on the later passes.
UNCLEAR = -1
STARTS_MARKUP = c.byte_set(b"<{")
BOUNDS_TABLES = c.byte_set(b"<{}\n")
ENDS_ATTRIBUTES = c.byte_set(b"<>\n")


def holds_box(expanded: str | bytes) -> bool:
    """Whether wikitext has a navigation box, notice, hatnote, infobox, citation, footnote or map.

    Errors and hidden elements do not count. A table that floats as an infobox does counts, although
    rendering keeps it: there it may be one that the article's author typed.
    """
    text = expanded.encode(errors="replace") if isinstance(expanded, str) else expanded
    return bool(_ASIDE_TAG.search(text)) or find_box(text) < len(text)


def mark_infoboxes(results: Strings) -> Strings:
    """In what templates made, gives the tables that are boxes, or float as those do, the class LEFT_OUT.

    Boxes can be most of a page, so those with a clear end are also emptied, which spares the later passes.
    """
    out = new_strings(len(results.offsets) - 1, GROWTH * len(results.data))
    mark_results(results, out)
    return out


@routine
def _is_box(mark: int, attributes: Text) -> bool:
    is_block = mark in (m.BLOCK, m.GRID)
    found = signs.signs_of(attributes, is_block)
    return not found & signs.UNSEEN and (
        html.is_left_out(mark, found) or (is_block and signs.floats_aside(found))
    )


@kernel
def find_box(text: Text) -> int:
    at = 0
    while at < len(text):
        mark, start, end = 0, at, at
        if text[at] == c.LESS:
            word, start, end = html.tag_at(text, at)
            mark = html.MARKS[word] if word >= 0 else 0
        elif c.starts(text, at, b"{|"):
            mark, end = m.GRID, find_byte(text, c.NEWLINE, at, len(text))
        if end > start and _is_box(mark, part(text, start, end)):
            return at
        at = max(at + 1, end)
    return at


@routine
def _starts_line(text: Text, at: int) -> bool:
    while c.peek(text, at - 1) == c.SPACE:
        at -= 1
    return at == 0 or text[at - 1] == c.NEWLINE


@routine
def _after_sign(text: Text, at: int) -> int:
    """After the byte at a position, or after the element that starts there if it holds no wikitext."""
    if c.starts(text, at, b"{{") or c.starts(text, at, b"}}") or c.starts(text, at, b"<!--"):
        return UNCLEAR
    end = at + 1
    while text[at] == c.LESS and c.is_letter(c.peek(text, end)):
        end += 1
    name = part(text, at + 1, end)
    if not (len(name) and holds_no_wikitext(name)):
        return at + 1
    end = find_byte(text, c.GREATER, end, len(text))
    if end < len(text) and text[end - 1] == c.SLASH:
        return end
    end = c.find(text, b"</", end, len(text))
    while end < len(text) and not c.starts(text, end + 2, name):
        end = c.find(text, b"</", end + 2, len(text))
    return end + 2 if end < len(text) else UNCLEAR


@routine
def _starts_heading(text: Text, at: int) -> bool:
    if text[at] == c.LESS:
        return c.peek(text, at + 1) in b"hH" and c.is_digit(c.peek(text, at + 2))
    while text[at] in b"\n " and at + 1 < len(text) and text[at + 1] in b" =":
        at += 1
    return text[at] == c.EQUALS


@routine
def _table_end(text: Text, at: int) -> int:
    """Where the table that starts at a position ends, if each of its own is closed and it has no heading."""
    typed = tagged = 0
    is_typed = text[at] != c.LESS
    while 0 <= at < len(text) and not _starts_heading(text, at):
        end = at + 1
        if c.starts(text, at, b"{|") or c.starts(text, max(0, at - 1), b"|}"):
            opens = text[at] == c.OPEN_BRACE
            if not _starts_line(text, at if opens else at - 1) or c.peek(text, end) == c.CLOSE_BRACE:
                return UNCLEAR
            typed += 1 if opens else -1
        elif c.starts_caseless(text, at, b"<table") or c.starts_caseless(text, at, b"</table"):
            word, _, end = html.tag_at(text, at)
            if word < 0 or html.MARKS[word] != m.GRID or not c.starts(text, end, b">"):
                return UNCLEAR
            if text[end - 1] == c.SLASH:
                return UNCLEAR
            tagged, end = tagged + (-1 if text[at + 1] == c.SLASH else 1), end + 1
        else:
            end = _after_sign(text, at)
        if min(typed, tagged) < 0 or (typed if is_typed else tagged) == 0:
            return end if typed == tagged else UNCLEAR
        at = c.skip_to(text, end, BOUNDS_TABLES) if end >= 0 else end
    return UNCLEAR


@routine
def _attributes_start(text: Text, at: int) -> int:
    """Of a table that starts at a position, else that position."""
    if c.starts_caseless(text, at, b"<table") and c.is_space(c.peek(text, at + len(b"<table"))):
        return at + len(b"<table")
    return at + 2 if c.starts(text, at, b"{|") else at


@routine
def _mark_tables(text: Text, out: Bytes) -> int:
    """Returns the size. Once anything is unclear no box is emptied, so no byte is read many times."""
    copied = size = 0
    at, is_clear = c.skip_to(text, 0, STARTS_MARKUP), True
    while at < len(text):
        start, end = _attributes_start(text, at), at + 1
        if start > at:
            end = c.skip_to(text, start, ENDS_ATTRIBUTES)
            if _is_box(m.GRID, part(text, start, end)):
                size, copied = c.put_all(out, copy(out, size, text, copied, start), LEFT_OUT), start
                after = _table_end(text, at) if is_clear else UNCLEAR
                is_clear = after != UNCLEAR
                if is_clear:
                    size = c.put_all(out, size, b"></table>" if text[at] == c.LESS else b"\n|}")
                    copied = end = after
        elif is_clear:
            end = _after_sign(text, at)
            is_clear = end != UNCLEAR
        at = c.skip_to(text, max(at + 1, end), STARTS_MARKUP)
    return copy(out, size, text, copied, len(text))


@kernel
def mark_results(results: Strings, out: Strings) -> int:
    size = 0
    for row in range(len(results.offsets) - 1):
        result = part(results.data, results.offsets[row], results.offsets[row + 1])
        size = out.offsets[row + 1] = size + _mark_tables(result, part(out.data, size, len(out.data)))
    return size
