"""Bundles many small archives of one kind, so that they are scanned in groups and not a task for each.

A file in a bundle is still recognised, hashed, checked and listed by itself.
"""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Self

from archive_indexer.engine.cache import digest
from archive_indexer.scanning.identity import Identity
from archive_scanners.formats import Archive, Format, ScanOptions
from archive_scanners.io.folders import Group, Member, group_files
from archive_scanners.job import Split

if TYPE_CHECKING:
    from archive_scanners.mediawiki.site import Site

#: A larger file takes so long to scan that a task of its own adds little.
SMALL_BYTES, GROUP_BYTES = 1 << 20, 8 << 20
#: Fewer files cost less than a second on their own.
FEWEST_FILES = 100


@dataclass(frozen=True)
class Bundle(Archive):
    """Its `path` is the folder that holds all the files."""

    #: Both by the names of the members.
    archives: Mapping[str, Archive] = field(repr=False)
    identities: Mapping[str, Identity] = field(repr=False)

    @classmethod
    def of(cls, archives: Sequence[Archive], identities: Mapping[Path, Identity]) -> Self:
        paths = [str(each.path) for each in archives]
        folder = os.path.commonpath([min(paths), max(paths)])
        named = {path[len(folder) :].lstrip("/"): each for path, each in zip(paths, archives, strict=True)}
        known = {name: identities[each.path] for name, each in named.items()}
        return cls(Path(folder), archives[0].format, named, known)

    @classmethod
    def recognise(cls, path: Path, format: Format) -> Self | None:
        return None

    @property
    def _first(self) -> Archive:
        return next(iter(self.archives.values()))

    @property
    def tables(self) -> frozenset[str]:  # type: ignore[override]
        return self._first.tables

    @property
    def site(self) -> "Site | None":
        return self._first.site

    @property
    def members(self) -> list[Member]:
        return [Member(name, each.size) for name, each in self.identities.items()]

    def splits(self) -> list[Split]:
        # Cut by content, so that a folder which is moved keeps its groups.
        hashes = [each.sha256.encode() for each in self.identities.values()]
        return [*group_files(self.members, hashes, GROUP_BYTES)]

    def whole(self) -> Split:
        return Group.of(self.members)

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        return self._first.arguments(options)

    def described(self) -> dict[str, str]:
        return self._first.described()

    def identity(self) -> Identity:
        content = digest(sorted(each.sha256 for each in self.identities.values()))
        size = sum(each.size for each in self.identities.values())
        return _BundleIdentity(self.path, content, (size,), None, self.identities)


@dataclass(frozen=True)
class _BundleIdentity(Identity):
    members: Mapping[str, Identity] = field(repr=False)

    def _within(self, split: Split) -> list[Identity]:
        assert isinstance(split, Group)
        return [self.members[member.name] for member in split.members]

    def split_key(self, source: str, split: Split) -> str:
        return digest(source, [each.sha256 for each in self._within(split)])

    def require_split_unchanged(self, split: Split) -> None:
        for each in self._within(split):
            each.require_unchanged()


def bundled(
    archives: Sequence[Archive], identities: Mapping[Path, Identity], in_order: bool
) -> list[Archive]:
    """With `in_order`, as a trial needs it, only neighbours are bundled, and they keep their order."""

    def kind(archive: Archive) -> Archive | None:
        is_small = archive.scans_groups and identities[archive.path].size <= SMALL_BYTES
        return replace(archive, path=nowhere) if is_small else None

    nowhere = Path()
    if in_order:
        runs = [(key, list(run)) for key, run in groupby(archives, kind)]
    else:
        by_kind = defaultdict(list)
        for archive in sorted(archives, key=lambda each: str(each.path)):
            by_kind[kind(archive)].append(archive)
        runs = list(by_kind.items())
    return [
        each
        for key, run in runs
        for each in ([Bundle.of(run, identities)] if key and len(run) >= FEWEST_FILES else run)
    ]
