"""Bytes, UTF-8 and hashing for kernels."""

from collections.abc import Mapping

import numpy as np

from archive_scanners.native import (
    VECTOR,
    Bytes,
    Ints,
    Text,
    bits_within,
    copy,
    find_byte,
    lowest_bit,
    part,
    routine,
    table,
)

TAB, NEWLINE, RETURN, SPACE, BANG, QUOTE, HASH, DOLLAR, PERCENT, AMPERSAND, APOSTROPHE = b"\t\n\r !\"#$%&'"
OPEN_PAREN, CLOSE_PAREN, STAR, PLUS, COMMA, HYPHEN, DOT, SLASH, ZERO = b"()*+,-./0"
COLON, SEMICOLON, LESS, EQUALS, GREATER, QUESTION = b":;<=>?"
OPEN_BRACKET, BACKSLASH, CLOSE_BRACKET, UNDERSCORE, OPEN_BRACE, PIPE, CLOSE_BRACE, TILDE = b"[\\]_{|}~"
REPLACEMENT = 0xFFFD
CASED_LIMIT = 0x1F000
CASE_BITS = 0x2020202020202020


def _lower_case() -> np.ndarray:
    return np.array([ord(chr(code).lower()[0]) for code in range(CASED_LIMIT)], np.int32)


LOWER_CASE = table(_lower_case)


@routine
def peek(text: Text, at: int) -> int:
    """The byte at a position, or -1 outside the text."""
    return text[at] if 0 <= at < len(text) else -1


@routine
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@routine
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@routine
def is_space(byte: int) -> bool:
    return byte in b" \n\t\r"


@routine
def hex_value(byte: int) -> int:
    if is_digit(byte):
        return byte - ZERO
    return (byte | 32) - 87 if 97 <= byte | 32 <= 102 else -1


@routine
def skip_space(text: Text, at: int, end: int) -> int:
    while at < end and is_space(text[at]):
        at += 1
    return at


@routine
def trim_space(text: Text, start: int, end: int) -> int:
    while end > start and is_space(text[end - 1]):
        end -= 1
    return end


@routine
def starts(text: Text, at: int, word: Text) -> bool:
    if at + len(word) > len(text):
        return False
    matched = 0
    while matched < len(word) and text[at + matched] == word[matched]:
        matched += 1
    return matched == len(word)


@routine
def starts_caseless(text: Text, at: int, word: Text) -> bool:
    """As `starts`, in any ASCII case. `word` is in lower case."""
    if at + len(word) > len(text):
        return False
    for offset in range(len(word)):
        byte = text[at + offset]
        if (byte | 32 if is_letter(byte) else byte) != word[offset]:
            return False
    return True


@routine
def equals(text: Text, start: int, end: int, word: Text) -> bool:
    return end - start == len(word) and starts(text, start, word)


@routine
def find(text: Text, word: Text, start: int, end: int) -> int:
    """The first position of `word` in `text[start:end]`, else `end`."""
    last = len(word) - 1
    while start + last + VECTOR <= end:
        bits = bits_within(text, start, word[0], word[0])
        bits &= bits_within(text, start + last, word[last], word[last])
        if not bits:
            start += VECTOR
        elif starts(text, start + lowest_bit(bits), word):
            return start + lowest_bit(bits)
        else:
            start += lowest_bit(bits) + 1
    while start < end:
        start = find_byte(text, word[0], start, end)
        if start + len(word) <= end and starts(text, start, word):
            return start
        start += 1
    return end


def byte_set(members: bytes) -> bytes:
    """The first and the last byte of each run among them. Few runs make a fast search."""
    firsts = sorted(byte for byte in set(members) if byte == 0 or byte - 1 not in members)
    lasts = sorted(byte for byte in set(members) if byte == 255 or byte + 1 not in members)
    return bytes(byte for run in zip(firsts, lasts, strict=True) for byte in run)


@routine
def is_among(byte: int, wanted: Text) -> bool:
    """Whether it is in a `byte_set`."""
    found = False
    for run in range(0, len(wanted), 2):
        found |= wanted[run] <= byte <= wanted[run + 1]
    return found


@routine
def skip_to(text: Text, at: int, wanted: Text) -> int:
    """The next position of a byte in a `byte_set`, else the end."""
    while at + VECTOR <= len(text):
        bits = 0
        for run in range(0, len(wanted), 2):
            bits |= bits_within(text, at, wanted[run], wanted[run + 1])
        if bits:
            return at + lowest_bit(bits)
        at += VECTOR
    while at < len(text) and not is_among(text[at], wanted):
        at += 1
    return at


@routine
def put(out: Bytes, at: int, byte: int) -> int:
    out[at] = byte
    return at + 1


@routine
def put_all(out: Bytes, at: int, text: Text) -> int:
    return copy(out, at, text, 0, len(text))


@routine
def put_stretch(out: Bytes, size: int, text: Text, start: int, end: int) -> int:
    """As `copy`, but faster for short stretches, after which it may overwrite VECTOR bytes."""
    if end - start <= VECTOR and start + VECTOR <= len(text) and size + VECTOR <= len(out):
        copy(out, size, text, start, start + VECTOR)
        return size + end - start
    return copy(out, size, text, start, end)


@routine
def put_escape(out: Bytes, at: int, byte: int) -> int:
    """Writes a byte as a URL's percent escape."""
    digits = b"0123456789ABCDEF"
    return put(out, put(out, put(out, at, PERCENT), digits[byte >> 4]), digits[byte & 15])


@routine
def read_code(text: Text, at: int) -> tuple[int, int]:
    """The code point at a position in UTF-8, and the position after it."""
    first = text[at]
    if first < 0x80:
        return first, at + 1
    size = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    if first < 0xC0 or at + size > len(text):
        return REPLACEMENT, at + 1
    code = first & (0x7F >> size)
    for offset in range(1, size):
        code = code << 6 | text[at + offset] & 0x3F
    return code, at + size


@routine
def put_code(out: Bytes, at: int, code: int) -> int:
    if code < 0x80:
        return put(out, at, code)
    size = 2 if code < 0x800 else 3 if code < 0x10000 else 4
    for offset in range(size - 1, 0, -1):
        out[at + offset] = 0x80 | code & 0x3F
        code >>= 6
    out[at] = (0xF00 >> size) & 0xFF | code
    return at + size


@routine
def lower_code(code: int) -> int:
    return LOWER_CASE[code] if code < CASED_LIMIT else code


@routine
def mix(state: int, value: int) -> int:
    """One step of a 64-bit hash. Stored keys depend on it, so it never changes."""
    state = (state ^ value) * 0x5851F42D4C957F2D
    return state ^ (state >> 29 & 0x7FFFFFFFF)


@routine
def hash_bytes(state: int, text: Text, start: int, end: int) -> int:
    for at in range(start, end):
        state = mix(state, text[at])
    return state


@routine
def _eight_bytes(text: Text, at: int) -> int:
    """As one number, with zeros beyond the text."""
    value, end = 0, len(text)
    if at + 8 <= end:
        eight = part(text, at, at + 8)
        for offset in range(8):
            value |= eight[offset] << 8 * offset
        return value
    while end > at:
        value, end = value << 8 | text[end - 1], end - 1
    return value


@routine
def quick_hash(text: Text, at: int, end: int, ignored: int) -> int:
    """Tells texts without NULs apart, eight bytes at a time. No stored key depends on it.

    `ignored` is 0, or CASE_BITS for a word, whose ASCII letters then lose their case.
    """
    state = 1
    while at < end:
        value = _eight_bytes(text, at)
        value |= value >> 1 & ~value >> 2 & ignored
        if end - at <= 8:
            return mix(mix(state, value << 8 * (8 - end + at)), 0)
        state, at = mix(mix(state, value), 0), at + 8
    return state


@routine
def search_sorted(keys: Ints, key: int) -> int:
    """The position of `key` among ascending keys, else -1."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low if low < len(keys) and keys[low] == key else -1


def hash_word(word: str, state: int = 1) -> int:
    """What `mix` makes of a word's code points, for building the tables that kernels search."""
    for character in word:
        state = (state ^ ord(character)) * 0x5851F42D4C957F2D % 2**64
        state ^= state >> 29
    return state - 2**64 if state >= 2**63 else state


def hashed_words(rows: Mapping[int, str]) -> np.ndarray:
    """Given the words of each number: the hash of each word beside its number, in the hashes' order."""
    return np.array(sorted((hash_word(word), number) for number, row in rows.items() for word in row.split()))
