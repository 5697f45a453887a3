"""Just enough XML for a dump: tags, elements, attributes and character data. No DTD is ever read."""

from archive_scanners.native import Bytes, Text, copy, find_byte, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.entities import read_numeric

OPEN, EMPTY, CLOSE, COMMENT, CDATA = range(5)
#: In place of a kind or a position: the buffer ends too soon, or the XML is wrong.
INCOMPLETE, MALFORMED = -1, -2
NOT_LITERAL = c.byte_set(b"&\r")


@routine
def _until(xml: Text, at: int, ending: Text, kind: int) -> tuple[int, int]:
    end = c.find(xml, ending, at, len(xml))
    return kind if end < len(xml) else INCOMPLETE, end + len(ending)


@routine
def read_tag(xml: Text, at: int) -> tuple[int, int]:
    """The kind of the markup that starts at `xml[at]`, and the position after it."""
    second = c.peek(xml, at + 1)
    if second == c.QUESTION:
        return _until(xml, at + 2, b"?>", COMMENT)
    if second == c.BANG:
        if c.starts(xml, at, b"<!--"):
            return _until(xml, at + 4, b"-->", COMMENT)
        if c.starts(xml, at, b"<![CDATA["):
            return _until(xml, at + 9, b"]]>", CDATA)
        if c.starts(xml, at, b"<!DOCTYPE"):
            return _until(xml, at + 9, b">", COMMENT)
        return INCOMPLETE if at + 9 > len(xml) else MALFORMED, at
    if 0 <= second < 0x80 and not (c.is_letter(second) or second in b"/_"):
        return MALFORMED, at
    quote = 0
    for end in range(at + 1, len(xml)):
        byte = xml[end]
        if byte == c.LESS or not byte:
            return MALFORMED, at
        if quote:
            quote = 0 if byte == quote else quote
        elif byte in b"\"'":
            quote = byte
        elif byte == c.GREATER:
            return CLOSE if second == c.SLASH else EMPTY if xml[end - 1] == c.SLASH else OPEN, end + 1
    return INCOMPLETE, at


@routine
def next_tag(xml: Text, at: int) -> tuple[int, int, int]:
    """Among an element's children: where the next tag starts, then what `read_tag` says of it."""
    tag = c.skip_space(xml, at, len(xml))
    kind, after = read_tag(xml, tag)
    return tag, MALFORMED if tag < len(xml) and xml[tag] != c.LESS else kind, after


@routine
def local_name(xml: Text, at: int) -> Text:
    """The name, without any prefix, of the whole tag at `xml[at]`."""
    start = end = at + 2 if xml[at + 1] == c.SLASH else at + 1
    while xml[end] > c.SPACE and xml[end] not in b"/>":
        if xml[end] == c.COLON:
            start = end + 1
        end += 1
    return part(xml, start, end)


@routine
def same(name: Text, word: Text) -> bool:
    return c.equals(name, 0, len(name), word)


@routine
def read_element(xml: Text, at: int, kind: int, content: int) -> tuple[int, int]:
    """Where the content ends and where the element does, given what `read_tag` said of its tag."""
    depth, end, after = 1 if kind == OPEN else 0, content, content
    while depth:
        end = find_byte(xml, c.LESS, after, len(xml))
        inner, after = read_tag(xml, end)
        if inner < 0:
            return end, inner
        depth += 1 if inner == OPEN else -1 if inner == CLOSE else 0
    # A hole of zeros, as a broken download leaves, can join two pages into one that is well-formed.
    if find_byte(xml, 0, at, after) < after:
        return end, MALFORMED
    if kind == OPEN and not same(local_name(xml, at), local_name(xml, end)):
        return end, MALFORMED
    return end, after


@routine
def attribute(xml: Text, at: int, tag_end: int, name: Text) -> tuple[int, int]:
    """The span of an attribute's value in the tag at `xml[at]`, else -1 twice."""
    while True:
        equals = find_byte(xml, c.EQUALS, at, tag_end)
        if equals == tag_end:
            return -1, -1
        start = c.skip_space(xml, equals + 1, tag_end - 1)
        end = find_byte(xml, xml[start], start + 1, tag_end)
        first = c.trim_space(xml, at, equals) - len(name)
        if first > at and c.is_space(xml[first - 1]) and c.starts(xml, first, name):
            return start + 1, end
        at = end


@routine
def integer(xml: Text, start: int, end: int, otherwise: int) -> int:
    if start < 0:
        return otherwise
    start = c.skip_space(xml, start, end)
    end = c.trim_space(xml, start, end)
    negative = start < end and xml[start] == c.HYPHEN
    if not negative < end - start <= 18:
        return otherwise
    value = 0
    for at in range(start + negative, end):
        if not c.is_digit(xml[at]):
            return otherwise
        value = value * 10 + xml[at] - c.ZERO
    return -value if negative else value


@routine
def _reference(xml: Text, at: int) -> tuple[int, int]:
    if c.starts(xml, at, b"&quot;"):
        return c.QUOTE, at + 6
    if c.starts(xml, at, b"&lt;"):
        return c.LESS, at + 4
    if c.starts(xml, at, b"&gt;"):
        return c.GREATER, at + 4
    if c.starts(xml, at, b"&amp;"):
        return c.AMPERSAND, at + 5
    if c.starts(xml, at, b"&apos;"):
        return c.APOSTROPHE, at + 6
    return read_numeric(xml, at)


@routine
def _put_lines(xml: Text, start: int, end: int, out: Bytes, size: int) -> int:
    """Copies with XML's line ends: CR LF and CR both give LF."""
    while start < end:
        stop = find_byte(xml, c.RETURN, start, end)
        size = copy(out, size, xml, start, stop)
        if stop < end and c.peek(xml, stop + 1) != c.NEWLINE:
            size = c.put(out, size, c.NEWLINE)
        start = stop + 1
    return size


@routine
def put_characters(xml: Text, at: int, end: int, out: Bytes, size: int) -> int:
    """Writes the character data in `xml[at:end]`, and returns the new size, or MALFORMED."""
    while at < end:
        markup = find_byte(xml, c.LESS, at, end)
        while at < markup:
            stop = c.skip_to(part(xml, 0, markup), at, NOT_LITERAL)
            size, at = copy(out, size, xml, at, stop), stop
            if at < markup and xml[at] == c.RETURN:
                size, at = _put_lines(xml, at, at + 1, out, size), at + 1
            elif at < markup:
                code, at = _reference(xml, at)
                if code < 0:
                    return MALFORMED
                size = c.put_code(out, size, code)
        if markup < end:
            kind, at = read_tag(xml, markup)
            if kind == CDATA:
                size = _put_lines(xml, markup + 9, at - 3, out, size)
            elif kind != COMMENT:
                return MALFORMED
    return size
