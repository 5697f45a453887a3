"""Decides which calls have to be run. Most of a wiki's template work goes into boxes and citations.

Those give no text, and often no link that reading their source would not find. Each template is tried once,
with a made-up word for every parameter, to learn whether it is of that kind.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from archive_scanners.mediawiki.expansion.expander import PROBE, Expander, Expansion
from archive_scanners.mediawiki.expansion.wiki import MODULE, NO_PAGE, Pages, Reads, Wiki
from archive_scanners.mediawiki.infoboxes.kinds import has_infobox_name, renders_infobox
from archive_scanners.mediawiki.site import CATEGORY, FILE, TEMPLATE, Site
from archive_scanners.mediawiki.templates import rules as r
from archive_scanners.mediawiki.templates.expand import expand_pages
from archive_scanners.mediawiki.templates.program import compile_names, find_action
from archive_scanners.mediawiki.text.boxes import holds_box, mark_infoboxes
from archive_scanners.mediawiki.text.render import render_pages
from archive_scanners.native.columns import from_list

NAMES_HELD = 1 << 16
#: In the units of `Budget`. A template whose probe takes more is worth the risk of leaving it unrun.
DEAR_WORK = 500

_TARGET = re.compile(r"(?:\[\[|\|link=)([^\[\]|\n]+)")
_BLOCKS = (("<div", "</div"), ("<table", "</table"), ("\n{|", "\n|}"))
_CALLED = re.compile(r"\{\{([^{}|]+)")


class RuleNames:
    """Which names the rules of one wiki cover."""

    def __init__(self, rules: r.Rules, site: Site) -> None:
        self._rules, self._site = rules, site
        self.action = lru_cache(NAMES_HELD)(self._action)

    def _action(self, name: str, users_only: bool = False) -> int:
        return find_action(compile_names(self._rules, self._site, users_only), name)

    def overrides(self, name: str) -> bool:
        return bool(self._rules.files) and self.action(name, True) != r.UNKNOWN

    def serves(self, name: str) -> bool:
        return self.action(name) != r.UNKNOWN


class Need(NamedTuple):
    """What the calls of one name are to the text and the links."""

    #: The name under which `info` lists them.
    name: str
    reads: Reads
    #: Whether the expander has them. If not, the rules do.
    is_defined: bool = True
    #: For those that the rules have: what they do with them.
    action: int = r.UNKNOWN
    is_box: bool = False
    #: Whether they can make links that only running them finds.
    hides_links: bool = True
    #: Whether that is worth their work in a reference too.
    runs_in_asides: bool = True
    is_infobox: bool = False


class Needs:
    def __init__(
        self, wiki: Wiki, pages: Pages, expander: Expander, rules: r.Rules, names: RuleNames
    ) -> None:
        self._wiki, self._pages, self._expander, self._rules, self._names = (
            wiki,
            pages,
            expander,
            rules,
            names,
        )
        self.of = lru_cache(NAMES_HELD)(self._of)
        self.links_beside_arguments = lru_cache(NAMES_HELD)(self._links_beside_arguments)

    def _of(self, typed: bytes) -> Need:
        name = typed.decode(errors="replace")
        with self._wiki.recording() as reads:
            title = self._expander.included_by(name) if name else None
            if title is None:
                function = name if name.lower().startswith("#invoke:") else name.partition(":")[0]
                return Need(function, reads, not self._names.overrides(name), self._names.action(name))
            name = title.text if title.namespace == TEMPLATE else self._wiki.prefixed(title)
            if self._names.overrides(name) or self._wiki.source(title) is None:
                is_infobox = title.namespace == TEMPLATE and has_infobox_name(name)
                return Need(name, reads, False, self._names.action(name), is_infobox=is_infobox)
            if title.namespace != TEMPLATE:
                return Need(name, reads)
            probe = self._expander.probe(title)
            reads.add(probe.reads)
        is_infobox = renders_infobox(name, probe.text, PROBE, (each for each, _ in probe.failures))
        if probe.reads.variables:
            return Need(name, reads, is_infobox=is_infobox)
        is_scripted = any(map(self._is_module, probe.reads.sources))
        hides_links = self._hides_links(probe, (0, CATEGORY) if is_scripted else (CATEGORY,))
        is_dear = is_scripted and probe.work > DEAR_WORK
        runs_in_asides = self._hides_links(probe, ()) if is_dear else hides_links
        # Wikitext that puts no parameter in its box may look them up. A module may not have seen any.
        is_box = (is_scripted or PROBE in probe.text) and self._is_box(probe)
        return Need(name, reads, True, r.UNKNOWN, is_box, hides_links, runs_in_asides, is_infobox)

    def _links_beside_arguments(self, typed: bytes, count: int) -> Expansion | None:
        """The other links of a box that makes a link of each of so many unnamed arguments, as hatnotes do.

        None if it does anything else with one of them that could lead to a link.
        """
        words = [f"{PROBE} {number}" for number in range(count)]
        title = self._expander.included_by(typed.decode(errors="replace"))
        if title is None:
            return None
        probe = self._expander.probe(title, words)
        targets = {each: self._wiki.title(each) for each in _TARGET.findall(probe.text)}
        shaped = {each.removeprefix(":") for each in targets if PROBE.lower() in each.lower()}
        own_keys = {each.key for each in map(self._wiki.title, words) if each}
        asked_anyway = self._expander.probe(title, [f"{word}b" for word in words]).reads.existence
        if (
            probe.failures
            or probe.reads.variables
            or shaped != set(words)
            or not probe.reads.existence <= own_keys | asked_anyway
            or _CALLED.search(probe.text)
            or NO_PAGE.text in probe.text
        ):
            return None
        # A category may only report that the made-up pages do not exist.
        others = (
            each
            for each, target in targets.items()
            if target and target.key not in own_keys
            if not (probe.reads.existence and target.namespace == CATEGORY)
        )
        return probe._replace(text="".join(f"[[{each}]]" for each in others))

    def _is_module(self, key: int) -> bool:
        page = self._pages.find(key)
        title = self._wiki.title(page.title) if page else None
        return title is not None and title.namespace == MODULE

    def _hides_links(self, probe: Expansion, unseen_namespaces: tuple[int, ...]) -> bool:
        """Whether a parameter shapes a link or a template's name, or a link leads into those namespaces."""
        word = PROBE.lower()
        targets = (
            each
            for each in _TARGET.findall(probe.text)
            if word in each.lower() or (CATEGORY if ":" in each else 0) in unseen_namespaces
        )
        titles = filter(None, map(self._wiki.title, targets))
        return (
            bool(probe.failures)
            or any(word in name.lower() for name in _CALLED.findall(probe.text))
            or any(
                each.namespace in unseen_namespaces or (each.namespace != FILE and word in each.text.lower())
                for each in titles
                if each.key
            )
        )

    def _is_box(self, probe: Expansion) -> bool:
        """Showing nothing is not enough, since a template may show only the values that it knows."""
        site = self._wiki.site
        # A cheap template is run whatever it seems, since other values may make it show text.
        if probe.work <= DEAR_WORK or probe.failures or not holds_box(probe.text):
            return False
        # One that only opens a box must stay, to hide what follows it.
        if any(f"\n{probe.text}".count(start) != probe.text.count(end) for start, end in _BLOCKS):
            return False
        wikitext = mark_infoboxes(from_list([probe.text.encode(errors="replace")]))
        expanded, _ = expand_pages(wikitext, np.zeros(1, np.int64), from_list([b""]), site, self._rules)
        return not render_pages(expanded, site)[1].row(0).strip()
