"""Temporary folders of commands that only read an index. What a killed one leaves, a later one removes."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SPILL_PREFIX = "archive-indexer-"


def spill_path(parent: Path) -> Path:
    """A new name in `parent`, which says which process it belongs to. The folder is not made."""
    prefix = f"{SPILL_PREFIX}{_machine()}-"
    with suppress(OSError):
        for folder in parent.glob(f"{prefix}*-*"):
            process = folder.name.removeprefix(prefix).partition("-")[0]
            if process.isdecimal() and _has_ended(int(process)):
                shutil.rmtree(folder, ignore_errors=True)
    return parent.absolute() / f"{prefix}{os.getpid()}-{os.urandom(8).hex()}"


@contextmanager
def spill_folder(parent: Path) -> Iterator[Path]:
    folder = spill_path(parent)
    folder.mkdir(0o700, parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _machine() -> str:
    """A process id means something only on one host and in one container, while a disk may be shared."""
    name = os.uname().nodename
    with suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(os.fsencode(name)):08x}"


def _has_ended(process: int) -> bool:
    try:
        os.kill(process, 0)  # Sends nothing.
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False
