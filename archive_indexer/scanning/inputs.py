"""Recognises every input, so that a wrong one is refused before hours of scanning."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from pathlib import Path
from typing import TypeVar

from archive_indexer.errors import InputError, UsageError
from archive_indexer.path_names import PathName
from archive_indexer.scanning.checksum_lists import is_checksum_list
from archive_indexer.scanning.paths import Found, Given
from archive_indexer.scanning.settings import Settings, ViewSettings
from archive_indexer.scanning.sites import FoundSite
from archive_indexer.units import counted
from archive_scanners.errors import UNREADABLE_REMEDY, BadInput, Companion, Unrecognised
from archive_scanners.formats import Archive, recognise
from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Site
from archive_scanners.views import ViewsFile

Kind = TypeVar("Kind")

#: Of the files that were passed over, so many are looked into for views.
MOST_INSPECTED = 50


@dataclass(frozen=True)
class ViewTable:
    path: Path
    file: ViewsFile
    #: Which --freq argument it came from.
    group: int


@dataclass
class Inputs:
    archives: list[Archive] = field(default_factory=list)
    tables: list[ViewTable] = field(default_factory=list)
    #: The --freq arguments as given.
    groups: list[str] = field(default_factory=list)
    passed_over: dict[Path, str] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        """Of single files, and not of the folders that are scanned in groups."""
        archives = [each.path for each in self.archives if each.members is None]
        return archives + [each.path for each in self.tables]

    def histories(self) -> Iterator[tuple[int, Path]]:
        """The memory that each file's decoder fills."""
        from archive_scanners.io.history import history_bytes

        return ((history_bytes(path), path) for path in self.paths)

    @property
    def has_wikidata_ids(self) -> bool:
        return any("wikidata_ids" in each.tables for each in self.archives)

    @property
    def has_web(self) -> bool:
        return any("captures" in each.tables for each in self.archives)

    @property
    def samples(self) -> list[Path]:
        """A file of each of those folders, by which to tell that a cluster sees them."""
        paths = ((member.path(each.path) for member in each.members or ()) for each in self.archives)
        readable = (next((path for path in each if os.access(path, os.R_OK)), None) for each in paths)
        return [Path(path) for path in readable if path]

    @property
    def sites(self) -> tuple[Site, ...]:
        """One description per wiki: the fullest, whatever the order of the inputs."""
        described = sorted(
            {each.site for each in self.archives if each.site},
            key=lambda site: (site.id, len(site.namespaces), repr(site)),
        )
        return tuple({site.id: site for site in described}.values())


def find_inputs(given: Given, settings: Settings) -> Inputs:
    inputs = Inputs(groups=[os.fspath(argument) for argument in given.freq])
    found = _recognised(
        given.archive_files, recognise, given.archives, "archive", inputs, settings.allow_damaged
    )
    # An input may learn its wiki from another, and --base-url may then show that two more are of one wiki.
    archives = _joined([part for _, archive in found for part in archive.parts()])
    inputs.archives = _needed(_joined(_addressed(archives, settings.base_url)), inputs.passed_over)
    inputs.archives += [_site_folder(site, inputs, settings.allow_damaged) for site in given.sites]
    if given.freq:
        add_tables(inputs, given.table_files, settings.views, inputs.has_web)
    return inputs


def _joined(archives: list[Archive]) -> list[Archive]:
    return [each.among(archives) for each in archives]


def _needed(archives: list[Archive], passed_over: dict[Path, str]) -> list[Archive]:
    unneeded = {each.path: cause for each in archives if (cause := each.why_unneeded(archives))}
    passed_over |= unneeded
    needed = [each for each in archives if each.path not in unneeded]
    for each in needed:
        each.require_companions(needed)
    return needed


def _site_folder(site: FoundSite, inputs: Inputs, allow_damaged: bool) -> Archive:
    from archive_scanners.web.sites.format import SITE, SiteFolder

    listing = site.listing
    if listing.unreadable and not allow_damaged:
        name, cause = min(listing.unreadable.items())
        raise BadInput(site.folder / name, cause, UNREADABLE_REMEDY)
    for name, cause in (listing.passed_over | listing.unreadable).items():
        inputs.passed_over[site.folder / name] = cause
    return SiteFolder(site.folder, SITE, site.url, tuple(listing.members))


def add_tables(
    inputs: Inputs, table_files: Sequence[Sequence[Found]], settings: ViewSettings, web: bool
) -> None:
    """Takes the files of each of `inputs.groups`. `web` says that there are web pages to match."""
    inspect = _views_inspector(inputs, settings, web)
    for group, files in enumerate(table_files):
        tables = _recognised(files, inspect, [inputs.groups[group]], "table of views", inputs)
        inputs.tables += [ViewTable(path, file, group) for path, file in tables]
    # One folder may hold both dumps and views.
    for path in inputs.paths:
        inputs.passed_over.pop(path, None)
    if settings.days:
        inputs.tables = _in_window(inputs.tables, settings.days)


def passed_over_views(inputs: Inputs, settings: ViewSettings) -> Path | None:
    """A file among the archives that --freq would take. One of each folder and ending stands for the rest."""
    sites = [each.path for each in inputs.archives if each.members is not None]
    kinds: dict[object, Path] = {}
    for path in sorted(inputs.passed_over):
        if not any(map(path.is_relative_to, sites)):
            kinds.setdefault((path.parent, path.suffix), path)
    for path in islice(kinds.values(), MOST_INSPECTED):
        with suppress(BadInput, OSError):
            _views_inspector(inputs, settings, inputs.has_web)(path)
            return path
    return None


def _views_inspector(inputs: Inputs, settings: ViewSettings, web: bool) -> Callable[[Path], ViewsFile]:
    from archive_scanners.views.inspection import inspect_views

    sites, has_ids = inputs.sites, inputs.has_wikidata_ids
    return lambda path: inspect_views(path, sites, settings.table, settings.by_day, web, has_ids)


def _recognised(
    files: Sequence[Found],
    inspect: Callable[[Path], Kind],
    arguments: Sequence[PathName],
    what: str,
    inputs: Inputs,
    allow_damaged: bool = False,
) -> Iterator[tuple[Path, Kind]]:
    refusals: list[BadInput] = []
    for found in files:
        try:
            if found.unfinished:
                raise Unrecognised(found.path, "it is still being written", "Name it to read it as it is.")
            yield found.path, inspect(found.path)
        except BadInput as error:
            other_kind = isinstance(error, Unrecognised)
            # The scan reads a list of checksums, so nothing in it is lost.
            if not (other_kind and is_checksum_list(found.path)):
                if not (isinstance(error, Companion) or (not found.named if other_kind else allow_damaged)):
                    raise
                inputs.passed_over[found.path] = error.cause
            refusals.append(error)
    if arguments and len(refusals) == len(files):
        if len(refusals) == 1:
            raise refusals[0]
        example = f" For one, {refusals[0]}" if refusals else " Check the path."
        if what == "archive" and any(found.path.suffix == ".html" for found in files):
            example = " To read HTML files as pages, give --site URL=FOLDER."
        among = counted(len(files), "file")
        raise InputError(f"{', '.join(map(str, arguments))}: no {what} among {among}.{example}")


def _addressed(archives: list[Archive], base_url: str | None) -> list[Archive]:
    """Applies --base-url to the dumps of the one wiki, or among several, to those without an address."""
    if base_url is None:
        return archives
    sites = {each.site for each in archives if each.site}
    lacking = {site for site in sites if site.base_url == UNKNOWN_BASE_URL}
    wikis = sorted({site.id for site in sites})
    if len(wikis) > 1 and not lacking:
        raise UsageError(f"--base-url would merge several wikis ({', '.join(wikis)}). Scan them apart.")
    return [each.at(base_url) if each.site in (lacking or sites) else each for each in archives]


def _in_window(tables: Sequence[ViewTable], days: int) -> list[ViewTable]:
    """The undated files, and those that reach into the `days` that end with the newest file's last."""
    starts = sorted({each.file.first_day for each in tables if each.file.first_day})

    def last_day(file: ViewsFile) -> date | None:
        # A compressed log tells only when it starts, and runs until the next one does.
        if file.last_day or not file.first_day:
            return file.last_day
        return next((start for start in starts if start > file.first_day), file.first_day)

    ends = [last_day(each.file) for each in tables]
    newest = max(filter(None, ends), default=date.min)
    return [each for each, end in zip(tables, ends, strict=True) if end is None or (newest - end).days < days]
