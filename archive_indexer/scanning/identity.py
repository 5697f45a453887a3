"""Knows files by their content, so that a run can tell what changed."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from archive_indexer.engine.cache import digest, read_checked, write_checked
from archive_indexer.engine.retention import CHECKSUMS
from archive_indexer.errors import InputError
from archive_indexer.progress import Progress
from archive_indexer.scanning.checksum_lists import Listed, listed_checksums
from archive_scanners.io.folders import Group, Member
from archive_scanners.job import Split

#: A file this young could be rewritten within one tick of a coarse clock and keep its times.
SETTLED_NANOSECONDS = 2 * 10**9
#: Younger files up to this size are simply read again next time. For larger ones the run waits.
QUICK_BYTES = 256 << 20

#: A file's size, then what else changes when it is rewritten.
State = tuple[int, ...]


@dataclass(frozen=True)
class Identity:
    path: Path
    sha256: str
    state: State
    #: A list beside the file that gives it another checksum.
    contradicted_by: Path | None

    @property
    def size(self) -> int:
        return self.state[0]

    def require_unchanged(self) -> None:
        if _state(self.path) != self.state:
            raise _changed(self.path)

    @property
    def version(self) -> object:
        """Differs whenever a scan may give other rows."""
        return self.sha256

    def split_key(self, source: str, split: Split) -> str:
        return digest(source, self.sha256, split)

    def require_split_unchanged(self, split: Split) -> None:
        self.require_unchanged()


class FolderIdentity(Identity):
    """Knows a folder's files by their sizes and times, so that no file is read only to be recognised.

    Its `sha256` is of what a copy of the folder keeps: the names, sizes and times of modification.
    """

    @classmethod
    def of(cls, folder: Path, members: Sequence[Member]) -> Self:
        kept, local = hashlib.sha256(), hashlib.sha256()
        for member in members:
            kept.update(ascii(member[:3]).encode())
            local.update(ascii(member[3:]).encode())
        # After this, no file can be rewritten and keep its times.
        time.sleep(max(0, _time_to_settle(max((each.changed_ns for each in members), default=0))) / 1e9)
        state = sum(member.size for member in members), int.from_bytes(local.digest())
        return cls(folder, kept.hexdigest(), state, None)

    def require_unchanged(self) -> None:
        """Each group is checked once it has been read, and the next run notices any later change."""

    @property
    def version(self) -> object:
        return self.sha256, self.state

    def split_key(self, source: str, split: Split) -> str:
        return digest(source, split)

    def require_split_unchanged(self, split: Split) -> None:
        assert isinstance(split, Group)
        for member in split.members:
            if not member.is_unchanged(self.path):
                raise _changed(self.path / member.name)


def _changed(path: Path) -> InputError:
    return InputError(f"{path}: it changed during the scan. Scan again once it is complete.")


def identify(
    paths: Iterable[Path], folder: Path, progress: Progress, trial: bool = False
) -> dict[Path, Identity]:
    """Hashes the files that were touched since `folder` last saw them. A trial reads no large file whole."""
    states = {path: _state(path) for path in paths}
    listed, known = listed_checksums(states), read_checked(folder / CHECKSUMS) or {}
    checksums: dict[Path, dict[str, str]] = {
        path: known.get(repr(state), {}) for path, state in states.items()
    }
    wanted = {
        path: algorithms
        for path, state in states.items()
        if (algorithms := {"sha256", *(each.algorithm for each in listed[path])} - checksums[path].keys())
        and not (trial and state[0] > QUICK_BYTES)
    }
    unsettled = {path for path in wanted if not _settled(states[path])}
    if wanted:
        with progress.stage("Checksums", sum(states[path][0] for path in wanted), "bytes") as advance:
            before = 0
            for path, algorithms in wanted.items():
                checksums[path] = checksums[path] | _hash(path, algorithms, before, advance)
                before += states[path][0]
    found = {path: _identity(path, state, checksums[path], listed[path]) for path, state in states.items()}
    # On a full disk the run must still learn which work it needs, and so which can go.
    with suppress(OSError):
        write_checked(
            folder / CHECKSUMS, {repr(states[path]): checksums[path] for path in states.keys() - unsettled}
        )
    return found


def checksum_warnings(identities: Iterable[Identity], allow_damaged: bool) -> list[str]:
    found = [
        f"{each.path}: its checksum differs from the one in {each.contradicted_by.name}."
        for each in identities
        if each.contradicted_by
    ]
    if found and not allow_damaged:
        raise InputError(f"{found[0]} Fetch both again, or pass --allow-damaged to use the file as it is.")
    return found


def _identity(path: Path, state: State, checksums: Mapping[str, str], listed: list[Listed]) -> Identity:
    others = (each.source for each in listed if checksums.get(each.algorithm, each.checksum) != each.checksum)
    identity = Identity(path, checksums.get("sha256") or f"trial-{digest(state)}", state, next(others, None))
    identity.require_unchanged()
    return identity


def _state(path: Path) -> State:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: it vanished during the scan ({error.strerror}). Scan again.") from None
    # Unlike the time of modification, the time of change cannot be set back.
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _time_to_settle(changed: int) -> int:
    tick = SETTLED_NANOSECONDS if changed % 10**7 == 0 else SETTLED_NANOSECONDS // 100
    return min(changed + tick - time.time_ns(), tick)


def _settled(state: State) -> bool:
    size, _, _, changed = state
    wait = _time_to_settle(changed)
    if wait > 0 and size > QUICK_BYTES:
        time.sleep(wait / 1e9)
    return wait <= 0 or size > QUICK_BYTES


def _hash(path: Path, algorithms: set[str], before: int, advance: Callable[[int], None]) -> dict[str, str]:
    hashes = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            for hashed in hashes.values():
                hashed.update(block)
            advance(before + file.tell())
    return {name: hashed.hexdigest() for name, hashed in hashes.items()}
