"""Wikitext after preprocessing: control characters, which a dump cannot hold, mark its structure.

A construct starts with its mark and a FILL, and ends with CLOSE and maybe more FILL. Beside the text
runs `jump`. At a construct's mark it gives the first ARGUMENT or the CLOSE, at each ARGUMENT the
next one or the CLOSE, and one place after the mark the end of the whole construct.
"""

from typing import NamedTuple

from archive_scanners.native import Bytes, Ints, Ints32, new_bytes, new_ints, new_ints32, routine

#: Where a tag stood. It shows nothing, but a link or title cannot run across it.
BREAK = 1
#: Content that is parsed apart: an ASIDE such as <ref> is not running text, and a BLOCK such as <poem> is.
ASIDE, BLOCK = 2, 3
TEMPLATE, PARAMETER, ARGUMENT, CLOSE = 4, 5, 6, 7
FILL = 8
#: Once templates are expanded: where one was dropped.
GAP = 11

STACK_FIELDS = 4
SEARCHES = 64
#: The most that a literal grows: "|" becomes "&#124;".
LITERAL_GROWTH = 6


class Markup(NamedTuple):
    text: Bytes
    jump: Ints32
    stack: Ints32
    #: Per kind of closing tag, where the last search found one, so that no byte is searched twice.
    searches: Ints
    #: Whether the content of <nowiki>, code and formulas is kept, escaped so that it is no markup.
    literals: int


def new_markup(longest_page: int, literals: bool = False) -> Markup:
    size = longest_page * (LITERAL_GROWTH if literals else 1) + 8
    stack = new_ints32((longest_page + 8) * STACK_FIELDS)
    return Markup(new_bytes(size), new_ints32(size), stack, new_ints(SEARCHES), literals)


@routine
def opens(byte: int) -> bool:
    return ASIDE <= byte <= PARAMETER


@routine
def end_of(jump: Ints32, mark: int) -> int:
    return jump[mark + 1]
