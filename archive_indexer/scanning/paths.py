"""Turns files, folders and globs into the files that they stand for."""

import glob
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_indexer.errors import InputError, UsageError
from archive_indexer.path_names import PathName
from archive_indexer.scanning.sites import FoundSite
from archive_indexer.store.layout import LOCK

#: Endings of files that a downloader or crawler is still writing.
UNFINISHED = (".open", ".part", ".partial", ".crdownload", ".tmp")


@dataclass(frozen=True)
class Found:
    path: Path
    #: Whether the user named this very file, which then may not be passed over.
    named: bool
    size: int

    @property
    def unfinished(self) -> bool:
        return not self.named and self.path.name.endswith(UNFINISHED)


class Given:
    """A scan's arguments, and their files."""

    def __init__(
        self, archives: Sequence[PathName], freq: Sequence[PathName], sites: Sequence[FoundSite] = ()
    ) -> None:
        if not archives and not sites:
            raise UsageError("Give at least one archive, folder or glob to scan, or --site URL=FOLDER.")
        self.archives, self.freq, self.sites = archives, freq, sites
        self.archive_files = [found for argument in archives for found in find_files(argument)]
        self.table_files = [find_files(argument) for argument in freq]

    @property
    def size(self) -> int:
        files = [found for files in (self.archive_files, *self.table_files) for found in files]
        return sum(found.size for found in files) + sum(site.size for site in self.sites)


def find_files(argument: PathName) -> list[Found]:
    """A path that exists is never taken for a pattern, so names may hold brackets and stars."""
    text = os.path.expanduser(argument)
    if os.path.lexists(text):
        return list(_files(Path(text).absolute(), named=True))
    if matches := sorted(glob.glob(text, recursive=True)):
        return [found for match in matches for found in _files(Path(match).absolute(), named=False)]
    if "://" in text:
        raise InputError(f"{text}: inputs are local files. Download it first.")
    raise InputError(f"{text}: no such file or folder. Check the path; the current folder is {Path.cwd()}.")


def _files(path: Path, named: bool, above: frozenset[tuple[int, int]] = frozenset()) -> Iterator[Found]:
    try:
        status = path.stat()
        names = sorted(os.listdir(path)) if stat.S_ISDIR(status.st_mode) else None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None
    if stat.S_ISREG(status.st_mode):
        yield Found(path, named, status.st_size)
    elif names is None and named:
        raise InputError(f"{path}: is a pipe or device, which cannot be read twice. Save it to a file first.")
    # An index inside an input folder is no input, and a symlink can lead back to a folder above.
    elif names and LOCK not in names and (status.st_dev, status.st_ino) not in above:
        for name in names:
            if not name.startswith(".") and name != "lost+found":
                yield from _files(path / name, False, above | {(status.st_dev, status.st_ino)})


def printable(path: Path) -> str:
    """A file's name as a table can hold it, even if it is not valid Unicode."""
    return str(path).encode(errors="surrogateescape").decode(errors="replace")
