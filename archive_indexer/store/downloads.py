"""The lock by which `fetch` replaces or removes no file while a scan is reading its folder."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from archive_indexer.errors import InputError
from archive_indexer.path_names import PathName
from archive_indexer.progress import Progress

DUMPS, VIEWS, PARTIAL, STATE = "dumps", "views", "partial", ".fetch"
READERS = f"{STATE}/readers.lock"
#: Stands while a dump is replaced file by file, where folders cannot be exchanged.
MIXED = f"{STATE}/mixed"


@contextmanager
def reading(arguments: Iterable[PathName], progress: Progress) -> Iterator[None]:
    """Holds each folder of `fetch` that an argument names, or names a file, folder or glob in."""
    paths = {Path(os.path.abspath(os.path.expanduser(each))) for each in arguments}
    near = {folder for path in paths for folder in (path, path.parent, path.parent.parent)}
    near |= {
        folder.parent for each in near if (folder := Path(os.path.realpath(each))).name in (DUMPS, VIEWS)
    }
    with ExitStack() as stack:
        for folder in sorted(each for each in near if os.access(each / READERS, os.R_OK)):
            stack.enter_context(_locked(folder, "rb", fcntl.LOCK_SH, "Waiting for a fetch", progress))
            if (folder / MIXED).exists():
                raise InputError(f"{folder / DUMPS}: a fetch stopped while replacing the dump. Fetch again.")
        yield


@contextmanager
def replacing(folder: Path, progress: Progress) -> Iterator[None]:
    with _locked(folder, "ab", fcntl.LOCK_EX, f"Waiting for the scans that read {folder}", progress):
        yield


@contextmanager
def _locked(folder: Path, mode: str, kind: int, waiting: str, progress: Progress) -> Iterator[None]:
    with open(folder / READERS, mode) as file:
        try:
            fcntl.flock(file, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            with progress.stage(waiting):
                fcntl.flock(file, kind)
        yield
