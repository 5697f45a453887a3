"""The HTML that MediaWiki accepts in wikitext, and the tags of extensions that are not known by name.

Anything else between `<` and `>` is text.
"""

from typing import NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.text import signs as s
from archive_scanners.mediawiki.text.spans import put_spans
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    find_byte,
    new_ints,
    new_ints32,
    part,
    routine,
    table,
)
from archive_scanners.native import chars as c

SUPERSCRIPT, CODE, CITE, READING, ATTRIBUTE, UNKNOWN = range(-6, 0)
#: Names by the mark that their opening tag leaves.
WORDS = {
    m.BREAK: "abbr b bdi bdo big col colgroup data del dfn em font i img ins link mark meta q "
    "rb ruby s small span strike strong sub tbody tfoot thead time u var wbr "
    # Extension tags that hold plain wikitext, and those that preprocessing leaves when they lack their ">".
    "languages translate tvar gallery includeonly math noinclude nowiki poem pre ref references",
    SUPERSCRIPT: "sup",
    CODE: "code kbd samp tt",
    CITE: "cite",
    READING: "rp rt rtc",
    m.LINE_BREAK: "br",
    m.BLOCK: "blockquote center div dl hr ol p ul",
    m.INDENTED: "dd dt",
    m.ITEM: "li",
    m.ROW: "caption tr",
    m.CELL: "td th",
    m.GRID: "table",
    m.HEADING: "h1 h2 h3 h4 h5 h6",
    ATTRIBUTE: "align bgcolor border cellpadding cellspacing class color colspan data-sort-type "
    "data-sort-value height id name rowspan scope style valign width",
}
LONGEST_NAME = 32
KNOWN = sum(len(row.split()) for row in WORDS.values())
#: Unknown names share this many stacks of open tags, by their hash.
SHARED_STACKS = 64

# What is known of the page: whether its tags are paired, and where the last searches found their words.
IS_PAIRED, NEXT_HEADING, NEXT_DATA, NEXT_QUOTATION, FACTS = range(5)


class Elements(NamedTuple):
    #: At a tag's `<`: the position after its element, or a negative number if it has no partner.
    ends: Ints32
    #: By name, the innermost open tag. Until that is closed, its item of `ends` leads to the one around it.
    innermost: Ints
    facts: Ints


def new_elements(longest_page: int) -> Elements:
    return Elements(new_ints32(longest_page), new_ints(KNOWN + SHARED_STACKS), new_ints(FACTS))


NAMES = table(lambda: c.hashed_words(WORDS)[:, 0])
MARKS = table(lambda: np.append(c.hashed_words(WORDS)[:, 1], [UNKNOWN] * SHARED_STACKS))


@routine
def _read_word(text: Text, at: int) -> tuple[int, int]:
    """Which of MARKS belongs to the word at a position, and the position after it."""
    state, end = 1, at
    while end < min(len(text), at + LONGEST_NAME) and (
        c.is_letter(text[end]) or c.ZERO <= text[end] <= c.COLON or text[end] in b"-_"
    ):
        state = c.mix(state, text[end] | 32)
        end += 1
    found = c.search_sorted(NAMES, state)
    return found if found >= 0 else KNOWN + (state & (SHARED_STACKS - 1)), end


@routine
def skip_attributes(text: Text, at: int) -> int:
    """Passes over attributes that lack the `>` or `|` that should end them."""
    while True:
        word, end = _read_word(text, c.skip_space(text, at, len(text)))
        if MARKS[word] != ATTRIBUTE or c.peek(text, end) != c.EQUALS:
            return at
        at = end + 1
        if c.peek(text, at) == c.QUOTE:
            end = find_byte(text, c.QUOTE, at + 1, len(text))
            at = end if end < len(text) and find_byte(text, c.NEWLINE, at, end) == end else at
        while c.peek(text, at) > c.SPACE:
            at += 1


@routine
def tag_at(text: Text, at: int) -> tuple[int, int, int]:
    """For the `<` at a position: its word or -1, where that ends, and where the `>` is or should be."""
    start = at + 1 + (c.peek(text, at + 1) == c.SLASH)
    word, name_end = _read_word(text, start)
    after = max(c.TAB, c.peek(text, name_end))
    if not c.is_letter(c.peek(text, start)) or after not in b"> /\\\n\t\x0b":
        return -1, at, at
    if _is_foreign(word) and after in b"/\\" and not c.starts(text, name_end, b"/>"):
        return -1, at, at
    end = name_end
    while end < len(text) and text[end] not in b"<>" and not c.starts(text, end, b"\n\n"):
        end += 1
    return word, name_end, end


@routine
def _is_foreign(word: int) -> bool:
    return MARKS[word] >= ATTRIBUTE and MARKS[word] <= UNKNOWN


@routine
def _has_name(text: Text, tag: int, name: Text) -> bool:
    for at in range(len(name)):
        if c.peek(text, tag + 1 + at) | 32 != name[at] | 32:
            return False
    return c.peek(text, tag + 1 + len(name)) in b"> /\\\n\t\x0b"


@routine
def _close(text: Text, name: Text, word: int, at: int, end: int, elements: Elements) -> int:
    """Pairs the closing tag `text[at:end]`, and returns where its element starts, else -1."""
    while elements.innermost[word] >= 0:
        start = elements.innermost[word]
        elements.innermost[word] = -2 - elements.ends[start]
        if _has_name(text, start, name):
            elements.ends[start] = elements.ends[at] = end
            return start
    return -1


@routine
def _pair_tags(text: Text, elements: Elements) -> None:
    """Unknown tags in code or on an indented line are an example, so they get no partner."""
    for word in range(len(elements.innermost)):
        elements.innermost[word] = -1
    open_code, example_end, outer = 0, 0, -1
    at = find_byte(text, c.LESS, 0, len(text))
    while at < len(text):
        word, name_end, end = tag_at(text, at)
        elements.ends[at] = -1
        is_tag = word >= 0 and c.peek(text, end) == c.GREATER
        if is_tag and _is_foreign(word):
            indent = at
            while c.peek(text, indent - 1) == c.SPACE:
                indent -= 1
            starts_line = indent == 0 or text[indent - 1] == c.NEWLINE
            if starts_line and indent < at and outer < 0:
                example_end = find_byte(text, c.NEWLINE, at, len(text))
            is_tag = not open_code and at >= example_end
            if is_tag and starts_line and outer < 0 and c.SLASH not in (text[at + 1], text[end - 1]):
                outer = at
        if is_tag and text[at + 1] == c.SLASH:
            start = _close(text, part(text, at + 2, name_end), word, at, end + 1, elements)
            open_code -= start >= 0 and MARKS[word] == CODE
            outer = -1 if start == outer else outer
        elif is_tag and text[end - 1] == c.SLASH:
            elements.ends[at] = end + 1
        elif is_tag:
            elements.ends[at], elements.innermost[word] = -2 - elements.innermost[word], at
            open_code += MARKS[word] == CODE
        at = find_byte(text, c.LESS, at + 1, len(text))


@routine
def start_page(elements: Elements) -> None:
    for fact in range(FACTS):
        elements.facts[fact] = -1


@routine
def _element_end(text: Text, at: int, elements: Elements) -> int:
    """Most pages never ask, so their tags are not paired."""
    if elements.facts[IS_PAIRED] < 0:
        elements.facts[IS_PAIRED] = 1
        _pair_tags(text, elements)
    return elements.ends[at]


@routine
def _next(text: Text, word: Text, at: int, facts: Ints, fact: int) -> int:
    if facts[fact] < at:
        facts[fact] = c.find(text, word, at, len(text))
    return facts[fact]


@routine
def _holds_settings(content: Text) -> bool:
    """Whether each line is `name=value` or a web address, as in the tags that list pages or embed a feed."""
    at = c.skip_space(content, 0, len(content))
    while at < len(content) and content[at] != c.LESS:
        start = at
        while 97 <= c.peek(content, at) <= 122 or c.peek(content, at) in b"_-":
            at += 1
        is_address = c.starts(content, at, b"://")
        if at == start or not (
            is_address or c.peek(content, c.skip_space(content, at, len(content))) == c.EQUALS
        ):
            return False
        while at < len(content) and content[at] not in b"\n<" and not (is_address and content[at] == c.SPACE):
            at += 1
        at = c.skip_space(content, at, len(content))
    return at < len(content) and find_byte(content, c.LESS, at + 1, len(content)) == len(content)


@routine
def _after_reading(text: Text, at: int) -> int:
    """Where a ruby reading ends. Its closing tag is optional, so any tag that starts with "r" ends it."""
    end = at
    while end < len(text) and text[end] != c.NEWLINE:
        if c.starts_caseless(text, end, b"<r") or c.starts_caseless(text, end, b"</r"):
            return end
        end += 1
    return at


@routine
def is_left_out(mark: int, signs: int) -> bool:
    # On a span of its own, the class "citation" is French for a quotation.
    is_citation = signs & s.CITATION != 0 and (mark == CITE or signs & s.WORK != 0)
    return is_citation or s.is_left_out(signs, mark in (m.BLOCK, m.GRID))


@routine
def _starts_item(text: Text, at: int) -> bool:
    while c.peek(text, at - 1) in (c.SPACE, m.BREAK, m.GAP):
        at -= 1
    end = at
    while c.peek(text, at - 1) in b"*#:":
        at -= 1
    return at < end and (at == 0 or text[at - 1] == c.NEWLINE)


@routine
def _after_left_out(text: Text, at: int, mark: int, signs: int, elements: Elements) -> int:
    """The position after the element at `at` if it is no article text, else -1.

    One that is never closed or that holds a heading stays, so broken markup hides no prose.
    """
    if signs & s.CITATION and _starts_item(text, at):
        signs &= ~s.CITATION  # An entry of a bibliography stays, as it does when it is typed out.
    is_certain = is_left_out(mark, signs)
    if not (is_certain or (mark == m.BLOCK and s.floats_aside(signs))):
        return -1
    end, facts = _element_end(text, at, elements), elements.facts
    if end > _next(text, b"\n==", at, facts, NEXT_HEADING):
        return -1
    if is_certain:
        return end
    content = min(
        _next(text, b"wikitable", at, facts, NEXT_DATA),
        _next(text, b"<blockquote", at, facts, NEXT_QUOTATION),
    )
    return end if end <= content else -1


@routine
def _put_mark(text: Text, at: int, name_end: int, end: int, mark: int, out: Bytes, size: int) -> int:
    closing = text[at + 1] == c.SLASH
    if mark == SUPERSCRIPT and not closing:
        # Without a sign, ten to the third would read as 103.
        is_power = c.is_digit(c.peek(text, at - 1)) and c.peek(text, end) in b"0123456789-&\xe2"
        return c.put(out, size, b"^"[0] if is_power else m.BREAK)
    if mark < 0 or (closing and mark == m.CELL):
        mark = m.BREAK
    elif closing and mark in (m.HEADING, m.ITEM, m.INDENTED, m.GRID):
        mark = m.TABLE_END if mark == m.GRID else m.PARAGRAPH
    size = c.put(out, size, mark)
    if mark == m.ROW and not closing and name_end == at + len(b"<tr"):
        return c.put(out, size, m.COUNTED)
    return c.put(out, size, text[name_end - 1]) if mark == m.HEADING else size


@routine
def read_tag(text: Text, at: int, out: Bytes, size: int, elements: Elements) -> tuple[int, int]:
    """Writes what the `<` at a position stands for, and returns both new positions."""
    word, name_end, end = tag_at(text, at)
    if word < 0 or (_is_foreign(word) and _element_end(text, at, elements) < 0):
        return at + 1, c.put(out, size, c.LESS)
    mark, closing = MARKS[word], text[at + 1] == c.SLASH
    if _is_foreign(word):
        after = elements.ends[at]
        return after if _holds_settings(part(text, end + 1, after)) else end + 1, c.put(out, size, m.BREAK)
    if c.peek(text, end) != c.GREATER:
        end = skip_attributes(part(text, 0, end), name_end)
        is_comparison = not closing and end == name_end == at + 2 and c.is_letter(c.peek(text, at - 1))
        return (at + 1, c.put(out, size, c.LESS)) if is_comparison else (end, c.put(out, size, m.BREAK))
    if mark == READING and not closing:
        return _after_reading(text, end + 1), c.put(out, size, m.BREAK)
    if end > name_end and not closing:
        attributes = part(text, name_end, end)
        if (
            mark == m.BREAK
            and name_end == at + 2
            and c.EQUALS not in attributes
            and c.is_letter(text[end - 1])
            and _element_end(text, at, elements) < 0
        ):
            return at + 1, c.put(out, size, c.LESS)  # A comparison, such as "a <b and c> d".
        signs = s.signs_of(attributes, mark in (m.BLOCK, m.GRID))
        after = _after_left_out(text, at, mark, signs, elements) if signs and mark != m.LINE_BREAK else -1
        if mark == m.CELL and not signs & s.TAKES_NO_ROOM:
            size = put_spans(attributes, out, c.put(out, size, m.CELL))
            if not s.is_left_out(signs, False):
                return end + 1, size
        if after > end:
            return after, c.put(out, c.put(out, size, c.SPACE) if mark >= m.BLOCK else size, m.GAP)
        if mark == m.GRID:
            mark = s.table_mark(signs)
        elif mark in (m.ROW, m.CELL) and s.is_left_out(signs, False):
            mark = m.HIDDEN_ROW if mark == m.ROW else m.HIDDEN_CELL
    return end + 1, _put_mark(text, at, name_end, end + 1, mark, out, size)
