"""The kernel that cuts the calls of infoboxes into the names and the wikitext of their fields."""

from typing import Any, NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.wikitext.preprocessor import Markup, end_of, new_markup, opens, preprocess
from archive_scanners.native import (
    Bytes,
    Ints,
    Ints32,
    Text,
    copy,
    find_byte,
    kernel,
    new_bytes,
    new_ints,
    new_ints32,
    part,
    routine,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

#: The most that a field adds to the bytes that it was typed with: its number, or an escape.
FIELD_SLACK = 12
LEFT_TO_RIGHT = "\u200e".encode()
MEDIA_ENDINGS = b".jpg .jpeg .png .svg .gif .tif .tiff .webp .xcf .ogg .oga .ogv .webm .wav .mp3 .flac .mid "


class Boxes(NamedTuple):
    """Calls in the order of their starts, as places in one text."""

    starts: Ints
    ends: Ints
    #: The first call that starts after this one has ended. Those between lie within it.
    following: Ints


class Fields(NamedTuple):
    names: Strings
    #: Empty for a field that is not filled, or that only names a picture or a recording.
    values: Strings
    boxes: Ints
    #: A hash of the box and the name.
    keys: Ints


def list_fields(text: Text, starts: Any, ends: Any) -> tuple[Fields, Any]:
    """The fields of those calls, and the rows that count: the last of each name, if it is filled."""
    boxes = Boxes(starts, ends, np.searchsorted(starts, ends))
    longest, outermost = int((ends - starts).max()), ends == np.maximum.accumulate(ends)
    size = int((ends - starts)[outermost].sum()) + len(starts)
    markup = new_markup(longest)._replace(origins=new_ints32(longest + 8))
    room = (1 + FIELD_SLACK) * size
    fields = Fields(new_strings(size, room), new_strings(size, room), new_ints(size), new_ints(size))
    count = split_boxes(text, boxes, new_bytes(longest), markup, fields)
    _, from_end = np.unique(np.asarray(fields.keys[:count])[::-1], return_index=True)
    rows = np.sort(count - 1 - from_end)
    fields = fields._replace(names=fields.names.head(count), values=fields.values.head(count))
    return fields, rows[np.diff(fields.values.offsets)[rows] > 0]


@routine
def _without_inner_boxes(text: Text, boxes: Boxes, box: int, out: Bytes) -> Bytes:
    at, size, inner = boxes.starts[box], 0, box + 1
    while inner < boxes.following[box]:
        size = c.put(out, copy(out, size, text, at, boxes.starts[inner]), m.GAP)
        at, inner = boxes.ends[inner], boxes.following[inner]
    return part(out, 0, copy(out, size, text, at, boxes.ends[box]))


@routine
def _equals_sign(text: Text, jump: Ints32, at: int, end: int) -> int:
    """Where an argument's name ends, else `end`. A sign within a call or a link, or {{=}}, ends none."""
    while at < end and not c.starts(text, at, b"[["):
        if text[at] == c.EQUALS and text[at - 1] != m.FILL:
            return at
        at = end_of(jump, at) if opens(text[at]) else at + 1
    return end


@routine
def _visible_end(value: Text, end: int) -> int:
    """A name that is copied from a file's page brings a mark of the writing direction with it."""
    end = c.trim_space(value, 0, end)
    while end >= len(LEFT_TO_RIGHT) and c.starts(value, end - len(LEFT_TO_RIGHT), LEFT_TO_RIGHT):
        end = c.trim_space(value, 0, end - len(LEFT_TO_RIGHT))
    return end


@routine
def _names_media(value: Text) -> bool:
    """Whether it is a file's name, maybe with options after {{!}}. An address or an ending is none."""
    end = _visible_end(value, find_byte(value, m.FILL, 0, len(value)))
    if c.peek(value, c.skip_space(value, 0, end)) in b".*[":
        return False
    dot = end - 1
    while dot > max(0, end - len(b".jpeg")) and value[dot] != c.DOT:
        dot -= 1
    if dot <= 0 or value[dot] != c.DOT or value[dot - 1] <= c.SPACE or c.SLASH in part(value, 0, end):
        return False
    at = 0
    while at < len(MEDIA_ENDINGS):
        stop = find_byte(MEDIA_ENDINGS, c.SPACE, at, len(MEDIA_ENDINGS))
        if stop - at == end - dot and c.starts_caseless(value, dot, part(MEDIA_ENDINGS, at, stop)):
            return True
        at = stop + 1
    return False


@routine
def _put_value(source: Text, at: int, end: int, out: Bytes, size: int) -> int:
    at = c.skip_space(source, at, end)
    while c.starts(source, at, b"<!--"):
        at = c.skip_space(source, min(end, c.find(source, b"-->", at, end) + 3), end)
    end = c.trim_space(source, at, end)
    # A place in a chart, or a colour, is no list.
    is_number = c.starts(source, at, b"#") and c.hex_value(c.peek(source, at + 1)) >= 0
    if is_number and find_byte(source, c.NEWLINE, at, end) == end:
        size, at = c.put_all(out, size, b"&#35;"), at + 1
    return copy(out, size, source, at, end)


@routine
def _put_number(out: Bytes, size: int, number: int) -> int:
    size = _put_number(out, size, number // 10) if number >= 10 else size
    return c.put(out, size, c.ZERO + number % 10)


@routine
def _split_box(source: Text, box: int, markup: Markup, fields: Fields, count: int) -> int:
    text, jump = preprocess(source, False, markup), markup.jump
    names, values = fields.names, fields.values
    at, unnamed = jump[0] if c.peek(text, 0) == m.TEMPLATE else len(text), 0
    while c.peek(text, at) == m.ARGUMENT:
        end, size = jump[at], names.offsets[count]
        sign = _equals_sign(text, jump, at + 1, end)
        if sign == end:
            sign, unnamed = at, unnamed + 1
            size = _put_number(names.data, size, unnamed)
        else:
            start = c.skip_space(text, at + 1, sign)
            for place in range(start, c.trim_space(text, start, sign)):
                size = c.put(names.data, size, max(text[place], c.SPACE))
        # A name that a call computes is not known here.
        if size > names.offsets[count] and find_byte(text, m.FILL, at, sign) == sign:
            names.offsets[count + 1], size = size, values.offsets[count]
            value = part(text, sign + 1, end)
            if _visible_end(value, len(value)) and not _names_media(value):
                size = _put_value(source, markup.origins[sign] + 1, markup.origins[end], values.data, size)
            values.offsets[count + 1], fields.boxes[count] = size, box
            name_end = names.offsets[count + 1]
            fields.keys[count] = c.hash_bytes(c.mix(1, box), names.data, names.offsets[count], name_end)
            count += 1
        at = end
    return count


@kernel
def split_boxes(text: Text, boxes: Boxes, scratch: Bytes, markup: Markup, fields: Fields) -> int:
    count = 0
    for box in range(len(boxes.starts)):
        count = _split_box(_without_inner_boxes(text, boxes, box, scratch), box, markup, fields, count)
    return count
