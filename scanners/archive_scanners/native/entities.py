"""Character references, as XML and HTML write them."""

from html.entities import html5

import numpy as np

from archive_scanners.native import Bytes, Text, routine, table
from archive_scanners.native.chars import (
    HASH,
    REPLACEMENT,
    SEMICOLON,
    hash_bytes,
    hash_word,
    hex_value,
    is_digit,
    is_letter,
    peek,
    put_code,
    search_sorted,
)

LONGEST_NAME = 32


def _entities() -> list[tuple[int, str]]:
    return sorted((hash_word(name[:-1]), text) for name, text in html5.items() if name.endswith(";"))


NAMES = table(lambda: np.array([name for name, _ in _entities()], np.int64))
#: Two code points per name; the second is mostly 0.
CODES = table(lambda: np.array([[*map(ord, text), 0][:2] for _, text in _entities()], np.int32))


@routine
def read_numeric(text: Text, at: int) -> tuple[int, int]:
    """The code point of `&#...;` at a position and the position after it, else -1 and `at`."""
    if peek(text, at + 1) != HASH:
        return -1, at
    base = 16 if peek(text, at + 2) in b"xX" else 10
    first = end = at + (3 if base == 16 else 2)
    code = 0
    while end < first + 12 and 0 <= hex_value(peek(text, end)) < base:
        code = code * base + hex_value(text[end])
        end += 1
    if end == first or peek(text, end) != SEMICOLON:
        return -1, at
    is_character = code in (9, 10, 13) or 32 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF
    return code if is_character else REPLACEMENT, end + 1


@routine
def decode_entity(text: Text, at: int, out: Bytes, size: int) -> tuple[int, int]:
    """Decodes the HTML reference at `text[at]` to `out[size]`, and returns both new positions.

    They do not move if there is none. As in MediaWiki, a reference needs its semicolon.
    """
    code, end = read_numeric(text, at)
    if code >= 0:
        return end, put_code(out, size, code)
    end = at + 1
    while end < at + LONGEST_NAME and (is_letter(peek(text, end)) or is_digit(peek(text, end))):
        end += 1
    found = search_sorted(NAMES, hash_bytes(1, text, at + 1, end)) if peek(text, end) == SEMICOLON else -1
    if found < 0:
        return at, size
    size = put_code(out, size, CODES[2 * found])
    return end + 1, put_code(out, size, CODES[2 * found + 1]) if CODES[2 * found + 1] else size
