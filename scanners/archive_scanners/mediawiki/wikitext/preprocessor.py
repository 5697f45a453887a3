"""Marks the structure of wikitext in two passes, as MediaWiki's preprocessor does.

The first pass handles comments, extension tags and what a page shows when included. The second pairs
braces into templates and parameters, and leaves as text what finds no partner.

A construct starts with its mark and a FILL, and ends with CLOSE and maybe more FILL. Beside the text
runs `jump`. At a construct's mark it gives the first ARGUMENT or the CLOSE, at each ARGUMENT the
next one or the CLOSE, and one place after the mark the end of the whole construct. At a tag's CLOSE
it tells whether that tag is <ref>.
"""

from typing import NamedTuple

from archive_scanners.mediawiki import marks as m
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    copy,
    find_byte,
    new_bytes,
    new_ints,
    new_ints32,
    part,
    routine,
    table,
)
from archive_scanners.native import chars as c

STACK_FIELDS = 4
SEARCHES = 64
#: The most that a literal grows: "|" becomes "&#124;".
LITERAL_GROWTH = 6

HIDDEN, LITERAL, PREFORMATTED, CODE, FORMULA, ASIDE, BLOCK, TABS = range(8)
INCLUDEONLY, NOINCLUDE, ONLYINCLUDE = range(8, 11)
TAGS = {
    HIDDEN: "bloglist categorytree charinsert css dpl dynamicpagelist embedvideo forum graph graphviz hiero "
    "infobox inputbox pagelist pagequality pages poll randomimage rss score section templatedata "
    "templatestyles twitter youtube",
    LITERAL: "nowiki",
    PREFORMATTED: "pre",
    CODE: "source syntaxhighlight",
    FORMULA: "ce chem math",
    ASIDE: "gallery imagemap indicator mapframe maplink ref references timeline",
    BLOCK: "langconvert poem",
    TABS: "tabber",
    INCLUDEONLY: "includeonly",
    NOINCLUDE: "noinclude",
    ONLYINCLUDE: "onlyinclude",
}
LONGEST_NAME = 16
TAG_END, UNBALANCED = SEARCHES - 1, SEARCHES - 2
DEEPEST_TAGS = 8
NEXT_TAB = b"|-|"

# The fields of a stack entry: a run of opening braces or brackets, or an aside or block.
START, COUNT, LAST_PIPE, NEAREST_BRACES = range(STACK_FIELDS)


class Markup(NamedTuple):
    text: Bytes
    jump: Ints32
    stack: Ints32
    #: Per kind of closing tag, where the last search found one, so that no byte is searched twice.
    searches: Ints
    #: Whether the content of <nowiki>, code and formulas is kept, escaped so that it is no markup.
    literals: int
    #: Unless empty, it gets the place in the source of each byte that is copied from there.
    origins: Ints32


def new_markup(longest_page: int, literals: bool = False, origins: bool = False) -> Markup:
    size = longest_page * (LITERAL_GROWTH if literals else 1) + 8
    stack = new_ints32((longest_page + 8) * STACK_FIELDS)
    places = new_ints32(size * origins)
    return Markup(new_bytes(size), new_ints32(size), stack, new_ints(SEARCHES), literals, places)


@routine
def opens(byte: int) -> bool:
    return m.ASIDE_TAG <= byte <= m.PARAMETER


@routine
def end_of(jump: Ints32, mark: int) -> int:
    return jump[mark + 1]


@routine
def is_reference(jump: Ints32, mark: int) -> bool:
    """Whether the aside at a mark is a <ref>."""
    return jump[jump[mark]] == 1


NAMES = table(lambda: c.hashed_words(TAGS)[:, 0])
KINDS = table(lambda: c.hashed_words(TAGS)[:, 1])


MAY_PAIR = c.byte_set(b"{|}[]" + bytes([m.ASIDE_TAG, m.BLOCK_TAG, m.CLOSE]))
#: Outside braces, pipes and brackets have nothing to divide or to hide.
MAY_PAIR_OUTSIDE = c.byte_set(b"{" + bytes([m.ASIDE_TAG, m.BLOCK_TAG, m.CLOSE]))


@routine
def _read_word(source: Text, at: int) -> tuple[int, int]:
    """Which of NAMES the letters at a position spell, else -1, and the position after them."""
    state, end = 1, at
    while end < at + LONGEST_NAME and c.is_letter(c.peek(source, end)):
        state = c.mix(state, source[end] | 32)
        end += 1
    return c.search_sorted(NAMES, state), end


@routine
def _read_name(source: Text, at: int) -> tuple[int, int]:
    """As `_read_word`, for a word that ends as a tag's name does."""
    tag, end = _read_word(source, at)
    ends = c.peek(source, end) in b"> \t\r\n" or c.starts(source, end, b"/>")
    return tag if ends else -1, end


@routine
def holds_no_wikitext(name: Text) -> bool:
    """Whether this is the name of a tag such as <nowiki>. Space around it does not count."""
    tag, end = _read_word(name, c.skip_space(name, 0, len(name)))
    return tag >= 0 and KINDS[tag] <= FORMULA and c.skip_space(name, end, len(name)) == len(name)


@routine
def _closing_tag(source: Text, at: int, tag: int, searches: Ints) -> int:
    """Where the tag is next closed, else the end of the source."""
    while searches[tag] < at:
        at = c.find(source, b"</", at, len(source))
        found, end = _read_name(source, at + 2)
        if at == len(source) or (
            found == tag and c.peek(source, c.skip_space(source, end, len(source))) == c.GREATER
        ):
            searches[tag] = at
        else:
            at += 2
    return searches[tag]


@routine
def _outer_closing_tag(source: Text, at: int, first: int, tag: int, searches: Ints) -> int:
    """The closing tag that balances an element whose content starts at `at`, else the `first` one.

    `{{#tag:ref|...}}` expands to a footnote that may hold others. The search ends with the section.
    """
    depth = 1
    while searches[UNBALANCED] <= at < len(source):
        start = find_byte(source, c.LESS, at, len(source))
        if start == len(source) or (start > first and c.find(source, b"\n==", at, start) < start):
            searches[UNBALANCED] = start
            break
        closing = c.peek(source, start + 1) == c.SLASH
        found, at = _read_name(source, start + 1 + closing)
        if found == tag:
            while at < len(source) and source[at] not in b"<>":
                at += 1
            depth += -1 if closing else source[at - 1] != c.SLASH
            if depth == 0:
                return start if start > first and c.peek(source, at) == c.GREATER else first
    searches[UNBALANCED] = max(searches[UNBALANCED], at)
    return first


@routine
def _part_tabs(tabs: Bytes) -> None:
    """Turns each `|-|Name=` into a paragraph with the name, in place."""
    at = 0
    while at < len(tabs):
        name = end = c.skip_space(tabs, at + len(NEXT_TAB), len(tabs))
        while end < len(tabs) and tabs[end] not in b"=|<\n":
            end += 1
        size = c.put_all(tabs, at, b"\n\n")
        if c.peek(tabs, end) == c.EQUALS:
            size, name = copy(tabs, size, tabs, name, end), end + 1
        for gap in range(size, name):
            tabs[gap] = c.NEWLINE
        at = c.find(tabs, NEXT_TAB, name, len(tabs))
        while at < len(tabs) and tabs[at - 1] == c.PIPE:  # A table's cell that holds a dash.
            at = c.find(tabs, NEXT_TAB, at + 1, len(tabs))


@routine
def _tag_end(source: Text, at: int, searches: Ints) -> int:
    if searches[TAG_END] < at:
        searches[TAG_END] = find_byte(source, c.GREATER, at, len(source))
    return searches[TAG_END]


@routine
def _after_comment(source: Text, at: int, end: int, starts_line: bool) -> int:
    at = min(end, c.find(source, b"-->", at + 4, end) + 3)
    line_end = at
    while line_end < end and source[line_end] in b" \t":
        line_end += 1
    # A comment on a line of its own takes the line with it, and so starts no paragraph.
    return line_end + 1 if starts_line and line_end < end and source[line_end] == c.NEWLINE else at


@routine
def _escape(text: Text, kind: int, is_block: bool, out: Bytes, size: int) -> int:
    """Writes what could be markup as character references, also a block's line ends and indentation."""
    at, indenting, in_reference = 0, is_block, False
    while at < len(text):
        byte = text[at]
        if kind == PREFORMATTED and (c.starts(text, at, b"<nowiki>") or c.starts(text, at, b"</nowiki>")):
            at = find_byte(text, c.GREATER, at, len(text)) + 1
            continue
        indenting = is_block and (byte == c.NEWLINE or (indenting and byte in b" \t"))
        # In <nowiki> and <pre>, references keep their meaning.
        in_reference = kind <= PREFORMATTED and (byte == c.AMPERSAND or in_reference)
        if in_reference and byte in b"&#;":
            size = c.put(out, size, byte)
        elif indenting or byte in b"<>[]{}|'=*#:;_-!&,":
            size = c.put_all(out, size, b"&#")
            size = c.put(out, size, c.ZERO + 1) if byte >= 100 else size
            size = c.put(out, c.put(out, size, c.ZERO + byte // 10 % 10), c.ZERO + byte % 10)
            size = c.put(out, size, c.SEMICOLON)
        else:
            size = c.put(out, size, max(byte, c.SPACE))
        in_reference = in_reference and (byte in b"&#" or c.is_letter(byte) or c.is_digit(byte))
        at += 1
    return size


@routine
def _put_literal(attributes: Text, content: Text, kind: int, out: Bytes, size: int) -> int:
    end = len(attributes)
    is_inline = c.find(attributes, b"inline", 0, end) < end or c.find(attributes, b"enclose", 0, end) < end
    is_block = kind == PREFORMATTED or (kind == CODE and not is_inline)
    if kind != LITERAL:
        start, end = 0, c.trim_space(content, 0, len(content))
        while start < end and (content[start] == c.NEWLINE if is_block else c.is_space(content[start])):
            start += 1
        content = part(content, start, end)
    if not len(content):
        return size
    for side in range(2):
        if is_block:
            size = c.put_all(out, size, b"&#10;")
        elif kind == FORMULA:
            size = c.put(out, size, c.DOLLAR)
        size = _escape(content, kind, is_block, out, size) if side == 0 else c.put(out, size, m.BREAK)
    return size


@routine
def _count_from(first: int, numbers: Ints32) -> None:
    for offset in range(len(numbers)):
        numbers[offset] = first + offset


@routine
def _strip(source: Text, at: int, end: int, included: bool, out: Markup, size: int, depth: int) -> int:
    """Past DEEPEST_TAGS no tag holds one of its own name, so it recurses no further than there are tags."""
    while at < end:
        start = find_byte(source, c.LESS, at, end)
        if len(out.origins):
            _count_from(at, part(out.origins, size, size + start - at))
        size = copy(out.text, size, source, at, start)
        if start == end:
            break
        if c.starts(source, start, b"<!--"):
            at = _after_comment(source, start, end, size > 0 and out.text[size - 1] == c.NEWLINE)
            continue
        closing = c.peek(source, start + 1) == c.SLASH
        tag, at = _read_name(source, start + 1 + closing)
        content = _tag_end(source, at, out.searches) + 1 if tag >= 0 else end + 1
        if content > end:
            size, at = c.put(out.text, size, c.LESS), start + 1
            continue
        kind, at = KINDS[tag], content
        has_content = not closing and source[content - 2] != c.SLASH
        stop = min(end, _closing_tag(source, content, tag, out.searches)) if has_content else end
        if kind >= INCLUDEONLY:
            if has_content and kind == (NOINCLUDE if included else INCLUDEONLY):
                at = min(end, find_byte(source, c.GREATER, stop, end) + 1)
            continue
        if stop < end and kind in (ASIDE, TABS) and depth < DEEPEST_TAGS:
            stop = _outer_closing_tag(part(source, 0, end), content, stop, tag, out.searches)
        if stop < end:
            at = find_byte(source, c.GREATER, stop, end) + 1
        if stop < end and kind >= ASIDE:
            size = c.put(
                out.text, c.put(out.text, size, m.ASIDE_TAG if kind == ASIDE else m.BLOCK_TAG), m.FILL
            )
            inner = c.put_all(out.text, size, NEXT_TAB) if kind == TABS else size
            inner = _strip(source, content, stop, included, out, inner, depth + 1)
            if kind == TABS:
                _part_tabs(part(out.text, size, inner))
            is_ref = c.starts_caseless(source, start, b"<ref") and not c.is_letter(source[start + 4])
            size, out.jump[inner] = c.put(out.text, inner, m.CLOSE), int(is_ref)
        else:
            size = c.put(out.text, size, m.BREAK)
            if out.literals and stop < end and kind != HIDDEN:
                attributes = part(source, start, content)
                size = _put_literal(attributes, part(source, content, stop), kind, out.text, size)
    return size


@routine
def _strip_tags(source: Text, included: bool, out: Markup) -> int:
    """Writes the page as it is read on its own, or as it is included in another, and returns its size."""
    for search in range(SEARCHES):
        out.searches[search] = -1
    end = len(source)
    if (
        not included
        or c.find(source, b"</onlyinclude>", 0, end) == end
        or c.find(source, b"<onlyinclude>", 0, end) == end
    ):
        return _strip(source, 0, end, included, out, 0, 0)
    size, at = 0, c.find(source, b"<onlyinclude>", 0, end)
    while at < end:
        stop = c.find(source, b"</onlyinclude>", at, end)
        size = _strip(source, at, stop, True, out, size, 0)
        at = c.find(source, b"<onlyinclude>", stop, end)
    return size


@routine
def _run_end(text: Text, at: int) -> int:
    end = at + 1
    while end < len(text) and text[end] == text[at]:
        end += 1
    return end


@routine
def _push(stack: Ints32, top: int, start: int, count: int, byte: int) -> int:
    """Brackets remember the braces around them, which may close before they do."""
    around = stack[top + NEAREST_BRACES] if top >= 0 and byte == c.OPEN_BRACKET else -1
    top += STACK_FIELDS
    stack[top + START], stack[top + COUNT], stack[top + LAST_PIPE] = start, count, -1
    stack[top + NEAREST_BRACES] = top if byte == c.OPEN_BRACE else around
    return top


@routine
def _mark(text: Bytes, jump: Ints32, start: int, close: int, width: int, pipe: int) -> None:
    """Marks a pair. Its pipes are chained backwards from `pipe`, and end up chained forwards."""
    symbol = text[start + 2]
    for offset in range(width):
        text[start + offset] = text[close + offset] = m.FILL
    if width == 2 and close == start + 3 and symbol in b"!=":
        # {{!}} and {{=}} are those characters, with no meaning to the template around them.
        text[start + 2] = c.PIPE if symbol == c.BANG else c.EQUALS
        return
    text[start], text[close] = m.TEMPLATE if width == 2 else m.PARAMETER, m.CLOSE
    jump[start + 1] = close + width
    following = close
    while pipe >= 0:
        previous = jump[pipe]
        text[pipe], jump[pipe] = m.ARGUMENT, following
        following, pipe = pipe, previous
    jump[start] = following


@routine
def _close_braces(text: Bytes, jump: Ints32, stack: Ints32, top: int, at: int, end: int) -> int:
    while end - at >= 2 and top >= 0 and stack[top + NEAREST_BRACES] >= 0:
        top = stack[top + NEAREST_BRACES]
        width = min(3, min(end - at, stack[top + COUNT]))
        left = stack[top + COUNT] - width
        _mark(text, jump, stack[top + START] + left, at, width, stack[top + LAST_PIPE])
        stack[top + COUNT], stack[top + LAST_PIPE] = left, -1
        if left < 2:
            top -= STACK_FIELDS
        at += width
    return top


@routine
def _close_brackets(text: Text, stack: Ints32, top: int, count: int) -> int:
    while count >= 2 and top >= 0 and text[stack[top + START]] == c.OPEN_BRACKET:
        stack[top + COUNT] -= 2
        count -= 2
        if stack[top + COUNT] < 2:
            top -= STACK_FIELDS
    return top


@routine
def _pair(text: Bytes, jump: Ints32, stack: Ints32) -> None:
    at, top = c.skip_to(text, 0, MAY_PAIR_OUTSIDE), -STACK_FIELDS
    while at < len(text):
        byte = text[at]
        end = at + 1
        if byte == c.PIPE:
            if top >= 0 and stack[top + NEAREST_BRACES] == top:
                jump[at], stack[top + LAST_PIPE] = stack[top + LAST_PIPE], at
        elif byte in b"{[":
            end = _run_end(text, at)
            top = _push(stack, top, at, end - at, byte) if end - at >= 2 else top
        elif byte == c.CLOSE_BRACE:
            end = _run_end(text, at)
            top = _close_braces(text, jump, stack, top, at, end)
        elif byte == c.CLOSE_BRACKET:
            end = _run_end(text, at)
            top = _close_brackets(text, stack, top, end - at)
        elif byte == m.ASIDE_TAG or byte == m.BLOCK_TAG:
            top = _push(stack, top, at, 0, byte)
        elif byte == m.CLOSE:
            while stack[top + COUNT]:
                top -= STACK_FIELDS
            jump[stack[top + START]], jump[stack[top + START] + 1] = at, end
            top -= STACK_FIELDS
        in_braces = top >= 0 and stack[top + NEAREST_BRACES] >= 0
        at = c.skip_to(text, end, MAY_PAIR) if in_braces else c.skip_to(text, end, MAY_PAIR_OUTSIDE)


@routine
def preprocess(source: Text, included: bool, out: Markup) -> Bytes:
    """The marked text of a page, valid until `out` is used again."""
    text = part(out.text, 0, _strip_tags(source, included, out))
    _pair(text, out.jump, out.stack)
    return text
