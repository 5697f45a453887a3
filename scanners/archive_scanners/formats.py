"""The formats of archive that a scan reads. Nothing else asks which kind an input is.

A format is a subclass of `Archive`, a scanner, and an entry in FORMATS. Listing it imports neither.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, cast

from archive_scanners.errors import NothingToIndex, Unrecognised
from archive_scanners.job import Split

if TYPE_CHECKING:
    from archive_scanners.io.folders import Member
    from archive_scanners.mediawiki.site import Site
    from archive_scanners.mediawiki.templates.rules import Rules

Counts = Mapping[str, int]

#: For a format that applies --as-of as it scans: the reason under which it skips records, and the name in a
#: split's counts of the second at which the first later version of a page was made.
AFTER_AS_OF, FIRST_LATER = "after --as-of", "first_later"
#: Where a split keeps its wikitext until templates are run. Its size foretells the work and the disk needed.
WIKITEXT_FILE = "wikitext.lz4"


class Format(NamedTuple):
    #: The subclass of `Archive`, as "module:name".
    archive: str
    #: The function that scans one split, as "module:name". It takes a `Job`, then `Archive.arguments`.
    scanner: str
    #: Found in the names that such files usually have. It serves only to import the scanner early.
    usual_name: str


#: In the order in which they are tried.
FORMATS = [
    Format("archive_scanners.web.format:WebFile", "archive_scanners.web.scan:scan_web", r"\.(w?arc|wacz)"),
    Format(
        "archive_scanners.mediawiki.rendered.zim.format:ZimFile",
        "archive_scanners.mediawiki.rendered.zim.scan:scan_zim",
        r"\.zim",
    ),
    Format(
        "archive_scanners.mediawiki.rendered.enterprise.format:EnterpriseFile",
        "archive_scanners.mediawiki.rendered.enterprise.scan:scan_enterprise",
        r"json|\.tar",
    ),
    Format(
        "archive_scanners.mediawiki.sql.format:SqlFile",
        "archive_scanners.mediawiki.sql.scan:scan_table",
        r"\.sql",
    ),
    Format("archive_scanners.mediawiki.format:DumpFile", "archive_scanners.mediawiki.scan:scan_dump", ""),
]


@dataclass(frozen=True, kw_only=True)
class ScanOptions:
    """What a user can choose about scanning. Each format passes on to its scanner what concerns it."""

    namespaces: tuple[int, ...]
    #: Stop after this many pages.
    limit: int | None
    #: None when no text is wanted.
    template_rules: "Rules | None"
    run_templates: bool
    #: The types of document to read besides HTML, and the name and version of the libraries that they need.
    media: tuple[str, ...] = ()
    media_libraries: tuple[tuple[str, str], ...] = ()
    #: The last microsecond that counts, since 1970.
    as_of: int | None


@dataclass(frozen=True)
class Archive(ABC):
    """An input file that a format has recognised, or a folder whose files are scanned in groups."""

    #: What each split leaves, as NAME.parquet. Steps ask for splits by these names.
    tables: ClassVar[frozenset[str]]
    #: Whether its scanner reads through `io.folders.each_file`, so that small files can share a split.
    scans_groups: ClassVar[bool] = False
    #: Whether its `entries` have the wiki's own page ids, to which SQL tables refer.
    has_page_ids: ClassVar[bool] = True

    path: Path
    format: Format

    @classmethod
    @abstractmethod
    def recognise(cls, path: Path, format: Format) -> Self | None:
        """None for a file of another kind, or `Unrecognised` if the format can say what it is instead."""

    @abstractmethod
    def splits(self) -> list[Split]:
        """Byte ranges that cover the file, and depend on it alone."""

    @abstractmethod
    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        """For the scanner. They go into each split's cache key, so they hold only what it reads."""

    @abstractmethod
    def described(self) -> dict[str, str]:
        """For the manifest: its `format`, and what else is worth knowing."""

    def parts(self) -> Sequence[Self]:
        """A file that holds several wikis is scanned once for each."""
        return [self]

    def whole(self) -> Split:
        """The one split that a trial scans."""
        from archive_scanners.io import whole

        return whole(self.path)

    @property
    def members(self) -> "Sequence[Member] | None":
        """The files of a folder, whose splits are then each a `Group`."""
        return None

    @property
    def gives_pages(self) -> bool:
        """A format without pages only adds to those of other inputs, through a step that reads its tables."""
        return bool(self.tables & {"entries", "captures"})

    @property
    def site(self) -> "Site | None":
        """The wiki that it belongs to."""
        return None

    def at(self, base_url: str) -> Self:
        """The same, with another address for its `site`."""
        return self

    def parted(self, inputs: Sequence["Archive"]) -> tuple[list[Self], list["Archive"]]:
        """The inputs of its own format, and the others, of which it knows only what any archive tells."""
        alike = [cast(Self, each) for each in inputs if each.format == self.format]
        return alike, [each for each in inputs if each.format != self.format]

    def among(self, inputs: Sequence["Archive"]) -> Self:
        """The same, with what it takes from the scan's other inputs. `inputs` includes itself."""
        return self

    def why_unneeded(self, inputs: Sequence["Archive"]) -> str | None:
        """The cause for which it is passed over, if the other inputs leave no use for it."""
        return None

    def require_companions(self, inputs: Sequence["Archive"]) -> None:
        """Raises `BadInput` if it cannot be used without a file that is not among the inputs."""
        return

    def why_no_pages(self, counts: Counts, skipped: Counts) -> str:
        """The cause and the remedy, given the tallies of its splits."""
        return "it only adds to the pages of another input. Give that one too."

    def warnings(self, counts: Counts) -> list[str]:
        return []

    def warnings_among(self, newest: Sequence[tuple["Archive", int]], as_of: int | None) -> list[str]:
        """Given every scanned input with its `Job.newest`, and the microsecond of --as-of."""
        return []


def recognise(path: Path) -> Archive:
    refusal = Unrecognised(path, "it is of no known format", "Give a MediaWiki dump or a web archive.")
    for format in FORMATS:
        kind: type[Archive] = resolve_name(format.archive)
        try:
            if archive := kind.recognise(path, format):
                return archive
        except NothingToIndex:
            raise
        except Unrecognised as error:
            refusal = error
    raise refusal


def likely_scanner(file_name: str) -> str:
    """The module that will probably scan a file. A wrong guess costs only a needless import."""
    return next(each.scanner for each in FORMATS if re.search(each.usual_name, file_name)).partition(":")[0]
