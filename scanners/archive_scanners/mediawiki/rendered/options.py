"""What the formats of rendered wikis share when a scan is planned. Nothing here imports NumPy or Arrow."""

from dataclasses import dataclass
from typing import Self

from archive_scanners.formats import ScanOptions
from archive_scanners.mediawiki.format import WIKI_TABLES

#: What `pages.open_pages` writes, as `Archive.tables`.
TABLES = WIKI_TABLES | {"wikidata_ids"}


@dataclass(frozen=True)
class RenderedOptions:
    namespaces: tuple[int, ...] = (0,)
    #: Stop after this many pages.
    limit: int | None = None
    text: bool = True
    #: The last second whose revisions count.
    until: int | None = None

    @classmethod
    def of(cls, options: ScanOptions) -> Self:
        until = None if options.as_of is None else options.as_of // 1_000_000
        return cls(options.namespaces, options.limit, options.template_rules is not None, until)
