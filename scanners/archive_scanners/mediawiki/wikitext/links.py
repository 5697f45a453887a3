"""The syntax of links in marked wikitext: to pages, and to the web in brackets, bare or as an argument."""

from typing import NamedTuple

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.wikitext.preprocessor import end_of, opens
from archive_scanners.native import Ints, Ints32, Text, copy, find_byte, routine, table
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings

#: In place of a link's closing position: another link opens first, as only an image's caption allows.
NESTED, UNCLOSED = -1, -2
SCHEMES = "bitcoin geo magnet mailto matrix news sip sips sms tel urn xmpp"
SCHEME_HASHES = table(lambda: c.hashed_words({0: SCHEMES})[:, 0])
LONGEST_SCHEME = 12

_CONTROLS = bytes(range(c.SPACE))
ENDS_TARGET = c.byte_set(_CONTROLS + b"<>[]{}|")
MAY_END_LABEL = c.byte_set(_CONTROLS + b"[]")
MAY_END_ADDRESS = c.byte_set(_CONTROLS + b" []<>\"'|{}" + bytes(range(0xC2, 0x100)))


@routine
def is_url(text: Text, at: int) -> bool:
    end = at
    while end < at + LONGEST_SCHEME and c.is_letter(c.peek(text, end)):
        end += 1
    if c.peek(text, end) != c.COLON:
        return c.starts(text, at, b"//")
    state = 1
    for letter in range(at, end):
        state = c.mix(state, text[letter] | 32)
    return c.starts(text, end, b"://") or c.search_sorted(SCHEME_HASHES, state) >= 0


@routine
def ends_address(text: Text, at: int) -> bool:
    """Any space does, such as the ideographic one that Japanese puts before a label."""
    if c.peek(text, at) < 0xC2:
        return c.peek(text, at) <= c.SPACE or text[at] in b'[]<>"' or c.starts(text, at, b"''")
    code = c.read_code(text, at)[0]
    return 0x2000 <= code <= 0x200A or code in (0xA0, 0x202F, 0x3000)


@routine
def target_end(text: Text, at: int) -> int:
    return c.skip_to(text, at, ENDS_TARGET)


@routine
def read_link(text: Text, jump: Ints32, start: int) -> tuple[int, int, int]:
    """For a target at `start`: where it ends, where the label starts, and where `]]` is."""
    end = at = target_end(text, start)
    # A section's name may come from a template without changing the page that is meant.
    while opens(c.peek(text, at)) and c.find(text, b"#", start, end) < end:
        at = target_end(text, end_of(jump, at))
    while c.peek(text, at) == m.FILL:
        at += 1
    if end == start or is_url(text, c.skip_space(text, start, end)):
        return end, at, UNCLOSED
    if c.peek(text, at) != c.PIPE:
        return end, start, at if c.starts(text, at, b"]]") else UNCLOSED
    label = at + 1
    at = c.skip_to(text, label, MAY_END_LABEL)
    while at < len(text) and text[at] != m.ARGUMENT and text[at] != m.CLOSE:
        if c.starts(text, at, b"[["):
            return end, label, NESTED
        if at > label and c.starts(text, at, b"]]"):
            return end, label, at
        at = c.skip_to(text, end_of(jump, at) if opens(text[at]) else at + 1, MAY_END_LABEL)
    return end, label, UNCLOSED


class ExternalLinks(NamedTuple):
    urls: Strings
    pages: Ints32
    #: One item: how many there are.
    used: Ints


@routine
def _is_computed(text: Text, end: int) -> bool:
    return c.peek(text, end) in (m.TEMPLATE, m.PARAMETER)


@routine
def _address_end(text: Text, start: int, at: int) -> int:
    at = c.skip_to(text, at, MAY_END_ADDRESS)
    while not ends_address(text, at) and text[at] not in b"|{}":
        at = c.skip_to(text, at + 1, MAY_END_ADDRESS)
    if c.peek(text, start - 1) != c.OPEN_BRACKET and not _is_computed(text, at):
        is_paired = find_byte(text, c.OPEN_PAREN, start, at) < at
        while text[at - 1] in b",;.:!?" or (text[at - 1] == c.CLOSE_PAREN and not is_paired):
            at -= 1
    return at


@routine
def list_external_links(text: Text, page: int, found: ExternalLinks) -> None:
    at = c.find(text, b"//", 0, len(text))
    while at < len(text):
        start = at
        if at >= 6 and c.starts_caseless(text, at - 6, b"https:"):
            start = at - 6
        elif at >= 5 and c.starts_caseless(text, at - 5, b"http:"):
            start = at - 5
        end = (
            _address_end(text, start, at + 2) if start < at or c.peek(text, at - 1) == c.OPEN_BRACKET else at
        )
        if end > at + 2 and not _is_computed(text, end):
            row = found.used[0]
            size = c.put_all(found.urls.data, found.urls.offsets[row], b"https:" if start == at else b"")
            while start < end:
                stop = min(end, c.find(text, b"&amp;", start, end) + 1)
                size, start = copy(found.urls.data, size, text, start, stop), stop + len(b"amp;")
            found.urls.offsets[row + 1], found.pages[row], found.used[0] = size, page, row + 1
        at = c.find(text, b"//", max(end, at + 2), len(text))
