"""The kernel that finds the calls of templates and functions, so that Python parses no whole page."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.wikitext.preprocessor import Markup, end_of, new_markup, preprocess
from archive_scanners.native import (
    Ints,
    Ints32,
    Text,
    copy,
    find_byte,
    kernel,
    new_ints,
    new_ints32,
    part,
    routine,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

#: The fields of a call. It starts and ends at these bytes of its page's source.
START, END, IN_ASIDE, HAS_ARGUMENTS, FIELDS = range(5)
SHORTEST_CALL = len("{{}}")
LONGEST_NAME = 512


class Call(NamedTuple):
    #: As typed, without comments. Empty if other calls compute it.
    name: bytes
    start: int
    end: int
    #: Whether it stands in a tag such as <ref>, whose content is no running text.
    in_aside: int
    has_arguments: int


class CallTable(NamedTuple):
    """The calls of some rows, each row's in the order of their starts: nested ones after their parent."""

    names: list[bytes]
    #: A row of FIELDS for each call.
    fields: Any
    pages: Any
    #: The number of calls up to the end of each of `pages`.
    ends: Any

    def between(self, start: int, end: int) -> list[Call]:
        return list(
            map(Call._make, zip(self.names[start:end], *self.fields[start:end].T.tolist(), strict=True))
        )

    def by_page(self) -> Iterator[list[Call]]:
        calls = self.between(0, len(self.names))
        return (calls[start:end] for start, end in pairwise([0, *self.ends.tolist()]))


def list_calls(texts: Strings, pages: Any) -> CallTable:
    lengths = np.diff(texts.offsets)[pages]
    markup = new_markup(int(lengths.max(initial=0)))
    markup = markup._replace(origins=new_ints32(len(markup.text)))
    most = int(lengths.sum()) // SHORTEST_CALL + 1
    names, fields, ends = new_strings(most, int(lengths.sum())), new_ints(FIELDS * most), new_ints(len(pages))
    count = find_calls(texts, np.ascontiguousarray(pages, np.int64), markup, names, fields, ends)
    typed = bytes(names.head(count).data).split(b"\0")[:count]
    return CallTable(typed, np.asarray(fields[: FIELDS * count]).reshape(-1, FIELDS), pages, np.asarray(ends))


@routine
def _put_name(text: Text, start: int, end: int, names: Strings, count: int) -> None:
    size = names.offsets[count]
    if end - start <= LONGEST_NAME and find_byte(text, m.FILL, start, end) == end:
        start = c.skip_space(text, start, end)
        size = copy(names.data, size, text, start, c.trim_space(text, start, end))
    names.offsets[count + 1] = c.put(names.data, size, 0)


@routine
def _list_page(text: Text, jump: Ints32, origins: Ints32, names: Strings, fields: Ints, count: int) -> int:
    at, aside_end = find_byte(text, m.FILL, 0, len(text)), 0
    while at < len(text):
        mark = max(0, at - 1)
        if text[mark] == m.ASIDE_TAG:
            aside_end = max(aside_end, end_of(jump, mark))
        elif text[mark] == m.TEMPLATE:
            _put_name(text, mark + 2, jump[mark], names, count)
            call = part(fields, FIELDS * count, FIELDS * (count + 1))
            call[START], call[END] = origins[mark], origins[end_of(jump, mark) - 1] + 1
            call[IN_ASIDE], call[HAS_ARGUMENTS] = int(mark < aside_end), int(text[jump[mark]] == m.ARGUMENT)
            count += 1
        at = find_byte(text, m.FILL, at + 1, len(text))
    return count


@kernel
def find_calls(texts: Strings, pages: Ints, markup: Markup, names: Strings, fields: Ints, ends: Ints) -> int:
    """Each name ends with a zero byte. `ends` gets the number of calls up to the end of each page."""
    count = 0
    for row in range(len(pages)):
        source = part(texts.data, texts.offsets[pages[row]], texts.offsets[pages[row] + 1])
        count = _list_page(
            preprocess(source, False, markup), markup.jump, markup.origins, names, fields, count
        )
        ends[row] = count
    return count
