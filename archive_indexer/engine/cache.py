"""Finished pieces of work, kept under a hash of everything that they depend on."""

import hashlib
import itertools
import json
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ENTRIES, MARKER = "entries", "entry.json"


def digest(*parts: object) -> str:
    """A key for values whose repr is the same in every process."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class CacheEntry:
    folder: Path
    #: What the work returned, as JSON holds it.
    result: dict[str, Any]
    #: The size and checksum of each file, by its path within the folder.
    files: dict[str, dict[str, Any]]

    @property
    def key(self) -> str:
        return self.folder.name

    def is_whole(self, read_files: bool) -> bool:
        return all(
            (self.folder / name).stat().st_size == file["size"]
            and (not read_files or file_sha256(self.folder / name) == file["sha256"])
            for name, file in self.files.items()
        )


def seal(folder: Path, result: dict[str, Any]) -> None:
    """Marks the work in a folder as finished. Nothing is synced: checksums catch what a power cut tears."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {
        str(path.relative_to(folder)): {"size": path.stat().st_size, "sha256": file_sha256(path)}
        for path in paths
    }
    write_checked(folder / MARKER, {"result": result, "files": files})


def write_checked(path: Path, content: Any) -> None:
    """Replaces a JSON file whose damage `read_checked` will notice."""
    content = json.loads(json.dumps(content))
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps({"content": content, "digest": digest(content)}))
    draft.replace(path)


def read_checked(path: Path) -> Any:
    """What `write_checked` stored, or None if that is missing or damaged."""
    try:
        stored = json.loads(path.read_bytes())
        return stored["content"] if stored["digest"] == digest(stored["content"]) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


class Cache:
    """One process uses it at a time. `scratch` is an empty folder on the same file system.

    Before an entry appears, `note` is given its key, and those of the entries found since the last call.
    """

    def __init__(
        self, folder: Path, scratch: Path, note: Callable[[Iterable[str]], None] = lambda keys: None
    ) -> None:
        self.folder = folder
        self._entries = self.folder / ENTRIES
        self._scratch, self._note = scratch, note
        self._attempts = itertools.count(1)
        #: The keys that were looked up, and those that were found or committed.
        self.asked: set[str] = set()
        self.used: set[str] = set()
        self._unnoted: list[str] = []
        self._noting = threading.Lock()
        self._trusted: dict[str, CacheEntry] = {}
        self._entries.mkdir(parents=True, exist_ok=True)

    def get(self, key: str, read_files: bool = True) -> CacheEntry | None:
        """An entry that is whole. Without `read_files`, only its files' sizes vouch for that."""
        self.asked.add(key)
        if key in self._trusted:
            return self._trusted[key]
        stored = read_checked(self._entries / key / MARKER)
        if stored is None:
            return None
        entry = CacheEntry(self._entries / key, **stored)
        try:
            if not entry.is_whole(read_files):
                return None
        except OSError:
            return None
        self.used.add(key)
        with self._noting:
            self._unnoted.append(key)
        if read_files:
            self._trusted[key] = entry
        return entry

    def unasked(self) -> Iterator[CacheEntry]:
        """The entries that this run has not looked up. They are not checked, and do not count as used."""
        for key in sorted(set(os.listdir(self._entries)) - self.asked):
            if stored := read_checked(self._entries / key / MARKER):
                yield CacheEntry(self._entries / key, **stored)

    def attempt(self) -> Path:
        """A new folder to work in, so that an abandoned attempt cannot write into a later one."""
        folder = self._scratch / f"attempt-{next(self._attempts)}"
        folder.mkdir()
        return folder

    def commit(self, key: str, sealed: Path) -> CacheEntry:
        target = self._entries / key
        with self._noting:
            self._note([*self._unnoted, key])
            self._unnoted.clear()
        remove(target)
        os.rename(sealed, target)
        self.used.add(key)
        self._trusted[key] = CacheEntry(target, **read_checked(target / MARKER))
        return self._trusted[key]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
