"""Decides what a call's name means and includes pages, within a page's bounds and with cached results."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from archive_scanners.mediawiki.expansion import markers
from archive_scanners.mediawiki.expansion.cache import SizedCache
from archive_scanners.mediawiki.expansion.compiler import (
    CHARACTERS_PER_UNIT,
    LONGEST_TEXT,
    Argument,
    Arguments,
    compile_node,
    compile_nodes,
    concatenate,
    parameters_of,
    run,
)
from archive_scanners.mediawiki.expansion.escapes import escape_wikitext
from archive_scanners.mediawiki.expansion.frames import BLANKS, Budget, Code, Frame, OverBudget
from archive_scanners.mediawiki.expansion.functions import Names
from archive_scanners.mediawiki.expansion.placeholders import examined
from archive_scanners.mediawiki.expansion.preprocessor import Node, parse
from archive_scanners.mediawiki.expansion.wiki import Reads, Title, Wiki
from archive_scanners.mediawiki.site import TEMPLATE

if TYPE_CHECKING:
    from archive_scanners.mediawiki.expansion.lua import Scripts

#: In the units of `Budget`. A call also gets no more than half of what its page has left.
PAGE_WORK, CALL_WORK = 20_000_000, 5_000_000
#: A template whose calls have thrice in a split failed after much work gets little for the rest of it.
MOST_RUNAWAYS, RUNAWAY_WORK, SUSPECT_WORK = 3, 200_000, 20_000
#: What the distinct pages that one page includes may take when parsed, in bytes.
PAGE_TEMPLATE_BYTES = 64 << 20
TEMPLATE_CACHE_BYTES, RESULT_CACHE_BYTES = 96 << 20, 32 << 20
DEEPEST_CALL, MOST_REDIRECTS = 100, 2
#: The cost of reading a title and looking it up, whether or not a cache spares that.
TITLE_WORK = 20
TRIVIAL_PIECES = 24

_ERROR = re.compile(r'<strong class="error">[^<]*</strong>')
_MARKUP = re.compile(r"[][{}<>|=&'_~\x00-\x1f\x7f]")


class Rules(Protocol):
    """Names come as titles do, without the namespace's prefix."""

    def overrides(self, name: str) -> bool:
        """Whether a user's rule has this template's name."""

    def serves(self, name: str) -> bool:
        """Whether a built-in rule has."""


class Failure(NamedTuple):
    culprit: str
    cause: str
    #: What stands in the text for it, by which it is known whether it reached the result.
    error: str


class Template(NamedTuple):
    """A page as it is included."""

    #: After redirects.
    title: Title
    #: None if it is missing.
    source: str | None
    #: Each node beside its code, for choosing labelled sections.
    pieces: list[tuple[Node, Code]]
    code: Code
    size: int
    reads: Reads
    #: Whether running it takes less than a look-up among the results.
    is_trivial: bool


class Result(NamedTuple):
    text: str
    reads: Reads
    failures: tuple[Failure, ...]
    #: What it took: work, levels of depth, and the size of each page that it included.
    work: int
    height: int
    sizes: dict[int, int]
    #: That of the page on which it was made.
    namespace: int


class PageState:
    def __init__(self) -> None:
        self.variables: dict[str, str] = {}
        #: Holding on to templates keeps a page that includes many from parsing them over and over.
        self.templates: dict[int, Template] = {}
        self.sizes: dict[int, int] = {}
        self.room = PAGE_TEMPLATE_BYTES
        self.output = 0


def parsed_size(wikitext: str) -> int:
    """An estimate in bytes."""
    return 4 * len(wikitext) + 300 * (wikitext.count("|") + wikitext.count("{{") + wikitext.count("<"))


class Engine:
    def __init__(self, wiki: Wiki, rules: Rules) -> None:
        self.wiki, self.rules = wiki, rules
        self.budget = Budget()
        self.page = PageState()
        self.failures: list[Failure] = []
        self.depth = self.deepest = 0
        #: Counts the events that depend on where and when a call runs, and so keep it out of the cache.
        self.accidents = 0
        self.runaways: dict[str, int] = {}
        self.results: SizedCache[Hashable, Result] = SizedCache(RESULT_CACHE_BYTES)
        self._templates: SizedCache[int, Template] = SizedCache(TEMPLATE_CACHE_BYTES)
        self._snippets: SizedCache[tuple[str, bool, bool], Code] = SizedCache(RESULT_CACHE_BYTES // 4)
        self._sizes: dict[int, int] = {}

    @cached_property
    def names(self) -> Names:
        return Names(self.wiki.language)

    @cached_property
    def scripts(self) -> Scripts:
        from archive_scanners.mediawiki.expansion.lua import Scripts

        return Scripts(self.wiki, self.budget)

    def fail(self, culprit: str, cause: str) -> str:
        cause = markers.kill(cause[:300])
        self.budget.left -= 10
        message = _MARKUP.sub(lambda mark: f"&#{max(ord(mark[0]), 32)};", f"{culprit}: {cause}")
        error = f'<strong class="error">{message}</strong>'
        self.failures.append(Failure(culprit, cause, error))
        return error

    def failures_in(self, text: str, first: int = 0) -> list[Failure]:
        """Those that show in the text, unlike one that an #iferror or a module has dealt with."""
        shown = {"", *_ERROR.findall(text)}
        return [failure for failure in dict.fromkeys(self.failures[first:]) if failure.error in shown]

    def deepen(self) -> bool:
        """Notes a level below the deepest so far, unless that would pass the bound."""
        if self.depth >= DEEPEST_CALL:
            return False
        self.deepest = self.depth + 1
        return True

    def too_deep(self, frame: Frame) -> str:
        self.accidents += 1
        self.budget.spend(1)
        return frame.fail("{{", f"nested over {DEEPEST_CALL} deep")

    def outermost(self, frame: Frame, name: str, code: Code) -> str:
        """Runs a call on a share of the page's budget, so that a runaway leaves some to the rest."""
        budget = self.budget
        most = CALL_WORK if self.runaways.get(name, 0) < MOST_RUNAWAYS else SUSPECT_WORK
        share = min(most, budget.left // 2)
        reserve, budget.left = budget.left - share, share
        try:
            budget.spend(2)
            text = run(code, frame)
            if len(text) > LONGEST_TEXT:
                raise OverBudget("too much text")
            budget.spend(len(text) // CHARACTERS_PER_UNIT)
            return text
        except OverBudget as bound:
            self.accidents += 1
            title = self.wiki.title(name, TEMPLATE)
            if title and share - max(budget.left, 0) > RUNAWAY_WORK:
                self.runaways[name] = self.runaways.get(name, 0) + 1
                if self.runaways[name] == MOST_RUNAWAYS:
                    self.results.clear()
            return self.fail(self.wiki.prefixed(title) if title else name.partition(":")[0][:80], str(bound))
        finally:
            budget.left = max(budget.left, 0) + reserve

    def cached(self, key: Hashable, key_size: int, frame: Frame, code: Code) -> str:
        """Runs code whose result follows from the key, unless it turns out to read the page's own state."""
        wiki = self.wiki
        if result := self.reuse(key, frame.ancestors[:-1]):
            self.deepest = max(self.deepest, self.depth + result.height)
            self.failures += result.failures
            self._sizes |= result.sizes
            wiki.note(result.reads)
            return result.text
        reads, sizes, deepest = wiki.reads, self._sizes, self.deepest
        try:
            return self.record(key, key_size, frame, code)
        finally:
            reads.add(wiki.reads)
            sizes |= self._sizes
            wiki.reads, self._sizes, self.deepest = reads, sizes, max(self.deepest, deepest)

    def reuse(self, key: Hashable, ancestors: tuple[int, ...] = ()) -> Result | None:
        """A kept result is used only where running its code would give the same, and it costs the same."""
        result, page = self.results.get(key), self.page
        if result is None:
            return None
        _, reads, _, work, height, sizes, namespace = result
        if (
            work > CALL_WORK
            or 2 * work > self.budget.left
            or self.depth + height > DEEPEST_CALL
            or (reads.namespace and namespace != self.wiki.page.namespace)
            or (ancestors and not reads.sources.isdisjoint(ancestors))
            or sum(sizes.values()) > page.room
        ):
            return None
        self.budget.left -= work
        for template_key, size in sizes.items():
            if template_key not in page.sizes:
                page.sizes[template_key] = size
                page.room -= size
        return result

    def record(self, key: Hashable | None, key_size: int, frame: Frame, code: Code) -> str:
        """Runs code with a new `wiki.reads`, and keeps under the key a result that holds elsewhere."""
        budget, wiki = self.budget, self.wiki
        left, accidents, first_failure = budget.left, self.accidents, len(self.failures)
        reads = wiki.reads = Reads()
        sizes = self._sizes = {}
        self.deepest = self.depth
        text = run(code, frame)
        if key is not None and accidents == self.accidents and not reads.title and not reads.variables:
            failures = tuple(dict.fromkeys(self.failures[first_failure:]))
            entries = len(sizes) + len(reads.sources) + len(reads.existence) + 10 * len(failures)
            characters = key_size + len(text) + sum(len(tag) + 100 for tag in reads.markers.values())
            work, height = left - budget.left, self.deepest - self.depth
            result = Result(text, reads, failures, work, height, sizes, wiki.page.namespace)
            self.results.put(key, result, 1000 + 2 * characters + 80 * entries)
        return text

    def _count_size(self, key: int, size: int) -> None:
        page = self.page
        if key not in page.sizes:
            if size > page.room:
                raise OverBudget("too many large templates")
            page.sizes[key] = size
            page.room -= size
        self._sizes[key] = size

    def bind(self, typed: str, arguments: Arguments) -> Callable[[Frame], str]:
        """What runs a call of this name, other than of a function that was known when it was compiled."""
        target = self._meaning(typed, arguments)
        units, budget = 2 + len(typed) // CHARACTERS_PER_UNIT, self.budget

        def call(frame: Frame) -> str:
            # The call around this checks the budget.
            budget.left -= units
            return target(frame)

        return call

    def _meaning(self, typed: str, arguments: Arguments) -> Callable[[Frame], str]:
        name = typed.strip(BLANKS)
        modifier, rest = self.names.modifier(name)
        if modifier == "subst":
            return partial(self._as_text, typed, arguments)
        if modifier == "safesubst":
            name = rest
            modifier, rest = self.names.modifier(name)
        if not arguments and (variable := self.names.variable(name)):
            return variable
        is_quoted = modifier == "msgnw"
        if is_quoted or modifier == "msg":
            name = rest
            modifier, rest = self.names.modifier(name)
        name = rest if modifier == "raw" else name
        prefix, colon, first = name.partition(":")
        if colon and (function := self.names.function(prefix)):
            first = first.strip(BLANKS)
            if is_quoted:
                return lambda frame: escape_wikitext(examined(function(frame, first, arguments), frame))
            return lambda frame: function(frame, first, arguments)
        if colon and name.startswith("#"):
            return partial(self._unknown_function, prefix[:80])

        def include(frame: Frame) -> str:
            title = self.included_title(name)
            if title is None:
                return self._as_text(typed, arguments, frame)
            if is_quoted and (source := self.load(title).source) is not None:
                self.budget.spend(len(source))
                return escape_wikitext(source)
            included = self._include(frame, title, arguments)
            return self._leave(frame, title, arguments) if included is None else included

        return include

    def _unknown_function(self, name: str, frame: Frame) -> str:
        self.budget.spend(5)
        self.failures.append(Failure(frame.culprit(name), f"unknown function {name}", ""))
        return ""

    def _as_text(self, name: str, arguments: Arguments, frame: Frame) -> str:
        return "{{" + "|".join([name, *(argument.untrimmed(frame) for argument in arguments)]) + "}}"

    def included_title(self, name: str) -> Title | None:
        """The page that a name stands for: a template, unless it has a prefix or is relative to this page."""
        self.budget.spend(TITLE_WORK)
        wiki = self.wiki
        if name.startswith(("/", "../")) and wiki.has_subpages(wiki.current_namespace()):
            steps, rest = wiki.prefixed(wiki.current_title()).split("/"), name
            while rest.startswith("../") and len(steps) > 1:
                steps, rest = steps[:-1], rest[3:]
            if not rest.startswith("../"):
                rest = (rest[1:] if rest == name else rest).rstrip("/").strip()
                return wiki.title("/".join([*steps, rest] if rest else steps))
        return wiki.title(name, TEMPLATE)

    def load(self, title: Title) -> Template:
        template = self.page.templates.get(title.key) or self._templates.get(title.key)
        if template is None:
            template = self._read(title)
            self._templates.put(title.key, template, template.size)
        reads = self.wiki.reads
        reads.sources |= template.reads.sources
        reads.existence |= template.reads.existence
        self._count_size(title.key, template.size)
        self.page.templates[title.key] = template
        return template

    def _read(self, title: Title) -> Template:
        wiki = self.wiki
        with wiki.recording() as reads:
            for _ in range(MOST_REDIRECTS):
                reads.sources.add(title.key)
                title = wiki.redirect_target(title) or title
            source = wiki.source(title)
            if wiki.is_redirect(title):
                source = None
            reads.sources.discard(0)
        size = 1500 + parsed_size(source or "")
        nodes = parse(source, True) if source and size <= PAGE_TEMPLATE_BYTES else []
        pieces = [(node, compile_node(node)) for node in nodes if node != ""]
        code = concatenate(code for _, code in pieces)
        is_trivial = isinstance(code, str) or (
            len(pieces) <= TRIVIAL_PIECES and parameters_of(nodes) is not None
        )
        return Template(title._replace(fragment=""), source, pieces, code, size, reads, is_trivial)

    def _include(self, frame: Frame, title: Title, arguments: Arguments) -> str | None:
        """None if the call is for the rules, or for no one."""
        if self._has_rule(self.rules.overrides, title):
            return None
        template = self.load(title)
        if template.source is None:
            return None
        if template.title.key != title.key and self._has_rule(self.rules.overrides, template.title):
            return self._leave(frame, template.title, arguments)
        first_failure = len(self.failures)
        text = self.enter(frame, template, *arguments.passed(frame))
        if len(self.failures) > first_failure and self.failures_in(text, first_failure):
            for each in (title, template.title):
                if self._has_rule(self.rules.serves, each):
                    return self._leave(frame, each, arguments)
        return text

    @staticmethod
    def _has_rule(has_name: Callable[[str], bool], title: Title) -> bool:
        return title.namespace == TEMPLATE and has_name(title.text)

    def enter(
        self,
        frame: Frame,
        template: Template,
        values: dict[str, Code],
        caller: Frame | None = None,
        part: Code | None = None,
    ) -> str:
        """Runs a template, or a part of it. Without a caller, all values must be text."""
        title = template.title
        if title.key in frame.ancestors:
            self.accidents += 1
            return self.fail(self.wiki.prefixed(title), "template loop")
        self.budget.spend(20)
        inner = Frame(self, title, values, caller, (*frame.ancestors, title.key))
        # An outermost call is cached by its wikitext instead.
        if part is not None or caller or self.depth == 1 or template.is_trivial:
            return run(template.code if part is None else part, inner)
        size = 60 * len(values) + sum(map(len, values)) + sum(map(len, map(str, values.values())))
        self.budget.spend(size // (4 * CHARACTERS_PER_UNIT))
        return self.cached((title.key, *values.items()), size, inner, template.code)

    def _leave(self, frame: Frame, title: Title, arguments: Arguments) -> str:
        """A marker for the call itself, with its arguments expanded."""
        title = title._replace(fragment="")
        is_bare = title.namespace == TEMPLATE and self.wiki.title(title.text, TEMPLATE) == title
        parts = [title.text if is_bare else f":{self.wiki.prefixed(title)}"]
        for argument in arguments:
            name = None if argument.name is None else examined(run(argument.name, frame), frame)
            value = examined(run(argument.value, frame), frame)
            self.budget.spend(2 + (len(value) + len(name or "")) // 4)
            value = markers.escape_argument(value, name is not None)
            parts.append(value if name is None else f"{markers.escape_argument(name, False)}={value}")
        return markers.strip(frame, markers.CALL, "{{" + "|".join(parts) + "}}")

    def charge_parsing(self, wikitext: str) -> int:
        """For wikitext that is no page of its own. Gives its `parsed_size`."""
        size = parsed_size(wikitext)
        if size > PAGE_TEMPLATE_BYTES:
            raise OverBudget("too much markup")
        self.budget.spend(2 + size // 128)
        return size

    def preprocess(self, frame: Frame, wikitext: str, starts_line: bool = False) -> str:
        size = self.charge_parsing(wikitext)
        key = wikitext, bool(frame.ancestors or frame.parent), starts_line
        code = self._snippets.get(key)
        if code is None:
            code = compile_nodes(parse(*key))
            # A page's call with arguments seldom comes again.
            if key[1] or "|" not in wikitext:
                self._snippets.put(key, code, size)
        return run(code, frame)

    def expand_template(self, frame: Frame, title: Title, values: dict[str, Code]) -> str:
        self.budget.spend(TITLE_WORK)
        arguments = Arguments()
        while (value := values.pop(str(len(arguments) + 1), None)) is not None:
            arguments.append(Argument(None, value))
        arguments += (Argument(name, value) for name, value in values.items())
        text = self._include(frame, title, arguments)
        if text is not None:
            return text
        if self._has_rule(self.rules.overrides, title) or self._has_rule(self.rules.serves, title):
            return self._leave(frame, title, arguments)
        raise LookupError(self.wiki.prefixed(title))

    def call_function(self, frame: Frame, name: str, texts: list[str], named: dict[str, str]) -> str:
        name, colon, first = name.partition(":")
        if not colon and texts:
            first, *texts = texts
        function = self.names.function(name)
        if function is None:
            raise LookupError(name)
        arguments = Arguments(Argument(None, text) for text in texts)
        arguments += (Argument(key, text) for key, text in named.items())
        self.budget.spend(5 + len(arguments) + len(first) // CHARACTERS_PER_UNIT)
        return function(frame, first.strip(BLANKS), arguments)
