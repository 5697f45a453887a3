"""Runs the calls that the text or the links of pages need, and puts the results in their places."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby, repeat
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.expansion import placeholders
from archive_scanners.mediawiki.expansion.cache import SizedCache
from archive_scanners.mediawiki.expansion.calls import (
    END,
    HAS_ARGUMENTS,
    IN_ASIDE,
    NAME,
    ROW,
    START,
    CallTable,
    list_calls,
)
from archive_scanners.mediawiki.expansion.categorising import Categorising
from archive_scanners.mediawiki.expansion.choice import (
    CUT,
    LIST_ITEM,
    RUNS,
    SHOWN,
    STARTS_LINE,
    Choice,
    choose,
    text_bytes,
)
from archive_scanners.mediawiki.expansion.expander import Expander, Expansion
from archive_scanners.mediawiki.expansion.needs import Need, Needs, RuleNames
from archive_scanners.mediawiki.expansion.proofread import with_proofread_pages
from archive_scanners.mediawiki.expansion.results import Result
from archive_scanners.mediawiki.expansion.splices import (
    GAP,
    Outcome,
    Splices,
    Texts,
    spliced,
    spliced_for_text,
)
from archive_scanners.mediawiki.expansion.transclusion import (
    MOST_REDIRECTS,
    PAGE_TEMPLATE_BYTES,
    RUNAWAY_WORK,
    parsed_size,
)
from archive_scanners.mediawiki.expansion.wiki import NO_PAGE, Pages, Reads, Title, Wiki
from archive_scanners.mediawiki.graph import Expanded, disambiguation_template_keys
from archive_scanners.mediawiki.infoboxes.held import held_arguments
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.templates import rules as r
from archive_scanners.mediawiki.titles import normalise
from archive_scanners.native.columns import Strings, to_arrow

#: Texts are compared as they read on this day, so that an age which moves with "now" is no edit.
FIXED_DAY = datetime(2050, 1, 1, tzinfo=UTC)

#: The most that the values which templates hold may add to a page.
HELD_BYTES = 256 << 10
#: Templates can multiply a page, so a batch is written once its results have grown this large.
EXPANDED_BYTES = 8 << 20
RESULT_CACHE_BYTES = 16 << 20

_CALL_IN_TARGET = re.compile(rb"\[\[[^\]|]*\{\{")
_PLAIN_CALL = re.compile(rb"\{\{[^\[{_]*\}\}")
_TITLES_ONLY = re.compile(rb"\{\{[^|{}]+\|([^\[\]{}<>=:\n]{1,1000})\}\}")


class Call(NamedTuple):
    """One that was chosen to run."""

    typed: bytes
    name: bytes
    need: Need
    #: The bits of its fate that `choice` names.
    fate: int
    in_aside: int


class PageExpander:
    """Serves one wiki. What it keeps from split to split saves time, and changes no result."""

    def __init__(self, site: Site, pages: Pages, now: datetime, rules: r.Rules) -> None:
        self._site, self._pages, self._rule_names = site, pages, RuleNames(rules, site)
        self._wiki = Wiki(site, pages, now)
        self._expander = Expander(self._wiki, self._rule_names)
        self._needs = Needs(self._wiki, pages, self._expander, rules, self._rule_names)
        self._categorising = Categorising(pages, self._expander)
        self._disambiguating = set(disambiguation_template_keys(site).tolist())
        self._results: SizedCache[str, Result] = SizedCache(RESULT_CACHE_BYTES)
        self.start_split()

    def start_split(self) -> None:
        #: What the split's results depend on.
        self.reads = Reads()
        #: By template, the bytes of the arguments of those calls in the text that failed or found nothing.
        self.lost: Counter[str] = Counter()
        self._split_needs: dict[bytes, Need] = {}
        #: Those that hold on any page of a namespace, by identity plus namespace. `reads` has what they read.
        self._outcomes: SizedCache[int, Outcome] = SizedCache(RESULT_CACHE_BYTES)
        self._expander.start_split()
        if "_on_fixed_day" in vars(self):
            self._on_fixed_day.start_split()

    @cached_property
    def _on_fixed_day(self) -> Expander:
        return Expander(Wiki(self._site, self._pages, FIXED_DAY), self._rule_names)

    def expand(
        self, pages: ClassifiedPages, calls: CallTable, text: bool
    ) -> Iterator[tuple[Expanded, Texts | None]]:
        """A few megabytes of results at a time."""
        calls = with_proofread_pages(pages.texts, calls, pages.is_candidate)
        choice = self._choose(pages.texts, calls)
        lost = np.bincount(calls.fields[:, NAME], choice.lost)
        for name in np.flatnonzero(lost).tolist():
            self.lost[self._need(calls.names[name]).name] += int(lost[name])
        for splices, first, end in self._run_pages(pages, calls, choice, text):
            for outcome in splices.outcomes.values():
                for culprit, size in outcome.losses:
                    self.lost[culprit] += size
            texts = splices.texts(pages, calls, choice.fates, first, end) if text else None
            yield splices.links(pages.texts, calls), texts

    def expand_categories(self, pages: ClassifiedPages) -> Iterator[Expanded]:
        """For the pages that are read only for their parents, and so have no text to lose."""
        wanted = pages.is_category & ~pages.is_candidate
        if not wanted.any():
            return
        calls = list_calls(pages.texts, np.flatnonzero(wanted))
        for row, spans in groupby(calls.fields[:, [ROW, START, END]].tolist(), lambda span: span[0]):
            source = pages.texts.row(row)
            wanted[row] = bool(_CALL_IN_TARGET.search(source)) or any(
                self._categorising.may_give(source[start:end], self.reads) for _, start, end in spans
            )
        calls = calls.where(wanted[calls.fields[:, ROW]])
        for splices, _, _ in self._run_pages(pages, calls, self._choose(pages.texts, calls), False):
            yield splices.links(pages.texts, calls)

    def _run_pages(
        self, pages: ClassifiedPages, calls: CallTable, choice: Choice, text: bool
    ) -> Iterator[tuple[Splices, int, int]]:
        """The splices of one range of rows after another."""
        numbers = np.flatnonzero(choice.fates & RUNS)
        rows = calls.fields[numbers, ROW]
        titles, identities = self._titles(pages.titles, rows), choice.identities[numbers]
        splices, size, first, page_row, page = Splices(), 0, 0, -1, NO_PAGE
        expander, kept = self._expander, self._outcomes.get
        for number, row, identity in zip(numbers.tolist(), rows.tolist(), identities.tolist(), strict=True):
            if row != page_row:
                if size >= EXPANDED_BYTES:
                    yield splices, first, row
                    splices, size, first = Splices(), 0, row
                page_row, page = row, titles[row]
                expander.start_page(page)
            outcome = kept(key := identity + page.namespace)
            if outcome and outcome.has_placeholders:
                outcome = outcome.on_page(self._wiki)
            if outcome is None or not expander.repeat(outcome.work, outcome.length):
                outcome = self._outcome(self._call(pages.texts, calls, choice, number), key)
            splices.outcomes[number] = outcome
            size += outcome.length
            if text and outcome.is_dated:
                made = self._as_on_fixed_day(page, self._call(pages.texts, calls, choice, number))
                splices.for_digest[number] = made
                size += len(made)
        yield splices, first, len(pages.keys)

    def _call(self, texts: Strings, calls: CallTable, choice: Choice, number: int) -> Call:
        fields = calls.fields[number].tolist()
        page, name = texts.offsets[fields[ROW]], calls.names[fields[NAME]]
        typed = bytes(texts.data[page + fields[START] : page + fields[END]])
        return Call(typed, name, self._split_needs[name], choice.fates.item(number), fields[IN_ASIDE])

    def _outcome(self, call: Call, key: int) -> Outcome:
        typed, _, need, fate, in_aside = call
        if need.is_box and not fate & LIST_ITEM and (listed := self._listed_links(call)):
            return Outcome(GAP if fate & SHOWN else None, listed, length=len(listed))
        expansion = self._expanded(self._expander, typed, fate)
        text, reads, failures, work, with_placeholders, is_accidental = expansion
        is_kept = not (reads.title or reads.variables or failures or is_accidental)
        result = self._result(with_placeholders) if is_kept else Result(text)
        unfilled = is_kept and placeholders.SIGN in with_placeholders
        made, block, for_links = result.made, None, None
        if result.is_block and not (in_aside or unfilled or self._depends_on_page(result)):
            made, block = b"\n", made
        # On many pages only a sort key runs, which is no reason to read their links again.
        if made or reads.sources or not (fate & STARTS_LINE and _PLAIN_CALL.fullmatch(typed)):
            for_links = made + self._also_mentioned(expansion, typed)
        losses = self._losses(call, expansion, result) if fate & SHOWN and not need.is_box else ()
        for_text, is_dated = (result.made, reads.now) if fate & SHOWN else (None, False)
        outcome = Outcome(for_text, for_links, block, is_dated, losses, work, len(text), unfilled)
        if is_kept:
            self._outcomes.put(key, outcome, 400 + 2 * len(result.made))
        return outcome.on_page(self._wiki) if unfilled else outcome

    def _as_on_fixed_day(self, page: Title, call: Call) -> bytes:
        if call.need.is_box:
            return GAP
        if self._on_fixed_day.wiki.page is not page:
            self._on_fixed_day.start_page(page)
        return self._result(self._expanded(self._on_fixed_day, call.typed, call.fate).text).made

    def _depends_on_page(self, result: Result) -> bool:
        return self._wiki.has_subpages(self._wiki.page.namespace) and result.has_relative_links()

    def infobox_of(self, typed: bytes) -> str:
        """The template's name if a call that is typed so is of an infobox, else nothing."""
        need = self._need(typed)
        return need.name if need.is_infobox else ""

    def with_held_values(self, texts: Strings, calls: CallTable) -> Strings | None:
        """The pages with its template's values in each infobox that has no arguments, if there is one."""
        is_bare = ~calls.fields[:, [HAS_ARGUMENTS, IN_ASIDE]].any(axis=1)
        calls = calls.where(is_bare)
        filled = [
            b"".join(b"{{%b%b}}" % (name, each) for each in self._held_by(name)) for name in calls.names
        ]
        made: dict[int, bytes] = {}
        growth: Counter[int] = Counter()
        is_filled = np.array(list(map(bool, filled)), bool)
        for number in np.flatnonzero(is_filled[calls.fields[:, NAME]]).tolist():
            start, end, row, name = calls.fields[number, [START, END, ROW, NAME]].tolist()
            # Repeated calls could multiply a page without end.
            if growth[row] + len(filled[name]) <= HELD_BYTES:
                made[number] = filled[name]
                growth[row] += len(filled[name]) - (end - start)
        return spliced(texts, calls, made) if made else None

    def _held_by(self, typed: bytes) -> list[bytes]:
        """The need has noted the pages that this reads."""
        need = self._need(typed)
        if not (need.is_infobox and need.is_defined):
            return []
        with self._wiki.recording():
            title = self._expander.included_by(typed.decode(errors="replace")) or NO_PAGE
            for _ in range(MOST_REDIRECTS):
                title = self._wiki.redirect_target(title) or title
            source = self._wiki.source(title) or ""
        return held_arguments(source, self.infobox_of) if parsed_size(source) <= PAGE_TEMPLATE_BYTES else []

    def expand_values(self, values: Strings, titles: Strings) -> Strings:
        """Runs the calls that infoboxes' values show, and leaves to the rules those that have no template."""
        calls = list_calls(values, np.arange(len(values.offsets) - 1))
        choice = self._choose(values, calls)
        made = dict.fromkeys(np.flatnonzero(choice.fates == CUT).tolist(), GAP)
        numbers = np.flatnonzero(choice.fates & SHOWN)
        rows = calls.fields[numbers, ROW]
        page, title_in = None, self._titles(titles, rows)
        for number, row in zip(numbers.tolist(), rows.tolist(), strict=True):
            if titles.row(row) != page:
                page = titles.row(row)
                self._expander.start_page(title_in[row])
            call = self._call(values, calls, choice, number)
            made[number] = self._result(self._expanded(self._expander, call.typed, call.fate).text).made
        return spliced_for_text(values, calls, made)

    def _choose(self, texts: Strings, calls: CallTable) -> Choice:
        return choose(texts, calls, list(map(self._need, calls.names)))

    def _titles(self, typed: Strings, rows: Any) -> dict[int, Title]:
        """Those of some ascending rows. Reading them one by one would cost more than most calls do."""
        rows = rows[np.diff(rows, prepend=-1) != 0]
        titles = normalise(typed.take(rows), self._site)
        names = to_arrow(titles.names, len(rows), titles.valid).to_pylist()
        fields = zip(titles.namespaces.tolist(), names, repeat(""), repeat(""), titles.keys.tolist())
        found = dict(zip(rows.tolist(), map(Title._make, fields), strict=True))
        return found | dict.fromkeys(rows[~titles.valid].tolist(), NO_PAGE)

    def _need(self, name: bytes) -> Need:
        if (need := self._split_needs.get(name)) is None:
            need = self._split_needs[name] = self._needs.of(name)
            self._note(need.reads)
        return need

    def _listed_links(self, call: Call) -> bytes | None:
        """The links of a box that only links its arguments, which spares running it for each call."""
        if not (plain := _TITLES_ONLY.fullmatch(call.typed)):
            return None
        titles = [each.strip() for each in plain[1].split(b"|")]
        others = self._needs.links_beside_arguments(call.name, len(titles)) if all(titles) else None
        if others is None or not self._disambiguating.isdisjoint(others.reads.sources):
            return None
        self._note(others.reads)
        return b"".join(b"[[%b]]" % each for each in titles) + self._result(others.text).made

    def _expanded(self, expander: Expander, typed: bytes, fate: int) -> Expansion:
        expansion = expander.expand(typed.decode(errors="replace"), bool(fate & STARTS_LINE))
        self._note(expansion.reads)
        if expansion.is_accidental and expansion.work > RUNAWAY_WORK:
            # A template or module may have been given up, which voids its earlier results.
            self._outcomes.clear()
        return expansion

    def _result(self, text: str) -> Result:
        if (result := self._results.get(text)) is None:
            self._results.put(text, result := Result(text), 500 + 6 * len(text))
        return result

    def _note(self, reads: Reads) -> None:
        self.reads.existence |= reads.existence
        self.reads.sources |= reads.sources
        self.reads.now |= reads.now

    def _also_mentioned(self, expansion: Expansion, typed: bytes) -> bytes:
        """A failed call keeps the links that can be read off it. Some templates' names mark a page's kind."""
        is_marked = not self._disambiguating.isdisjoint(expansion.reads.sources)
        return (typed if expansion.failures else b"") + (b" __DISAMBIG__ " if is_marked else b"")

    def _losses(self, call: Call, expansion: Expansion, result: Result) -> list[tuple[str, int]]:
        losses = []
        if expansion.failures and not self._rule_names.serves(call.need.name):
            arguments = call.typed[call.typed.find(b"|") :]
            losses.append((call.need.name or expansion.failures[0][0], text_bytes(arguments)))
        for name, size in result.left_calls:
            if not (left := self._need(name)).is_defined and left.action == r.UNKNOWN:
                losses.append((left.name, size))
        return losses
