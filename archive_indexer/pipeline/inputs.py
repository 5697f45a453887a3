"""Recognises every input, so that a wrong one is refused before hours of scanning."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from archive_indexer.errors import InputError, UsageError
from archive_indexer.pipeline.paths import Found, find_files
from archive_indexer.pipeline.settings import Settings
from archive_scanners.errors import BadInput, Unrecognised
from archive_scanners.mediawiki.export.header import Dump, MultistreamIndex, inspect_dump
from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Site
from archive_scanners.pageviews import ViewsFile, inspect_views

Argument = str | os.PathLike[str]
Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Archive:
    path: Path
    dump: Dump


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
        return [each.path for each in self.archives] + [each.path for each in self.tables]

    @property
    def sites(self) -> tuple[Site, ...]:
        """One description per wiki, the same whatever the order of the inputs."""
        described = sorted(
            {archive.dump.site for archive in self.archives}, key=lambda site: (site.id, repr(site))
        )
        return tuple({site.id: site for site in described}.values())


def find_inputs(archives: Sequence[Argument], freq: Sequence[Argument], settings: Settings) -> Inputs:
    if not archives:
        raise UsageError("Give at least one archive, folder or glob to scan.")
    archive_files = [found for argument in archives for found in find_files(argument)]
    table_files = [find_files(argument) for argument in freq]
    inputs = Inputs(groups=[os.fspath(argument) for argument in freq])
    dumps = _recognised(archive_files, inspect_dump, archives, "archive", inputs, settings.allow_damaged)
    inputs.archives = _addressed([Archive(path, dump) for path, dump in dumps], settings.base_url)
    sites = inputs.sites
    for group, files in enumerate(table_files):
        tables = _recognised(
            files,
            lambda path: inspect_views(path, sites, settings.freq_options, settings.freq_combine == "median"),
            [freq[group]],
            "table of views",
            inputs,
        )
        inputs.tables += [ViewTable(path, file, group) for path, file in tables]
    # One folder may hold both dumps and views.
    for path in inputs.paths:
        inputs.passed_over.pop(path, None)
    return inputs


def _recognised(
    files: Sequence[Found],
    inspect: Callable[[Path], Kind],
    arguments: Sequence[Argument],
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
            if not (
                isinstance(error, MultistreamIndex) or (not found.named if other_kind else allow_damaged)
            ):
                raise
            inputs.passed_over[found.path] = error.cause
            refusals.append(error)
    if len(refusals) == len(files):
        if len(refusals) == 1:
            raise refusals[0]
        example = f" For one, {refusals[0]}" if refusals else " Check the path."
        raise InputError(f"{', '.join(map(str, arguments))}: no {what} among {len(files)} files.{example}")


def _addressed(archives: list[Archive], base_url: str | None) -> list[Archive]:
    """Applies --base-url to the dumps of the one wiki, or among several, to those without an address."""
    if base_url is None:
        return archives
    wikis = {archive.dump.site.id for archive in archives if archive.dump.site.base_url != UNKNOWN_BASE_URL}
    lacking = [archive for archive in archives if archive.dump.site.base_url == UNKNOWN_BASE_URL]
    if len(wikis) > 1 and not lacking:
        raise UsageError(
            f"--base-url would merge several wikis ({', '.join(sorted(wikis))}). Scan them apart."
        )
    changed = set(lacking or archives)
    return [replace(each, dump=each.dump.at(base_url)) if each in changed else each for each in archives]
