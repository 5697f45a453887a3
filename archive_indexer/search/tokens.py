"""The one tokeniser, for pages, queries and snippets.

A token is a run of letters, digits and marks, without case or accents. In a script without spaces it is
each pair of neighbouring characters. One that borders on a word of another script is also a token by itself,
since that is all that a query such as 2020年 has of its run.
"""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.folding import GROWTH, IGNORED, LETTER, SEPARATOR, UNSPACED, kind_of, put_folded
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
    routine,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_list, new_strings

#: A longer token is cut at the first character beyond this many bytes.
LONGEST_TERM = 64
#: Positions skipped between lines, so that no phrase spans two.
LINE_GAP = 8

# The fields of a token.
POSITION, START, END, IN_HEADING, FIELDS = range(5)
# The fields of the cursor.
COUNT, NEXT_POSITION, HEADING, FIRST_OF_TEXT = range(4)


class Tokens(NamedTuple):
    terms: Strings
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
    fields = part(out.fields, token * FIELDS, (token + 1) * FIELDS)
    fields[POSITION], fields[START], fields[END], fields[IN_HEADING] = (
        cursor[NEXT_POSITION],
        start,
        end,
        cursor[HEADING],
    )
    cursor[COUNT] += 1
    cursor[NEXT_POSITION] += 1


@routine
def _word(text: Text, start: int, out: Tokens, cursor: Ints) -> int:
    data, at = out.terms.data, start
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
        at = after
    _emit(out, cursor, size, start, at)
    return at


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
def _kind_at(text: Text, at: int) -> int:
    return kind_of(c.read_code(text, at)[0]) if at < len(text) else SEPARATOR


@routine
def _follows_word(text: Text, at: int, out: Tokens, cursor: Ints) -> bool:
    """With at most a space between."""
    last = (cursor[COUNT] - 1) * FIELDS
    if cursor[COUNT] == cursor[FIRST_OF_TEXT] or _kind_at(text, out.fields[last + START]) != LETTER:
        return False
    return out.fields[last + END] == at - (text[at - 1] == c.SPACE)


@routine
def _pairs(text: Text, start: int, out: Tokens, cursor: Ints) -> int:
    data, first = out.terms.data, cursor[COUNT]
    at, size = _put_unspaced(text, start, data, out.terms.offsets[first])
    if _follows_word(text, start, out, cursor) and _kind_at(text, at) == UNSPACED:
        _emit(out, cursor, size, start, at)
        cursor[NEXT_POSITION] -= 1
        size = copy(data, size, data, out.terms.offsets[first], size)
    while _kind_at(text, at) == UNSPACED:
        after, end = _put_unspaced(text, at, data, size)
        _emit(out, cursor, end, start, after)
        start, at, size = at, after, copy(data, end, data, size, end)
    if cursor[COUNT] == first or _kind_at(text, at + (c.peek(text, at) == c.SPACE)) == LETTER:
        _emit(out, cursor, size, start, at)
    else:
        # The last character takes a position too, as if the run went on.
        cursor[NEXT_POSITION] += 1
    return at


@kernel
def tokenise_into(texts: Strings, out: Tokens, cursor: Ints) -> int:
    cursor[COUNT] = 0
    for row in range(len(out.ends)):
        text = part(texts.data, texts.offsets[row], texts.offsets[row + 1])
        at, cursor[NEXT_POSITION], cursor[HEADING] = 0, 0, c.starts(text, 0, b"##")
        cursor[FIRST_OF_TEXT] = cursor[COUNT]
        while at < len(text):
            code, after = c.read_code(text, at)
            kind = kind_of(code)
            if kind == LETTER:
                after = _word(text, at, out, cursor)
            elif kind == UNSPACED:
                after = _pairs(text, at, out, cursor)
            elif code == c.NEWLINE and c.peek(text, after) != c.NEWLINE:
                cursor[NEXT_POSITION] += LINE_GAP
                cursor[HEADING] = c.starts(text, after, b"##")
            at = after
        out.ends[row] = cursor[COUNT]
    return cursor[COUNT]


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


def tokenise(texts: Strings) -> Tokens:
    size, rows = texts.offsets[-1] - texts.offsets[0], len(texts.offsets) - 1
    out = Tokens(
        new_strings(size, GROWTH * size + 8), new_ints(size), new_ints32(size * FIELDS), new_ints(rows)
    )
    count = tokenise_into(texts, out, new_ints(4))
    return Tokens(out.terms.head(count), out.hashes[:count], out.fields[: count * FIELDS], out.ends)


def field(tokens: Tokens, which: int) -> Any:
    return np.asarray(tokens.fields)[which::FIELDS]


def fold(names: Strings) -> Strings:
    """Whole names without case or accents, and with single spaces. Punctuation stays, so C++ is not C."""
    rows = len(names.offsets) - 1
    out = new_strings(rows, GROWTH * (names.offsets[-1] - names.offsets[0]))
    fold_into(names, out)
    return out.head(rows)


def typed(text: str) -> Strings:
    """Something that a person typed, as one row."""
    return from_list([unicodedata.normalize("NFC", re.sub(r"\s", " ", text)).encode(errors="replace")])
