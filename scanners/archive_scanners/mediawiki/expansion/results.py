"""What later passes take of a call's result, worked out once for equal results, and its way into a page."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from archive_scanners.mediawiki.expansion.calls import END, FIELDS, ROW, START, CallTable
from archive_scanners.mediawiki.expansion.choice import text_bytes
from archive_scanners.mediawiki.text.boxes import mark_infoboxes
from archive_scanners.native import Bytes, Ints, Text, copy, kernel, new_bytes, part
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


def spliced_for_text(
    texts: Strings, calls: CallTable, made: Mapping[int, bytes], wanted: Any = True
) -> Strings:
    """As `spliced`, with the boxes among the results marked. Unwanted rows may come out empty."""
    if not made:
        return texts
    places = dict(zip(dict.fromkeys(made.values()), count()))
    rows = np.fromiter(map(places.__getitem__, made.values()), np.int64, len(made))
    results = mark_infoboxes(from_list(list(places))).take(rows)
    return _with_results(texts, calls, made, results, np.full(len(texts.offsets) - 1, wanted))


def spliced(texts: Strings, calls: CallTable, made: Mapping[int, bytes]) -> Strings:
    """The texts with something else in the place of each call of these numbers. None may hold another."""
    return spliced_rows(texts, calls, made, np.ones(len(texts.offsets) - 1, bool)) if made else texts


def spliced_rows(
    texts: Strings, calls: CallTable, made: Mapping[int, bytes], wanted: Any, more: Sequence[bytes] = ()
) -> Strings:
    """As `spliced`, with `more` as further rows. Unwanted rows hold no such call, and come out empty."""
    return _with_results(texts, calls, made, from_list([*made.values(), *more]), wanted)


def _with_results(
    texts: Strings, calls: CallTable, made: Collection[int], results: Strings, wanted: Any
) -> Strings:
    """`results` has a row for each of the calls, and then any further rows."""
    numbers, offsets = np.fromiter(made, np.int64, len(made)), np.asarray(texts.offsets)
    order = np.argsort(numbers, kind="stable")
    lengths = np.diff(offsets) * wanted
    fields = calls.fields[numbers]
    np.add.at(
        lengths, fields[:, ROW], np.diff(results.offsets)[: len(made)] - (fields[:, END] - fields[:, START])
    )
    offsets = offsets_of(np.append(lengths, np.diff(results.offsets)[len(made) :]))
    out = Strings(new_bytes(offsets[-1]), offsets.data)
    size = splice_calls(texts, wanted.view(np.uint8), fields.reshape(-1), results, order, out.data)
    out.data[size:] = results.data[results.offsets[len(made)] :]
    return out


@kernel
def splice_calls(
    texts: Strings, wanted: Text, fields: Ints, results: Strings, order: Ints, out: Bytes
) -> int:
    """`fields` and `results` have a row for each call, and `order` lists those as they stand in the texts."""
    size = done = 0
    for row in range(len(wanted)):
        text, at = part(texts.data, texts.offsets[row], texts.offsets[row + 1]), 0
        while done < len(order) and fields[FIELDS * order[done] + ROW] == row:
            call = order[done]
            size = copy(out, size, text, at, fields[FIELDS * call + START])
            size = copy(out, size, results.data, results.offsets[call], results.offsets[call + 1])
            at, done = fields[FIELDS * call + END], done + 1
        if wanted[row]:
            size = copy(out, size, text, at, len(text))
    return size
