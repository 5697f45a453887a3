"""Follows which elements the parser will have open, closely enough to bound its depth.

`stack` holds a kind and its traits for each open element, and `depth` counts them.
"""

from archive_scanners.native import Ints, routine
from archive_scanners.web.html.elements import (
    BLOCK,
    H1,
    SCOPE,
    SIBLING,
    TABLE,
    TABLE_KIND,
    TABLE_PART,
    WALL,
    P,
)

MAX_DEPTH = 128
#: Paragraphs, headings, items and cells may go deeper, so text after many unclosed tags keeps its form.
MAX_SIBLING_DEPTH = MAX_DEPTH + 8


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
