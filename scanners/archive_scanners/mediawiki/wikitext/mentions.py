"""The kernel that lists what wikitext mentions: links, included pages and the disambiguation switch."""

from typing import NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.expansion.calls import FoundCalls, list_page_calls, new_calls
from archive_scanners.mediawiki.tables import DISAMBIGUATION, LINK, USE
from archive_scanners.mediawiki.wikitext.annotations import CERTAIN, UNLIKELY, value_start
from archive_scanners.mediawiki.wikitext.external import Addresses, list_addresses, new_addresses
from archive_scanners.mediawiki.wikitext.links import (
    ExternalLinks,
    is_url,
    list_external_links,
    read_link,
    target_end,
)
from archive_scanners.mediawiki.wikitext.preprocessor import (
    Markup,
    end_of,
    holds_no_wikitext,
    preprocess,
)
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    kernel,
    new_bytes,
    new_ints32,
    part,
    routine,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

#: A kind of mention beside those in `tables`: a word between double underscores, such as __NOTOC__.
SWITCH = DISAMBIGUATION + 1
#: Added to the kind of a mention that stands in a branch or in a parameter's default.
CONDITIONAL = 64
SHORTEST_MENTION = len("__a")
LONGEST_SWITCH = 64
LONGEST_LABEL = 200
MAY_START = c.byte_set(b"[|_" + bytes([m.TEMPLATE, m.PARAMETER]))
TAG_START = c.byte_set(b"<")
NOT_PLAIN = c.byte_set(bytes(range(c.SPACE)) + b"<&")


class Found(NamedTuple):
    #: Per mention: the target as typed, a link's label if it has a plain one, the page and the kind.
    targets: Strings
    labels: Strings
    pages: Ints32
    kinds: Bytes
    #: Per page: whether it reads differently when included.
    has_include_tags: Bytes
    external: ExternalLinks
    addresses: Addresses
    #: Listed if the markup has origins.
    calls: FoundCalls
    #: How likely `[[a::b]]` is to be an annotation.
    annotations: int


def new_found(pages: int, size: int, annotations: int = UNLIKELY) -> Found:
    """Room for whatever that many pages, of that many bytes in all, can mention."""
    rows = size // SHORTEST_MENTION + 1
    external = ExternalLinks(new_strings(rows, 3 * size), new_ints32(rows), np.zeros(1, np.int64).data)
    return Found(
        new_strings(rows, 2 * size),
        new_strings(rows, 2 * size),
        new_ints32(rows),
        new_bytes(rows),
        np.zeros(pages, np.uint8).data,
        external,
        new_addresses(size),
        new_calls(size),
        annotations,
    )


@routine
def _has_include_tags(source: Text) -> bool:
    at = c.skip_to(source, 0, TAG_START) + 1
    while at < len(source):
        if (
            c.starts_caseless(source, at, b"noinclude")
            or c.starts_caseless(source, at, b"includeonly")
            or c.starts_caseless(source, at, b"onlyinclude")
        ):
            return True
        at = c.skip_to(source, at, TAG_START) + 1
    return False


@routine
def _after_modifiers(text: Text, jump: Ints32, at: int, end: int) -> int:
    """Steps over what may precede a template's name, such as `{{{|safesubst:}}}`."""
    at = c.skip_space(text, at, end)
    if text[at] == m.PARAMETER and text[at + 3] != m.CLOSE and c.starts(text, jump[at] + 1, b"safesubst:"):
        at = end_of(jump, at)
    if text[at] == m.PARAMETER and c.starts_caseless(text, at + 3, b"subst"):
        at = end_of(jump, at)
    if c.starts_caseless(text, at, b"safesubst:"):
        at += 10
    elif c.starts_caseless(text, at, b"msg:") or c.starts_caseless(text, at, b"raw:"):
        at += 4
    return c.skip_space(text, at, end)


@routine
def _is_branching(text: Text, name: int) -> bool:
    """Functions have local names, so all count as branching but the two common ones that are not."""
    return text[name] == c.HASH and not (
        c.starts_caseless(text, name, b"#tag:") or c.starts_caseless(text, name, b"#invoke:")
    )


@routine
def _erase_literal_tag(text: Bytes, jump: Ints32, mark: int, name: int) -> None:
    """`{{#tag:nowiki|...}}` mentions as little as <nowiki> does. Web addresses are sought in what is left."""
    if c.starts_caseless(text, name, b"#tag:") and holds_no_wikitext(part(text, name + 5, jump[mark])):
        for at in range(mark, end_of(jump, mark)):
            text[at] = m.BREAK


@routine
def _switch_end(text: Text, start: int) -> int:
    end = start
    while end < start + LONGEST_SWITCH and (c.is_letter(c.peek(text, end)) or c.peek(text, end) >= 0x80):
        end += 1
    return end if c.starts(text, end, b"__") else start


@routine
def _is_plain_label(text: Text, at: int, end: int) -> bool:
    return 0 < end - at <= LONGEST_LABEL and c.skip_to(part(text, 0, end), at, NOT_PLAIN) == end


@routine
def _add(target: Text, label: Text, page: int, kind: int, found: Found, count: int) -> int:
    found.targets.offsets[count + 1] = c.put_all(found.targets.data, found.targets.offsets[count], target)
    found.labels.offsets[count + 1] = c.put_all(found.labels.data, found.labels.offsets[count], label)
    found.pages[count], found.kinds[count] = page, kind
    return count + 1


@routine
def _list_mentions(text: Bytes, jump: Ints32, page: int, found: Found, count: int) -> int:
    at, branches_end = c.skip_to(text, 0, MAY_START), 0
    while at < len(text):
        byte = text[at]
        at += 1
        kind, start, end, label, close = LINK, at, at, at, at
        if byte == c.OPEN_BRACKET and c.peek(text, at) == c.OPEN_BRACKET:
            start = at = at + 1
            end, label, close = read_link(text, jump, start)
            end = end if close >= 0 else start
            close = close if label > start and _is_plain_label(text, label, close) else label
        elif byte == c.PIPE and c.starts(text, at, b"link=") and not is_url(text, at + 5):
            # An image that leads to a page is a link to it.
            start, end = at + 5, target_end(text, at + 5)
            end = end if c.peek(text, end) in b"|]\n" else start
        elif byte == c.UNDERSCORE and c.peek(text, at) == c.UNDERSCORE:
            kind, start, end = SWITCH, at + 1, _switch_end(text, at + 1)
        elif byte == m.PARAMETER:
            branches_end = max(branches_end, end_of(jump, at - 1))
        elif byte == m.TEMPLATE:
            kind, start = USE, _after_modifiers(text, jump, at + 1, jump[at - 1])
            end = target_end(text, start)
            if _is_branching(text, start):
                branches_end = max(branches_end, end_of(jump, at - 1))
            if text[start] == c.HASH or c.skip_space(text, end, jump[at - 1]) != jump[at - 1]:
                end = start
                _erase_literal_tag(text, jump, at - 1, start)
        if end > start:
            target, words = part(text, start, end), part(text, label, close)
            value = value_start(target, found.annotations) if kind == LINK else 0
            kind += CONDITIONAL * (at < branches_end)
            # In doubt a link gets both readings, of which only one should find a page.
            if not value or found.annotations != CERTAIN:
                count = _add(target, words, page, kind, found, count)
            # An annotation with a blank label shows no link. The colon keeps a value from being a category.
            if value and not (len(words) and c.skip_space(words, 0, len(words)) == len(words)):
                count = _add(part(target, value - 1, len(target)), words, page, kind, found, count)
        at = c.skip_to(text, at, MAY_START)
    return count


@kernel
def find_mentions(texts: Strings, pages: Ints, included: int, markup: Markup, found: Found) -> int:
    """Reads the given pages on their own or as included, and returns the number of mentions."""
    count = 0
    for position in range(len(pages)):
        page = pages[position]
        source = part(texts.data, texts.offsets[page], texts.offsets[page + 1])
        found.has_include_tags[page] = _has_include_tags(source)
        text = preprocess(source, included != 0, markup)
        if len(markup.origins):
            list_page_calls(text, markup.jump, markup.origins, page, found.calls)
        count = _list_mentions(text, markup.jump, page, found, count)
        if not included:
            list_external_links(text, page, found.external)
            list_addresses(text, markup.jump, page, found.addresses)
    return count
