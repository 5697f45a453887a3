"""Internal links, images and external links. What is open lies on a stack, so nothing is searched for."""

from archive_scanners.mediawiki.prefixes import LANGUAGE, MAYBE_LANGUAGE, NO_PREFIX, TitleRules, read_prefix
from archive_scanners.mediawiki.site import CATEGORY, FILE
from archive_scanners.mediawiki.text import marks as t
from archive_scanners.mediawiki.wikitext.links import is_url
from archive_scanners.mediawiki.wikitext.marks import GAP
from archive_scanners.native import Bytes, Ints32, Text, find_byte, part, routine
from archive_scanners.native import chars as c

#: Stack entries. That of a link that shows nothing is the size of the output to go back to.
SHOWN, EXTERNAL, PLAIN = -1, -2, -3
LOWER_A = ord("a")
EXTENSIONS = b".jpg.jpeg.png.svg.gif.tif.tiff.webp.ogg.ogv.oga.webm.pdf.djvu.mid.wav.mp3.flac.xcf."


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
def _read_target(text: Text, start: int, rules: TitleRules) -> tuple[int, bool]:
    """For a target at `start`: where the link's words start, and whether it shows them."""
    end = start
    while end < len(text) and text[end] not in b"|[]\n":
        end += 1
    is_piped = c.peek(text, end) == c.PIPE
    has_colon = c.peek(text, start) == c.COLON
    meaning, after = read_prefix(text, start, end, rules)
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
    return end + 1 if is_piped and not c.starts(text, end, b"|]]") else start + has_colon, True


@routine
def open_bracket(
    text: Text, at: int, rules: TitleRules, out: Bytes, size: int, stack: Ints32, depth: int
) -> tuple[int, int, int]:
    """Reads the `[` at a position. Returns the new position, size of the output and depth of the stack."""
    is_double = c.peek(text, at + 1) == c.OPEN_BRACKET
    start = at + 1 + is_double
    while is_double and c.peek(text, start) == c.SPACE:
        start += 1
    if is_url(text, start):
        while (
            c.peek(text, start) > c.SPACE and text[start] not in b'[]<>"' and not c.starts(text, start, b"''")
        ):
            start += 1
        while c.peek(text, start) == c.SPACE:
            start += 1
        stack[depth] = SHOWN if is_double else EXTERNAL
        return start, c.put(out, size, GAP if c.peek(text, start) == c.CLOSE_BRACKET else t.LINK), depth + 1
    if not is_double or (c.peek(text, at + 2) == c.OPEN_BRACKET and c.peek(text, at + 3) != c.OPEN_BRACKET):
        stack[depth] = PLAIN
        return at + 1, c.put(out, size, c.OPEN_BRACKET), depth + 1
    start, is_shown = _read_target(text, start, rules)
    stack[depth] = SHOWN if is_shown else size
    return start, c.put(out, size, t.LINK), depth + 1


@routine
def close_bracket(
    text: Text, at: int, out: Bytes, size: int, stack: Ints32, depth: int
) -> tuple[int, int, int]:
    """As `open_bracket`, for a `]`."""
    is_double = c.peek(text, at + 1) == c.CLOSE_BRACKET
    if is_double and c.peek(text, at + 2) != c.CLOSE_BRACKET:
        # The pair belongs to the link around a single bracket that was never closed.
        while depth > 1 and stack[depth - 1] < SHOWN:
            depth -= 1
    top = stack[depth - 1] if depth else SHOWN
    if top == EXTERNAL or (top == PLAIN and (not is_double or depth > 1)):
        return at + 1, c.put(out, size, c.CLOSE_BRACKET if top == PLAIN else t.LINK), depth - 1
    if top >= 0 and (is_double or c.peek(text, at + 1) == c.NEWLINE):
        return at + 1 + is_double, c.put(out, top, GAP), depth - 1
    if is_double:
        size -= depth > 0 and out[size - 1] == c.PIPE  # `[[a|]]` shows its target.
        return at + 2, c.put(out, size, t.LINK), max(0, depth - 1)
    return at + 1, c.put(out, size, c.CLOSE_BRACKET), depth
