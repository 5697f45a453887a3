"""Finds the links in marked wikitext."""

from typing import NamedTuple

from archive_scanners.mediawiki.wikitext import marks as m
from archive_scanners.mediawiki.wikitext.braces import preprocess
from archive_scanners.native import Ints, Ints32, Text, copy, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings

#: In place of a link's closing position: another link opens first, as only an image's caption allows.
NESTED, UNCLOSED = -1, -2
SCHEMES = b" bitcoin: geo: magnet: mailto: matrix: news: sip: sips: sms: tel: urn: xmpp: "
LONGEST_SCHEME = 12


class Found(NamedTuple):
    targets: Strings
    pages: Ints32


@routine
def is_url(text: Text, at: int) -> bool:
    end = at
    while end < at + LONGEST_SCHEME and c.is_letter(c.peek(text, end)):
        end += 1
    if c.starts(text, end, b"://") or c.starts(text, at, b"//"):
        return True
    if c.peek(text, end) == c.COLON:
        for start in range(1, len(SCHEMES) - (end - at) - 1):
            if SCHEMES[start - 1] == c.SPACE and c.starts_caseless(
                text, at, part(SCHEMES, start, start + end - at + 1)
            ):
                return SCHEMES[start + end - at] == c.COLON
    return False


@routine
def target_end(text: Text, at: int) -> int:
    while at < len(text) and text[at] >= c.SPACE and text[at] not in b"<>[]{}|":
        at += 1
    return at


@routine
def read_link(text: Text, jump: Ints32, start: int) -> tuple[int, int, int]:
    """For a target at `start`: where it ends, where the label starts, and where `]]` is."""
    end = at = target_end(text, start)
    # A section's name may come from a template without changing the page that is meant.
    while m.opens(c.peek(text, at)) and c.find(text, b"#", start, end) < end:
        at = target_end(text, m.end_of(jump, at))
    while c.peek(text, at) == m.FILL:
        at += 1
    if end == start or is_url(text, c.skip_space(text, start, end)):
        return end, at, UNCLOSED
    if c.peek(text, at) != c.PIPE:
        return end, start, at if c.starts(text, at, b"]]") else UNCLOSED
    label = at = at + 1
    while at < len(text) and text[at] != m.ARGUMENT and text[at] != m.CLOSE:
        if c.starts(text, at, b"[["):
            return end, label, NESTED
        if at > label and c.starts(text, at, b"]]"):
            return end, label, at
        at = m.end_of(jump, at) if m.opens(text[at]) else at + 1
    return end, label, UNCLOSED


@routine
def _add(found: Found, count: int, page: int, text: Text, start: int, end: int) -> int:
    found.targets.offsets[count + 1] = copy(
        found.targets.data, found.targets.offsets[count], text, start, end
    )
    found.pages[count] = page
    return count + 1


@routine
def _add_links(text: Text, jump: Ints32, page: int, found: Found, count: int) -> int:
    at = c.find(text, b"[[", 0, len(text))
    while at < len(text):
        end, _, close = read_link(text, jump, at + 2)
        if close >= 0:
            count = _add(found, count, page, text, at + 2, end)
        at = c.find(text, b"[[", at + 2, len(text))
    return count


@kernel
def find_links(texts: Strings, pages: Ints, markup: m.Markup, found: Found) -> int:
    """Lists the targets of the links typed on the given pages, and returns their number."""
    count = 0
    for position in range(len(pages)):
        page = pages[position]
        text = preprocess(part(texts.data, texts.offsets[page], texts.offsets[page + 1]), False, markup)
        count = _add_links(text, markup.jump, page, found, count)
    return count
