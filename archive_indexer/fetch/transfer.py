"""Brings one file into `partial/`, and proves it whole."""

import bz2
import hashlib
from collections.abc import Callable
from pathlib import Path

from archive_indexer.errors import InputError
from archive_indexer.fetch.client import Client, length_of
from archive_indexer.fetch.names import File
from archive_indexer.store.disk import sync


class Damaged(InputError):
    """A download failed its check."""


def transfer(client: Client, file: File, path: Path, advance: Callable[[int], None]) -> None:
    # What an earlier run left may be of a file that was published again, or be torn by a power cut.
    for _ in range(2 if length_of(path) else 1):
        client.download(file.url, path, file.size, advance)
        if is_whole(file, path):
            return sync(path)
        path.unlink()
    cause = "its checksum differs from the published one" if file.checksum else "it is no whole bzip2 file"
    raise Damaged(f"{file.url} is damaged: {cause}. The next fetch downloads it anew.")


def is_whole(file: File, path: Path) -> bool:
    if file.checksum:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, file.algorithm).hexdigest() == file.checksum
    # No checksums are published for views, but bzip2 has its own.
    try:
        with bz2.open(path) as text:
            while text.read(1 << 20):
                pass
    except (EOFError, OSError):
        return False
    return True
