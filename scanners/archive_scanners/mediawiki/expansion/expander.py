"""Expands the calls in wikitext and gives wikitext back, as Special:ExpandTemplates does."""

import re
import sys
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from archive_scanners.mediawiki.expansion import markers, placeholders
from archive_scanners.mediawiki.expansion.cache import SizedCache
from archive_scanners.mediawiki.expansion.compiler import compile_nodes, run
from archive_scanners.mediawiki.expansion.frames import Code, Frame, OverBudget
from archive_scanners.mediawiki.expansion.preprocessor import Braces, parse
from archive_scanners.mediawiki.expansion.transclusion import (
    PAGE_TEMPLATE_BYTES,
    PAGE_WORK,
    Engine,
    PageState,
    Rules,
    parsed_size,
)
from archive_scanners.mediawiki.expansion.wiki import NO_PAGE, Reads, Title, Wiki
from archive_scanners.mediawiki.site import TEMPLATE

__all__ = ["PROBE", "Expander", "Expansion", "Rules"]

PROBE = "Qzprobe"
PROBE_WORK = 2_000_000
#: The characters that all the calls of a page may give together.
PAGE_OUTPUT = 8 << 20
#: Several times what the deepest expansion takes, so that Python's own limit never decides a result.
PYTHON_STACK = 6000


class Expansion(NamedTuple):
    text: str
    #: Shared with the cache, so not to be changed.
    reads: Reads
    #: The template or module, with its prefix, and the cause. For a function on the page itself, its name.
    failures: tuple[tuple[str, str], ...]
    #: In the units of `Budget`.
    work: int
    #: The text before the page's title was put in. If `reads` has no title, this holds on other pages too.
    with_placeholders: str
    #: Whether it met a bound or a loop, even one that the text does not show. Elsewhere it may not.
    is_accidental: bool = False


class _EveryParameter(dict[str, Code]):
    def get(self, name: str, default: Any = None) -> Any:
        # A module that counts through `item1`, `item2` and so on must come to an end.
        return default if re.search(r"(?<![0-9])[0-9]{2,3}\Z", name) else self.setdefault(name, PROBE)


class Expander:
    def __init__(self, wiki: Wiki, rules: Rules) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), PYTHON_STACK))
        self.wiki = wiki
        self._engine = Engine(wiki, rules)
        self._page_frame = Frame(self._engine, NO_PAGE, {})
        self.start_page(NO_PAGE)

    def start_split(self) -> None:
        """Forgets which templates and modules have been given up, and the results that may rest on that."""
        engine = self._engine
        has_scripts = "scripts" in vars(engine)
        if engine.runaways or (has_scripts and engine.scripts.runaways):
            engine.results.clear()
        engine.runaways.clear()
        if has_scripts:
            engine.scripts.start_split()

    def start_page(self, title: Title) -> None:
        self.wiki.page, self.wiki.markers = title, {}
        self._engine.page = PageState()
        self._engine.budget.left = PAGE_WORK

    def expand(self, wikitext: str, starts_line: bool) -> Expansion:
        """Takes wikitext as it is typed on the current page, which is mostly one outermost call."""
        engine, key = self._engine, (wikitext, starts_line)
        accidents = engine.accidents
        if kept := engine.reuse(key):
            engine.failures = list(kept.failures)
            self.wiki.markers |= kept.reads.markers
            expansion = self._finish(kept.text, kept.reads, kept.work)
        else:
            expansion = self._run(key, len(wikitext), lambda page: engine.preprocess(page, *key))
        if expansion.failures and self._falls_to_a_rule(wikitext, expansion.text):
            return expansion._replace(
                text=wikitext, with_placeholders=wikitext, failures=(), is_accidental=True
            )
        return expansion if accidents == engine.accidents else expansion._replace(is_accidental=True)

    def repeat(self, work: int, length: int) -> bool:
        """Charges the page for an earlier expansion of that cost, if running it again would have room."""
        budget, page = self._engine.budget, self._engine.page
        if 2 * work > budget.left or page.output + length > PAGE_OUTPUT:
            return False
        budget.left -= work
        page.output += length
        return True

    def _falls_to_a_rule(self, wikitext: str, text: str) -> bool:
        """Whether this is one call that ran out of budget, and that a rule can take as typed."""
        if not text.startswith("<strong") or parsed_size(wikitext) > PAGE_TEMPLATE_BYTES:
            return False
        nodes = [node for node in parse(wikitext, False) if node != ""]
        if len(nodes) != 1 or not isinstance(nodes[0], Braces):
            return False
        name = compile_nodes(nodes[0].name)
        title = self.wiki.title(name.strip(), TEMPLATE) if isinstance(name, str) else None
        if title is None or title.namespace != TEMPLATE:
            return False
        return self._engine.rules.overrides(title.text) or self._engine.rules.serves(title.text)

    def included_by(self, name: str) -> Title | None:
        """The page that a call of this name includes anywhere. None for a function, variable or subpage."""
        names, (prefix, colon, _) = self._engine.names, name.partition(":")
        is_function = colon and (name.startswith("#") or names.function(prefix) or names.modifier(name)[0])
        if is_function or names.variable(name) or name.startswith(("/", "../")):
            return None
        return self.wiki.title(name, TEMPLATE)

    def probe(self, template: Title, unnamed: Sequence[str] = ()) -> Expansion:
        """The template on no page and with no effect. Without `unnamed`, every parameter is PROBE."""
        engine, wiki = self._engine, self.wiki
        saved = wiki.page, wiki.markers, engine.page, engine.budget.left, engine.results, engine.runaways
        self.start_page(NO_PAGE)
        engine.budget.left, engine.results, engine.runaways = 2 * PROBE_WORK, SizedCache(1 << 20), {}

        values: dict[str, Code] = {str(number): each for number, each in enumerate(unnamed, 1)}
        values = values or _EveryParameter({"1": PROBE})

        def include(page: Frame) -> str:
            engine.depth = 1
            try:
                return engine.enter(page, engine.load(template), values, page)
            finally:
                engine.depth = 0

        try:
            return self._run(
                None, 0, lambda page: engine.outermost(page, f":{wiki.prefixed(template)}", include)
            )
        finally:
            wiki.page, wiki.markers, engine.page, engine.budget.left, engine.results, engine.runaways = saved

    def _run(self, key: Hashable | None, key_size: int, code: Code) -> Expansion:
        engine, wiki = self._engine, self.wiki

        def finished(page: Frame, marked: str) -> str:
            text = markers.to_wikitext(marked, wiki.markers, engine.budget)
            is_kept = text.count(placeholders.SIGN) <= placeholders.MOST_KEPT
            return text if is_kept else placeholders.examined(text, page)

        def to_wikitext(page: Frame) -> str:
            marked = run(code, page)
            if "\x7f" not in marked and placeholders.SIGN not in marked:
                return markers.to_wikitext(marked, wiki.markers, engine.budget)
            # Markers within markers can grow as templates do, and so can titles.
            return engine.outermost(page, "{{", lambda _: finished(page, marked))

        engine.failures, left = [], engine.budget.left
        try:
            text = engine.record(key, key_size, self._page_frame, to_wikitext)
        except OverBudget as bound:
            text = engine.fail("{{", str(bound))
        # What is read between two calls must not add to this one's record.
        reads, wiki.reads = wiki.reads, Reads()
        return self._finish(text, reads, left - engine.budget.left)

    def _finish(self, made: str, reads: Reads, work: int) -> Expansion:
        engine = self._engine
        text = placeholders.filled(made, self.wiki) if placeholders.SIGN in made else made
        if engine.page.output + len(text) > PAGE_OUTPUT:
            text = made = engine.fail("{{", "too much text")
        else:
            engine.page.output += len(text)
        if not engine.failures:
            return Expansion(text, reads, (), work, made)
        failures = tuple(dict.fromkeys(each[:2] for each in engine.failures_in(text)))
        return Expansion(text, reads, failures, work, made)
