"""Bundles many small files of one kind, so that they are scanned in groups and not a task for each.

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
class BundleIdentity(Identity):
    """Its `path` is the folder that holds all the files."""

    #: By their paths within that folder.
    members: Mapping[str, Identity] = field(repr=False)

    @classmethod
    def of(cls, files: Sequence[Identity]) -> Self:
        paths = [str(each.path) for each in files]
        # Not `commonpath`, which shortens a path that starts with two slashes.
        folder = os.path.commonprefix(paths).rpartition("/")[0] + "/"  # noqa: RUF071
        named = {path[len(folder) :]: each for path, each in zip(paths, files, strict=True)}
        content = digest(sorted(each.sha256 for each in files))
        return cls(Path(folder), content, (sum(each.size for each in files),), None, named)

    def listed(self) -> list[Member]:
        return [Member(name, each.size) for name, each in self.members.items()]

    def groups(self, by_name: bool = False) -> list[Group]:
        """Cut by content, so that renamed files keep their groups, and also by name if it may repeat."""
        hashes = [
            digest(each.path.name, each.sha256) if by_name else each.sha256 for each in self.members.values()
        ]
        return group_files(self.listed(), [each.encode() for each in hashes], GROUP_BYTES)

    def within(self, split: Split) -> list[Identity]:
        assert isinstance(split, Group)
        return [self.members[member.name] for member in split.members]

    def split_key(self, source: str, split: Split) -> str:
        return digest(source, [each.sha256 for each in self.within(split)])

    def require_split_unchanged(self, split: Split) -> None:
        for each in self.within(split):
            each.require_unchanged()


@dataclass(frozen=True)
class Bundle(Archive):
    #: By the names of the members.
    archives: Mapping[str, Archive] = field(repr=False)
    identity: BundleIdentity = field(repr=False)

    @classmethod
    def of(cls, archives: Sequence[Archive], identities: Mapping[Path, Identity]) -> Self:
        identity = BundleIdentity.of([identities[each.path] for each in archives])
        named = dict(zip(identity.members, archives, strict=True))
        return cls(identity.path, archives[0].format, named, identity)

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

    def splits(self) -> list[Split]:
        return [*self.identity.groups()]

    def whole(self) -> Split:
        return Group.of(self.identity.listed())

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        return self._first.arguments(options)

    def described(self) -> dict[str, str]:
        return self._first.described()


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
