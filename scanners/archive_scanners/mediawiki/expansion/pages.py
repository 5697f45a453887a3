"""Runs the calls of one page that its text or its links need, and puts the results in their places."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from archive_scanners.mediawiki import marks
from archive_scanners.mediawiki.expansion.calls import (
    END,
    HAS_ARGUMENTS,
    IN_ASIDE,
    START,
    Call,
    CallTable,
    list_calls,
)
from archive_scanners.mediawiki.expansion.categorising import Categorising
from archive_scanners.mediawiki.expansion.expander import Expander, Expansion
from archive_scanners.mediawiki.expansion.needs import Need, Needs, RuleNames
from archive_scanners.mediawiki.expansion.transclusion import MOST_REDIRECTS, PAGE_TEMPLATE_BYTES, parsed_size
from archive_scanners.mediawiki.expansion.wiki import NO_PAGE, Pages, Reads, Wiki
from archive_scanners.mediawiki.graph import disambiguation_template_keys
from archive_scanners.mediawiki.infoboxes.held import held_arguments
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.templates import rules as r
from archive_scanners.mediawiki.text.render import mark_infoboxes
from archive_scanners.native.columns import Strings, offsets_of

#: Texts are compared as they read on this day, so that an age which moves with "now" is no edit.
FIXED_DAY = datetime(2050, 1, 1, tzinfo=UTC)

#: The most that the values which templates hold may add to a page.
HELD_BYTES = 256 << 10

GAP = bytes([marks.GAP])
#: A module can write these, and later passes would take them for their own marks.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n"))
#: The group is set for a <pages> tag that stands outside those which hold no wikitext.
_PROOFREAD_PAGES = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(?:nowiki|pre)>.*?(?:</(?:nowiki|pre)>|\Z)|(<pages\s[^<>]*>(?:\s*</pages\s*>)?)",
    re.IGNORECASE | re.DOTALL,
)
_CALL_IN_TARGET = re.compile(rb"\[\[[^\]|]*\{\{")
_PLAIN_CALL = re.compile(rb"\{\{[^\[{_]*\}\}")
_TITLES_ONLY = re.compile(rb"\{\{[^|{}]+\|([^\[\]{}<>=:\n]{1,1000})\}\}")
_LEFT_CALL = re.compile(rb"\{\{([^{}|]+)([^{}]*)")
_ARGUMENT_NAME = re.compile(rb"\|[^|=\[{<]*=|\s+")

#: A range of the source, and what takes its place.
Splice = tuple[int, int, bytes]


class Expanded(NamedTuple):
    """A page's wikitext for each of its readers."""

    for_text: bytes
    #: Empty if that is the source.
    for_links: bytes
    #: As `for_text`, on the fixed day. Empty if no date enters the text.
    for_digest: bytes


class PageExpander:
    """Serves one wiki. What it keeps from split to split saves time, and changes no result."""

    def __init__(self, site: Site, pages: Pages, now: datetime, rules: r.Rules) -> None:
        self._site, self._pages, self._rule_names = site, pages, RuleNames(rules, site)
        self._wiki = Wiki(site, pages, now)
        self._expander = Expander(self._wiki, self._rule_names)
        self._needs = Needs(self._wiki, pages, self._expander, rules, self._rule_names)
        self._categorising = Categorising(pages, self._expander)
        self._disambiguating = set(disambiguation_template_keys(site).tolist())
        self.start_split()

    def start_split(self) -> None:
        #: What the split's results depend on.
        self.reads = Reads()
        #: By template, the bytes of the arguments of those calls in the text that failed or found nothing.
        self.lost: Counter[str] = Counter()
        self._split_needs: dict[bytes, Need] = {}
        self._expander.start_split()
        if "_on_fixed_day" in vars(self):
            self._on_fixed_day.start_split()

    @cached_property
    def _on_fixed_day(self) -> Expander:
        return Expander(Wiki(self._site, self._pages, FIXED_DAY), self._rule_names)

    def expand(self, title: bytes, source: bytes, calls: list[Call], wants_digest: bool) -> Expanded:
        if b"<pages" in source:
            tags = (
                Call(b"", *found.span(), False, True)
                for found in _PROOFREAD_PAGES.finditer(source)
                if found[1]
            )
            calls = sorted([*calls, *tags], key=lambda call: call.start)
        chosen, for_text = self._choose(source, calls)
        if not chosen:
            return Expanded(_spliced(source, for_text), b"", b"")
        page = self._wiki.title(title.decode(errors="replace")) or NO_PAGE
        self._expander.start_page(page)
        for_links: list[Splice] = []
        dated: list[tuple[int, Call, Need]] = []
        for call, need, is_shown in chosen:
            if (
                need.is_box
                and not _is_list_item(source, call)
                and (listed := self._listed_links(source, call))
            ):
                for_links.append((call.start, call.end, listed))
                for_text += [(call.start, call.end, GAP)] if is_shown else []
                continue
            expansion = self._run(self._expander, source, call)
            made, typed = _clean(expansion.text), source[call.start : call.end]
            # On many pages only a sort key runs, which is no reason to read their links again.
            if (
                made
                or expansion.reads.sources
                or not (_PLAIN_CALL.fullmatch(typed) and _starts_line(source, call))
            ):
                for_links.append((call.start, call.end, made + self._also_mentioned(expansion, need, typed)))
            if is_shown:
                self._count_losses(expansion, need, typed, made)
                dated += [(len(for_text), call, need)] if expansion.reads.now and wants_digest else []
                for_text.append((call.start, call.end, mark_infoboxes(made)))
        for_digest = for_text.copy()
        if dated:
            self._on_fixed_day.start_page(page)
        for place, call, need in dated:
            made = GAP if need.is_box else _clean(self._run(self._on_fixed_day, source, call).text)
            for_digest[place] = call.start, call.end, mark_infoboxes(made)
        return Expanded(
            _spliced(source, for_text),
            _spliced(source, for_links) + b"\n" if for_links else b"",
            _spliced(source, for_digest) + b"\n" if dated else b"",
        )

    def expand_category(self, title: bytes, source: bytes, calls: list[Call]) -> Expanded:
        """For a page that is read only for its parents, and so has no text to lose."""
        typed = (source[call.start : call.end] for call in calls)
        if not (
            _CALL_IN_TARGET.search(source)
            or any(self._categorising.may_give(each, self.reads) for each in typed)
        ):
            return Expanded(b"", b"", b"")
        lost, self.lost = self.lost, Counter()
        for_links = self.expand(title, source, calls, False).for_links
        self.lost = lost
        return Expanded(b"", for_links, b"")

    def infobox_of(self, typed: bytes) -> str:
        """The template's name if a call that is typed so is of an infobox, else nothing."""
        need = self._need(typed)
        return need.name if need.is_infobox else ""

    def with_held_values(self, texts: Strings, calls: CallTable) -> Strings | None:
        """The pages with its template's values in each infobox that has no arguments, if there is one."""
        offsets, lengths = np.asarray(texts.offsets), np.diff(texts.offsets)
        splices: list[Splice] = []
        filled: dict[bytes, bytes] = {}
        for number in np.flatnonzero(~calls.fields[:, [HAS_ARGUMENTS, IN_ASIDE]].any(axis=1)).tolist():
            name = calls.names[number]
            if name not in filled:
                filled[name] = b"".join(b"{{%b%b}}" % (name, each) for each in self._held_by(name))
            if not (made := filled[name]):
                continue
            page = calls.pages[np.searchsorted(calls.ends, number, "right")]
            # Repeated calls could multiply a page without end.
            if lengths[page] + len(made) <= offsets[page + 1] - offsets[page] + HELD_BYTES:
                start, end = (offsets[page] + calls.fields[number, [START, END]]).tolist()
                splices.append((start, end, made))
                lengths[page] += len(made) - (end - start)
        if not splices:
            return None
        data = _spliced(bytes(texts.data), splices)[offsets[0] :]
        return Strings(memoryview(data), offsets_of(lengths).data)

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
        table = list_calls(values, np.arange(len(values.offsets) - 1))
        shown = np.flatnonzero(table.fields[:, IN_ASIDE] == 0)
        defined = [number for number in shown.tolist() if self._need(table.names[number]).is_defined]
        offsets, bounds = np.asarray(values.offsets), np.append(0, table.ends)
        splices: list[Splice] = []
        lengths, page, lost = np.diff(offsets), b"", self.lost.copy()
        for row in dict.fromkeys(np.searchsorted(table.ends, defined, "right").tolist()):
            if titles.row(row) != page:
                page = titles.row(row)
                self._expander.start_page(self._wiki.title(page.decode(errors="replace")) or NO_PAGE)
            source = values.row(row)
            chosen, made = self._choose(source, table.between(bounds[row], bounds[row + 1]))
            for call, _, is_shown in chosen:
                if is_shown:
                    result = _clean(self._run(self._expander, source, call).text)
                    made.append((call.start, call.end, mark_infoboxes(result)))
            value = _spliced(source, made)
            splices.append((offsets[row], offsets[row + 1], value))
            lengths[row] = len(value)
        # That count is of the text alone.
        self.lost = lost
        return Strings(memoryview(_spliced(bytes(values.data), splices)), offsets_of(lengths).data)

    def _choose(
        self, source: bytes, calls: Sequence[Call]
    ) -> tuple[list[tuple[Call, Need, bool]], list[Splice]]:
        """The calls to run, each with whether the text wants it, and the boxes to cut from the text."""
        chosen: list[tuple[Call, Need, bool]] = []
        cuts: list[Splice] = []
        run_until = hidden_until = 0
        for number, call in enumerate(calls):
            if call.start < run_until:
                continue
            need = self._need(call.name)
            is_shown = not call.in_aside and call.start >= hidden_until
            if not need.is_defined:
                # A rule may show its arguments, and the expander alone can put results among those.
                runs = (
                    is_shown and need.action not in (r.UNKNOWN, r.DROP) and self._holds_defined(calls, number)
                )
                if is_shown and need.action == r.UNKNOWN:
                    self.lost[need.name] += _text_bytes(source[call.start + 2 + len(call.name) : call.end])
            elif is_shown and (not need.is_box or _is_list_item(source, call)):
                # A citation is no text, unless it is an entry in a list of works.
                runs = True
            elif not call.has_arguments:
                # Equal calls are run once, so one without arguments costs next to nothing.
                runs = True
            else:
                runs = need.runs_in_asides if call.in_aside else need.hides_links
            if runs:
                chosen.append((call, need, is_shown))
                run_until = call.end
            elif is_shown:
                hidden_until = call.end
                cuts += [(call.start, call.end, GAP)] if need.is_defined else []
        return chosen, cuts

    def _need(self, name: bytes) -> Need:
        if (need := self._split_needs.get(name)) is None:
            need = self._split_needs[name] = self._needs.of(name)
            self._note(need.reads)
        return need

    def _holds_defined(self, calls: Sequence[Call], number: int) -> bool:
        for inner in range(number + 1, len(calls)):
            if calls[inner].start >= calls[number].end:
                break
            if self._need(calls[inner].name).is_defined:
                return True
        return False

    def _listed_links(self, source: bytes, call: Call) -> bytes | None:
        """The links of a box that only links its arguments, which spares running it for each call."""
        if not (plain := _TITLES_ONLY.fullmatch(source, call.start, call.end)):
            return None
        titles = [each.strip() for each in plain[1].split(b"|")]
        others = self._needs.links_beside_arguments(call.name, len(titles)) if all(titles) else None
        if others is None or not self._disambiguating.isdisjoint(others.reads.sources):
            return None
        self._note(others.reads)
        return b"".join(b"[[%b]]" % each for each in titles) + _clean(others.text)

    def _run(self, expander: Expander, source: bytes, call: Call) -> Expansion:
        typed = source[call.start : call.end].decode(errors="replace")
        expansion = expander.expand(typed, _starts_line(source, call))
        self._note(expansion.reads)
        return expansion

    def _note(self, reads: Reads) -> None:
        self.reads.existence |= reads.existence
        self.reads.sources |= reads.sources
        self.reads.now |= reads.now

    def _also_mentioned(self, expansion: Expansion, need: Need, typed: bytes) -> bytes:
        """A failed call keeps the links that can be read off it. Some templates' names mark a page's kind."""
        is_marked = not self._disambiguating.isdisjoint(expansion.reads.sources)
        return (typed if expansion.failures else b"") + (b" __DISAMBIG__ " if is_marked else b"")

    def _count_losses(self, expansion: Expansion, need: Need, typed: bytes, made: bytes) -> None:
        if need.is_box:
            return
        if expansion.failures and not self._rule_names.serves(need.name):
            self.lost[need.name or expansion.failures[0][0]] += _text_bytes(typed[typed.find(b"|") :])
        for name, arguments in _LEFT_CALL.findall(made) if b"{{" in made else ():
            if not (left := self._need(name.strip())).is_defined and left.action == r.UNKNOWN:
                self.lost[left.name] += _text_bytes(arguments)


def _starts_line(source: bytes, call: Call) -> bool:
    return call.start == 0 or source[call.start - 1] == ord("\n")


def _is_list_item(source: bytes, call: Call) -> bool:
    return source[max(0, call.start - 4) : call.start].rstrip(b" ").endswith((b"*", b"#", b":"))


def _clean(wikitext: str) -> bytes:
    return wikitext.encode(errors="replace").translate(None, _CONTROLS)


def _text_bytes(arguments: bytes) -> int:
    """Of their values, without white space. A call that has none lost something too."""
    return max(1, len(_ARGUMENT_NAME.sub(b"", arguments).translate(None, b"{}|[]")))


def _spliced(source: bytes, splices: Iterable[Splice]) -> bytes:
    pieces: list[bytes] = []
    at = 0
    for start, end, made in sorted(splices):
        pieces += source[at:start], made
        at = end
    return b"".join([*pieces, source[at:]])
