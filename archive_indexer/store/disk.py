"""File operations that survive a power cut, what their failures mean, and the disk that a folder takes."""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from archive_indexer.errors import DiskFull, IndexerError, OutOfResources, UsageError

FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
#: Freeing space does not help then.
TOO_LARGE = "Raise the limit on a file's size that `ulimit -f` shows, or use a disk that allows larger files."


@contextmanager
def explained(
    index: Path, otherwise: type[IndexerError] = IndexerError, what: str = "the index"
) -> Iterator[None]:
    """Turns the system's errors into ours. A full disk has an exit code of its own."""
    try:
        yield
    except OSError as error:
        cause = f"Cannot write {what} {index}: {error.strerror or error}"
        if error.errno == errno.EFBIG:
            raise OutOfResources(f"{cause}. {TOO_LARGE}") from error
        if error.errno in FULL:
            raise DiskFull(f"{cause}. Free some space, or choose another disk with -o.") from error
        where = f" ({error.filename})" if error.filename else ""
        raise otherwise(f"{cause}{where}. Choose a folder that you can write to with -o.") from error


def sync_descriptor(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache, which a power cut loses."""
    os.fsync(descriptor)
    if command := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, command)
        except OSError as error:
            # Network file systems have no such command.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY):
                raise


def sync(path: Path) -> None:
    """Waits until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP) or not path.is_dir():
            raise
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    """Makes a folder and its parents, with their names on the disk."""
    missing = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    for folder in missing:
        # One may be allowed to add to a folder but not to open it.
        with suppress(PermissionError):
            sync(folder.parent)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source.resolve(), target)
    except FileExistsError:
        raise
    except OSError:
        shutil.copyfile(source, target)


def require_atomic_swap(index: Path, scratch: Path) -> None:
    """Rehearses publishing in `scratch`, so that an unfit file system is refused before any work."""
    old, new = scratch / "probe-old", scratch / "probe-new"
    try:
        os.symlink("..", old)
        os.symlink(".", new)
        os.replace(new, old)
        if os.readlink(old) != ".":
            raise OSError(errno.ENOTSUP, "the link kept its old target")
        old.unlink()
    except OSError as error:
        if error.errno in FULL:
            raise
        raise UsageError(
            f"The file system of {index} cannot swap a symbolic link atomically ({error.strerror}), which "
            "publishing needs. FAT, exFAT and many network or bucket mounts cannot. Choose a folder on "
            "another disk with -o, and copy the files from there."
        ) from error


def folder_bytes(*folders: Path) -> int:
    """The sizes of the files below them. One with several names counts once."""
    sizes = {}
    for parent, _, names in chain.from_iterable(map(os.walk, folders)):
        for name in names:
            # A scan may be removing files meanwhile.
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())
