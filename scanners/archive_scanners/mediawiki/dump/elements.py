"""The kernel that turns <page> elements into columns, keeping each page's newest revision up to a time."""

from typing import NamedTuple

from archive_scanners.mediawiki.dump import xml as x
from archive_scanners.mediawiki.titles import STORED
from archive_scanners.native import Ints, Text, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings

#: The most XML that one revision may take. MediaWiki's own limit on a page's text is 2 MiB.
LARGEST_REVISION = 16 << 20
ABSENT = -(1 << 62)

# The fields of a page's row. NEXT_EDIT is the time of the first revision after the cursor's UNTIL.
# The last four are spans in the XML.
NAMESPACE, PAGE_ID, REVISION_ID, TIMESTAMP, NEXT_EDIT, DECLARED_BYTES, FLAGS, START = range(8)
TEXT_START, TEXT_END, REVISION_START, REVISION_END, FIELDS = range(8, 13)
HAS_REVISION, NOT_WIKITEXT, REDIRECT, NAMES_TARGET, TOO_LARGE, HAS_HISTORY = (1 << bit for bit in range(6))

# The fields of the cursor, which tells why and where a call stopped. UNTIL is the last second that counts.
PLACE, OUTCOME, STOPPED_AT, FIRST_REVISION, UNFINISHED_CHILD, UNTIL, CURSOR_FIELDS = range(7)
BEFORE_ROOT, IN_ROOT, AFTER_ROOT = range(3)
SECOND_ROOT = -3


class PageColumns(NamedTuple):
    fields: Ints
    titles: Strings
    targets: Strings
    texts: Strings


@routine
def _digits(xml: Text, at: int, count: int) -> int:
    return x.integer(xml, at, at + count, -1)


@routine
def _timestamp(xml: Text, start: int, end: int) -> int:
    """Seconds since 1970 for 2001-01-15T13:15:00Z."""
    at = c.skip_space(xml, start, end)
    if end - at < 19:
        return ABSENT
    year, month, day = _digits(xml, at, 4), _digits(xml, at + 5, 2), _digits(xml, at + 8, 2)
    hour, minute, second = _digits(xml, at + 11, 2), _digits(xml, at + 14, 2), _digits(xml, at + 17, 2)
    if year < 1 or not (1 <= month <= 12 and 1 <= day <= 31) or hour | minute | second < 0:
        return ABSENT
    # Counted in years that start in March, so that a leap day comes last.
    year -= month < 3
    days = (
        year * 365
        + year // 4
        - year // 100
        + year // 400
        + (153 * ((month + 9) % 12) + 2) // 5
        + day
        - 719469
    )
    return ((days * 24 + hour) * 60 + minute) * 60 + second


@routine
def _read_revision(xml: Text, start: int, at: int, row: Ints, until: int) -> int:
    """Reads the children from `at` on, and keeps them if they are the newest so far up to `until`."""
    revision_id = timestamp = declared = ABSENT
    text_start = text_end = 0
    flags = HAS_REVISION
    while True:
        tag, kind, content = x.next_tag(xml, at)
        if kind < 0:
            return kind
        if kind == x.CLOSE:
            break
        end, at = x.read_element(xml, tag, kind, content)
        if at < 0:
            return at
        name = x.local_name(xml, tag)
        if x.same(name, b"id"):
            revision_id = x.integer(xml, content, end, ABSENT)
        elif x.same(name, b"timestamp"):
            timestamp = _timestamp(xml, content, end)
        elif (
            x.same(name, b"model")
            and end > content
            and not c.starts(xml, c.skip_space(xml, content, end), b"wikitext")
        ):
            flags |= NOT_WIKITEXT
        elif x.same(name, b"text"):
            text_start, text_end = content, end
            first, last = x.attribute(xml, tag, content, b"bytes")
            declared = x.integer(xml, first, last, ABSENT)
    if not x.same(x.local_name(xml, tag), b"revision"):
        return x.MALFORMED
    if row[FLAGS] & HAS_REVISION or row[NEXT_EDIT] != ABSENT:
        row[FLAGS] |= HAS_HISTORY
    if timestamp > until:
        if row[NEXT_EDIT] == ABSENT or timestamp < row[NEXT_EDIT]:
            row[NEXT_EDIT] = timestamp
    elif timestamp > row[TIMESTAMP] or (timestamp == row[TIMESTAMP] and revision_id >= row[REVISION_ID]):
        row[REVISION_ID], row[TIMESTAMP], row[DECLARED_BYTES] = revision_id, timestamp, declared
        row[TEXT_START], row[TEXT_END], row[REVISION_START], row[REVISION_END] = (
            text_start,
            text_end,
            start,
            content,
        )
        row[FLAGS] = row[FLAGS] & ~NOT_WIKITEXT | flags
    return content


@routine
def _store(xml: Text, start: int, end: int, column: Strings, page: int) -> bool:
    first = column.offsets[page]
    size = x.put_characters(xml, start, end, column.data, first)
    column.offsets[page + 1] = size
    if size < 0:
        return False
    # XML forbids control characters, and the wikitext lexer uses them as its own marks.
    stored = part(column.data, first, size)
    for at in range(len(stored)):
        byte = stored[at]
        stored[at] = (
            byte
            if (byte >= c.SPACE) | (byte == c.NEWLINE) | (byte == c.TAB) | (byte == c.RETURN)
            else c.SPACE
        )
    return True


@routine
def _start_row(out: PageColumns, page: int, start: int, cursor: Ints) -> Ints:
    row = part(out.fields, page * FIELDS, (page + 1) * FIELDS)
    for field in range(FIELDS):
        row[field] = ABSENT if field < FLAGS else 0
    row[NAMESPACE], row[START] = STORED, start
    out.titles.offsets[page + 1] = out.titles.offsets[page]
    out.targets.offsets[page + 1] = out.targets.offsets[page]
    cursor[FIRST_REVISION] = -1
    return row


@routine
def _read_field(xml: Text, tag: int, content: int, end: int, out: PageColumns, page: int) -> bool:
    name, row = x.local_name(xml, tag), part(out.fields, page * FIELDS, (page + 1) * FIELDS)
    if x.same(name, b"title"):
        return _store(xml, content, end, out.titles, page)
    if x.same(name, b"ns"):
        row[NAMESPACE] = x.integer(xml, content, end, STORED)
    elif x.same(name, b"id"):
        row[PAGE_ID] = x.integer(xml, content, end, ABSENT)
    elif x.same(name, b"redirect"):
        start, stop = x.attribute(xml, tag, content, b"title")
        row[FLAGS] |= REDIRECT | (NAMES_TARGET if stop > start else 0)
        return _store(xml, start, stop, out.targets, page)
    return not x.same(name, b"page")


@routine
def _read_page(xml: Text, start: int, at: int, out: PageColumns, page: int, cursor: Ints) -> int:
    """Fills a row from the children at `at`, and returns the position after the page."""
    row = _start_row(out, page, start, cursor)
    while True:
        tag, kind, content = x.next_tag(xml, at)
        cursor[UNFINISHED_CHILD] = tag
        if kind < 0:
            return kind
        if kind == x.CLOSE:
            break
        name = x.local_name(xml, tag)
        is_revision = kind == x.OPEN and x.same(name, b"revision")
        if cursor[FIRST_REVISION] < 0 and (is_revision or x.same(name, b"upload")):
            cursor[FIRST_REVISION] = tag
        if is_revision:
            at = _read_revision(xml, tag, content, row, cursor[UNTIL])
        else:
            end, at = x.read_element(xml, tag, kind, content)
            if at >= 0 and not _read_field(xml, tag, content, end, out, page):
                return x.MALFORMED
        if at < 0:
            return at
        if at - tag > LARGEST_REVISION:
            row[FLAGS] |= TOO_LARGE
    text_end = row[TEXT_START] if row[FLAGS] & TOO_LARGE else row[TEXT_END]
    whole = x.same(x.local_name(xml, tag), b"page") and _store(
        xml, row[TEXT_START], text_end, out.texts, page
    )
    return content if whole else x.MALFORMED


@routine
def _pass_over(xml: Text, at: int, kind: int, content: int, cursor: Ints) -> int:
    """Steps over what is no page: the root's tags, comments, <siteinfo> and unknown elements."""
    if kind == x.COMMENT:
        return content
    if x.same(x.local_name(xml, at), b"mediawiki"):
        if kind != x.CLOSE and cursor[PLACE] == AFTER_ROOT:
            return SECOND_ROOT
        if cursor[PLACE] != (IN_ROOT if kind == x.CLOSE else BEFORE_ROOT):
            return x.MALFORMED
        cursor[PLACE] = IN_ROOT if kind == x.OPEN else AFTER_ROOT
        return content
    # A stray part of a page means that the page's own tag is damaged.
    if kind == x.CLOSE or cursor[PLACE] != IN_ROOT:
        return x.MALFORMED
    end, after = x.read_element(xml, at, kind, content)
    return x.MALFORMED if c.find(xml, b"</revision>", content, end) < end else after


@kernel
def read_pages(xml: Text, out: PageColumns, cursor: Ints) -> int:
    """Reads whole pages until the buffer ends or is malformed, and returns their number."""
    pages = at = 0
    while at >= 0:
        at, kind, content = x.next_tag(xml, at)
        cursor[STOPPED_AT], cursor[UNFINISHED_CHILD], cursor[FIRST_REVISION] = at, at, -1
        if kind < 0:
            at = kind
        elif kind == x.OPEN and cursor[PLACE] == IN_ROOT and x.same(x.local_name(xml, at), b"page"):
            at = _read_page(xml, at, content, out, pages, cursor)
            pages += at >= 0
        else:
            at = _pass_over(xml, at, kind, content, cursor)
    cursor[OUTCOME] = at
    return pages
