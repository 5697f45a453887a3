"""The one title normaliser, on whose keys pages, links, redirects and views meet, and each title's URL."""

from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.mediawiki.prefixes import (
    INTERWIKI,
    LANGUAGE,
    MAYBE_LANGUAGE,
    NO_PREFIX,
    OWN_WIKI,
    TitleRules,
    read_prefix,
    title_rules,
)
from archive_scanners.mediawiki.site import Site
from archive_scanners.native import (
    Bytes,
    Ints,
    Text,
    copy,
    find_byte,
    kernel,
    new_bytes,
    part,
    routine,
    table,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_arrow, new_strings, numbers
from archive_scanners.native.composition import composed, composed_lines
from archive_scanners.native.entities import decode_entity

LONGEST_TITLE = 255
#: In place of a title's default namespace: it comes from a dump, so its prefix alone decides.
STORED = 1 << 40
KEY, NAMESPACE, FLAGS, FIELDS = range(4)
VALID, LEADING_COLON = 1, 2


def _title_case() -> np.ndarray:
    # Not upper(), which would move Georgian into another alphabet. "ß" stays, as it has no one capital.
    titled = (chr(code).title() for code in range(c.CASED_LIMIT))
    return np.array([ord(text) if len(text) == 1 else code for code, text in enumerate(titled)], np.int32)


TITLE_CASE = table(_title_case)
_SUSPECTS = bytes(range(c.SPACE)) + b"<>[]|{}\x7f%&.~\xef"
MAY_BE_ILLEGAL = table(lambda: np.array([byte in _SUSPECTS for byte in range(256)], np.uint8))
#: Those, the signs of a prefix and a section, and the first bytes of gaps. Most titles have none.
MAY_NEED_WORK = c.byte_set(_SUSPECTS + b":#_\xc2\xe1\xe2\xe3")
#: The first bytes of escapes and references, and the end of a line.
MAY_DECODE = c.byte_set(b"%&\n")


@dataclass(frozen=True)
class Titles:
    keys: Any
    namespaces: Any
    valid: Any
    leading_colon: Any
    #: Each title without its namespace's prefix.
    names: Strings


def normalise(typed: Strings, site: Site, default_namespaces: Any = 0) -> Titles:
    """Titles as people type them. One without a prefix lies in its default namespace."""
    size = typed.offsets[-1] - typed.offsets[0]
    lines = new_bytes(2 * size + len(typed.offsets))
    return _parse(
        lines[: decode_lines(typed, lines, True)], len(typed.offsets) - 1, site, default_namespaces, False
    )


def stored_titles(stored: Strings, site: Site, namespaces: Any) -> Titles:
    """Titles as a dump gives them: already final, and in the given namespace unless that is `STORED`."""
    lines = new_bytes(stored.offsets[-1] + len(stored.offsets))
    return _parse(
        lines[: decode_lines(stored, lines, False)], len(stored.offsets) - 1, site, namespaces, True
    )


def title_keys(titles: pa.Array, site: Site) -> pa.Array:
    """The key of each title in a string or binary array; NULL where it is invalid or on another wiki."""
    if titles.null_count:
        titles = titles.fill_null("")
    parsed = normalise(from_arrow(titles), site)
    return numbers(parsed.keys, pa.int64(), parsed.valid)


def normalise_one(typed: str, site: Site, default_namespace: int = 0) -> tuple[int, int, str] | None:
    """A valid title's key, namespace and name. For one title, NumPy would be most of the cost."""
    encoded = typed.encode(errors="replace")
    if "%" in typed or "&" in typed or "\n" in typed:
        lines = bytearray(2 * len(encoded) + 2)
        size = decode_lines(
            Strings(memoryview(encoded), memoryview(array("q", (0, len(encoded))))), lines, True
        )
        encoded = bytes(lines[: size - 1])
    text = encoded if encoded.isascii() else composed(memoryview(encoded))
    work, fields = bytearray(2 * len(text) + 8), array("q", (0, default_namespace, 0))
    work[: len(text)] = text
    size = parse_title(work, len(text), title_rules(site), fields)
    return (fields[KEY], fields[NAMESPACE], work[:size].decode()) if fields[FLAGS] & VALID else None


def title_key(title: str, site: Site) -> int | None:
    parsed = normalise_one(title, site)
    return parsed[0] if parsed else None


def page_urls(titles: Strings, base_url: str) -> Strings:
    """Spelled as MediaWiki spells them."""
    rows = len(titles.offsets) - 1
    urls = new_strings(rows, 3 * titles.offsets[-1] + rows * len(base_url))
    write_urls(titles, base_url.encode(), urls)
    return urls


def _parse(lines: Bytes, rows: int, site: Site, namespaces: Any, stored: bool) -> Titles:
    text = composed_lines(lines)  # What is not UTF-8 becomes U+FFFD, which no title may hold.
    fields = np.empty((rows, FIELDS), np.int64)
    fields[:, NAMESPACE] = namespaces
    names = new_strings(rows, len(text) + 4 * rows + 4)
    parse_lines(text, title_rules(site), stored, new_bytes(len(text)), fields, names)
    flags = fields[:, FLAGS]
    return Titles(fields[:, KEY], fields[:, NAMESPACE], flags & VALID != 0, flags & LEADING_COLON != 0, names)


@routine
def _unquote(text: Text, out: Bytes, size: int) -> int:
    at = 0
    while at < len(text):
        if _is_escape(text, at):
            size = c.put(out, size, c.hex_value(text[at + 1]) << 4 | c.hex_value(text[at + 2]))
            at += 3
        else:
            size = c.put(out, size, text[at])
            at += 1
    return size


@routine
def _is_escape(text: Text, at: int) -> bool:
    return (
        text[at] == c.PERCENT
        and c.hex_value(c.peek(text, at + 1)) >= 0
        and c.hex_value(c.peek(text, at + 2)) >= 0
    )


@routine
def _decode_entities(out: Bytes, start: int, end: int) -> int:
    """Decodes in place. The text first moves up, as two references outgrow their names."""
    text = part(out, start + (end - start) // 2, copy(out, start + (end - start) // 2, out, start, end))
    at, size = 0, start
    while at < len(text):
        after = at
        if text[at] == c.AMPERSAND:
            after, size = decode_entity(text, at, out, size)
        if after == at:
            size = c.put(out, size, text[at])
            after += 1
        at = after
    return size


@kernel
def decode_lines(titles: Strings, out: Bytes, decode: int) -> int:
    """Writes one title per line, with percent escapes and character references decoded once."""
    size, special, rows = 0, -1, len(titles.offsets) - 1
    for row in range(rows):
        text, start = part(titles.data, titles.offsets[row], titles.offsets[row + 1]), size
        # The search may run on into later titles, so it serves many.
        if special < titles.offsets[row]:
            special = c.skip_to(part(titles.data, 0, titles.offsets[rows]), titles.offsets[row], MAY_DECODE)
        if special >= titles.offsets[row + 1]:
            size = c.put(out, c.put_all(out, size, text), c.NEWLINE)
            continue
        is_quoted = decode and find_byte(text, c.PERCENT, 0, len(text)) < len(text)
        size = _unquote(text, out, size) if is_quoted else c.put_all(out, size, text)
        if decode and find_byte(out, c.AMPERSAND, start, size) < size:
            size = _decode_entities(out, start, size)
        for at in range(find_byte(out, c.NEWLINE, start, size), size):
            if out[at] == c.NEWLINE:
                out[at] = c.TAB
        size = c.put(out, size, c.NEWLINE)
    return size


@routine
def _is_gap(code: int) -> bool:
    if code < 0x1680:
        return code in (c.SPACE, c.UNDERSCORE, 0xA0)
    return 0x2000 <= code <= 0x200A or code in (0x1680, 0x180E, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@routine
def _collapse_gaps(text: Text, out: Bytes) -> int:
    """Drops direction marks, and leaves one space for each inner run of gaps."""
    at = size = 0
    gap = False
    while at < len(text):
        if not gap and c.SPACE < text[at] < 0x80 and text[at] != c.UNDERSCORE:
            size, at = c.put(out, size, text[at]), at + 1
            continue
        code, at = c.read_code(text, at)
        if _is_gap(code):
            gap = size > 0
        elif not (0x200E <= code <= 0x200F or 0x202A <= code <= 0x202E):
            size = c.put_code(out, c.put(out, size, c.SPACE) if gap else size, code)
            gap = False
    return size


@routine
def _is_reference(name: Text, at: int) -> bool:
    end = at + 1
    while c.is_letter(c.peek(name, end)) or c.is_digit(c.peek(name, end)) or c.peek(name, end) >= 0x80:
        end += 1
    return end > at + 1 and c.peek(name, end) == c.SEMICOLON


@routine
def _is_dot_segment(name: Text, at: int) -> bool:
    end = at + 2 if c.peek(name, at + 1) == c.DOT else at + 1
    return (at == 0 or name[at - 1] == c.SLASH) and (end == len(name) or name[end] == c.SLASH)


@routine
def _is_legal(name: Text) -> bool:
    if not 0 < len(name) <= LONGEST_TITLE or name[0] == c.COLON:
        return False
    for at in range(len(name)):
        byte = name[at]
        if not MAY_BE_ILLEGAL[byte]:
            continue
        if (
            byte < c.SPACE
            or byte in b"<>[]|{}\x7f"
            or _is_escape(name, at)
            or (byte == c.AMPERSAND and _is_reference(name, at))
            or (byte == c.DOT and _is_dot_segment(name, at))
            or (byte == c.TILDE and c.starts(name, at, b"~~~"))
            or (byte == 0xEF and c.starts(name, at, b"\xef\xbf\xbd"))
        ):
            return False
    return True


@routine
def _split_typed(text: Text, rules: TitleRules, namespace: int) -> tuple[int, int, int]:
    """The namespace, where the name starts, and the flags."""
    start, flags = 0, VALID
    if c.peek(text, 0) == c.COLON:
        namespace, start, flags = 0, c.skip_space(text, 1, len(text)), VALID | LEADING_COLON
    meaning, after = read_prefix(text, start, len(text), rules)
    while meaning == OWN_WIKI:
        namespace, start, flags = 0, c.skip_space(text, after, len(text)), VALID | LEADING_COLON
        meaning, after = read_prefix(text, start, len(text), rules)
    if meaning in (NO_PREFIX, MAYBE_LANGUAGE):
        return namespace, start, flags
    if meaning in (INTERWIKI, LANGUAGE):
        return namespace, start, flags & ~VALID
    return meaning, c.skip_space(text, after, len(text)), flags


@routine
def _split_stored(text: Text, rules: TitleRules, namespace: int) -> tuple[int, int]:
    if namespace == STORED:
        meaning, after = read_prefix(text, 0, len(text), rules)
        return (meaning, after) if meaning > 0 else (0, 0)
    colon = find_byte(text, c.COLON, 0, len(text))
    return namespace, colon + 1 if namespace and colon < len(text) else 0


@routine
def _put_name(name: Text, rules: TitleRules, namespace: int, out: Bytes, size: int) -> int:
    if c.search_sorted(rules.case_sensitive, namespace) >= 0:
        return c.put_all(out, size, name)
    code, after = c.read_code(name, 0)
    if rules.dotted_i and code == 0x69:
        code = 0x130  # i gives İ.
    elif code < c.CASED_LIMIT:
        code = TITLE_CASE[code]
    return copy(out, c.put_code(out, size, code), name, after, len(name))


@routine
def _put_typed(text: Text, rules: TitleRules, namespace: int, out: Bytes, size: int) -> tuple[int, int, int]:
    """Writes the name of a valid title. Gives the namespace, the flags and the new size."""
    namespace, start, flags = _split_typed(text, rules, namespace)
    name = part(text, start, c.trim_space(text, start, find_byte(text, c.HASH, start, len(text))))
    if not (flags & VALID and _is_legal(name)):
        return namespace, flags & ~VALID, size
    return namespace, flags, _put_name(name, rules, namespace, out, size)


@kernel
def parse_title(work: Bytes, length: int, rules: TitleRules, fields: Ints) -> int:
    """Puts the name in place of the title that `work` starts with, and gives its size."""
    scratch = part(work, length + 4, len(work))
    text = part(scratch, 0, _collapse_gaps(part(work, 0, length), scratch))
    namespace, flags, size = _put_typed(text, rules, fields[NAMESPACE], work, 0)
    fields[KEY] = c.hash_bytes(c.mix(rules.seed, namespace), work, 0, size)
    fields[NAMESPACE] = namespace
    fields[FLAGS] = flags
    return size


@kernel
def parse_lines(
    lines: Text, rules: TitleRules, stored: int, scratch: Bytes, fields: Ints, names: Strings
) -> int:
    at, size, two_spaces = 0, 0, -1
    for row in range(len(names.offsets) - 1):
        end = c.skip_to(lines, at, MAY_NEED_WORK)
        two_spaces = c.find(lines, b"  ", at, len(lines)) if two_spaces < at else two_spaces
        if is_plain := lines[end] == c.NEWLINE and end < two_spaces:
            at = c.skip_space(lines, at, end)
            text = part(lines, at, c.trim_space(lines, at, end))
        else:
            end = find_byte(lines, c.NEWLINE, end, len(lines))
            text = part(scratch, 0, _collapse_gaps(part(lines, at, end), scratch))
        namespace, first = fields[row * FIELDS + NAMESPACE], size
        if is_plain and not stored and 0 < len(text) <= LONGEST_TITLE:
            flags, size = VALID, _put_name(text, rules, namespace, names.data, size)
        elif stored:
            namespace, start = _split_stored(text, rules, namespace)
            flags = VALID if start < len(text) else 0
            size = copy(names.data, size, text, start, len(text))
        else:
            namespace, flags, size = _put_typed(text, rules, namespace, names.data, size)
        fields[row * FIELDS + KEY] = c.hash_bytes(c.mix(rules.seed, namespace), names.data, first, size)
        fields[row * FIELDS + NAMESPACE] = namespace
        fields[row * FIELDS + FLAGS] = flags
        names.offsets[row + 1] = size
        at = end + 1
    return 0


@routine
def _put_escaped(byte: int, out: Bytes, size: int) -> int:
    if byte == c.SPACE:
        return c.put(out, size, c.UNDERSCORE)
    if c.is_letter(byte) or c.is_digit(byte) or byte in b"-._~;@$!*(),/:":
        return c.put(out, size, byte)
    return c.put_escape(out, size, byte)


@kernel
def write_urls(titles: Strings, base_url: Text, urls: Strings) -> int:
    size = 0
    for row in range(len(titles.offsets) - 1):
        size = c.put_all(urls.data, size, base_url)
        for at in range(titles.offsets[row], titles.offsets[row + 1]):
            size = _put_escaped(titles.data[at], urls.data, size)
        urls.offsets[row + 1] = size
    return size
