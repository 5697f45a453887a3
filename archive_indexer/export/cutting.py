"""Cuts texts into passages.

A piece of text that fits a passage is never cut. One that does not is taken apart at the next weaker kind
of break: a block into lines, a line into sentences, and so on down to single characters.
"""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_indexer import blocks
from archive_indexer.search.characters import LIMIT, UNSPACED_RANGES
from archive_scanners.native import (
    Ints,
    Ints32,
    Text,
    copy,
    kernel,
    new_ints,
    new_ints32,
    part,
    routine,
    table,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_arrow, new_strings, to_arrow

# What a character can be. A _SINGLE one is a word by itself, and a _WIDE sign needs no space after it.
_LETTER, _SINGLE, _MARK, _LOWER, _STOP, _COMMA, _WIDE, _CLOSER = (1 << bit for bit in range(8))
# Tai Le and Tai Lue, Tai Tham, Balinese, Yi and Javanese, which search reads as words.
_MORE_UNSPACED = ((0x1950, 0x19DF), (0x1A20, 0x1AAF), (0x1B00, 0x1B7F), (0xA000, 0xA48F), (0xA980, 0xA9DF))
_SIGNS = {
    _STOP: ".!?…։؟۔।॥።፧᠃。．｡！？။។៕།",
    _COMMA: ",;:،؛፣、，；：၊",
    _WIDE: "。｡！？။។៕、，；：၊",
    _CLOSER: "\"'",
}


def _classes() -> np.ndarray:
    categories = np.array([unicodedata.category(chr(code)) for code in range(LIMIT)])
    major = categories.astype("U1")
    classes = np.isin(major, ["L", "N"]) * _LETTER | (major == "M") * _MARK | (categories == "Ll") * _LOWER
    classes |= np.isin(categories, ["Pe", "Pf", "Pi"]) * _CLOSER
    for low, high in UNSPACED_RANGES + _MORE_UNSPACED:
        classes[low : high + 1] = classes[low : high + 1] & _MARK | _SINGLE
    for flag, signs in _SIGNS.items():
        classes[list(map(ord, signs))] |= flag
    return np.asarray(classes, np.uint8)


_CLASSES = table(_classes)

# The pieces of a text, from the largest. A stop is any full stop, even that of an abbreviation.
_BLOCK, _LINE, _SENTENCE, _TO_STOP, _CLAUSE, _TO_SPACE, _SYLLABLE, _WORD = range(8)
#: A heading row with more bytes than this for each word of a passage is not repeated.
_ROW_BYTES_PER_WORD = 64

# The fields of a passage. It is a repeated heading row, which may be empty, and a stretch of the text.
_TEXT, _ROW_START, _ROW_END, _START, _END, _SECTION, _FIELDS = range(7)
# The fields of a heading. Its parent is the heading that it stands under, or -1.
_OWNER, _NAME_START, _NAME_END, _LEVEL, _PARENT, _HEADING_FIELDS = range(6)
# The state: the fields of the open passage, its words, the heading row in force, and what was written.
_WORDS, _NEXT_ROW_START, _NEXT_ROW_END, _ROW_WORDS, _PASSAGES, _HEADINGS, _STATE = range(_FIELDS, _FIELDS + 7)


class _Cutter(NamedTuple):
    limit: int
    state: Ints
    passages: Ints32
    headings: Ints32


class Cut(NamedTuple):
    """The passages of some texts, in order."""

    #: For each passage: the number of its text, its own text, its headings, and the number of the
    #: innermost among `names`, or -1.
    owners: Any
    texts: pa.Array
    headings: pa.Array
    sections: Any
    #: For each heading of the texts: the number of its text, and its name.
    name_owners: Any
    names: pa.Array


def cut(texts: pa.Array, limit: int) -> Cut:
    """`texts` has no NULL, and `limit` is the most words that a passage may have."""
    column = from_arrow(texts)
    size = column.offsets[-1] - column.offsets[0]
    # Room for the worst case, of which only what is written takes memory.
    room = new_ints32(size * _FIELDS), new_ints32(size // 2 * _HEADING_FIELDS)
    cutter = _Cutter(min(limit, 1 << 31), new_ints(_STATE), *room)
    cut_texts(column, cutter)
    passages = np.asarray(cutter.passages)[: cutter.state[_PASSAGES] * _FIELDS].reshape(-1, _FIELDS)
    found = np.asarray(cutter.headings).reshape(-1, _HEADING_FIELDS)[: cutter.state[_HEADINGS]]
    names = _joined(column, found[:, [_OWNER, _NAME_START, _NAME_START, _NAME_START, _NAME_END]])
    sections = passages[:, _SECTION].copy()
    headings = _paths(sections, found[:, _PARENT], names)
    bodies = _joined(column, passages[:, :_SECTION])
    return Cut(passages[:, _TEXT].copy(), bodies, headings, sections, found[:, _OWNER].copy(), names)


def _paths(sections: Any, parents: Any, names: pa.Array) -> pa.Array:
    """For each section, the names of the headings that lead to it."""
    parents, steps = np.append(parents, -1), [sections]
    while (steps[0] >= 0).any():
        steps.insert(0, parents[steps[0]])
    paths = np.stack(steps, axis=1)
    offsets = np.append(0, (paths >= 0).sum(axis=1).cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, names.take(paths[paths >= 0]))


def _joined(texts: Strings, spans: Any) -> pa.Array:
    lengths = spans[:, _ROW_END] - spans[:, _ROW_START] + 1 + spans[:, _END] - spans[:, _START]
    out = new_strings(len(spans), int(lengths.sum()))
    join_spans(texts, spans.flatten().data, out)
    return to_arrow(out, len(spans))


@kernel
def join_spans(texts: Strings, spans: Ints32, out: Strings) -> int:
    size = 0
    for row in range(len(out.offsets) - 1):
        span = part(spans, row * _SECTION, (row + 1) * _SECTION)
        text = part(texts.data, texts.offsets[span[_TEXT]], texts.offsets[span[_TEXT] + 1])
        if span[_ROW_START] < span[_ROW_END]:
            size = c.put(out.data, copy(out.data, size, text, span[_ROW_START], span[_ROW_END]), c.NEWLINE)
        size = copy(out.data, size, text, span[_START], span[_END])
        out.offsets[row + 1] = size
    return size


@kernel
def cut_texts(texts: Strings, cutter: _Cutter) -> int:
    state = cutter.state
    for field in range(_STATE):
        state[field] = 0
    for row in range(len(texts.offsets) - 1):
        state[_TEXT], state[_SECTION] = row, -1
        _cut_text(part(texts.data, texts.offsets[row], texts.offsets[row + 1]), cutter)
    return state[_PASSAGES]


@routine
def _cut_text(text: Text, cutter: _Cutter) -> None:
    kind, start, end = blocks.next_block(text, 0)
    while start < len(text):
        following, next_start, next_end = blocks.next_block(text, end)
        if kind == blocks.HEADING:
            _close(text, cutter)
            level, name = blocks.heading_name(text, start)
            _enter_section(level, name, end, cutter)
            if next_start == len(text) or (
                following == blocks.HEADING and not _is_subheading(text, next_start, next_end, level)
            ):
                # No other passage would have the words of a heading with nothing under it.
                _add(text, name, end, _LINE, cutter)
        elif kind == blocks.TABLE and _count(text, start, end, cutter.limit) > cutter.limit:
            _add_long_table(text, start, end, cutter)
        else:
            _add(text, start, end, _BLOCK, cutter)
        kind, start, end = following, next_start, next_end
    _close(text, cutter)


@routine
def _is_subheading(text: Text, start: int, end: int, level: int) -> bool:
    own_level, name = blocks.heading_name(text, start)
    return own_level > level and c.skip_space(text, name, end) < end


@routine
def _enter_section(level: int, name: int, end: int, cutter: _Cutter) -> None:
    state, parent = cutter.state, cutter.state[_SECTION]
    while parent >= 0 and cutter.headings[parent * _HEADING_FIELDS + _LEVEL] >= level:
        parent = cutter.headings[parent * _HEADING_FIELDS + _PARENT]
    new = part(cutter.headings, state[_HEADINGS] * _HEADING_FIELDS, len(cutter.headings))
    new[_OWNER], new[_NAME_START], new[_NAME_END] = state[_TEXT], name, end
    new[_LEVEL], new[_PARENT] = level, parent
    state[_SECTION] = state[_HEADINGS]
    state[_HEADINGS] += 1


@routine
def _add_long_table(text: Text, start: int, end: int, cutter: _Cutter) -> None:
    state, limit = cutter.state, cutter.limit
    row_start, row_end = blocks.heading_row(text, start, end)
    row_words = _count(text, row_start, row_end, limit)
    is_short = row_end - row_start <= _ROW_BYTES_PER_WORD * limit
    if state[_WORDS] + _count(text, start, blocks.line_end(text, min(row_end + 1, end)), limit) > limit:
        _close(text, cutter)
    _add(text, start, row_end, _BLOCK, cutter)
    at = row_end + 1
    while at < end:
        stop = blocks.line_end(text, at)
        # A row is cut for the sake of the headings only if they leave it half of each passage.
        if is_short and (2 * row_words <= limit or row_words + _count(text, at, stop, limit) <= limit):
            state[_NEXT_ROW_START], state[_NEXT_ROW_END], state[_ROW_WORDS] = row_start, row_end, row_words
        _add(text, at, stop, _LINE, cutter)
        state[_NEXT_ROW_START], state[_NEXT_ROW_END], state[_ROW_WORDS] = 0, 0, 0
        at = stop + 1


@routine
def _add(text: Text, start: int, end: int, piece: int, cutter: _Cutter) -> None:
    state, limit = cutter.state, cutter.limit
    words = _count(text, start, end, limit)
    if state[_START] < state[_END] and state[_WORDS] + words <= limit:
        state[_END], state[_WORDS] = end, state[_WORDS] + words
    elif state[_ROW_WORDS] + words <= limit:
        _close(text, cutter)
        state[_ROW_START], state[_ROW_END] = state[_NEXT_ROW_START], state[_NEXT_ROW_END]
        state[_START], state[_END], state[_WORDS] = start, end, state[_ROW_WORDS] + words
    else:
        # The piece must be cut anyway, so it may as well fill a passage that is still short.
        if 2 * (state[_WORDS] - state[_ROW_WORDS]) >= limit - state[_ROW_WORDS]:
            _close(text, cutter)
        while start < end:
            stop = _piece_end(text, start, end, piece + 1)
            _add(text, start, stop, piece + 1, cutter)
            start = stop


@routine
def _close(text: Text, cutter: _Cutter) -> None:
    state = cutter.state
    end = c.trim_space(text, state[_START], state[_END])
    if state[_START] < end:
        # The space after a row's last bar stands for an empty cell.
        state[_END] = end + (end < state[_END] and c.starts(text, end - 2, b" | ")) if end > 1 else end
        for field in range(_FIELDS):
            cutter.passages[state[_PASSAGES] * _FIELDS + field] = state[field]
        state[_PASSAGES] += 1
    state[_START], state[_END], state[_WORDS] = 0, 0, 0


@routine
def _read(text: Text, at: int) -> tuple[int, int]:
    """The class of a character, and the position after it."""
    code, after = text[at], at + 1
    if code >= 0x80:
        code, after = c.read_code(text, at)
    return _CLASSES[code] if code < LIMIT else 0, after


@routine
def _count(text: Text, at: int, end: int, limit: int) -> int:
    """The words of a piece, or some number over the limit."""
    words, previous = 0, 0
    while at < end and words <= limit:
        found, at = _read(text, at)
        words += (found & ~previous & _LETTER) + (found & _SINGLE) // _SINGLE
        previous = found
    return words


@routine
def _piece_end(text: Text, start: int, end: int, piece: int) -> int:
    """Where the next piece of this kind starts. That is never inside a run of letters."""
    if piece == _LINE:
        return min(blocks.line_end(text, start) + 1, end)
    if piece >= _SYLLABLE:
        return _word_end(text, start, end, _MARK if piece == _SYLLABLE else 0)
    at, sign = start, _COMMA if piece == _CLAUSE else _STOP
    while at < end:
        found, after = _read(text, at)
        if piece == _TO_SPACE:
            if text[at] == c.SPACE:
                return c.skip_space(text, at, end)
        elif found & sign:
            while after < end and _read(text, after)[0] & (_CLOSER | sign):
                after = _read(text, after)[1]
            following = c.skip_space(text, after, end)
            if following == end or found & _WIDE:
                return following
            if following > after and (piece != _SENTENCE or _ends_sentence(text, at, following)):
                return following
        at = after
    return end


@routine
def _ends_sentence(text: Text, stop: int, following: int) -> bool:
    """Not if lower case follows, or after what may be an initial or a title, as in J. Smith and Dr. No."""
    if text[stop] != c.DOT:
        return True
    if _read(text, following)[0] & _LOWER:
        return False
    at, letters = stop, 0
    while at > 0 and letters < 3 and text[at - 1] not in b" \n.(":
        at -= 1
        letters += text[at] & 0xC0 != 0x80
    is_word = _read(text, at)[0] & _LETTER != 0 and not c.is_digit(text[at])
    return not (is_word and (letters == 1 or (letters == 2 and not _read(text, at)[0] & _LOWER)))


@routine
def _word_end(text: Text, at: int, end: int, joining: int) -> int:
    """Where the second word starts, unless with a character of the class `joining`."""
    previous, has_word = 0, False
    while at < end:
        found, after = _read(text, at)
        if found & _SINGLE or found & ~previous & _LETTER:
            if has_word and not found & joining:
                return at
            has_word = True
        at, previous = after, found
    return end
