"""The first pass: markup that may stand anywhere in a line."""

import numpy as np

from archive_scanners.mediawiki.prefixes import TitleRules
from archive_scanners.mediawiki.text import marks as t
from archive_scanners.mediawiki.text.brackets import SHOWN, close_bracket, open_bracket
from archive_scanners.mediawiki.text.html import read_tag
from archive_scanners.mediawiki.wikitext.marks import BREAK, GAP
from archive_scanners.native import Bytes, Ints, Ints32, Text, copy, find_byte, part, routine, table
from archive_scanners.native import chars as c

LONGEST_NAME = 80
IS_PLAIN = table(lambda: np.array([byte >= 32 and byte not in b"[]{}<'_" for byte in range(256)], np.uint8))


@routine
def _settle_quotes(line: Bytes) -> None:
    """Where neither bold nor italics pair up, MediaWiki reads one `'''` as an apostrophe and italics."""
    bold = italic = 0
    best, best_rank = 0, 0
    for at in range(len(line)):
        mark = line[at]
        italic += mark in (t.ITALIC, t.BOLD_ITALIC)
        bold += mark in (t.BOLD, t.BOLD_ITALIC)
        if mark == t.BOLD:
            # It prefers the first after a word of one letter, then after a longer word, then after a space.
            rank = 1 if c.peek(line, at - 1) == c.SPACE else 3 if c.peek(line, at - 2) == c.SPACE else 2
            if rank > best_rank:
                best, best_rank = at, rank
    if bold & italic & 1 and best_rank:
        line[best] = c.APOSTROPHE


@routine
def _after_magic_word(text: Text, at: int) -> int:
    """The position after a word like `__NOTOC__`, in any language, else `at`. `__init__` is none."""
    end, has_lower_case = at + 2, False
    while end < at + LONGEST_NAME and not c.starts(text, end, b"__"):
        byte = c.peek(text, end)
        if not (c.is_letter(byte) or byte >= 0x80 or byte == c.UNDERSCORE):
            return at
        has_lower_case |= 97 <= byte <= 122
        end += 1
    if has_lower_case and not (
        c.starts_caseless(text, end - 3, b"toc") or c.starts_caseless(text, at, b"__no")
    ):
        return at
    return end + 2 if at + 2 < end < at + LONGEST_NAME else at


@routine
def _after_template_name(text: Text, at: int) -> int:
    """Passes over the name of a template that was never closed, where a pipe shows it to be one."""
    end = at
    while end < min(len(text), at + LONGEST_NAME) and text[end] not in b"|\n{}[<.,":
        end += 1
    if c.peek(text, end) == c.PIPE:
        return end + 1
    return end if c.starts(text, end, b"\n|") or c.starts(text, end, b"\n |") else at


@routine
def _read_run(text: Text, at: int, out: Bytes, size: int) -> tuple[int, int]:
    """Reads a run of apostrophes, braces or underscores, and returns both new positions."""
    byte, end = text[at], at + 1
    while c.peek(text, end) == byte:
        end += 1
    count = end - at
    if count > 1 and byte == c.APOSTROPHE:
        markup = 3 if count == 4 else min(count, 5)
        mark = t.ITALIC if markup == 2 else t.BOLD if markup == 3 else t.BOLD_ITALIC
        return end, c.put(out, copy(out, size, text, at, end - markup), mark)
    if count > 1 and byte != c.UNDERSCORE:
        return _after_template_name(text, end) if byte == c.OPEN_BRACE else end, c.put(out, size, GAP)
    after = _after_magic_word(text, at) if count == 2 else at
    return (after, c.put(out, size, GAP)) if after > at else (end, copy(out, size, text, at, end))


@routine
def mark_inline(text: Text, rules: TitleRules, out: Bytes, stack: Ints32, searched: Ints) -> int:
    """Writes a page with marks in place of its inline markup, and returns the size. It never grows."""
    at = size = depth = line = searched[0] = 0
    while at <= len(text):
        while at < len(text) and IS_PLAIN[text[at]]:
            out[size] = text[at]
            at, size = at + 1, size + 1
        byte = text[at] if at < len(text) else c.NEWLINE
        if byte == c.OPEN_BRACKET:
            at, size, depth = open_bracket(text, at, rules, out, size, stack, depth)
        elif byte == c.CLOSE_BRACKET:
            at, size, depth = close_bracket(text, at, out, size, stack, depth)
            line = min(line, size)
        elif byte == c.LESS:
            at, size = read_tag(text, at, out, size, searched)
        elif byte > c.SPACE:
            at, size = _read_run(text, at, out, size)
        elif byte == c.NEWLINE:
            if find_byte(out, t.BOLD, line, size) < size:
                _settle_quotes(part(out, line, size))
            # Single brackets end with their line, and links at the latest with their section.
            while depth and (stack[depth - 1] < SHOWN or c.starts(text, at, b"\n==")):
                depth -= 1
            at, size = at + 1, c.put(out, size, byte)
            line = size
        else:
            at, size = at + 1, c.put(out, size, byte if byte in (BREAK, GAP) else c.SPACE)
    return size
