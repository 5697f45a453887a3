"""A frame holds the arguments of one call while its template or module runs, and a budget bounds the work."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from archive_scanners.mediawiki.expansion import markers

if TYPE_CHECKING:
    from archive_scanners.mediawiki.expansion.transclusion import Engine
    from archive_scanners.mediawiki.expansion.wiki import Title

#: Compiled wikitext: the text itself where it holds no braces or tags, else what makes the text.
Code = str | Callable[["Frame"], str]
#: What MediaWiki trims.
BLANKS = " \t\n\r\0\x0b"


class OverBudget(Exception):
    """Ends the outermost call. Its argument names the bound that was passed."""


class Budget:
    """The work that is left, in units of about a microsecond."""

    __slots__ = ("left",)

    def __init__(self, units: int = 0) -> None:
        self.left = units

    def spend(self, units: int) -> None:
        self.left -= units
        if self.left < 0:
            raise OverBudget("too much work")


class Frame:
    __slots__ = ("_title", "ancestors", "caller", "engine", "parent", "values")

    def __init__(
        self,
        engine: Engine,
        title: Title,
        values: dict[str, Code],
        caller: Frame | None = None,
        ancestors: tuple[int, ...] = (),
        parent: Frame | None = None,
    ) -> None:
        self.engine = engine
        self._title = title
        self.values = values
        #: Where the values that are not text yet get expanded. None if all are text from the start.
        self.caller = caller
        #: The keys of the pages that are being included, none of which may be included again.
        self.ancestors = ancestors
        #: For a module's frame, that of the page or template which holds the #invoke.
        self.parent = parent

    @property
    def title(self) -> Title:
        return self._title if self.ancestors or self.parent else self.engine.wiki.current_title()

    def fail(self, function: str, cause: str) -> str:
        """Notes that a function failed, against the template that calls it, and gives the error's text."""
        return self.engine.fail(self.culprit(function), cause)

    def culprit(self, otherwise: str) -> str:
        return self.engine.wiki.prefixed(self._title) if self.ancestors or self.parent else otherwise

    def argument(self, name: str) -> str | None:
        """Positional arguments are named "1", "2" and so on."""
        value = self.values.get(name)
        if value is None or isinstance(value, str):
            return value
        assert self.caller, "only a frame with a caller has values left to expand"
        text = self.values[name] = value(self.caller)
        return text

    def arguments(self) -> dict[str, str]:
        self.engine.budget.spend(len(self.values))
        return {name: self.argument(name) or "" for name in list(self.values)}

    def preprocess(self, wikitext: str) -> str:
        return self.engine.preprocess(self, wikitext)

    def expand_template(self, title: Title, arguments: dict[str, str]) -> str:
        """Raises LookupError if the template is missing and no rule stands for it."""
        return self.engine.expand_template(self, title, _as_values(arguments))

    def call_function(self, name: str, arguments: list[str], named: dict[str, str]) -> str:
        """Raises LookupError if there is no such function."""
        return self.engine.call_function(self, name, arguments, named)

    def child(self, title: Title, arguments: dict[str, str]) -> Frame:
        return Frame(self.engine, title, _as_values(arguments), None, self.ancestors, self)

    def unstrip_nowiki(self, text: str) -> str:
        return markers.unstrip_nowiki(text, self.engine.wiki.markers, self.engine.budget)


def _as_values(arguments: dict[str, str]) -> dict[str, Code]:
    """Named arguments are trimmed, as in wikitext."""
    return {name: text if name.isdigit() else text.strip(BLANKS) for name, text in arguments.items()}
