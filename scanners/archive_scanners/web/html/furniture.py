"""Tells a site's navigation and hidden parts from a page's content."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import lru_cache

from archive_scanners.web.html.blocks import Block

#: With this much text outside links, an element holds content whatever it is called.
PROSE_CHARACTERS = 600


class Suspicion(IntEnum):
    NONE = 0
    #: Navigation on some sites and content on others: dropped if it is largely links.
    SOME = 1
    #: Dropped unless it holds the main heading or much prose, as it does when its end tag is missing.
    STRONG = 2
    CERTAIN = 3


_HIDING = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_ROLES = frozenset(("navigation", "banner", "contentinfo", "search", "menu", "menubar"))
# Names are compared in lower case, without hyphens and underscores.
_NAMES = {
    Suspicion.CERTAIN: "elementfocusable hashlink headerlink katexhtml mweditsection mwjumplink "
    "screenreadershortcut skiplink skiptocontent skiptomain skiptomaincontent sronlyfocusable "
    "visuallyhiddenfocusable",
    Suspicion.STRONG: "breadcrumb breadcrumbs catlinks cookiebanner cookieconsent cookienotice footer "
    "mainmenu mainnav mwnavigation navbar navfooter navheader navigation nav pagination printfooter "
    "sitefooter siteheader sitenav sphinxsidebar topnav",
    Suspicion.SOME: "header leftnav masthead menu mwportlet navbox navlinks pager related share "
    "sidebar sidenav social tableofcontents toc toolbar topbar",
}
_BY_NAME = {name: suspicion for suspicion, names in _NAMES.items() for name in names.split()}
_SEPARATORS = str.maketrans("", "", "-_")
# On any other element, an id such as "navigation" is more likely the anchor of a section about it.
_CONTAINERS = frozenset(("div", "ul", "ol", "table", "tr", "td", "aside", "header", "footer", "form"))


def suspect(tag: str, attributes: Mapping[str, str | None]) -> Suspicion:
    classes = attributes.get("class") or ""
    if ("style" in attributes or "hidden" in attributes) and _is_hidden(attributes, classes):
        return Suspicion.CERTAIN
    if attributes.get("role") in _ROLES or attributes.get("aria-hidden") == "true":
        return Suspicion.STRONG
    if "id" in attributes and tag in _CONTAINERS and "section" not in classes:
        classes = f"{classes} {attributes['id']}"
    return _by_names(classes[:200])


def _is_hidden(attributes: Mapping[str, str | None], classes: str) -> bool:
    """Closed tabs, parts that React streams in and the source of a wiki's formulas count as shown."""
    if attributes.get("role") == "tabpanel" or "mwe-math-mathml" in classes:
        return False
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found" and not (attributes.get("id") or "").startswith("S:")
    return _HIDING.search(attributes.get("style") or "") is not None


@lru_cache(4096)
def _by_names(names: str) -> Suspicion:
    words = names.lower().translate(_SEPARATORS).split()
    return max((_BY_NAME.get(word, Suspicion.NONE) for word in words), default=Suspicion.NONE)


def content_of(blocks: Sequence[Block], suspicion: Suspicion, is_header: bool = False) -> Sequence[Block]:
    """What stays of a suspect element's text."""
    size, linked = sum(len(block.text) for block in blocks), sum(block.linked for block in blocks)
    enough = PROSE_CHARACTERS if suspicion is Suspicion.STRONG else 0
    if size - linked > max(enough, linked):
        return blocks
    for at, block in enumerate(blocks):
        # A heading that is a link is the site's name.
        if (block.level == 1 or (is_header and block.level)) and 2 * block.linked < len(block.text):
            return [each for each in blocks[at:] if 2 * each.linked < len(each.text)]
    return ()
