"""Writes what a batch of pages points at: links, external links, included pages and categories.

Each of these is a mention. A page is read as it stands, again after its templates have run, and, if others
may include it, as they see it.
"""

import tomllib
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_scanners.mediawiki import site as namespaces
from archive_scanners.mediawiki import tables
from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.expansion.calls import CallTable, FoundCalls
from archive_scanners.mediawiki.prefixes import wikimedia_project
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.tables import CATEGORY, DISAMBIGUATION, LINK, SOURCE, USE
from archive_scanners.mediawiki.titles import Titles, normalise
from archive_scanners.mediawiki.variants import scripts_of
from archive_scanners.mediawiki.wikitext.annotations import likelihood
from archive_scanners.mediawiki.wikitext.external import Addresses
from archive_scanners.mediawiki.wikitext.links import ExternalLinks
from archive_scanners.mediawiki.wikitext.mentions import CONDITIONAL, SWITCH, find_mentions, new_found
from archive_scanners.mediawiki.wikitext.preprocessor import new_markup
from archive_scanners.native.columns import Strings, from_list, numbers, offsets_of, to_arrow
from archive_scanners.native.repeats import first_rows, is_first
from archive_scanners.parquet import TableWriter
from archive_scanners.web.tables import URL_LINKS
from archive_scanners.web.urls.keys import normalise_urls, url_keys

SCHEMAS = {
    "links": tables.LINKS,
    "url_links": URL_LINKS,
    "external_links": tables.EXTERNAL_LINKS,
    "uses": tables.USES,
    "labels": tables.LABELS,
    "parents": tables.PARENTS,
    "transcluded": tables.TRANSCLUDED,
}

#: Wikimedia's projects whose articles have no subpages, so that `/Chapter 1` is no relative link.
FLAT_PROJECTS = ("wikipedia", "wiktionary", "wikinews", "wikiquote", "wikidata")


@dataclass(frozen=True)
class Mentions:
    """Each array has an item per distinct mention, and `has_include_tags` one per page of the batch."""

    pages: Any
    kinds: Any
    keys: Any
    conditional: Any
    has_include_tags: Any
    #: The web addresses, as typed, and the page of each.
    external: ExternalLinks
    addresses: Addresses
    calls: FoundCalls
    _names: Strings
    _name_rows: Any
    _labels: Strings
    _label_rows: Any

    @property
    def identities(self) -> Any:
        return _identities(self.pages, self.kinds, self.keys)

    def moved(self, rows: Any, pages: Any) -> "Mentions":
        """Those rows, as mentions of those pages."""
        taken = ("kinds", "keys", "conditional", "_name_rows", "_label_rows")
        return replace(self, pages=pages, **{name: getattr(self, name)[rows] for name in taken})

    def anchors(self, chosen: Any) -> pa.Array:
        """The labels of the chosen links; NULL for those that show their target."""
        labels = self._labels.take(self._label_rows[chosen])
        return to_arrow(labels, len(labels.offsets) - 1, np.diff(labels.offsets) > 0)

    def categories(self, chosen: Any) -> pa.Array:
        """The names of the chosen mentions; NULL for those that are no category."""
        is_category = self.kinds[chosen] == CATEGORY
        return to_arrow(self._names.take(self._name_rows[chosen], is_category), len(is_category), is_category)


class Expanded(NamedTuple):
    """A batch's wikitext after the calls of some of its pages have run."""

    #: A row for each page, which is empty unless it has run, and then one for each block. That is a result
    #: which was left out of the pages, so that a navigation box is read once for all of them.
    texts: Strings
    has_run: Any
    #: For each use of a block: the page, and which it is.
    users: Any
    used: Any


class GraphWriter:
    """Takes a batch as it is typed, then any pages whose calls have run, and then `finish` the others."""

    def __init__(
        self, entries: ClassifiedPages, site: Site, out: Mapping[str, TableWriter], lists_calls: bool
    ) -> None:
        self._entries, self._site, self._out = entries, site, out
        self._typed = _read_mentions(entries.texts, entries, entries.is_candidate, site, calls=lists_calls)
        self._has_run = np.zeros(len(entries.keys), bool)
        #: Those of the candidates, which the same pass has found.
        self.calls: CallTable = self._typed.calls.table()

    def write_expanded(self, expanded: Expanded) -> None:
        entries, site, out, typed = self._entries, self._site, self._out, self._typed
        if not expanded.has_run.any():
            return
        self._has_run |= expanded.has_run
        made = _read_mentions(expanded.texts, entries, np.diff(expanded.texts.offsets) > 0, site)
        rows, pages = _with_blocks(np.asarray(made.addresses.pages[: made.addresses.used[0]]), expanded)
        is_own = entries.is_candidate[pages]
        _write_addresses(made.addresses, rows[is_own], pages[is_own], entries, out["external_links"])
        rows, pages = _with_blocks(made.pages, expanded)
        kept = _distinct(
            np.arange(len(rows)), pages, made.kinds[rows], made.keys[rows], made.conditional[rows]
        )
        made = made.moved(rows[kept], pages[kept])
        _write_parents(made, entries, out["parents"])
        links = np.flatnonzero((typed.kinds == LINK) & expanded.has_run[typed.pages])
        firsts = first_rows(np.append(typed.identities[links], made.identities))[len(links) :]
        is_typed = firsts < len(links)
        # A link that is typed in a branch not taken, or in an unused argument, is none.
        holds = np.zeros(len(typed.pages), bool)
        holds[links[firsts[is_typed]]] = True
        _write_own(typed, expanded.has_run, holds, False, entries, site, out)
        _write_own(made, entries.is_candidate, ~is_typed, True, entries, site, out)

    def finish(self) -> None:
        entries, site, out, typed = self._entries, self._site, self._out, self._typed
        as_typed = ~self._has_run
        _write_url_links(typed.external, entries, out["url_links"])
        pages = np.asarray(typed.addresses.pages[: typed.addresses.used[0]])
        rows = np.flatnonzero(as_typed[pages])
        _write_addresses(typed.addresses, rows, pages[rows], entries, out["external_links"])
        _write_own(typed, as_typed, True, False, entries, site, out)
        if (categories := as_typed & entries.is_category).any():
            _write_parents(_read_mentions(entries.texts, entries, categories, site), entries, out["parents"])
        is_template = entries.namespaces == namespaces.TEMPLATE
        if (includable := entries.has_wikitext & (is_template | typed.has_include_tags)).any():
            included = _read_mentions(entries.texts, entries, includable, site, included=True)
            _write_transcluded(included, includable, entries, site, out["transcluded"])


def _with_blocks(pages: Any, expanded: Expanded) -> tuple[Any, Any]:
    """Rows and their pages, with each block's rows once for each use. Blocks are numbered after the pages."""
    order = np.argsort(pages, kind="stable")
    bounds = pages[order].searchsorted(np.arange(len(expanded.has_run), len(expanded.texts.offsets)))
    counts = np.diff(bounds)[expanded.used]
    ends = offsets_of(counts)
    repeated = np.repeat(bounds[expanded.used] - ends[:-1], counts) + np.arange(ends[-1])
    own = order[: bounds[0]]
    return np.append(own, order[repeated]), np.append(pages[own], np.repeat(expanded.users, counts))


def _write_own(
    own: Mentions,
    pages: Any,
    wanted: Any,
    via_template: bool,
    entries: ClassifiedPages,
    site: Site,
    out: Mapping[str, TableWriter],
) -> None:
    """The wanted mentions of some pages."""
    wanted = wanted & pages[own.pages]

    def docs(chosen: Any) -> pa.Array:
        return numbers(entries.docs[own.pages[chosen]], pa.int32())

    links, uses = wanted & (own.kinds == LINK), wanted & (own.kinds == USE)
    # A template that marks a page's kind does so even where it was run.
    is_marked = pages[own.pages] & _uses_known_template(own, site)
    labels = wanted & ((own.kinds == CATEGORY) | (own.kinds == DISAMBIGUATION)) | is_marked
    # Anchors serve search alone, which wants the words that an author chose.
    anchors = {"anchor": own.anchors(links)} if "texts" in out and not via_template else {}
    out["links"].write(
        doc=docs(links),
        target=numbers(own.keys[links], pa.int64()),
        via_template=numbers(np.full(np.count_nonzero(links), via_template), pa.bool_()),
        **anchors,
    )
    out["uses"].write(
        doc=docs(uses),
        target=numbers(own.keys[uses], pa.int64()),
        conditional=numbers(own.conditional[uses], pa.bool_()),
    )
    out["labels"].write(doc=docs(labels), category=own.categories(labels))


def _write_addresses(
    found: Addresses, rows: Any, pages: Any, entries: ClassifiedPages, out: TableWriter
) -> None:
    first = is_first(np.asarray(found.identities)[rows] + 2 * pages)
    rows = rows[first]
    out.write(
        doc=numbers(entries.docs[pages[first]], pa.int32()),
        url=to_arrow(found.urls.take(rows), len(rows)),
        in_reference=numbers(np.asarray(found.in_reference)[rows], pa.bool_()),
    )


def _write_url_links(found: ExternalLinks, entries: ClassifiedPages, out: TableWriter) -> None:
    urls, valid = normalise_urls(found.urls.head(found.used[0]))
    keys, docs = url_keys(urls), entries.docs[np.asarray(found.pages[: found.used[0]])]
    rows = np.flatnonzero(is_first(keys.exact + docs) & valid)
    out.write(
        doc=numbers(docs[rows], pa.int32()),
        target=numbers(keys.exact[rows], pa.int64()),
        loose_target=numbers(keys.loose[rows], pa.int64()),
        twin_target=numbers(keys.twin[rows], pa.int64(), keys.twin[rows] != 0),
        host=to_arrow(keys.hosts.take(rows), len(rows)),
    )


def _write_parents(found: Mentions, entries: ClassifiedPages, out: TableWriter) -> None:
    is_use = (found.kinds == USE) & ~found.conditional
    chosen = (is_use | (found.kinds == CATEGORY)) & entries.is_category[found.pages]
    out.write(
        entry=numbers(entries.rows[found.pages[chosen]], pa.int32()),
        parent=found.categories(chosen),
        template=numbers(found.keys[chosen], pa.int64(), is_use[chosen]),
    )


def _write_transcluded(
    mentions: Mentions, includable: Any, entries: ClassifiedPages, site: Site, out: TableWriter
) -> None:
    out.write(
        entry=numbers(entries.rows[mentions.pages], pa.int32()),
        kind=numbers(mentions.kinds, pa.int8()),
        target=numbers(mentions.keys, pa.int64(), (mentions.kinds == LINK) | (mentions.kinds == USE)),
        conditional=numbers(mentions.conditional, pa.bool_()),
        category=mentions.categories(slice(None)),
    )
    is_known = _among(entries.keys, includable, disambiguation_template_keys(site))
    is_known[mentions.pages[_uses_known_template(mentions, site)]] = True
    for kind, pages in ((SOURCE, includable), (DISAMBIGUATION, is_known)):
        rows = entries.rows[pages]
        out.write(
            entry=numbers(rows, pa.int32()),
            kind=numbers(np.full(len(rows), kind), pa.int8()),
            conditional=numbers(np.zeros(len(rows), bool), pa.bool_()),
        )


def _uses_known_template(mentions: Mentions, site: Site) -> Any:
    uses = (mentions.kinds == USE) & ~mentions.conditional
    return _among(mentions.keys, uses, disambiguation_template_keys(site))


def _among(keys: Any, wanted: Any, known: Any) -> Any:
    """Which keys are both wanted and known."""
    found = wanted.copy()
    found[wanted] = first_rows(np.append(known, keys[wanted]))[len(known) :] < len(known)
    return found


def _read_mentions(
    texts: Strings,
    entries: ClassifiedPages,
    wanted: Any,
    site: Site,
    included: bool = False,
    calls: bool = False,
) -> Mentions:
    found = new_found(len(wanted), len(texts.data), likelihood(site))
    markup = new_markup(int(np.diff(texts.offsets).max()), origins=calls)
    count = find_mentions(texts, np.flatnonzero(wanted), included, markup, found)
    typed, pages, kinds = (
        found.targets.head(count),
        np.asarray(found.pages[:count]),
        np.asarray(found.kinds[:count]),
    )
    origins = np.arange(count)
    if not included:
        typed, origins = _with_subpages(typed, pages, entries, site)
    as_typed = len(origins)
    typed, origins = _with_other_scripts(typed, origins, site)
    pages, kinds = pages[origins], kinds[origins]
    conditional, kinds = kinds >= CONDITIONAL, kinds % CONDITIONAL
    titles = normalise(typed, site, np.where(kinds == USE, namespaces.TEMPLATE, 0))
    kinds, kept = _classify(kinds, conditional, titles, site)
    # A link that finds no page does no harm, but a category would be listed under both names.
    kept[as_typed:] &= kinds[as_typed:] != CATEGORY
    rows = _distinct(np.flatnonzero(kept), pages, kinds, titles.keys, conditional)
    has_include_tags = np.asarray(found.has_include_tags) != 0
    return Mentions(
        pages[rows],
        kinds[rows],
        titles.keys[rows],
        conditional[rows],
        has_include_tags,
        found.external,
        found.addresses,
        found.calls,
        titles.names,
        rows,
        found.labels.head(count),
        origins[rows],
    )


def _with_subpages(typed: Strings, pages: Any, entries: ClassifiedPages, site: Site) -> tuple[Strings, Any]:
    """Appends the absolute reading of each relative target, and gives the mention that each row is from."""
    first_bytes = np.asarray(typed.data)[np.asarray(typed.offsets[:-1])]
    absolute = {
        row: b":" + title
        for row in np.flatnonzero((first_bytes == ord("/")) | (first_bytes == ord("."))).tolist()
        if pages[row] < len(entries.keys)
        and _may_have_subpages(site, entries.namespaces[pages[row]])
        and (title := _absolute_title(entries.titles.row(pages[row]), typed.row(row)))
    }
    origins = np.append(np.arange(len(pages)), np.array(list(absolute), np.int64))
    return typed.then(from_list(list(absolute.values()))) if absolute else typed, origins


def _with_other_scripts(typed: Strings, origins: Any, site: Site) -> tuple[Strings, Any]:
    """Appends each target's spelling in the wiki's other script. Only one should find a page."""
    if not (scripts := scripts_of(site.language)):
        return typed, origins
    rows, lengths, others = array("q"), array("q"), bytearray()
    for row in range(len(origins)):
        target = typed.row(row).decode(errors="replace")
        for script in scripts:
            if (other := script.convert(target)) != target:
                others += (data := other.encode())
                rows.append(row)
                lengths.append(len(data))
    added = Strings(memoryview(others), offsets_of(lengths).data)
    return typed.then(added), np.append(origins, origins[np.asarray(rows)])


def _classify(kinds: Any, conditional: Any, titles: Titles, site: Site) -> tuple[Any, Any]:
    """Each mention's kind in `tables`, and whether it counts at all."""
    is_plain_link = (kinds == LINK) & ~titles.leading_colon
    is_category = is_plain_link & (titles.namespaces == namespaces.CATEGORY)
    is_image = is_plain_link & (titles.namespaces == namespaces.FILE)
    marks = _among(titles.keys, kinds == SWITCH, _disambiguation_switch_keys(site))
    kinds = np.where(is_category, CATEGORY, np.where(marks, DISAMBIGUATION, kinds))
    unwanted = is_image | (is_category & conditional) | (kinds == SWITCH) | (titles.namespaces < 0)
    return kinds, titles.valid & ~unwanted


def _distinct(rows: Any, pages: Any, kinds: Any, keys: Any, conditional: Any) -> Any:
    """Of equal mentions on a page, one: an unconditional one, if there is any."""
    rows = np.append(rows[~conditional[rows]], rows[conditional[rows]])
    return np.sort(rows[is_first(_identities(pages[rows], kinds[rows], keys[rows]))], kind="stable")


def _identities(pages: Any, kinds: Any, keys: Any) -> Any:
    """Keys are 64-bit hashes, so adding small numbers to them keeps them apart."""
    return keys + (pages.astype(np.int64) * 8 + kinds)


def _may_have_subpages(site: Site, namespace: int) -> bool:
    """No dump says. In doubt a link gets both readings, of which only one should find a page."""
    return namespace not in (namespaces.FILE, namespaces.CATEGORY) and (
        namespace != 0 or wikimedia_project(site) not in FLAT_PROJECTS
    )


def _absolute_title(title: bytes, target: bytes) -> bytes | None:
    """What a target means on the page of that title, or None if it is not relative or climbs too far."""
    target = target.partition(b"#")[0].strip()
    if target.startswith(b"/"):
        return b"%s/%s" % (title, target[1:].rstrip(b"/").strip())
    levels = 0
    while target.startswith(b"../", 3 * levels):
        levels += 1
    parents = title.split(b"/")
    if not 0 < levels < len(parents):
        return None
    return b"/".join([*parents[:-levels], *filter(None, [target[3 * levels :].rstrip(b"/").strip()])])


@cache
def _disambiguation_names() -> dict[str, Any]:
    """The words and template names that mark a disambiguation page."""
    return tomllib.loads(Path(__file__).with_name("disambiguation.toml").read_text(encoding="utf-8"))


def _title_keys(names: list[str], site: Site, namespace: int) -> Any:
    return normalise(from_list([name.encode() for name in names]), site, namespace).keys


@cache
def _disambiguation_switch_keys(site: Site) -> Any:
    return _title_keys(_disambiguation_names()["switches"], site, 0)


@cache
def disambiguation_template_keys(site: Site) -> Any:
    names = _disambiguation_names()["templates"]
    listed = names["any"] + names.get((site.language or "").partition("-")[0], [])
    # Both spellings, for wikis whose titles keep their case.
    return _title_keys(listed + [name[0].lower() + name[1:] for name in listed], site, namespaces.TEMPLATE)
