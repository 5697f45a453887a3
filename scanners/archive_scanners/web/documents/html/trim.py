"""Cuts a page down, in one linear pass, to the markup that is worth parsing.

The standard's parser takes quadratic time on deep nesting, on many attributes and on unclosed formatting
tags, so those are bounded here. Scripts, styles and comments go, and frames become `<area>`. When only
links are wanted, so does all else but a few tags, which leaves the parser a tenth of the work.
"""

from archive_scanners.native import Bytes, Ints, Text, copy, find_byte, kernel, new_bytes, new_ints, routine
from archive_scanners.native.chars import (
    GREATER,
    LESS,
    SLASH,
    SPACE,
    find,
    is_letter,
    peek,
    put,
    put_all,
    starts,
)
from archive_scanners.web.documents.html.lexer import (
    BLOCK,
    FORMATTING,
    FRAME,
    H1,
    HTML,
    LINKING,
    META,
    NOSCRIPT,
    OPAQUE,
    PRE,
    SCOPE,
    SCRIPT,
    SIBLING,
    SVG,
    TABLE,
    TABLE_KIND,
    TABLE_PART,
    TITLE,
    UNWANTED,
    VOID,
    WALL,
    A,
    P,
    attribute_end,
    comment_end,
    look_up,
    name_end,
    next_attribute,
    raw_text_end,
    script_end,
    skip_blanks,
    tag_end,
)

#: A page is cut after this many tags, since each costs the parser a few hundred bytes.
MAX_TAGS = 500_000
MAX_ATTRIBUTES = 64
MAX_ATTRIBUTE_BYTES = 8192
#: The parser copies an unclosed link into every block that follows, so it is closed after this many tags.
MAX_TAGS_IN_LINK = 48
MAX_DEPTH = 128
#: Paragraphs, headings, items and cells may go deeper, so text after many unclosed tags keeps its form.
MAX_SIBLING_DEPTH = MAX_DEPTH + 8

# The slots of a page's state. The stack of open elements has a span of its own.
SIZE, DEPTH, TAGS, LINK_ENDS_AT, HAS_ROOT, WANT_TEXT, LACKS_END_TAGS, BLOCK_EDGE, SLOTS = range(9)


def trim(html: bytes, want_text: bool) -> tuple[bytes, bool]:
    """The markup to parse, and whether it was cut at `MAX_TAGS`."""
    out = new_bytes(4 * len(html) + 64)
    state = new_ints(SLOTS)
    is_cut = _trim(html, want_text, out, state, new_ints(2 * MAX_SIBLING_DEPTH))
    return bytes(out[: state[SIZE]]), bool(is_cut)


@kernel
def _trim(html: Text, want_text: int, out: Bytes, state: Ints, stack: Ints) -> int:
    for slot in range(SLOTS):
        state[slot] = 0
    state[WANT_TEXT] = want_text
    # Without a doctype the parser would let a paragraph hold a table.
    state[SIZE] = put_all(out, 0, b"<!doctype html>")
    at = 0
    while at < len(html) and state[TAGS] < MAX_TAGS:
        less = find_byte(html, LESS, at, len(html))
        if want_text and not _is_indentation(html, at, less, state, stack):
            state[SIZE] = copy(out, state[SIZE], html, at, less)
        at = _markup(html, less, out, state, stack) if less < len(html) else less
    return 1 if at < len(html) else 0


@routine
def _is_indentation(html: Text, start: int, end: int, state: Ints, stack: Ints) -> bool:
    """White space alone after a block's tag shows nothing, yet it would be a third of the nodes."""
    if state[SIZE] != state[BLOCK_EDGE] or skip_blanks(html, start) < end:
        return False
    return not is_open(stack, state[DEPTH], PRE)


@routine
def _markup(html: Text, at: int, out: Bytes, state: Ints, stack: Ints) -> int:
    """Deals with what starts at a `<`, and returns the position after it."""
    following = peek(html, at + 1)
    is_end = following == SLASH
    name = at + 2 if is_end else at + 1
    if not is_letter(peek(html, name)):
        if following in b"!?/":
            return comment_end(html, at)
        _put_for_text(out, state, b"&lt;")
        return at + 1
    state[TAGS] += 1
    if state[TAGS] == state[LINK_ENDS_AT]:
        _put_for_text(out, state, b"</a>")
    after_name = name_end(html, name)
    end, closes_itself = tag_end(html, after_name)
    if end == len(html):
        return end
    kind, traits = look_up(html, name, after_name)
    if is_end:
        _end_tag(html, name, after_name, kind, traits, out, state, stack)
    elif traits & OPAQUE:
        if traits & FRAME:
            _put_tag(html, name, after_name, traits, out, state)
        if not closes_itself:
            return _opaque(html, name, after_name, end + 1, kind, out, state, stack)
    elif _is_wanted(html, after_name, end, kind, traits, state, stack):
        _start_tag(html, name, after_name, kind, traits, out, state, stack)
        # XHTML means it, and in HTML taking it at its word loses no text.
        if closes_itself and not traits & VOID:
            _end_tag(html, name, after_name, kind, traits, out, state, stack)
    return end + 1


@routine
def _is_wanted(html: Text, start: int, end: int, kind: int, traits: int, state: Ints, stack: Ints) -> bool:
    if traits & FORMATTING:
        return find(html, b"hidden", start, end) < end or find(html, b"none", start, end) < end
    if kind == META:
        # A refresh in there is for browsers without scripts, and does not move the page.
        return not is_open(stack, state[DEPTH], NOSCRIPT)
    if kind == HTML:
        state[HAS_ROOT] += 1
        return state[HAS_ROOT] == 1
    return not traits & UNWANTED


@routine
def _start_tag(
    html: Text, name: int, after_name: int, kind: int, traits: int, out: Bytes, state: Ints, stack: Ints
) -> None:
    if kind == A:
        state[LINK_ENDS_AT] = state[TAGS] + MAX_TAGS_IN_LINK
    if not traits & VOID:
        state[DEPTH] = before_start_tag(stack, state[DEPTH], kind, traits)
        if not may_open(stack, state[DEPTH], traits):
            if traits & BLOCK:
                _put_for_text(out, state, b"<br>")
            return
        state[DEPTH] = push(stack, state[DEPTH], kind, traits)
    if state[WANT_TEXT] or traits & LINKING:
        _put_tag(html, name, after_name, traits, out, state)
        if traits & BLOCK:
            state[BLOCK_EDGE] = state[SIZE]


@routine
def _end_tag(
    html: Text, name: int, after_name: int, kind: int, traits: int, out: Bytes, state: Ints, stack: Ints
) -> None:
    if traits & (UNWANTED | OPAQUE) or kind == HTML:
        return
    if kind == A:
        state[LINK_ENDS_AT] = 0
    depth = state[DEPTH]
    if not traits & VOID:
        state[DEPTH] = after_end_tag(stack, depth, kind, traits)
    if (state[WANT_TEXT] or traits & LINKING) and not (traits & FORMATTING and state[DEPTH] == depth):
        size = _put_name(html, name, after_name, traits, out, put_all(out, state[SIZE], b"</"))
        state[SIZE] = put(out, size, GREATER)
        # Buttons and drop-down lists stand within a line, and a stray end tag ends nothing.
        if traits & BLOCK and not traits & SCOPE and state[DEPTH] < depth:
            state[BLOCK_EDGE] = state[SIZE]


@routine
def _opaque(
    html: Text, name: int, after_name: int, start: int, kind: int, out: Bytes, state: Ints, stack: Ints
) -> int:
    """Passes over content that is no markup, keeping only the page's title."""
    if kind == SCRIPT:
        return script_end(html, start, name)
    end = len(html) if state[LACKS_END_TAGS] > 8 else raw_text_end(html, start, name, after_name - name)
    if end == len(html):
        # A forgotten end tag does not swallow the page. Few are looked for in vain, as each costs a pass.
        state[LACKS_END_TAGS] += 1
        end = find_byte(html, LESS, start, len(html))
    if kind == TITLE and not is_open(stack, state[DEPTH], SVG):
        size = put_all(out, state[SIZE], b"<title>")
        for at in range(start, end):
            size = put_all(out, size, b"&lt;") if html[at] == LESS else put(out, size, html[at])
        state[SIZE] = put_all(out, size, b"</title>")
    return end


@routine
def _put_tag(html: Text, name: int, after_name: int, traits: int, out: Bytes, state: Ints) -> None:
    size = _put_name(html, name, after_name, traits, out, put(out, state[SIZE], LESS))
    at = next_attribute(html, after_name)
    for _ in range(MAX_ATTRIBUTES):
        if html[at] == GREATER:
            break
        end = attribute_end(html, at)
        if end - at <= MAX_ATTRIBUTE_BYTES and _is_read(html, at, traits):
            size = copy(out, put(out, size, SPACE), html, at, end)
        at = next_attribute(html, end)
    state[SIZE] = put(out, size, GREATER)


@routine
def _is_read(html: Text, at: int, traits: int) -> bool:
    """False for the commonest attributes that no reader looks at, which are most of a page's bytes."""
    first = html[at] | 32
    if first in b"dfovw":
        # Such as data-*, the d of a path, fill, onclick, viewBox and width.
        return False
    if starts(html, at, b"src"):
        return traits & LINKING != 0
    if starts(html, at, b"aria-"):
        return starts(html, at, b"aria-hidden")
    return not (starts(html, at, b"size") or starts(html, at, b"height") or starts(html, at, b"target"))


@routine
def _put_name(html: Text, start: int, end: int, traits: int, out: Bytes, size: int) -> int:
    if traits & FRAME:
        return put_all(out, size, b"area")
    if traits & FORMATTING:
        # Under another name it is an ordinary element, which the parser never reopens.
        size = put_all(out, size, b"x-")
    return copy(out, size, html, start, end)


@routine
def _put_for_text(out: Bytes, state: Ints, markup: Text) -> None:
    if state[WANT_TEXT]:
        state[SIZE] = put_all(out, state[SIZE], markup)


# The rest follows which elements the parser will have open, closely enough to bound its depth. `stack`
# holds a kind and its traits for each open element, and `depth` counts them.


@routine
def close(stack: Ints, depth: int, kind: int, barrier: int) -> int:
    """The depth once the innermost element of a kind is closed, unless a barrier stands before it."""
    for level in range(depth - 1, -1, -1):
        if stack[2 * level] == kind:
            return level
        if stack[2 * level + 1] & barrier:
            break
    return depth


@routine
def is_open(stack: Ints, depth: int, kind: int) -> bool:
    return close(stack, depth, kind, 0) < depth


@routine
def after_end_tag(stack: Ints, depth: int, kind: int, traits: int) -> int:
    if traits & (TABLE | TABLE_PART):
        return close(stack, depth, kind, TABLE)
    if traits & SIBLING and kind != P:
        return close(stack, depth, kind, WALL)
    return close(stack, depth, kind, SCOPE if traits & BLOCK else BLOCK)


@routine
def before_start_tag(stack: Ints, depth: int, kind: int, traits: int) -> int:
    """The depth once the elements that this one ends are closed."""
    if kind == H1:
        depth = close(stack, depth, P, SCOPE)
        return depth - 1 if depth and stack[2 * depth - 2] == H1 else depth
    if traits & SIBLING:
        depth = after_end_tag(stack, depth, kind, traits)
    return close(stack, depth, P, SCOPE) if traits & BLOCK and not traits & SCOPE else depth


@routine
def may_open(stack: Ints, depth: int, traits: int) -> bool:
    if traits & TABLE_PART and not is_open(stack, depth, TABLE_KIND):
        return False
    return depth < (MAX_SIBLING_DEPTH if traits & SIBLING else MAX_DEPTH)


@routine
def push(stack: Ints, depth: int, kind: int, traits: int) -> int:
    stack[2 * depth] = kind
    stack[2 * depth + 1] = traits
    return depth + 1
