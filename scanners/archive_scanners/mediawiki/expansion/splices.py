"""What calls leave on their pages, and the wikitext that has it in their places."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks
from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.expansion.calls import END, FIELDS, ROW, START, CallTable
from archive_scanners.mediawiki.expansion.choice import CUT
from archive_scanners.mediawiki.expansion.placeholders import filled
from archive_scanners.mediawiki.expansion.wiki import Wiki
from archive_scanners.mediawiki.graph import Expanded
from archive_scanners.mediawiki.text.boxes import mark_infoboxes
from archive_scanners.native import Bytes, Ints, Text, copy, kernel, new_bytes, part
from archive_scanners.native.columns import Strings, from_list, offsets_of

GAP = bytes([marks.GAP])


@dataclass(slots=True)
class Outcome:
    """What a call leaves on its page."""

    #: What takes its place for each reader. None if that has no use for it.
    for_text: bytes | None
    for_links: bytes | None
    #: What `for_links` leaves out, to be read once for all its uses.
    block: bytes | None = None
    #: Whether a date enters the text.
    is_dated: bool = False
    #: Names of templates, each with the bytes that it lost.
    losses: Sequence[tuple[str, int]] = ()
    #: What it cost its page.
    work: int = 0
    length: int = 0
    #: Whether its page's title is yet to be put in.
    has_placeholders: bool = False

    def on_page(self, wiki: Wiki) -> "Outcome":
        """With the current page's title put in."""

        def named(made: bytes | None) -> bytes:
            return filled(made.decode(), wiki).encode(errors="replace") if made else b""

        for_links = named(self.for_links)
        for_text = for_links if self.for_text == self.for_links else self.for_text and named(self.for_text)
        return Outcome(for_text, for_links, None, self.is_dated, self.losses, self.work, len(for_links))


class Texts(NamedTuple):
    """Consecutive pages, with the wikitext from which their text is rendered."""

    pages: ClassifiedPages
    for_text: Strings
    #: The rows whose text a date enters. `for_digest` has them as they read on the fixed day.
    dated: list[int]
    for_digest: Strings


@dataclass
class Splices:
    """By the number of a call, what takes its place."""

    outcomes: dict[int, Outcome] = field(default_factory=dict)
    #: Only where it may differ from the outcome's `for_text`.
    for_digest: dict[int, bytes] = field(default_factory=dict)

    def links(self, texts: Strings, calls: CallTable) -> Expanded:
        outcomes, rows = self.outcomes.items(), calls.fields[:, ROW]
        made = {number: each.for_links for number, each in outcomes if each.for_links is not None}
        has_run = np.zeros(len(texts.offsets) - 1, bool)
        has_run[rows[list(made)]] = True
        uses = {number: each.block for number, each in outcomes if each.block}
        blocks, used = _numbered(uses.values())
        return Expanded(spliced_rows(texts, calls, made, has_run, blocks), has_run, rows[list(uses)], used)

    def texts(self, pages: ClassifiedPages, calls: CallTable, fates: Any, first: int, end: int) -> Texts:
        """Of the rows from `first` to `end`."""
        rows = calls.fields[:, ROW]
        cuts = np.flatnonzero((fates == CUT) & (rows >= first) & (rows < end))
        made = {number: each.for_text for number, each in self.outcomes.items() if each.for_text is not None}
        made |= dict.fromkeys(cuts.tolist(), GAP)
        for_text = for_digest = spliced_for_text(pages.texts, calls, made)
        is_dated = np.zeros(len(pages.keys), bool)
        is_dated[rows[list(self.for_digest)]] = True
        if dated := (np.flatnonzero(is_dated) - first).tolist():
            of_dated = dict(compress(made.items(), is_dated[rows[list(made)]].tolist()))
            for_digest = spliced_for_text(pages.texts, calls, of_dated | self.for_digest, is_dated)
        for_text, for_digest = (
            Strings(data, offsets[first : end + 1]) for data, offsets in (for_text, for_digest)
        )
        return Texts(pages.part(first, end), for_text, dated, for_digest)


def _numbered(results: Collection[bytes]) -> tuple[list[bytes], Any]:
    """The distinct ones, and which of them each is."""
    places = dict(zip(dict.fromkeys(results), count()))
    return list(places), np.fromiter(map(places.__getitem__, results), np.int64, len(results))


def spliced_for_text(
    texts: Strings, calls: CallTable, made: Mapping[int, bytes], wanted: Any = True
) -> Strings:
    """As `spliced`, with the boxes among the results marked. Unwanted rows may come out empty."""
    if not made:
        return texts
    distinct, rows = _numbered(made.values())
    results = mark_infoboxes(from_list(distinct)).take(rows)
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
