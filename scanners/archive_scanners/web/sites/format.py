"""The format of a site on disk. It is named by the user, and so is not among those that are recognised."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from archive_scanners.formats import Archive, Counts, Format, ScanOptions
from archive_scanners.io.folders import Group, Member, group_files
from archive_scanners.job import Split
from archive_scanners.web.format import TABLES, web_options
from archive_scanners.web.media import how_to_read, unasked_documents

SITE = Format("archive_scanners.web.sites.format:SiteFolder", "archive_scanners.web.sites.scan:scan_site", "")


@dataclass(frozen=True)
class SiteFolder(Archive):
    tables = TABLES | {"addresses"}

    #: Normalised, and with a final slash.
    url: str
    files: tuple[Member, ...] = field(repr=False)

    @classmethod
    def recognise(cls, path: Path, format: Format) -> Self | None:
        return None

    @property
    def members(self) -> tuple[Member, ...]:
        return self.files

    def splits(self) -> list[Split]:
        return [*group_files(self.files)]

    def whole(self) -> Split:
        return Group.of(self.files)

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        return self.url, web_options(options)

    def described(self) -> dict[str, str]:
        return {"format": "site", "url": self.url}

    def why_no_pages(self, counts: Counts, skipped: Counts) -> str:
        unasked = unasked_documents(counts)
        elsewhere = "Give the folder that holds the built site, such as _build/html, public or site."
        remedy = how_to_read(unasked) if unasked else elsewhere
        return f"no file in it is a page to index (files: {len(self.files):,}). {remedy}"
