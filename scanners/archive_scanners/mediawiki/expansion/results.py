"""What later passes take of a call's result, worked out once for equal results, and its way into a page."""

import re
from collections.abc import Mapping

import numpy as np

from archive_scanners.mediawiki.expansion.calls import END, ROW, START, CallTable
from archive_scanners.mediawiki.expansion.choice import text_bytes
from archive_scanners.mediawiki.text.boxes import mark_infoboxes
from archive_scanners.native.columns import Strings, from_list, offsets_of

#: A shorter result is read faster in its place.
SHORTEST_BLOCK = 256

#: A module can write these, and later passes would take them for their own marks.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n"))
_LEFT_CALL = re.compile(rb"\{\{([^{}|]+)([^{}]*)")


class Result:
    __slots__ = ("is_block", "left_calls", "made")

    def __init__(self, wikitext: str) -> None:
        made = self.made = wikitext.encode(errors="replace").translate(None, _CONTROLS)
        #: The name and the `text_bytes` of each call that was left to the rules.
        self.left_calls = [(name.strip(), text_bytes(rest)) for name, rest in _LEFT_CALL.findall(made)]
        #: Whether it is worth reading apart, and has no link that runs into the text around it.
        self.is_block = (
            len(bare := made.strip()) >= SHORTEST_BLOCK
            and bare.startswith((b"<", b"{|"))
            and bare.endswith((b">", b"|}", b"]]"))
        )

    def has_relative_links(self) -> bool:
        return b"[[/" in self.made or b"link=/" in self.made or b"../" in self.made


def spliced_for_text(texts: Strings, calls: CallTable, made: Mapping[int, bytes]) -> Strings:
    """As `spliced`, with the boxes among the results marked."""
    distinct = list(set(made.values()))
    rows = mark_infoboxes(from_list(distinct))
    marked = {result: rows.row(row) for row, result in enumerate(distinct)}
    return spliced(texts, calls, {number: marked[result] for number, result in made.items()})


def spliced(texts: Strings, calls: CallTable, made: Mapping[int, bytes]) -> Strings:
    """The texts with something else in the place of each call of these numbers. None may hold another."""
    if not made:
        return texts
    numbers, offsets = sorted(made), np.asarray(texts.offsets)
    fields, results = calls.fields[numbers], [made[number] for number in numbers]
    starts, ends = (offsets[fields[:, ROW]] + fields[:, edge] for edge in (START, END))
    kept = map(slice, [offsets[0], *ends.tolist()], [*starts.tolist(), offsets[-1]])
    pieces: list[bytes | memoryview] = [b""] * (2 * len(results) + 1)
    pieces[::2], pieces[1::2] = map(texts.data.__getitem__, kept), results
    lengths = np.diff(offsets)
    np.add.at(lengths, fields[:, ROW], np.fromiter(map(len, results), np.int64) - (ends - starts))
    return Strings(memoryview(b"".join(pieces)), offsets_of(lengths).data)
