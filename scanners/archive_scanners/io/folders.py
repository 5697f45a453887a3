"""Lists a folder of many small files, and cuts the list into groups that are each scanned as one split."""

import hashlib
import math
import os
import stat
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

from archive_scanners.job import Job, Split

MOST_FILES = 256
#: A range may hold this many times more files for each cut above it. Until they reach MOST_FILES, groups
#: then hold about the square root of the number of files, though no cut depends on that number.
_GROWTH = 1.6


class Member(NamedTuple):
    #: The path within the folder.
    name: str
    size: int
    modified_ns: int = 0
    #: Unlike the time of modification, the time of change cannot be set back.
    changed_ns: int = 0
    inode: int = 0
    #: For a name that leads through a symbolic link, the name of the file itself.
    linked_name: str | None = None

    @classmethod
    def of(cls, name: str, status: os.stat_result) -> Self:
        return cls(name, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)

    def path(self, folder: Path) -> str:
        return f"{folder}/{self.linked_name or self.name}"

    def is_unchanged(self, folder: Path) -> bool:
        try:
            return self.of(self.name, os.lstat(self.path(folder)))[:-1] == self[:-1]
        except OSError:
            return False


@dataclass(frozen=True)
class Group(Split):
    """Whole files. Offsets run through them end to end, with one byte more for each, as it may be empty."""

    members: tuple[Member, ...]

    @classmethod
    def of(cls, members: Sequence[Member]) -> Self:
        return cls(0, sum(member.size + 1 for member in members), tuple(members))

    @property
    def offsets(self) -> list[int]:
        return list(accumulate((member.size + 1 for member in self.members[:-1]), initial=0))

    def described(self) -> str:
        return f"files {self.members[0].name} to {self.members[-1].name}" if self.members else "no files"

    def locate(self, path: Path, offset: int) -> tuple[Path, int]:
        offsets = self.offsets
        number = bisect_right(offsets, offset) - 1
        return path / self.members[number].name, offset - offsets[number]


def each_file(job: Job) -> AbstractContextManager[Iterator[None]]:
    """Points the job at each file of its group in turn, as if that were its whole split.

    A job whose split is no group has one turn.
    """
    return closing(_turns(job))


def _turns(job: Job) -> Generator[None, None, None]:
    folder, group, progress = job.path, job.split, job.progress
    if not isinstance(group, Group):
        yield
        return
    job.progress = lambda offset: None
    for job.member, (member, start) in enumerate(zip(group.members, group.offsets, strict=False)):
        progress(start)
        newest, problems, counts, skipped = job.newest, job.problems, job.counts.copy(), job.skipped.copy()
        job.path, job.split, job.newest, job.problems = folder / member.name, Split(0, member.size), 0, []
        try:
            yield
        finally:
            job.member_tallies.append((job.newest, job.counts - counts, job.skipped - skipped))
            problems += [(start + offset, reason) for offset, reason in job.problems]
            job.newest, job.problems = max(job.newest, newest), problems


def group_files(
    members: Sequence[Member], hashes: Sequence[bytes] | None = None, most_bytes: float = math.inf
) -> list[Group]:
    """Runs of members, which are sorted by name. `hashes` are those of the names, unless they are given.

    A range that is too long is cut before the file with the lowest hash. So a new file seldom moves a cut,
    and then mostly one near it, while neighbours, which tend to change together, stay together.
    """
    hashes = hashes or [hashlib.blake2b(os.fsencode(each.name), digest_size=8).digest() for each in members]
    before = list(accumulate((member.size for member in members), initial=0))
    groups, waiting = [], [(0, len(members), 1.0)]
    while waiting:
        start, end, most = waiting.pop()
        if end - start <= (most if before[end] - before[start] <= most_bytes else 1):
            groups.append(Group.of(members[start:end]))
        else:
            cut = hashes.index(min(hashes[start + 1 : end]), start + 1)
            most = min(most * _GROWTH, MOST_FILES)
            waiting += [(cut, end, most), (start, cut, most)]
    return groups


@dataclass
class Listing:
    """The regular files in a folder and below it, sorted by name."""

    members: list[Member] = field(default_factory=list)
    #: The cause, by name, for what is no regular file of the folder.
    passed_over: dict[str, str] = field(default_factory=dict)
    #: The same for what the system refused to show.
    unreadable: dict[str, str] = field(default_factory=dict)


def list_folder(folder: Path, is_left_out: Callable[[str, list[str]], bool]) -> Listing:
    """Opens no file. Hidden names are left out, and so is a subfolder if its path and names say so.

    A symbolic link is never entered. It only gives more names to files that were found without it.
    """
    listing, links, waiting = Listing(), [], [""]
    while waiting:
        prefix = waiting.pop()
        try:
            names = os.listdir(f"{folder}/{prefix}")
            if prefix and is_left_out(f"{folder}/{prefix[:-1]}", names):
                continue
            for name in (prefix + each for each in names if each[0] != "." and each != "lost+found"):
                status = os.lstat(f"{folder}/{name}")
                if stat.S_ISREG(status.st_mode):
                    listing.members.append(Member.of(name, status))
                elif stat.S_ISDIR(status.st_mode):
                    waiting.append(f"{name}/")
                elif stat.S_ISLNK(status.st_mode):
                    links.append(name)
                else:
                    listing.passed_over[name] = "it is a pipe, socket or device"
        except OSError as error:
            listing.unreadable[prefix] = f"it cannot be read ({error.strerror})"
    _add_links(listing, os.path.realpath(folder), links)
    return listing


def _add_links(listing: Listing, root: str, links: Sequence[str]) -> None:
    targets = {link: os.path.relpath(os.path.realpath(os.path.join(root, link)), root) for link in links}
    # Links to files come first, so that a linked folder has those in it too.
    for ending in ("", "/"):
        listing.members.sort()
        added = []
        for link, target in list(targets.items()):
            if not link.startswith(f"{target}/") and (found := list(_at(listing.members, target, ending))):
                del targets[link]
                added += [
                    each._replace(
                        name=link + each.name[len(target) :], linked_name=each.linked_name or each.name
                    )
                    for each in found
                ]
        listing.members += added
    listing.members.sort()
    for link, target in targets.items():
        leads = "out of the folder" if target.split("/")[0] == ".." else "to no further file that is read"
        listing.passed_over[link] = f"it is a symbolic link {leads}"


def _at(members: Sequence[Member], name: str, ending: str) -> Iterator[Member]:
    """The file of that name or, with the ending "/", the files below it."""
    for number in range(bisect_left(members, (name + ending,)), len(members)):
        member = members[number]
        if not (member.name.startswith(name + ending) if ending else member.name == name):
            return
        yield member
