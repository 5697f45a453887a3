"""The disk that a folder takes."""

import os
from contextlib import suppress
from pathlib import Path


def folder_bytes(folder: Path) -> int:
    """The sizes of the files below it. One with several names counts once."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            # A scan may be removing files meanwhile.
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())
