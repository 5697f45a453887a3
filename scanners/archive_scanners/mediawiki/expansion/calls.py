"""The kernel that finds the calls of templates and functions, so that Python parses no whole page."""

from typing import Any, NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks as m
from archive_scanners.mediawiki.wikitext.preprocessor import Markup, end_of, new_markup, preprocess
from archive_scanners.native import Ints, Ints32, Text, find_byte, kernel, new_ints, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings
from archive_scanners.native.repeats import first_rows

#: The fields of a call. It starts and ends at these bytes of the source of the page in ROW. IN_ASIDE tells
#: whether it stands in a tag such as <ref>, whose content is no running text. NAME is its name's number.
START, END, IN_ASIDE, HAS_ARGUMENTS, ROW, NAME, FIELDS = range(7)
SHORTEST_CALL = len("{{}}")
LONGEST_NAME = 512


class CallTable(NamedTuple):
    """The calls of some rows, each row's in the order of their starts: nested ones after their parent."""

    #: Each once, as typed, without comments. Empty if other calls compute it.
    names: list[bytes]
    #: A row of FIELDS for each call.
    fields: Any

    def where(self, wanted: Any) -> "CallTable":
        """With only the names that the wanted calls have."""
        fields = self.fields[wanted]
        used = np.flatnonzero(np.bincount(fields[:, NAME]))
        fields[:, NAME] = used.searchsorted(fields[:, NAME])
        return CallTable([self.names[each] for each in used.tolist()], fields)


class FoundCalls(NamedTuple):
    #: A row for each call.
    names: Strings
    #: In place of its number, NAME has a hash.
    fields: Ints
    #: One item: how many calls there are.
    used: Ints

    def table(self) -> CallTable:
        fields = np.asarray(self.fields[: FIELDS * self.used[0]]).reshape(-1, FIELDS)
        firsts = first_rows(fields[:, NAME])
        is_new = firsts == np.arange(len(firsts))
        fields[:, NAME] = (np.cumsum(is_new) - 1)[firsts]
        data, offsets = self.names
        return CallTable(
            [bytes(data[offsets[row] : offsets[row + 1]]) for row in np.flatnonzero(is_new).tolist()], fields
        )


def new_calls(size: int) -> FoundCalls:
    """Room for all that wikitext of this many bytes can hold."""
    most = size // SHORTEST_CALL + 1
    return FoundCalls(new_strings(most, size), new_ints(FIELDS * most), np.zeros(1, np.int64).data)


def list_calls(texts: Strings, pages: Any) -> CallTable:
    lengths = np.diff(texts.offsets)[pages]
    found = new_calls(int(lengths.sum()))
    markup = new_markup(int(lengths.max(initial=0)), origins=True)
    find_calls(texts, np.ascontiguousarray(pages, np.int64), markup, found)
    return found.table()


@routine
def _name(text: Text, start: int, end: int) -> Text:
    if end - start > LONGEST_NAME or find_byte(text, m.FILL, start, end) < end:
        return part(text, 0, 0)
    start = c.skip_space(text, start, end)
    return part(text, start, c.trim_space(text, start, end))


@routine
def list_page_calls(text: Text, jump: Ints32, origins: Ints32, row: int, found: FoundCalls) -> None:
    at, aside_end, count = find_byte(text, m.FILL, 0, len(text)), 0, found.used[0]
    while at < len(text):
        mark = max(0, at - 1)
        if text[mark] == m.ASIDE_TAG:
            aside_end = max(aside_end, end_of(jump, mark))
        elif text[mark] == m.TEMPLATE:
            name = _name(text, mark + 2, jump[mark])
            found.names.offsets[count + 1] = c.put_all(found.names.data, found.names.offsets[count], name)
            call = part(found.fields, FIELDS * count, FIELDS * (count + 1))
            call[START], call[END] = origins[mark], origins[end_of(jump, mark) - 1] + 1
            call[IN_ASIDE], call[HAS_ARGUMENTS] = int(mark < aside_end), int(text[jump[mark]] == m.ARGUMENT)
            call[ROW], call[NAME] = row, c.quick_hash(name, 0, len(name), 0)
            count += 1
        at = find_byte(text, m.FILL, at + 1, len(text))
    found.used[0] = count


@kernel
def find_calls(texts: Strings, pages: Ints, markup: Markup, found: FoundCalls) -> int:
    for position in range(len(pages)):
        row = pages[position]
        text = preprocess(part(texts.data, texts.offsets[row], texts.offsets[row + 1]), False, markup)
        list_page_calls(text, markup.jump, markup.origins, row, found)
    return 0
