"""Holding a generation open, and finding those that came before it.

A reader's shared flock on the manifest keeps the writer from pruning it.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from archive_indexer.errors import InputError
from archive_indexer.store.layout import (
    CURRENT,
    GENERATIONS,
    LOCK,
    MANIFEST,
    PENDING,
    SCRATCH,
    generation_ids,
)
from archive_indexer.store.manifest import DamagedManifest, Manifest, read_intact

_ATTEMPTS = 10


@dataclass(frozen=True)
class Generation:
    #: Absolute and free of symlinks, so that neither a swap nor a change of folder moves it.
    path: Path
    manifest: Manifest
    _held: BinaryIO

    def close(self) -> None:
        self._held.close()


def open_generation(index: Path) -> Generation:
    """The current generation of an index. The folder of one generation is accepted too."""
    try:
        folder = index if _is_generation(index) else index / CURRENT
        # A writer may publish and prune between our reading the link and taking the lock.
        for _ in range(_ATTEMPTS):
            with suppress(FileNotFoundError, NotADirectoryError):
                return _hold(Path(os.path.realpath(folder)))
        raise why_absent(index)
    except OSError as error:
        raise InputError(
            f"Cannot read the index {index}: {error.strerror}. Check the path and its permissions."
        ) from error


def discard_unless_held(folder: Path, trash: Path) -> bool:
    """Moves a generation away in one step, so that nobody ever finds half of it."""
    with ExitStack() as stack:
        with suppress(FileNotFoundError):
            # NFS grants an exclusive lock only on a file that is open for writing.
            mode = "r+b" if os.access(folder / MANIFEST, os.W_OK) else "rb"
            manifest = stack.enter_context(open(folder / MANIFEST, mode))
            try:
                fcntl.flock(manifest, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        os.rename(folder, trash)
    return True


def _is_generation(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and not os.path.lexists(folder / CURRENT)


def _hold(folder: Path) -> Generation:
    path = folder / MANIFEST
    with ExitStack() as stack:
        file = stack.enter_context(open(path, "rb"))
        # Where there are no locks there is no writer either.
        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_SH)
        path.stat()  # Raises if it was pruned while we waited.
        generation = Generation(folder, Manifest.from_json(file.read(), path), file)
        stack.pop_all()
    return generation


def why_absent(index: Path) -> InputError:
    if os.path.lexists(index / CURRENT):
        return DamagedManifest(index / CURRENT, f"it leads to no {MANIFEST}")
    if generation_ids(index) and not os.path.lexists(index / SCRATCH / PENDING):
        return DamagedManifest(index / CURRENT, "this link to the published generation is missing")
    if (index / LOCK).exists():
        return InputError(
            f"Nothing has been published in {index} yet. Let `archive-indexer scan` finish first."
        )
    # As after `fetch -o wiki` and `scan -o wiki/index`.
    if inner := min((path.parent.parent for path in index.glob(f"*/{CURRENT}/{MANIFEST}")), default=None):
        return InputError(f"There is no index at {index.absolute()}, but {inner} is one. Name that with -i.")
    return InputError(
        f"There is no index at {index.absolute()}. Build one with `archive-indexer scan`, "
        "or name another with -i."
    )


def earlier_generations(index: Path, generation: str) -> Iterator[str]:
    """The kept generations that led to this one, latest first, without those that were rolled back.

    After a rollback, that is no longer the order of their ids.
    """
    limit = _previous(index, generation)
    for candidate in reversed(generation_ids(index)):
        if candidate < generation and candidate <= limit:
            yield candidate
            limit = _previous(index, candidate)


def _previous(index: Path, generation: str) -> str:
    """The newest id that can have come before. Where the manifest cannot say, any older one can."""
    try:
        return read_intact(index / GENERATIONS / generation).previous or generation
    except (InputError, OSError):
        return generation
