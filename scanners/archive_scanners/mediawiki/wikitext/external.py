"""Lists the external links of marked wikitext as a reader gets them, and tells which stand in references.

A call that was not run is taken to link each address in its arguments, whatever the parameter's name.
`links.list_external_links` reads addresses more loosely, for the graph, where a mistyped one still counts.
"""

from typing import NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.wikitext.links import ends_address
from archive_scanners.mediawiki.wikitext.preprocessor import end_of, is_reference
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    copy,
    find_byte,
    new_bytes,
    new_ints,
    part,
    routine,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings
from archive_scanners.native.entities import decode_entity
from archive_scanners.web.urls.normalise import LONGEST_URL

#: Those of MediaWiki's schemes that name a host.
SCHEMES = b"https http ftp ftps git gopher irc ircs mms nntp redis sftp ssh svn telnet worldwind "
#: How far the markup around an address is sought, which keeps the time linear.
REACH = 500
SHORTEST_LINK = len("[//a")
#: The bytes that may end an address, or be spelt otherwise in it.
NOT_ORDINARY = c.byte_set(bytes([*range(c.SPACE + 1), *b"[]<>\"'&|", *range(0x80, 0x100)]))


class Addresses(NamedTuple):
    urls: Strings
    pages: Ints
    in_reference: Bytes
    #: A hash of the address, plus `in_reference`.
    identities: Ints
    #: One item: how many rows there are.
    used: Ints


def new_addresses(size: int) -> Addresses:
    """Room for all that wikitext of this many bytes can hold."""
    rows = size // SHORTEST_LINK + 1
    used = np.zeros(1, np.int64).data
    return Addresses(new_strings(rows, 3 * size + 8), new_ints(rows), new_bytes(rows), new_ints(rows), used)


@routine
def _scheme_start(text: Text, slashes: int) -> int:
    """Where the scheme before `//` starts. Without a known one, that is at the slashes."""
    at = 0
    while at < len(SCHEMES) and c.peek(text, slashes - 1) == c.COLON:
        end = find_byte(SCHEMES, c.SPACE, at, len(SCHEMES))
        start = slashes - 1 - (end - at)
        if start >= 0 and c.starts_caseless(text, start, part(SCHEMES, at, end)):
            before = c.peek(text, start - 1)
            if not (c.is_letter(before) or c.is_digit(before) or before == c.UNDERSCORE):
                return start
        at = end + 1
    return slashes


@routine
def _next_of(text: Text, at: int, stops: Text) -> int:
    """The next of these bytes, line end or mark of a call's or a tag's structure."""
    end = min(len(text), at + REACH)
    while at < end and text[at] not in stops and text[at] != c.NEWLINE:
        if m.ASIDE_TAG <= text[at] <= m.CLOSE:
            break
        at += 1
    return at


@routine
def _is_attribute(text: Text, start: int) -> bool:
    """As in <q cite="...">. Wikitext has no <a> or <img>, so their addresses are shown and linked."""
    if c.peek(text, start - 1) not in b"\"'" or c.peek(text, start - 2) != c.EQUALS:
        return False
    at = start
    while at > max(0, start - REACH) and text[at] not in b"<>":
        at -= 1
    return text[at] == c.LESS and not (
        c.starts_caseless(text, at, b"<a ") or c.starts_caseless(text, at, b"<img ")
    )


@routine
def _starts_value(text: Text, start: int) -> bool:
    """Whether only a parameter's name and its `=` precede it in a call's argument."""
    at = c.trim_space(text, max(0, start - REACH), start) - 1
    if c.peek(text, at) != c.EQUALS:
        return False
    at -= 1
    while at > max(0, start - REACH) and text[at] > m.FILL and text[at] not in b"=[<":
        at -= 1
    return c.peek(text, at) == m.ARGUMENT


@routine
def _is_escaped_end(text: Text, at: int, is_bare: bool, scratch: Bytes, size: int) -> bool:
    """Whether a character reference stands for an angle bracket, or for a space that ends a bare address."""
    if decode_entity(text, at, scratch, size)[0] == at:
        return False
    code = c.read_code(scratch, size)[0]
    return code in (c.LESS, c.GREATER) or (is_bare and code == 0xA0)


@routine
def _is_separator(text: Text, pipe: int, is_bare: bool, in_gallery: bool) -> bool:
    """Whether a pipe parts a table's cells or an image's options. Any other belongs to the address."""
    if text[pipe - 1] == m.FILL:
        return False
    return c.starts(text, pipe, b"||") or (
        is_bare and (in_gallery or c.peek(text, _next_of(text, pipe, b"[]")) in b"[]")
    )


@routine
def _end(text: Text, host: int, is_bare: bool, in_gallery: bool, scratch: Bytes, size: int) -> int:
    at = host
    if c.peek(text, at) == c.OPEN_BRACKET:  # An IPv6 address.
        at += 1
        while c.hex_value(c.peek(text, at)) >= 0 or c.peek(text, at) in b":.":
            at += 1
        if at == host + 1 or c.peek(text, at) != c.CLOSE_BRACKET:
            return host
        at += 1
    # FILL is what {{!}} and {{=}} leave around their characters.
    while True:
        at = c.skip_to(text, at, NOT_ORDINARY)
        if c.peek(text, at) != m.FILL and ends_address(text, at):
            break
        if text[at] == c.AMPERSAND and _is_escaped_end(text, at, is_bare, scratch, size):
            break
        if text[at] == c.PIPE and _is_separator(text, at, is_bare, in_gallery):
            break
        at += 1
    return at


@routine
def _without_punctuation(text: Text, host: int, end: int, scratch: Bytes, size: int) -> int:
    is_paired = find_byte(text, c.OPEN_PAREN, host, end) < end
    at = end
    while at > host and (text[at - 1] in b",;.:!?\\" or (text[at - 1] == c.CLOSE_PAREN and not is_paired)):
        at -= 1
    if at < end and text[at] == c.SEMICOLON:
        name = at
        while name > host and text[name] != c.AMPERSAND:
            name -= 1
        if text[name] == c.AMPERSAND and decode_entity(text, name, scratch, size)[0] == at + 1:
            return at + 1
    return at


@routine
def _is_computed(text: Text, end: int, is_bare: bool) -> bool:
    """Whether a call that was not run gives the rest. After a bare address, one is mostly a remark on it."""
    if c.peek(text, end) == m.TEMPLATE:
        return not is_bare or text[end - 1] in b"/=?&#:._-+%"
    return c.peek(text, end) == m.PARAMETER


@routine
def _spell(typed: Text, out: Bytes, size: int) -> int:
    at = 0
    size = c.put_all(out, size, b"https:") if typed[0] == c.SLASH else size
    while at < len(typed):
        if not c.is_among(typed[at], NOT_ORDINARY):
            end = c.skip_to(typed, at, NOT_ORDINARY)
            size, at = copy(out, size, typed, at, end), end
            continue
        after, end = decode_entity(typed, at, out, size) if typed[at] == c.AMPERSAND else (at, size)
        if after == at:
            after, end = at + 1, c.put(out, size, typed[at])
        if typed[at] != m.FILL:
            # Brackets that were typed are those of an IPv6 address.
            is_unsafe = out[size] <= c.SPACE or out[size] in b'"|' or (out[size] in b"[]" and after > at + 1)
            size = c.put_escape(out, size, out[size]) if is_unsafe else end
        at = after
    return size


@routine
def _add(typed: Text, page: int, in_reference: bool, found: Addresses) -> None:
    row = found.used[0]
    start = found.urls.offsets[row]
    end = found.urls.offsets[row + 1] = _spell(typed, found.urls.data, start)
    found.pages[row], found.in_reference[row], found.used[0] = page, int(in_reference), row + 1
    found.identities[row] = c.quick_hash(found.urls.data, start, end, 0) + int(in_reference)


@routine
def _makes_reference(text: Text, jump: Ints32, mark: int) -> bool:
    """Whether a call is `{{#tag:ref|...}}`, in which the function may have a local name."""
    end = c.trim_space(text, mark, jump[mark])
    name = c.skip_space(text, mark + 2, end)
    if c.peek(text, name) != c.HASH:
        return False
    tag = c.skip_space(text, find_byte(text, c.COLON, name, min(end, name + REACH)) + 1, end)
    return end - tag == 3 and c.starts_caseless(text, tag, b"ref")


@routine
def _enter(text: Text, jump: Ints32, at: int, end: int, reference: int, gallery: int) -> tuple[int, int]:
    """Moves the ends of the latest reference and of the latest other aside past those that open here."""
    at = find_byte(text, m.FILL, at, end)
    while at < end:
        mark = max(0, at - 1)
        if text[mark] == m.ASIDE_TAG and not is_reference(jump, mark):
            gallery = max(gallery, end_of(jump, mark))
        elif text[mark] == m.ASIDE_TAG or (text[mark] == m.TEMPLATE and _makes_reference(text, jump, mark)):
            reference = max(reference, end_of(jump, mark))
        at = find_byte(text, m.FILL, at + 1, end)
    return reference, gallery


@routine
def list_addresses(text: Text, jump: Ints32, page: int, found: Addresses) -> None:
    entered = reference_end = gallery_end = label_end = 0
    at = c.find(text, b"//", 0, len(text))
    while at < len(text):
        start, host, end = _scheme_start(text, at), at + 2, at + 2
        is_value, is_bracketed = _starts_value(text, start), c.peek(text, start - 1) == c.OPEN_BRACKET
        if (start < at or is_value or is_bracketed) and at >= label_end and not _is_attribute(text, start):
            reference_end, gallery_end = _enter(text, jump, entered, at, reference_end, gallery_end)
            entered, in_reference = at, at < reference_end
            scratch, size = found.urls.data, found.urls.offsets[found.used[0]]
            close = _next_of(text, host + 1, b"]") if is_bracketed else at
            if is_bracketed and c.peek(text, close) in (c.NEWLINE, m.CLOSE, -1):
                is_bracketed = False
            in_gallery = at < gallery_end and not in_reference
            is_bare = not (is_bracketed or is_value)
            end = stop = _end(text, host, not is_bracketed, in_gallery, scratch, size)
            # A citation puts a parameter's whole value in brackets, so its last sign is no punctuation.
            is_value = is_value and c.peek(text, c.skip_space(text, end, len(text))) in (m.ARGUMENT, m.CLOSE)
            if is_bracketed:
                label_end = close
            elif not is_value:
                stop = _without_punctuation(text, host, end, scratch, size)
            if (
                host < stop <= start + LONGEST_URL
                and text[host] not in b"/?#"
                and (start < at or is_value or is_bracketed)
                and not _is_computed(text, end, is_bare)
            ):
                _add(part(text, start, stop), page, in_reference, found)
        at = c.find(text, b"//", end, len(text))
