"""HTML's syntax, for kernels.

The tables say what the HTML Standard's tree builder does with each element. The routines find where
tags, comments and raw text end, as its tokeniser does.
"""

import numpy as np

from archive_scanners.native import Text, find_byte, routine, table
from archive_scanners.native.chars import (
    APOSTROPHE,
    EQUALS,
    GREATER,
    LESS,
    QUOTE,
    SLASH,
    find,
    hash_word,
    mix,
    peek,
    search_sorted,
    starts,
    starts_caseless,
)

(VOID, BLOCK, SCOPE, WALL, TABLE, TABLE_PART, SIBLING, FORMATTING, OPAQUE, UNWANTED, FRAME, LINKING) = (
    1 << bit for bit in range(12)
)

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_TABLE_PARTS = "caption tbody td tfoot th thead tr"
_WALLS = (
    f"{_HEADINGS} {_TABLE_PARTS} applet article aside blockquote button center dd details dir dl dt fieldset "
    "figcaption figure footer form header hgroup li listing main marquee menu nav noscript object ol pre "
    "section select summary table template ul"
)
_MEMBERS = {
    # An `a` has content, but the next one ends it, so it never piles up.
    VOID: "a area base basefont bgsound br col embed frame hr html iframe image img input keygen link meta "
    "param source track wbr",
    # The end tag of an inline element does not reach past a block, nor that of a block past a scope, nor
    # a list item past a wall.
    BLOCK: f"{_WALLS} address div p",
    SCOPE: "applet button caption foreignobject marquee object select table td template th",
    WALL: _WALLS,
    TABLE: "table template",
    TABLE_PART: _TABLE_PARTS,
    # Ended by the next of their kind.
    SIBLING: f"{_HEADINGS} {_TABLE_PARTS} dd dt li p",
    FORMATTING: "b big code em font i nobr s small strike strong tt u",
    # Their content is not markup.
    OPAQUE: "iframe noembed script style textarea title",
    # Tags that hide markup from the parser or that it is slow on. Their content stays.
    UNWANTED: "body frameset head link noframes optgroup option plaintext xmp",
    FRAME: "frame iframe",
    # All that matters when no text is wanted.
    LINKING: "a area base frame html iframe meta template title",
}
#: Elements that end one another.
_SAME_AS = {"th": "td", "dt": "dd", "thead": "tbody", "tfoot": "tbody"} | dict.fromkeys(
    _HEADINGS.split(), "h1"
)


def _names() -> list[str]:
    return sorted({name for names in _MEMBERS.values() for name in names.split()}, key=hash_word)


def _keys() -> np.ndarray:
    return np.array([hash_word(name) for name in _names()], np.int64)


def _kinds() -> np.ndarray:
    return np.array([hash_word(_SAME_AS.get(name, name)) for name in _names()], np.int64)


def _traits() -> np.ndarray:
    members = {trait: names.split() for trait, names in _MEMBERS.items()}
    return np.array(
        [sum(trait for trait in members if name in members[trait]) for name in _names()], np.int64
    )


KEYS, KINDS, TRAITS = table(_keys), table(_kinds), table(_traits)
A, H1, HTML, META, NOSCRIPT, P, PRE, SCRIPT, SVG, TITLE, TABLE_KIND = map(
    hash_word, ("a", "h1", "html", "meta", "noscript", "p", "pre", "script", "svg", "title", "table")
)


@routine
def look_up(html: Text, start: int, end: int) -> tuple[int, int]:
    """The kind and the traits of the element with this name."""
    key = 1
    for at in range(start, end):
        key = mix(key, html[at] | 32)
    row = search_sorted(KEYS, key)
    if row < 0:
        return key, 0
    return KINDS[row], TRAITS[row]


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
