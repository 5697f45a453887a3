"""The first pass: links, images, quotes and other markup that may stand anywhere in a line.

Open brackets lie on a stack, so no closing one is searched for.
"""

from typing import NamedTuple

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.prefixes import LANGUAGE, MAYBE_LANGUAGE, NO_PREFIX, TitleRules, read_prefix
from archive_scanners.mediawiki.site import CATEGORY, FILE
from archive_scanners.mediawiki.text.html import Elements, read_tag, start_page
from archive_scanners.mediawiki.wikitext.annotations import value_start
from archive_scanners.mediawiki.wikitext.links import ends_address, is_url
from archive_scanners.native import Bytes, Ints32, Text, copy, find_byte, part, routine
from archive_scanners.native import chars as c

#: Stack entries. That of a link that shows nothing is the size of the output to go back to.
SHOWN, EXTERNAL, PLAIN = -1, -2, -3
LOWER_A = ord("a")
EXTENSIONS = b".jpg.jpeg.png.svg.gif.tif.tiff.webp.ogg.ogv.oga.webm.pdf.djvu.mid.wav.mp3.flac.xcf."

LONGEST_NAME, LONGEST_SWITCH = 80, 128
MAY_BE_MARKUP = c.byte_set(bytes(range(c.SPACE)) + b"[]{}<'_")
ENDS_TARGET, ENDS_PLAIN_TARGET = c.byte_set(b"|[]\n"), c.byte_set(b"|[]\n:")


class Dialect(NamedTuple):
    """What differs between wikis."""

    titles: TitleRules
    #: How likely `[[a::b]]` is to be an annotation.
    annotations: int


@routine
def _names_file(text: Text, start: int, end: int) -> bool:
    end = c.trim_space(text, start, end)
    dot = end - 1
    while dot > max(start, end - 5) and text[dot] != c.DOT:
        dot -= 1
    if dot <= start or text[dot] != c.DOT or find_byte(text, c.COLON, start, dot) == dot:
        return False
    for at in range(len(EXTENSIONS) - (end - dot)):
        if EXTENSIONS[at + end - dot] == c.DOT and c.starts_caseless(
            text, dot, part(EXTENSIONS, at, at + end - dot)
        ):
            return True
    return False


@routine
def _read_target(text: Text, start: int, wiki: Dialect) -> tuple[int, bool]:
    """For a target at `start`: where the link's words start, and whether it shows them."""
    end = c.skip_to(text, start, ENDS_TARGET)
    is_piped = c.peek(text, end) == c.PIPE
    has_colon = c.peek(text, start) == c.COLON
    meaning, after = read_prefix(text, start, end, wiki.titles)
    if not has_colon and (meaning == FILE or (meaning == NO_PREFIX and _names_file(text, start, end))):
        # Options are passed over here, so that they do not show even if the image is never closed.
        words = end if is_piped else after
        while c.peek(text, end) > c.SPACE and text[end] not in b"[]":
            words = end + 1 if text[end] == c.PIPE else words
            end += 1
        return words, False
    if meaning in (CATEGORY, LANGUAGE) or (
        meaning == MAYBE_LANGUAGE and not is_piped and text[start] >= LOWER_A
    ):
        close = end
        while close < len(text) and text[close] not in b"[]\n":
            close += 1
        return after, c.peek(text, close) != c.CLOSE_BRACKET
    if is_piped and not c.starts(text, end, b"|]]"):
        return end + 1, True
    value = value_start(part(text, start, end), wiki.annotations) if meaning == NO_PREFIX else 0
    return start + has_colon + value, True


@routine
def _open_bracket(
    text: Text, at: int, wiki: Dialect, out: Bytes, size: int, stack: Ints32, depth: int
) -> tuple[int, int, int]:
    """Reads the `[` at a position. Returns the new position, size of the output and depth of the stack."""
    is_double = c.peek(text, at + 1) == c.OPEN_BRACKET
    start = at + 1 + is_double
    while is_double and c.peek(text, start) == c.SPACE:
        start += 1
    end = c.skip_to(text, start, ENDS_PLAIN_TARGET) if is_double else start
    if end > start and c.peek(text, end) != c.COLON and text[start] != c.SLASH:
        # Most links have no colon, and so no scheme or prefix.
        is_piped = c.peek(text, end) == c.PIPE and not c.starts(text, end, b"|]]")
        stack[depth] = SHOWN
        return end + 1 if is_piped else start, c.put(out, size, m.LINK), depth + 1
    if is_url(text, start):
        while not ends_address(text, start):
            start += 1
        if c.peek(text, start) >= 0x80:
            start = c.read_code(text, start)[1]
        while c.peek(text, start) == c.SPACE:
            start += 1
        stack[depth] = SHOWN if is_double else EXTERNAL
        return start, c.put(out, size, m.GAP if c.peek(text, start) == c.CLOSE_BRACKET else m.LINK), depth + 1
    if not is_double or (c.peek(text, at + 2) == c.OPEN_BRACKET and c.peek(text, at + 3) != c.OPEN_BRACKET):
        stack[depth] = PLAIN
        return at + 1, c.put(out, size, c.OPEN_BRACKET), depth + 1
    start, is_shown = _read_target(text, start, wiki)
    stack[depth] = SHOWN if is_shown else size
    return start, c.put(out, size, m.LINK), depth + 1


@routine
def _close_bracket(
    text: Text, at: int, out: Bytes, size: int, stack: Ints32, depth: int
) -> tuple[int, int, int]:
    """As `_open_bracket`, for a `]`."""
    is_double = c.peek(text, at + 1) == c.CLOSE_BRACKET
    if is_double and c.peek(text, at + 2) != c.CLOSE_BRACKET:
        # The pair belongs to the link around a single bracket that was never closed.
        while depth > 1 and stack[depth - 1] < SHOWN:
            depth -= 1
    top = stack[depth - 1] if depth else SHOWN
    if top == EXTERNAL or (top == PLAIN and (not is_double or depth > 1)):
        return at + 1, c.put(out, size, c.CLOSE_BRACKET if top == PLAIN else m.LINK), depth - 1
    if top >= 0 and (is_double or c.peek(text, at + 1) == c.NEWLINE):
        return at + 1 + is_double, c.put(out, top, m.GAP), depth - 1
    if is_double:
        size -= depth > 0 and out[size - 1] == c.PIPE  # `[[a|]]` shows its target.
        return at + 2, c.put(out, size, m.LINK), max(0, depth - 1)
    return at + 1, c.put(out, size, c.CLOSE_BRACKET), depth


@routine
def _settle_quotes(line: Bytes) -> None:
    """Where neither bold nor italics pair up, MediaWiki reads one `'''` as an apostrophe and italics."""
    bold = italic = 0
    best, best_rank = 0, 0
    for at in range(len(line)):
        mark = line[at]
        italic += mark in (m.ITALIC, m.BOLD_ITALIC)
        bold += mark in (m.BOLD, m.BOLD_ITALIC)
        if mark == m.BOLD:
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
    while end < at + LONGEST_SWITCH and not c.starts(text, end, b"__"):
        byte = c.peek(text, end)
        if not (c.is_letter(byte) or byte >= 0x80 or byte == c.UNDERSCORE):
            return at
        has_lower_case |= 97 <= byte <= 122
        end += 1
    if has_lower_case and not (
        c.starts_caseless(text, end - 3, b"toc") or c.starts_caseless(text, at, b"__no")
    ):
        return at
    return end + 2 if at + 2 < end < at + LONGEST_SWITCH else at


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
        mark = m.ITALIC if markup == 2 else m.BOLD if markup == 3 else m.BOLD_ITALIC
        return end, c.put(out, copy(out, size, text, at, end - markup), mark)
    if count > 1 and byte != c.UNDERSCORE:
        return _after_template_name(text, end) if byte == c.OPEN_BRACE else end, c.put(out, size, m.GAP)
    after = _after_magic_word(text, at) if count == 2 else at
    return (after, c.put(out, size, m.GAP)) if after > at else (end, copy(out, size, text, at, end))


@routine
def mark_inline(text: Text, wiki: Dialect, out: Bytes, stack: Ints32, elements: Elements) -> int:
    """Writes a page with marks in place of its inline markup, and returns the size. It never grows."""
    at = size = depth = line = 0
    start_page(elements)
    while at <= len(text):
        start, at = at, c.skip_to(text, at, MAY_BE_MARKUP)
        size = c.put_stretch(out, size, text, start, at)
        byte = text[at] if at < len(text) else c.NEWLINE
        if byte == c.OPEN_BRACKET:
            at, size, depth = _open_bracket(text, at, wiki, out, size, stack, depth)
        elif byte == c.CLOSE_BRACKET:
            at, size, depth = _close_bracket(text, at, out, size, stack, depth)
            line = min(line, size)
        elif byte == c.LESS:
            at, size = read_tag(text, at, out, size, elements)
        elif byte > c.SPACE:
            at, size = _read_run(text, at, out, size)
        elif byte == c.NEWLINE:
            if find_byte(out, m.BOLD, line, size) < size:
                _settle_quotes(part(out, line, size))
            # Single brackets end with their line, and links at the latest with their section.
            while depth and (stack[depth - 1] < SHOWN or c.starts(text, at, b"\n==")):
                depth -= 1
            at, size = at + 1, c.put(out, size, byte)
            line = size
        else:
            at, size = at + 1, c.put(out, size, byte if byte in (m.BREAK, m.GAP) else c.SPACE)
    return size
