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
from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.characters import (
    GROWTH,
    IGNORED,
    LETTER,
    SEPARATOR,
    UNSPACED,
    is_han,
    kind_at,
    kind_of,
    loses_accent,
    put_folded,
    put_unspaced,
)
from archive_scanners.native import (
    VECTOR,
    Ints,
    Ints32,
    Text,
    bits_within,
    copy,
    kernel,
    lowest_bit,
    new_ints,
    new_ints32,
    part,
    pinned,
    routine,
    table,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

#: The bytes that words may be made of: all but ASCII signs and white space.
_IN_PIECE = table(lambda: np.array([byte >= 0x80 or chr(byte).isalnum() for byte in range(256)], np.uint8))

#: Sorts after every term that starts with what stands before it.
LAST_CHARACTER = "\U0010ffff"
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
        at, accents = after, accents | loses_accent(code)
    _emit(out, cursor, size, start, at)
    symbol = _symbol(text, start, at) if _may_have_symbol(text, start, at) else PLAIN
    if (accents or symbol) and at - start <= LONGEST_TERM:
        _spell(text, start, at, symbol, out, cursor[COUNT] - 1)
    return at


@routine
def _may_have_symbol(text: Text, start: int, end: int) -> bool:
    following = c.peek(text, end)
    return (following == c.PLUS) | (following == c.HASH) | (c.peek(text, start - 1) == c.DOT)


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
        if kind_of(code) == LETTER or loses_accent(code):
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
        following = _after_sign(text, following, end) if _may_be_joined(text, end) else -1
    words, low, high = cursor[COUNT] - first, out.terms.offsets[first], out.terms.offsets[cursor[COUNT]]
    if words > 1 and high - low <= LONGEST_JOINED:
        are_initials = end - start <= 3 * words
        if words <= MOST_JOINED or are_initials or c.is_digit(text[start]):
            _emit_extra(out, cursor, copy(out.terms.data, high, out.terms.data, low, high), start, end)
    return end


@routine
def _may_be_joined(text: Text, end: int) -> bool:
    """False of a word that ends before white space, or before an ASCII sign that no word follows."""
    sign, after = max(0, c.peek(text, end)), max(0, c.peek(text, end + 1))
    return (sign > c.SPACE) & (_IN_PIECE[sign] | _IN_PIECE[after] != 0)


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
def _follows_word(text: Text, at: int, out: Tokens, cursor: Ints) -> bool:
    """With at most a space between."""
    last = (cursor[COUNT] - 1) * FIELDS
    if cursor[COUNT] == cursor[FIRST_OF_TEXT] or kind_at(text, out.fields[last + START]) != LETTER:
        return False
    return out.fields[last + END] == at - (text[at - 1] == c.SPACE)


@routine
def _pairs(text: Text, start: int, out: Tokens, cursor: Ints) -> int:
    data, first = out.terms.data, cursor[COUNT]
    at, size = put_unspaced(text, start, data, out.terms.offsets[first])
    if _follows_word(text, start, out, cursor) and kind_at(text, at) == UNSPACED:
        _emit(out, cursor, size, start, at)
        cursor[NEXT_POSITION] -= 1
        size = copy(data, size, data, out.terms.offsets[first], size)
    while kind_at(text, at) == UNSPACED:
        after, end = put_unspaced(text, at, data, size)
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
    return end_line(text, at, cursor) if code == c.NEWLINE else after


@routine
def end_line(text: Text, at: int, cursor: Ints) -> int:
    """Reads a newline."""
    if c.peek(text, at + 1) != c.NEWLINE:
        cursor[NEXT_POSITION] += LINE_GAP
        cursor[HEADING] = c.starts(text, at + 1, b"##")
    return at + 1


@routine
def list_pieces(text: Text, start: int, edges: Ints) -> tuple[int, int]:
    """Lists where the next pieces between ASCII signs start and end. Gives how many, and where to go on.

    Of the bytes between pieces, `read_on` does something only for a newline.
    """
    end, size, inside = min(len(text), start + len(edges) - 1), 0, 0
    while start + VECTOR <= end:
        bits = bits_within(text, start, 0x80, 0xFF) | bits_within(text, start, c.ZERO, c.ZERO + 9)
        bits |= bits_within(text, start, 0x41, 0x5A) | bits_within(text, start, 0x61, 0x7A)
        changes, inside = (bits ^ (bits << 1 | inside)) & (1 << VECTOR) - 1, bits >> VECTOR - 1
        while changes:
            edges[size] = start + lowest_bit(changes)
            size, changes = size + 1, changes & changes - 1
        start += VECTOR
    for at in range(start, end):
        edges[size], before, inside = at, inside, _IN_PIECE[text[at]]
        size += before ^ inside
    while inside and end < len(text) and _IN_PIECE[text[end]]:
        end += 1
    edges[size] = end
    return (size + 1) // 2, end


@routine
def stands_alone(text: Text, start: int, end: int) -> bool:
    """Whether a piece is joined to nothing and has no symbol. Such a word is read alike anywhere."""
    if start > 0 and end < len(text) and text[end] <= c.SPACE:
        return text[start - 1] != c.DOT
    return not (_may_be_joined(text, end) | _may_have_symbol(text, start, end))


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
                    after, size = put_unspaced(name, at, out.data, size)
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
