"""What an element's attributes say of it: whether it is article text, or a box, notice or hidden part."""

import numpy as np

from archive_scanners.mediawiki import marks as m
from archive_scanners.native import Text, find_byte, part, routine, table
from archive_scanners.native import chars as c

#: An element of any kind is left out if it is UNSEEN or an ASIDE. The other signs count for blocks alone,
#: as a span that is wrongly dropped breaks its sentence.
UNSEEN, ASIDE, BOX, AUXILIARY, CONTENT, PRESENTATION, CITATION, WORK = (1 << bit for bit in range(8))
FLOATS, RIGHT, CLEARS, ABSOLUTE, FIXED_WIDTH, BORDER, PANEL = (1 << bit for bit in range(8, 15))
#: Any other cell that is left out still takes up its column.
TAKES_NO_ROOM = 1 << 15

#: By attribute, its whole words.
WORDS = {
    "class": {
        UNSEEN: "citation-comment error geo-inline-hidden",
        ASIDE: "ambox gallery hatnote infobox metadata navbox noprint reference references sidebar "
        "thumb toc vertical-navbox",
        AUXILIARY: "article-status asbox bandeau-portail catlinks cmbox dablink dmbox fmbox imbox mbox "
        "messagebox navigation navigation-not-searchable nomobile notice ombox rellink routebox searchaux "
        "side-box sisterproject stub tmbox",
        CONTENT: "sortable wikitable",
        CITATION: "citation",
        WORK: "book journal news web",
        CITATION | WORK: "ouvrage",
        PANEL: "toccolours",
        FLOATS: "floatleft tleft",
        FLOATS | RIGHT: "floatright tright",
    },
    "role": {AUXILIARY: "alert complementary navigation note search", PRESENTATION: "presentation"},
    "id": {AUXILIARY: "toc"},
    "align": {FLOATS | RIGHT: "right"},
}
#: The optimiser takes a hash to be positive, so only its lower half can be compared with a constant.
HALF = 2**32 - 1
CLASS, ROLE, ID, ALIGN, STYLE, WIDTH = (c.hash_word(name) & HALF for name in (*WORDS, "style", "width"))
#: In pixels: what is narrower is an icon or an initial, and what is wider leaves no room for text beside it.
NARROWEST, WIDEST = 100, 500
PIXELS_PER_EM = 16


def _sorted_words() -> np.ndarray:
    return np.array(
        sorted(
            (c.hash_word(word, c.hash_word(attribute) & HALF), signs)
            for attribute, rows in WORDS.items()
            for signs, row in rows.items()
            for word in row.split()
        )
    )


KEYS = table(lambda: _sorted_words()[:, 0])
SIGNS = table(lambda: _sorted_words()[:, 1])


@routine
def _hash_lower(state: int, word: Text) -> int:
    for at in range(len(word)):
        state = c.mix(state, word[at] | 32)
    return state


@routine
def _family(word: Text) -> int:
    """The signs of a name such as `infobox_v2` or `quotebox`."""
    for at in range(len(word) - 4):
        if word[at] | 32 in b"inqtz":
            if (
                c.starts_caseless(word, at, b"infobox")
                or c.starts_caseless(word, at, b"navbox")
                or c.starts_caseless(word, at, b"taxobox")
            ):
                return BOX
            if c.starts_caseless(word, at, b"quote") or c.starts_caseless(word, at, b"zitat"):
                return CONTENT
    if c.starts_caseless(word, 0, b"sidebar"):
        return BOX
    return CONTENT if c.starts_caseless(word, 0, b"cita") else 0


@routine
def _word_signs(attribute: int, value: Text, is_block: bool) -> int:
    at = signs = 0
    while at < len(value):
        end = at
        while end < len(value) and value[end] > c.SPACE:
            end += 1
        word, at = part(value, at, end), end + 1
        found = c.search_sorted(KEYS, _hash_lower(attribute, word))
        signs |= SIGNS[found] if found >= 0 else _family(word) if is_block else 0
    return signs


@routine
def _width_signs(value: Text) -> int:
    at = width = 0
    while c.is_digit(c.peek(value, at)) and width <= WIDEST:
        at, width = at + 1, width * 10 + value[at] - c.ZERO
    if c.find(value, b"em", at, len(value)) < len(value):
        width *= PIXELS_PER_EM
    return FIXED_WIDTH if NARROWEST <= width <= WIDEST and c.PERCENT not in value else 0


@routine
def _declaration_signs(name: Text, value: Text) -> int:
    if c.starts_caseless(name, 0, b"display"):
        return UNSEEN | TAKES_NO_ROOM if c.starts_caseless(value, 0, b"none") else 0
    if c.starts_caseless(name, 0, b"visibility"):
        return UNSEEN if c.starts_caseless(value, 0, b"hidden") else 0
    if c.starts_caseless(name, 0, b"float"):
        if c.starts_caseless(value, 0, b"right"):
            return FLOATS | RIGHT
        return FLOATS if c.starts_caseless(value, 0, b"left") else 0
    if c.starts_caseless(name, 0, b"position"):
        return ABSOLUTE if c.starts_caseless(value, 0, b"absolute") else 0
    if c.starts_caseless(name, 0, b"clear"):
        return CLEARS if c.starts_caseless(value, 0, b"both") else 0
    if c.starts_caseless(name, 0, b"width"):
        return _width_signs(value)
    return BORDER if c.starts_caseless(name, 0, b"border") else 0


@routine
def _style_signs(style: Text) -> int:
    at = signs = 0
    while at < len(style):
        end = find_byte(style, c.SEMICOLON, at, len(style))
        colon = find_byte(style, c.COLON, at, end)
        if colon < end:
            name = part(style, c.skip_space(style, at, colon), colon)
            signs |= _declaration_signs(name, part(style, c.skip_space(style, colon + 1, end), end))
        at = end + 1
    return signs


@routine
def signs_of(attributes: Text, is_block: bool) -> int:
    size, signs, at = len(attributes), 0, 0
    equals = find_byte(attributes, c.EQUALS, 0, size)
    while equals < size:
        start = name_end = c.trim_space(attributes, at, equals)
        while start > at and (c.is_letter(attributes[start - 1]) or attributes[start - 1] == c.HYPHEN):
            start -= 1
        name = _hash_lower(1, part(attributes, start, name_end)) & HALF
        start = at = c.skip_space(attributes, equals + 1, size)
        if c.peek(attributes, at) in b"\"'":
            start, at = at + 1, find_byte(attributes, attributes[at], at + 1, size)
        else:
            while at < size and attributes[at] > c.SPACE:
                at += 1
        value = part(attributes, start, at)
        if name == STYLE:
            signs |= _style_signs(value)
        elif name == CLASS or (is_block and name in (ROLE, ID, ALIGN)):
            signs |= _word_signs(name, value, is_block)
        elif name == WIDTH:
            signs |= _width_signs(value)
        equals = find_byte(attributes, c.EQUALS, at, size)
    return signs


@routine
def is_left_out(signs: int, is_block: bool) -> bool:
    if signs & (UNSEEN | ASIDE):
        return True
    if not is_block or signs & BOX:
        return is_block
    is_aside = signs & (AUXILIARY | ABSOLUTE) or (signs & PANEL and signs & (FLOATS | CLEARS))
    return is_aside != 0 and not signs & CONTENT


@routine
def floats_aside(signs: int) -> bool:
    """Whether a block has the shape of an infobox. Columns float too, but to the left and with no border."""
    return signs & (FLOATS | FIXED_WIDTH | CONTENT) == FLOATS | FIXED_WIDTH and signs & (RIGHT | BORDER) != 0


@routine
def table_mark(signs: int) -> int:
    return m.BOX if is_left_out(signs, True) else m.LAYOUT if signs & PRESENTATION else m.GRID
