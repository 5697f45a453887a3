"""Tells from their sources which templates cannot give a category, so that few category pages are run.

A trial would not do, since such templates branch on the page's title. In doubt a template may give one.
"""

import re
from functools import lru_cache

from archive_scanners.mediawiki.expansion.expander import Expander
from archive_scanners.mediawiki.expansion.needs import NAMES_HELD
from archive_scanners.mediawiki.expansion.wiki import Pages, Reads
from archive_scanners.mediawiki.prefixes import prefix_meanings
from archive_scanners.mediawiki.site import CATEGORY

LONGEST_HELD = 200

_NOT_INCLUDED = re.compile(r"<noinclude>.*?</noinclude>", re.DOTALL)
#: The second group is set where a parameter or another call follows within the name.
_CALLED = re.compile(r"(?<!\{)\{\{(?!\{)([^{}|]*)(\{?)")
#: A computed name of a template, or a computed prefix of a link.
_COMPUTED = r"\{\{\{\{|\[\[\s*\{\{(?:(?!\{)|[^\]]*\}:)"
#: Functions that only pass on or format their arguments.
_PLAIN_FUNCTION = re.compile(
    r"(?:#(?:if|ifeq|ifexpr|ifexist|iferror|switch|expr|time)|[lu]c(?:first)?|(?:full|local)url|urlencode):",
    re.IGNORECASE,
)


class Categorising:
    def __init__(self, pages: Pages, expander: Expander) -> None:
        self._pages, self._expander = pages, expander
        meanings = prefix_meanings(expander.wiki.site).items()
        names = "|".join(re.escape(name).replace(r"\ ", "[ _]") for name, id in meanings if id == CATEGORY)
        self._signs = re.compile(rf"(?<!:)(?:{names})\s*:|{_COMPUTED}", re.IGNORECASE)
        self._walk = lru_cache(NAMES_HELD)(self._walk_from)
        self._included_by_call = lru_cache(NAMES_HELD)(self._included)

    def may_give(self, call: bytes, reads: Reads) -> bool:
        """Adds to `reads` the templates on which the answer rests."""
        included = self._included_by_call if len(call) <= LONGEST_HELD else self._included
        keys = included(call.decode(errors="replace"))
        for key in keys or ():
            may_give, seen = self._walk(key)
            reads.sources |= seen
            if may_give:
                return True
        return keys is None

    def _walk_from(self, first: int) -> tuple[bool, set[int]]:
        """Whether the template or one that it includes may give a category, and those that were read."""
        seen, waiting = {first}, [first]
        while waiting:
            if page := self._pages.find(waiting.pop()):
                source = _NOT_INCLUDED.sub("", page.source() or "")
                keys = {page.redirect} if page.redirect else self._included(source)
                if keys is None:
                    return True, seen
                waiting += keys - seen
                seen |= keys
        return False, seen

    def _included(self, wikitext: str) -> set[int] | None:
        """The pages that it includes, or None if it may give a category without them."""
        if self._signs.search(wikitext):
            return None
        keys = set()
        for typed, goes_on in _CALLED.findall(wikitext):
            if _PLAIN_FUNCTION.match(name := typed.strip()):
                continue
            title = None if goes_on else self._expander.included_by(name)
            if title:
                keys.add(title.key)
            elif goes_on or not name.isupper() or ":" in name or "/" in name:
                return None
        return keys
