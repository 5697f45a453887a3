"""The second pass: pairs braces into templates and parameters. What finds no partner stays text."""

from archive_scanners.mediawiki.wikitext import marks as m
from archive_scanners.mediawiki.wikitext.tags import strip_tags
from archive_scanners.native import Bytes, Ints32, Text, part, routine
from archive_scanners.native import chars as c

# The fields of a stack entry: a run of opening braces or brackets, or an aside or block.
START, COUNT, LAST_PIPE, NEAREST_BRACES = range(m.STACK_FIELDS)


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
    top += m.STACK_FIELDS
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
            top -= m.STACK_FIELDS
        at += width
    return top


@routine
def _close_brackets(text: Text, stack: Ints32, top: int, count: int) -> int:
    while count >= 2 and top >= 0 and text[stack[top + START]] == c.OPEN_BRACKET:
        stack[top + COUNT] -= 2
        count -= 2
        if stack[top + COUNT] < 2:
            top -= m.STACK_FIELDS
    return top


@routine
def _pair(text: Bytes, jump: Ints32, stack: Ints32) -> None:
    at, top = 0, -m.STACK_FIELDS
    while at < len(text):
        byte = text[at]
        end = at + 1
        if byte > m.FILL and not c.OPEN_BRACE <= byte | 32 <= c.CLOSE_BRACE:
            pass
        elif byte == c.PIPE:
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
        elif byte == m.ASIDE or byte == m.BLOCK:
            top = _push(stack, top, at, 0, byte)
        elif byte == m.CLOSE:
            while stack[top + COUNT]:
                top -= m.STACK_FIELDS
            jump[stack[top + START]], jump[stack[top + START] + 1] = at, end
            top -= m.STACK_FIELDS
        at = end


@routine
def preprocess(source: Text, included: bool, out: m.Markup) -> Bytes:
    """The marked text of a page, valid until `out` is used again."""
    text = part(out.text, 0, strip_tags(source, included, out))
    _pair(text, out.jump, out.stack)
    return text
