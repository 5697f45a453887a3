"""Finds where tags, comments and raw text end, as the HTML Standard's tokeniser does."""

from archive_scanners.native import Text, find_byte, routine
from archive_scanners.native.chars import (
    APOSTROPHE,
    EQUALS,
    GREATER,
    LESS,
    QUOTE,
    SLASH,
    find,
    peek,
    starts,
    starts_caseless,
)


@routine
def is_blank(byte: int) -> bool:
    return byte in b" \n\t\r\f"


@routine
def ends_name(byte: int) -> bool:
    return byte in b" >/\n\t\r\f"


@routine
def name_end(html: Text, at: int) -> int:
    while at < len(html) and not ends_name(html[at]):
        at += 1
    return at


@routine
def skip_blanks(html: Text, at: int) -> int:
    while at < len(html) and is_blank(html[at]):
        at += 1
    return at


@routine
def next_attribute(html: Text, at: int) -> int:
    """Where the next attribute starts, or else the tag's `>` or the end of the text."""
    while at < len(html) and (is_blank(html[at]) or html[at] == SLASH):
        at += 1
    return at


@routine
def attribute_end(html: Text, at: int) -> int:
    at += 1
    while at < len(html) and not ends_name(html[at]) and html[at] != EQUALS:
        at += 1
    equals = skip_blanks(html, at)
    if peek(html, equals) != EQUALS:
        return at
    at = skip_blanks(html, equals + 1)
    quote = peek(html, at)
    if quote in (QUOTE, APOSTROPHE):
        return min(find_byte(html, quote, at + 1, len(html)) + 1, len(html))
    while at < len(html) and not is_blank(html[at]) and html[at] != GREATER:
        at += 1
    return at


@routine
def tag_end(html: Text, at: int) -> tuple[int, bool]:
    """From the end of a tag's name: the position of its `>`, and whether that is part of `/>`."""
    while True:
        start = next_attribute(html, at)
        if start == len(html) or html[start] == GREATER:
            return start, start > at and html[start - 1] == SLASH
        at = attribute_end(html, start)


@routine
def comment_end(html: Text, at: int) -> int:
    """The position after the comment, doctype or processing instruction that starts here."""
    if not starts(html, at, b"<!--"):
        return find_byte(html, GREATER, at, len(html)) + 1
    end = find_byte(html, GREATER, at, len(html))
    while end < len(html) and not (starts(html, end - 2, b"--") or starts(html, end - 3, b"--!")):
        end = find_byte(html, GREATER, end + 1, len(html))
    return end + 1


@routine
def is_end_tag_of(html: Text, at: int, name: int, size: int) -> bool:
    """Whether the end tag here has the name that `html[name : name + size]` holds."""
    if not starts(html, at, b"</") or not ends_name(peek(html, at + 2 + size)):
        return False
    same = 0
    while same < size and html[at + 2 + same] | 32 == html[name + same] | 32:
        same += 1
    return same == size


@routine
def raw_text_end(html: Text, at: int, name: int, size: int) -> int:
    at = find_byte(html, LESS, at, len(html))
    while at < len(html) and not is_end_tag_of(html, at, name, size):
        at = find_byte(html, LESS, at + 1, len(html))
    return at


@routine
def script_end(html: Text, at: int, name: int) -> int:
    """Within `<!--`, a script may write another one, whose end tag is then not its own."""
    while True:
        end = raw_text_end(html, at, name, 6)
        comment = find(html, b"<!--", at, end)
        if end == len(html) or comment == end or not writes_script(html, comment, end):
            return end
        at = end + 1
        closing = find(html, b"-->", at, min(at + 4096, len(html)))
        if not starts(html, closing, b"-->"):
            return end
        at = closing


@routine
def writes_script(html: Text, at: int, end: int) -> bool:
    if find(html, b"-->", at, end) < end:
        return False
    while at < end and not starts_caseless(html, at, b"<script"):
        at = find_byte(html, LESS, at + 1, end)
    return at < end
