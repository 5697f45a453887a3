"""One writer at a time. The kernel drops an flock when its process ends, so none is ever stale."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from archive_indexer.errors import IndexBusy, UsageError
from archive_indexer.store.layout import LOCK


@contextmanager
def writer_lock(index: Path) -> Iterator[None]:
    descriptor = os.open(index / LOCK, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        _acquire(descriptor, index)
        _sign(descriptor)
        yield
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, index: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        holder = os.pread(descriptor, 500, 0).decode(errors="replace").strip() or "it has only just started"
        raise IndexBusy(
            f"Another run holds the index {index} ({holder}). Wait for it to end, or stop it."
        ) from None
    except OSError as error:
        raise UsageError(
            f"The file system of {index} cannot lock files ({error.strerror}), which keeps two runs "
            "apart. Choose a folder on another disk with -o."
        ) from error


def _sign(descriptor: int) -> None:
    since = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
    # On a full disk the run must still get as far as clearing debris.
    with suppress(OSError):
        os.ftruncate(descriptor, 0)
        os.write(descriptor, os.fsencode(f"process {os.getpid()} on {os.uname().nodename}, since {since}\n"))
