"""The format of ZIM files: how one is recognised and split."""

import hashlib
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Self

from archive_scanners.errors import REFETCH, BadInput
from archive_scanners.formats import Archive, Counts, Format, ScanOptions
from archive_scanners.io.splits import equal_splits
from archive_scanners.io.stored import StoredFile
from archive_scanners.job import Split
from archive_scanners.mediawiki.format import why_no_wiki_pages, wiki_warnings
from archive_scanners.mediawiki.rendered.options import TABLES, RenderedOptions
from archive_scanners.mediawiki.rendered.zim.container import MAGIC, VERSIONS, Broken, Header, Zim
from archive_scanners.mediawiki.rendered.zim.parts import (
    PartStates,
    missing_part,
    open_parts,
    part_states,
    refuse_needless_part,
)
from archive_scanners.mediawiki.site import Site

if TYPE_CHECKING:
    from archive_scanners.mediawiki.rendered.zim.identity import ZimWiki

#: Every split passes over the whole directory, so a large file gets larger splits, not more.
MOST_SPLITS = 256


def zim_splits(size: int) -> list[Split]:
    count = min(len(equal_splits(size)), MOST_SPLITS)
    return [Split(start, end) for start, end in pairwise(size * i // count for i in range(count + 1))]


@dataclass(frozen=True)
class ZimFile(Archive):
    tables = TABLES
    has_page_ids = False

    wiki: "ZimWiki"
    #: With any later parts.
    size: int
    #: A scan knows an input by the checksum of one file, so these tell it of a change in the other parts.
    later: PartStates

    @classmethod
    def recognise(cls, path: Path, format: Format) -> Self | None:
        refuse_needless_part(path)
        with open_parts(path) as stored:
            is_zim = stored.read(0, len(MAGIC)) == MAGIC
            return cls(path, format, _inspect(stored), stored.size, part_states(path)) if is_zim else None

    def splits(self) -> list[Split]:
        return zim_splits(self.size)

    def whole(self) -> Split:
        return Split(0, self.size)

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        return self.wiki, RenderedOptions.of(options), self.later

    def described(self) -> dict[str, str]:
        # A rerun that finds the same checksum and description looks no further.
        later = {"later_parts": hashlib.sha256(repr(self.later).encode()).hexdigest()} if self.later else {}
        return {"format": "zim", "site": self.site.id} | later

    @property
    def site(self) -> Site:
        return self.wiki.site

    def at(self, base_url: str) -> Self:
        return replace(self, wiki=replace(self.wiki, site=replace(self.site, base_url=base_url)))

    def why_no_pages(self, counts: Counts, skipped: Counts) -> str:
        return why_no_wiki_pages(self.site, counts, skipped)

    def warnings(self, counts: Counts) -> list[str]:
        return wiki_warnings(self.site, counts)


def _inspect(stored: StoredFile) -> "ZimWiki":
    from archive_scanners.mediawiki.rendered.zim.identity import identify

    header = None
    try:
        header = Header.of(stored)
        if header.major not in VERSIONS:
            cause = f"it is a ZIM file of version {header.major}, and only 5 and 6 can be read"
            raise BadInput(stored.path, cause, "Give another edition of the wiki, or its XML dump.")
        return identify(Zim(stored))
    except Broken as error:
        cause = error.damage.reason
        if header and header.size > stored.size:
            cause = f"{cut_short(stored, header)}, which loses its directory"
        raise BadInput(stored.path, cause, REFETCH, f"byte {error.damage.offset}") from None


def cut_short(stored: StoredFile, header: Header) -> str:
    cause, part = f"the ZIM file is cut short of its {header.size:,} bytes", missing_part(stored.path)
    return f"{cause} ({part} is missing, or an earlier part is cut)" if part else cause
