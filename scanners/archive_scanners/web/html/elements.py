"""What the HTML Standard's tree builder does with each element, in tables for kernels."""

import numpy as np

from archive_scanners.native import Text, routine, table
from archive_scanners.native.chars import hash_word, mix, search_sorted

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
A, H1, HTML, META, NOSCRIPT, P, SCRIPT, SVG, TITLE, TABLE_KIND = map(
    hash_word, ("a", "h1", "html", "meta", "noscript", "p", "script", "svg", "title", "table")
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
