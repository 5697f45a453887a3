"""Finds the web addresses in marked wikitext: in brackets, bare, or as a template's argument."""

from typing import NamedTuple

from archive_scanners.mediawiki.wikitext import marks as m
from archive_scanners.native import Ints, Ints32, Text, find_byte, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings


class Addresses(NamedTuple):
    urls: Strings
    pages: Ints32
    #: One item: how many there are.
    used: Ints


@routine
def _is_computed(text: Text, end: int) -> bool:
    return c.peek(text, end) in (m.TEMPLATE, m.PARAMETER)


@routine
def _address_end(text: Text, start: int, at: int) -> int:
    while (
        at < len(text)
        and text[at] > c.SPACE
        and text[at] not in b'[]<>"|{}'
        and not c.starts(text, at, b"''")
    ):
        at += 1
    if c.peek(text, start - 1) != c.OPEN_BRACKET and not _is_computed(text, at):
        is_paired = find_byte(text, c.OPEN_PAREN, start, at) < at
        while text[at - 1] in b",;.:!?" or (text[at - 1] == c.CLOSE_PAREN and not is_paired):
            at -= 1
    return at


@routine
def list_addresses(text: Text, page: int, found: Addresses) -> None:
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
                size = c.put(found.urls.data, size, text[start])
                start += 5 if c.starts(text, start, b"&amp;") else 1
            found.urls.offsets[row + 1], found.pages[row], found.used[0] = size, page, row + 1
        at = c.find(text, b"//", max(end, at + 2), len(text))
