"""What each character is to the tokeniser, and its folded form: without case or accents."""

import unicodedata
from functools import cache

import numpy as np

from archive_scanners.native import (
    Bytes,
    Text,
    copy,
    routine,
    table,
)
from archive_scanners.native import chars as c

#: An UNSPACED character belongs to a script that does not mark where words end.
SEPARATOR, LETTER, UNSPACED, IGNORED = range(4)
#: No letters lie beyond this.
LIMIT = 0x32400

# Marks that are accents or optional vowels. Those of Indic scripts are letters, and stay.
_ACCENTS = (
    *((0x300, 0x36F), (0x483, 0x489), (0x591, 0x5C7), (0x610, 0x61A), (0x64B, 0x65F), (0x670, 0x670)),
    *((0x6D6, 0x6ED), (0x1AB0, 0x1AFF), (0x1DC0, 0x1DFF), (0x20D0, 0x20FF), (0xFE00, 0xFE2F)),
)
# The soft hyphen, the Arabic stretch, joiners and direction marks.
_INVISIBLE = "\u00ad\u0640\u200c\u200d\u200e\u200f\u2060\ufeff"
# Thai and Lao, Myanmar, Khmer, kana, Han, and Hangul, whose words carry their particles.
UNSPACED_RANGES = (
    *(
        (0xE01, 0xEFF),
        (0x1000, 0x109F),
        (0x1780, 0x17FF),
        (0x3005, 0x3007),
        (0x3041, 0x31FF),
        (0x3400, 0x9FFF),
    ),
    *((0xAC00, 0xD7A3), (0xF900, 0xFAFF), (0xFF66, 0xFF9F), (0x20000, LIMIT)),
)
# Letters that readers take for accented ones, though Unicode does not decompose them.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ŧ": "t", "ı": "i", "æ": "ae", "œ": "oe"}
)


#: Marks a character of which folding removes more than the case.
_ACCENTED = 1 << 8


def _within(character: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= ord(character) <= high for low, high in ranges)


def _is_ignored(character: str) -> bool:
    return character in _INVISIBLE or (
        unicodedata.category(character)[0] == "M" and _within(character, _ACCENTS)
    )


def _describe(character: str) -> tuple[int, str]:
    category = unicodedata.category(character)
    if _is_ignored(character):
        return IGNORED, character
    if category[0] not in "LMN":
        return SEPARATOR, character
    if category != "Nd" and _within(character, UNSPACED_RANGES):
        composed = unicodedata.normalize("NFKC", character)
        return UNSPACED, composed if len(composed) == 1 else character
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold()).translate(
        _PLAIN
    )
    folded = "".join(
        each for each in parts if unicodedata.category(each)[0] in "LMN" and not _is_ignored(each)
    )
    return (LETTER, folded) if folded else (IGNORED, character)


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    entries, spellings = np.empty(LIMIT, np.int32), bytearray()
    for code in range(LIMIT):
        kind, folded = _describe(chr(code))
        spelling = b"" if folded == chr(code) else folded.encode()
        is_lost = kind == LETTER and bool(spelling) and folded != chr(code).lower()[0]
        is_accent = kind == IGNORED and chr(code) not in _INVISIBLE
        entries[code] = kind | len(spelling) << 2 | (is_lost or is_accent) * _ACCENTED | len(spellings) << 9
        spellings += spelling
    return entries, np.frombuffer(spellings, np.uint8)


#: Per code point: its kind, _ACCENTED, and the length and start in _FOLDED of a folded form that differs.
_ENTRIES = table(lambda: _tables()[0])
_FOLDED = table(lambda: _tables()[1])
#: No character's folded form is more than this many times as long as it is.
GROWTH = 11


@routine
def kind_of(code: int) -> int:
    return _ENTRIES[code] & 3 if code < LIMIT else SEPARATOR


@routine
def put_folded(code: int, text: Text, start: int, end: int, out: Bytes, size: int) -> int:
    """Writes the folded form of the character `code`, which is `text[start:end]`."""
    if code < 0x80:
        return c.put(out, size, c.lower_code(code))
    entry = _ENTRIES[code] if code < LIMIT else 0
    length = entry >> 2 & 63
    if length:
        return copy(out, size, _FOLDED, entry >> 9, (entry >> 9) + length)
    return copy(out, size, text, start, end)


@routine
def loses_accent(code: int) -> int:
    """Not 0 if folding removes more than the case of this character, which must lie below LIMIT."""
    return _ENTRIES[code] & _ACCENTED


@routine
def put_unspaced(text: Text, at: int, out: Bytes, size: int) -> tuple[int, int]:
    """Writes one character, and joins a kana to a voicing mark written after it."""
    code, after = c.read_code(text, at)
    end = put_folded(code, text, at, after, out, size)
    while after < len(text):
        mark, beyond = c.read_code(text, after)
        base, _ = c.read_code(out, size)
        if mark in (0x3099, 0x309A, 0xFF9E, 0xFF9F) and 0x3041 <= base <= 0x30FA:
            voiced = base + 0x4E if base in (0x3046, 0x30A6) else base + 1 + (mark in (0x309A, 0xFF9F))
            end = c.put_code(out, size, voiced)
        elif kind_of(mark) != IGNORED:
            break
        after = beyond
    return after, end


@routine
def kind_at(text: Text, at: int) -> int:
    return kind_of(c.read_code(text, at)[0]) if at < len(text) else SEPARATOR


@routine
def is_han(code: int) -> bool:
    return 0x3400 <= code <= 0x9FFF or 0xF900 <= code <= 0xFAFF or code >= 0x20000
