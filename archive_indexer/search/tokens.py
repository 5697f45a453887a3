"""The one tokeniser, for pages, queries and snippets.

A token is a run of letters, digits and marks, without case or accents. In a script without spaces it is
each pair of neighbouring characters. One that borders on a word of another script is also a token by itself,
since that is all that a query such as 2020年 has of its run.

What folding removes is kept as the token's spelling: its accents, or the symbols of C++, C# and .NET. Extra
tokens, which end in EXTRA and take no position of their own, stand for a word without its inner punctuation
(nodejs-), and for the Han character that ends a run, which is the start of no pair.
"""

import re
import threading
import unicodedata
from array import array
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    copy,
    kernel,
    new_ints,
    new_ints32,
    part,
    pinned,
    routine,
    table,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

#: An UNSPACED character belongs to a script that does not mark where words end.
SEPARATOR, LETTER, UNSPACED, IGNORED = range(4)
#: No letters lie beyond this.
LIMIT = 0x32400
#: Sorts after every term that starts with what stands before it.
LAST_CHARACTER = "\U0010ffff"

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

_SIGN, _NEWLINE, _OTHER = range(3)


def _word_bytes() -> np.ndarray:
    forms = np.array([byte | 32 if chr(byte).isalnum() else _SIGN for byte in range(256)], np.uint8)
    # From U+2000 on, nearly all is punctuation or unspaced.
    forms[c.NEWLINE], forms[0x80:0xE2], forms[0xE2:] = _NEWLINE, range(0x80, 0xE2), _OTHER
    return forms


#: Per byte: one of those three kinds, or else the byte itself, with ASCII letters in lower case.
_WORD_BYTES = table(_word_bytes)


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


#: A longer token is cut at the first character beyond this many bytes.
LONGEST_TERM = 64
#: Positions skipped between lines, so that no phrase spans two.
LINE_GAP = 8

#: Ends the term of an extra token. No other term has punctuation.
EXTRA = c.HYPHEN
#: Words are joined up to this many bytes, and up to this many of them unless they are digits or initials.
LONGEST_JOINED, MOST_JOINED = 28, 3
#: A spelling is one of these, or else a hash of the word in lower case, from FIRST_ACCENTED to 255.
PLAIN, PLUSES, SHARP, DOTTED, FIRST_ACCENTED = range(5)
SYMBOLS = (PLUSES, SHARP, DOTTED)

# The fields of a token.
POSITION, START, END, IN_HEADING, SPELLING, IS_EXTRA, FIELDS = range(7)
# The fields of the cursor.
COUNT, NEXT_POSITION, HEADING, FIRST_OF_TEXT = range(4)


_SCRATCH_BYTES = 256 << 10
_threads = threading.local()


class Tokens(NamedTuple):
    terms: Strings
    #: In lower case, with accents and symbols. Empty where the spelling is PLAIN.
    spelled: Strings
    hashes: Ints
    fields: Ints32
    #: Per text: the number of tokens up to its end.
    ends: Ints


@routine
def _emit(out: Tokens, cursor: Ints, size: int, start: int, end: int) -> None:
    """Ends the token whose term was written up to `size`."""
    token = cursor[COUNT]
    out.terms.offsets[token + 1] = size
    out.hashes[token] = c.hash_bytes(1, out.terms.data, out.terms.offsets[token], size)
    out.spelled.offsets[token + 1] = out.spelled.offsets[token]
    fields = part(out.fields, token * FIELDS, (token + 1) * FIELDS)
    fields[POSITION], fields[START], fields[END] = cursor[NEXT_POSITION], start, end
    fields[IN_HEADING], fields[SPELLING], fields[IS_EXTRA] = cursor[HEADING], PLAIN, 0
    cursor[COUNT] += 1
    cursor[NEXT_POSITION] += 1


@routine
def _emit_extra(out: Tokens, cursor: Ints, size: int, start: int, end: int) -> None:
    """It shares the last position that was taken."""
    cursor[NEXT_POSITION] -= 1
    _emit(out, cursor, c.put(out.terms.data, size, EXTRA), start, end)
    out.fields[(cursor[COUNT] - 1) * FIELDS + IS_EXTRA] = 1


@routine
def _word(text: Text, start: int, out: Tokens, cursor: Ints) -> int:
    data, at, accents = out.terms.data, start, 0
    size = out.terms.offsets[cursor[COUNT]]
    limit = size + LONGEST_TERM
    while at < len(text):
        byte = text[at]
        if byte < 0x80:
            if not (c.is_letter(byte) or c.is_digit(byte)):
                break
            data[size] = byte | 32
            size, at = size + (size < limit), at + 1
            continue
        code, after = c.read_code(text, at)
        kind = kind_of(code)
        if kind == LETTER and size < limit:
            size = put_folded(code, text, at, after, data, size)
        elif kind in (SEPARATOR, UNSPACED):
            break
        at, accents = after, accents | _ENTRIES[code] & _ACCENTED
    _emit(out, cursor, size, start, at)
    symbol = _symbol(text, start, at)
    if (accents or symbol) and at - start <= LONGEST_TERM:
        _spell(text, start, at, symbol, out, cursor[COUNT] - 1)
    return at


@routine
def _symbol(text: Text, start: int, end: int) -> int:
    following = c.peek(text, end)
    if following in (c.PLUS, c.HASH) and c.is_letter(text[end - 1]):
        if c.starts(text, end, b"++") and not c.is_letter(c.peek(text, end + 2)):
            return PLUSES
        if following == c.HASH and kind_at(text, end + 1) != LETTER:
            return SHARP
    is_dotted = c.peek(text, start - 1) == c.DOT and c.is_letter(text[start])
    return DOTTED if is_dotted and (start == 1 or text[start - 2] in b" \n(\"'/") else PLAIN


@routine
def _spell(text: Text, at: int, end: int, symbol: int, out: Tokens, token: int) -> None:
    data, first = out.spelled.data, out.spelled.offsets[token]
    size = c.put(data, first, c.DOT) if symbol == DOTTED else first
    while at < end:
        code, at = c.read_code(text, at)
        if kind_of(code) == LETTER or _ENTRIES[code] & _ACCENTED:
            size = c.put_code(data, size, c.lower_code(code))
    if symbol in (PLUSES, SHARP):
        size = c.put_all(data, size, b"++" if symbol == PLUSES else b"#")
    out.spelled.offsets[token + 1] = size
    hashed = c.hash_bytes(1, data, first, size) >> 16 & 0xFFFFFF
    out.fields[token * FIELDS + SPELLING] = symbol or FIRST_ACCENTED + hashed % (256 - FIRST_ACCENTED)


@routine
def _joined_words(text: Text, start: int, out: Tokens, cursor: Ints) -> int:
    """A word, and any that only a sign divides from it, as in Node.js and 10,000."""
    first, following, end = cursor[COUNT], start, start
    while following >= 0:
        end = _word(text, following, out, cursor)
        following = _after_sign(text, following, end) if end < len(text) and text[end] > c.SPACE else -1
    words, low, high = cursor[COUNT] - first, out.terms.offsets[first], out.terms.offsets[cursor[COUNT]]
    if words > 1 and high - low <= LONGEST_JOINED:
        are_initials = end - start <= 3 * words
        if words <= MOST_JOINED or are_initials or c.is_digit(text[start]):
            _emit_extra(out, cursor, copy(out.terms.data, high, out.terms.data, low, high), start, end)
    return end


@routine
def _after_sign(text: Text, start: int, end: int) -> int:
    """Where the next word starts if it is joined to `text[start:end]`, else -1."""
    sign, after = c.read_code(text, end)
    if kind_at(text, after) != LETTER:
        return -1
    is_apostrophe = sign in (c.APOSTROPHE, 0x2019)
    if c.is_digit(text[end - 1]) and c.is_digit(text[after]):
        # Only thousands, since 3.5 is not 35.
        is_three = c.is_digit(c.peek(text, after + 1)) and c.is_digit(c.peek(text, after + 2))
        separates = is_apostrophe or sign in (c.COMMA, c.DOT, 0xA0, 0x2009, 0x202F)
        return (
            after
            if separates and is_three and end - start <= 3 and kind_at(text, after + 3) != LETTER
            else -1
        )
    if is_apostrophe:
        # An elided article, as in l'eau, is a word of its own, unlike the parts of don't and O'Neill.
        is_elided = (
            97 <= text[start] <= 122 and kind_at(text, after + 1) == kind_at(text, after + 2) == LETTER
        )
        return -1 if is_elided else after
    return after if sign in (0xB7, 0x2010, 0x2011) or (sign < 0x80 and sign in b"-._/&") else -1


@routine
def _put_unspaced(text: Text, at: int, out: Bytes, size: int) -> tuple[int, int]:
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
def _follows_word(text: Text, at: int, out: Tokens, cursor: Ints) -> bool:
    """With at most a space between."""
    last = (cursor[COUNT] - 1) * FIELDS
    if cursor[COUNT] == cursor[FIRST_OF_TEXT] or kind_at(text, out.fields[last + START]) != LETTER:
        return False
    return out.fields[last + END] == at - (text[at - 1] == c.SPACE)


@routine
def is_han(code: int) -> bool:
    return 0x3400 <= code <= 0x9FFF or 0xF900 <= code <= 0xFAFF or code >= 0x20000


@routine
def _pairs(text: Text, start: int, out: Tokens, cursor: Ints) -> int:
    data, first = out.terms.data, cursor[COUNT]
    at, size = _put_unspaced(text, start, data, out.terms.offsets[first])
    if _follows_word(text, start, out, cursor) and kind_at(text, at) == UNSPACED:
        _emit(out, cursor, size, start, at)
        cursor[NEXT_POSITION] -= 1
        size = copy(data, size, data, out.terms.offsets[first], size)
    while kind_at(text, at) == UNSPACED:
        after, end = _put_unspaced(text, at, data, size)
        _emit(out, cursor, end, start, after)
        start, at, size = at, after, copy(data, end, data, size, end)
    if cursor[COUNT] == first or kind_at(text, at + (c.peek(text, at) == c.SPACE)) == LETTER:
        _emit(out, cursor, size, start, at)
    else:
        # The last character takes a position too, as if the run went on.
        cursor[NEXT_POSITION] += 1
        if is_han(c.read_code(data, out.terms.offsets[cursor[COUNT]])[0]):
            _emit_extra(out, cursor, size, start, at)
    return at


@routine
def start_text(text: Text, cursor: Ints) -> None:
    cursor[NEXT_POSITION], cursor[HEADING], cursor[FIRST_OF_TEXT] = 0, c.starts(text, 0, b"##"), cursor[COUNT]


@routine
def read_on(text: Text, at: int, out: Tokens, cursor: Ints) -> int:
    """Reads one word or run with its tokens, or one character that is in neither."""
    code, after = c.read_code(text, at)
    kind = kind_of(code)
    if kind == LETTER:
        return _joined_words(text, at, out, cursor)
    if kind == UNSPACED:
        return _pairs(text, at, out, cursor)
    if code == c.NEWLINE and c.peek(text, after) != c.NEWLINE:
        cursor[NEXT_POSITION] += LINE_GAP
        cursor[HEADING] = c.starts(text, after, b"##")
    return after


@routine
def skip_signs(text: Text, at: int) -> int:
    """Passes over the ASCII characters for which `read_on` does nothing."""
    while at < len(text) and _WORD_BYTES[text[at]] == _SIGN:
        at += 1
    return at


@routine
def next_piece(text: Text, start: int) -> tuple[int, int]:
    """The end of the bytes that may make a word, or of others that are no signs, and a hash of them.

    The hash is 0 unless `read_on` reads them alike wherever they stand: they are joined to nothing, and
    have no symbol.
    """
    end, hashed = start, 1
    while end < len(text) and _WORD_BYTES[text[end]] > _OTHER:
        end, hashed = end + 1, c.mix(hashed, _WORD_BYTES[text[end]])
    if end == start:
        while c.peek(text, end + 1) >= 0x80:
            end += 1
        return end + 1, 0
    sign, after = max(0, c.peek(text, end)), _WORD_BYTES[max(0, c.peek(text, end + 1))]
    is_plain = (_WORD_BYTES[sign] == _SIGN) & (sign != c.PLUS) & (sign != c.HASH) & (after <= _NEWLINE)
    return end, hashed * (((sign <= c.SPACE) | is_plain) & (c.peek(text, start - 1) != c.DOT))


@kernel
def tokenise_into(texts: Strings, out: Tokens, cursor: Ints) -> int:
    cursor[COUNT] = 0
    for row in range(len(out.ends)):
        text, at = part(texts.data, texts.offsets[row], texts.offsets[row + 1]), 0
        start_text(text, cursor)
        while at < len(text):
            at = at + 1 if text[at] == c.SPACE else read_on(text, at, out, cursor)
        out.ends[row] = cursor[COUNT]
    return cursor[COUNT]


@kernel
def tokenise_on(text: Text, at: int, enough: int, out: Tokens, cursor: Ints) -> int:
    """Reads until `enough` is passed, and returns where to go on. `text` ends there, or may be cut."""
    if at == 0:
        start_text(text, cursor)
    cursor[COUNT] = cursor[FIRST_OF_TEXT] = 0
    while at < len(text):
        if text[at] == c.SPACE:
            at += 1
            continue
        if at >= enough and not (kind_at(text, at) == UNSPACED and _follows_word(text, at, out, cursor)):
            break
        first = cursor[COUNT]
        at = read_on(text, at, out, cursor)
        if enough < at == len(text) and cursor[COUNT] - first > 2:
            # The cut has ended this run, so its last tokens are read again with what follows.
            cursor[COUNT] -= 2
            cursor[NEXT_POSITION] = out.fields[cursor[COUNT] * FIELDS + POSITION]
            return out.fields[cursor[COUNT] * FIELDS + START]
    return at


@kernel
def fold_into(names: Strings, out: Strings) -> int:
    size = 0
    for row in range(len(names.offsets) - 1):
        name, first = part(names.data, names.offsets[row], names.offsets[row + 1]), size
        at, gap = 0, False
        while at < len(name):
            code, after = c.read_code(name, at)
            if code <= c.SPACE or code in (c.UNDERSCORE, 0xA0, 0x3000):
                gap = size > first
            elif kind_of(code) != IGNORED:
                size, gap = c.put(out.data, size, c.SPACE) if gap else size, False
                if kind_of(code) == UNSPACED:
                    after, size = _put_unspaced(name, at, out.data, size)
                else:
                    size = put_folded(code, name, at, after, out.data, size)
            at = after
        out.offsets[row + 1] = size
    return size


def new_tokens(text_bytes: int, texts: int) -> Tokens:
    return Tokens(
        new_strings(text_bytes, (GROWTH + 2) * text_bytes + 2 * LONGEST_TERM),
        new_strings(text_bytes, 2 * text_bytes),
        new_ints(text_bytes),
        new_ints32(text_bytes * FIELDS),
        new_ints(texts),
    )


def tokenise(texts: Strings) -> Tokens:
    out = new_tokens(texts.offsets[-1] - texts.offsets[0], len(texts.offsets) - 1)
    return _head(out, tokenise_into(texts, out, new_ints(4)))


def tokenise_in_pieces(text: Text, piece_bytes: int = 128 << 10) -> Iterator[Tokens]:
    """The tokens of one long text, which take up to 27 times its size. Each piece overwrites the last."""
    out, cursor, at = new_tokens(2 * piece_bytes + 4, 1), new_ints(4), 0
    while at < len(text):
        end = min(at + 2 * piece_bytes, len(text))
        while end < len(text) and text[end] & 0xC0 == 0x80:
            end += 1
        at = tokenise_on(text[:end], at, end if end == len(text) else at + piece_bytes, out, cursor)
        out.ends[0] = cursor[COUNT]
        yield _head(out, cursor[COUNT])


def _head(out: Tokens, count: int) -> Tokens:
    return Tokens(
        out.terms.head(count),
        out.spelled.head(count),
        out.hashes[:count],
        out.fields[: count * FIELDS],
        out.ends,
    )


class Listed(NamedTuple):
    term: str
    spelled: str
    position: int
    start: int
    end: int
    in_heading: int
    spelling: int
    is_extra: int


def scratch(text_bytes: int) -> Tokens:
    """Room for one text's tokens until this thread asks again, as making it anew would be slow."""
    if text_bytes > _SCRATCH_BYTES:
        return new_tokens(text_bytes, 1)
    if not hasattr(_threads, "scratch"):
        _threads.scratch = pinned(new_tokens(_SCRATCH_BYTES, 1))
    kept: Tokens = _threads.scratch
    return kept


def listed(text: str) -> list[Listed]:
    """The tokens of a few words that a person typed, one by one."""
    return listed_as_written(typed(text))


def listed_as_written(data: bytes) -> list[Listed]:
    """Without composing accents, so that each word is spelled as in a page that has these bytes."""
    out = scratch(len(data))
    count = tokenise_into(one_row(data), out, array("q", bytes(32)))
    fields = out.fields[: count * FIELDS].tolist()
    return [
        Listed(
            out.terms.row(row).decode(),
            out.spelled.row(row).decode(),
            *fields[row * FIELDS : (row + 1) * FIELDS],
        )
        for row in range(count)
    ]


def terms_with_places(data: bytes) -> list[tuple[bytes, int, int]]:
    """Only the term, start and end of each token of `listed_as_written`, for much less work."""
    out = scratch(len(data))
    count = tokenise_into(one_row(data), out, array("q", bytes(32)))
    fields, offsets = out.fields[: count * FIELDS].tolist(), out.terms.offsets[: count + 1].tolist()
    terms = bytes(out.terms.data[: offsets[-1]])
    places = zip(offsets, offsets[1:], fields[START::FIELDS], fields[END::FIELDS], strict=False)
    return [(terms[low:high], start, end) for low, high, start, end in places]


def field(tokens: Tokens, which: int) -> Any:
    return np.asarray(tokens.fields)[which::FIELDS]


def fold(names: Strings) -> Strings:
    """Whole names without case or accents, and with single spaces. Punctuation stays, so C++ is not C."""
    rows = len(names.offsets) - 1
    out = new_strings(rows, GROWTH * (names.offsets[-1] - names.offsets[0]))
    fold_into(names, out)
    return out.head(rows)


def typed(text: str) -> bytes:
    """Something that a person typed, on one line."""
    return unicodedata.normalize("NFC", re.sub(r"\s", " ", text)).encode(errors="replace")


def one_row(data: bytes) -> Strings:
    return Strings(memoryview(data), memoryview(array("q", (0, len(data)))))
