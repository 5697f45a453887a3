"""Where an export or a report goes. A file appears under its name only when it is whole."""

import errno
import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from archive_indexer.errors import OutOfResources, UsageError
from archive_indexer.store import disk
from archive_indexer.store.layout import CACHE, CURRENT, DAMAGED, GENERATIONS, LOCK, MANIFEST, SCRATCH

_DRAFT = ".archive-indexer-draft-"
_INDEX_PARTS = {CACHE, CURRENT, DAMAGED, GENERATIONS, LOCK, SCRATCH}


class Stream(Protocol):
    def write(self, data: bytes, /) -> object: ...


def require_outside_index(path: Path, generation: Path) -> None:
    """A generation never changes, and a scan removes what it finds in the index's other folders."""
    real = Path(os.path.realpath(path))
    for part in (real, *real.parents):
        is_generation = part.parent.name == GENERATIONS and os.path.exists(part / MANIFEST)
        if part == generation or is_generation or (part.name in _INDEX_PARTS and _is_index(part.parent)):
            raise UsageError(
                f"{path} is inside an index's own files ({part}), which only a scan may write. "
                "Choose a place outside them."
            )


def _is_index(folder: Path) -> bool:
    return os.path.exists(folder / LOCK)


def is_device_or_pipe(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def explained(place: Path | str, option: str) -> Iterator[None]:
    """Turns the system's errors into ours. `option` is the one that chooses another place."""
    try:
        yield
    except OSError as error:
        cause = f"Cannot write to {place}: {error.strerror or error}"
        if error.errno == errno.EFBIG:
            raise OutOfResources(f"{cause}. {disk.TOO_LARGE}") from error
        if error.errno in disk.FULL:
            raise OutOfResources(
                f"{cause}. Free some space, or choose another disk with {option}."
            ) from error
        raise UsageError(f"{cause}. Choose a place that you can write to with {option}.") from error


@contextmanager
def opened(output: Path | Stream, option: str = "-o") -> Iterator[Stream]:
    with explained(output if isinstance(output, Path) else "the output", option):
        if not isinstance(output, Path):
            yield output
        elif output.is_dir():
            raise UsageError(f"{output} is a folder. Name a file with {option}.")
        elif is_device_or_pipe(output):
            with open(output, "wb") as stream:
                yield stream
        else:
            with _replacing(Path(os.path.realpath(output))) as draft:
                yield draft


@contextmanager
def opened_outside_index(path: Path, generation: Path, option: str = "-o") -> Iterator[Stream]:
    """Entered before the work, so that a bad path fails at once."""
    require_outside_index(path, generation)
    with opened(path, option) as stream:
        yield stream


@contextmanager
def _replacing(path: Path) -> Iterator[Stream]:
    _clear_abandoned_drafts(path.parent)
    draft = path.with_name(_DRAFT + os.urandom(8).hex())
    try:
        with open(draft, "xb") as file:
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            with suppress(OSError):
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
            file.flush()
            disk.sync_descriptor(file.fileno())
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    disk.sync(path.parent)


def _clear_abandoned_drafts(folder: Path) -> None:
    """A killed run leaves its draft, and a running one holds a lock on its own before it writes."""
    for draft in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError), open(draft, "r+b") as file:
            if draft.stat().st_size:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                draft.unlink()
