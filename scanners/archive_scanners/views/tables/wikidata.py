"""Columns of Wikidata ids: how they are written, and how they are told from titles such as Q10."""

import re

from archive_scanners.io.tables import is_missing, matching
from archive_scanners.views.projects import Wikis
from archive_scanners.views.tables.sample import Sample

_PREFIX = (
    r"(?:https?:)?(?://)?(?:www\.|m\.)?wikidata\.org/(?:entity|wiki|wiki/Special:Entity(?:Data|Page))/|wd:"
)
#: An item, property or lexeme, bare, or as SPARQL or a browser writes it.
ENTITY = rf"(?i)^<?(?P<prefix>{_PREFIX})?(?P<kind>[QPL])(?P<number>[1-9][0-9]{{0,14}})/?>?$"

ITEM_HEADINGS = (
    re.compile("(wikidata|wikibase|wd)?(q|item|entity)(id|number|ur[il])?|(wikidata|wd)(id|ur[il])?"),
)

#: Fewer different ids than this could well be titles, since a wiki may have pages called Q1 to Q4.
_MANY = 10


def holds_items(sample: Sample, column: int, wikis: Wikis, headed_as_pages: bool) -> bool:
    cells = [cell for cell in sample.cells(column) if not is_missing(cell)]
    entities = [parts for cell in cells if (parts := re.match(ENTITY, cell))]
    found = [parts for parts in entities if parts["kind"] in "Qq"]
    if not found or 2 * len(entities) <= len(cells):
        return False
    if matching([sample.names[column]], ITEM_HEADINGS):
        return True
    if 2 * sum(bool(parts["prefix"]) for parts in found) > len(cells):
        # Wikidata's own pages may be in the index.
        return wikis.has_items or not (wikis.web or wikis.named("www.wikidata.org"))
    # All but the odd fault must be ids, and a last row may be the total.
    if len(found) < 0.9 * (len(cells) - cells[-1].lower().startswith("total")):
        return False
    many = len({parts["number"] for parts in found}) >= _MANY
    return wikis.has_items and many if headed_as_pages else wikis.has_items or many
