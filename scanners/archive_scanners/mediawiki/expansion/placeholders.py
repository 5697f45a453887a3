"""Words that stand for the current page's title until something looks at it.

Many templates only pass the title on, into a label or the address of an edit link. Their results then hold on
every page, and can be kept. Whatever examines a text, such as a function or a module, gets it through
`examined`, which puts the title in. What came of that belongs to this page alone.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from archive_scanners.mediawiki.expansion.escapes import escape_wikitext
from archive_scanners.mediawiki.expansion.wiki import Title, Wiki, url_form

if TYPE_CHECKING:
    from archive_scanners.mediawiki.expansion.frames import Frame

#: Letters alone, which no step of expansion changes. Each process draws its own, so no page can hold them.
SIGN = "Qz" + "".join(chr(ord("a") + byte % 26) for byte in os.urandom(10))
NAME, FULL_NAME, ADDRESS = (SIGN + letter for letter in "NFA")
#: A result with more is not kept, so that putting a title in cannot make one much longer.
MOST_KEPT = 16

#: As the placeholders are, these are never empty, and have no blank or markup at their edges.
_SPELLINGS: dict[str, Callable[[Wiki, Title], str]] = {
    NAME: lambda wiki, title: escape_wikitext(title.text),
    FULL_NAME: lambda wiki, title: escape_wikitext(wiki.prefixed(title)),
    ADDRESS: lambda wiki, title: url_form(wiki.prefixed(title)),
}
_PLACEHOLDER = re.compile("|".join(_SPELLINGS))


def filled(text: str, wiki: Wiki) -> str:
    return _PLACEHOLDER.sub(lambda found: _SPELLINGS[found[0]](wiki, wiki.page), text)


def examined(text: str, frame: Frame) -> str:
    """As `filled`, and counts as reading the title."""
    if SIGN not in text:
        return text
    wiki = frame.engine.wiki
    frame.engine.budget.spend(text.count(SIGN) * (4 + len(wiki.current_title().text) // 4))
    return filled(text, wiki)


def names_this_page(text: str, wiki: Wiki) -> bool:
    """Whether it is `{{FULLPAGENAME}}` or `{{NAMESPACE}}:{{PAGENAME}}`."""
    prefix, _, name = text.rpartition(":")
    if name == NAME:
        return prefix == wiki.namespace_name(wiki.current_namespace())
    return name == FULL_NAME and not prefix
