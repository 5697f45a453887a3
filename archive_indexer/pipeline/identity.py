"""Knows files and code by their content, so that a run can tell what changed."""

import hashlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from archive_indexer.errors import InputError
from archive_indexer.progress import Progress
from archive_indexer.store.cache import digest, read_checked, write_checked

#: A file this young could be rewritten within one tick of a coarse clock and keep its times.
SETTLED_NANOSECONDS = 2 * 10**9
#: Younger files up to this size are simply read again next time. For larger ones the run waits.
QUICK_BYTES = 256 << 20
#: The packages whose code decides what a split holds, and what the later steps make of it.
SPLIT_CODE = ("archive_scanners",)
STEP_CODE = ("archive_ranking", "archive_indexer.pipeline", "archive_indexer.search")


@dataclass(frozen=True)
class Identity:
    path: Path
    sha256: str
    #: The size, then what else changes when the file is rewritten.
    state: tuple[int, ...]

    @property
    def size(self) -> int:
        return self.state[0]

    def require_unchanged(self) -> None:
        if _state(self.path) != self.state:
            raise InputError(f"{self.path}: it changed during the scan. Scan again once it is complete.")


def identify(
    paths: Iterable[Path], folder: Path, progress: Progress, trial: bool = False
) -> dict[Path, Identity]:
    """Hashes the files that were touched since `folder` last saw them. A trial reads no large file whole."""
    known = read_checked(folder / "checksums.json") or {}
    states = {path: _state(path) for path in paths}
    checksums = {path: known.get(repr(state)) for path, state in states.items()}
    unknown = [
        path
        for path, sha256 in checksums.items()
        if not (sha256 or (trial and states[path][0] > QUICK_BYTES))
    ]
    unsettled = set()
    if unknown:
        with progress.stage("Checksums", sum(states[path][0] for path in unknown), "bytes") as advance:
            before = 0
            for path in unknown:
                if not _settled(states[path]):
                    unsettled.add(path)
                checksums[path] = _sha256(path, before, advance)
                before += states[path][0]
    found = {
        path: Identity(path, checksums[path] or f"trial-{digest(state)}", state)
        for path, state in states.items()
    }
    for identity in found.values():
        identity.require_unchanged()
    settled = {
        repr(states[path]): sha256 for path, sha256 in checksums.items() if sha256 and path not in unsettled
    }
    write_checked(folder / "checksums.json", settled)
    return found


def _state(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: it vanished during the scan ({error.strerror}). Scan again.") from None
    # Unlike the time of modification, the time of change cannot be set back.
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _settled(state: tuple[int, ...]) -> bool:
    size, _, _, changed = state
    tick = SETTLED_NANOSECONDS if changed % 10**7 == 0 else SETTLED_NANOSECONDS // 100
    wait = min(changed + tick - time.time_ns(), tick)
    if wait > 0 and size > QUICK_BYTES:
        time.sleep(wait / 1e9)
    return wait <= 0 or size > QUICK_BYTES


def _sha256(path: Path, before: int, advance: Callable[[int], None]) -> str:
    hashed = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 20):
            hashed.update(block)
            advance(before + file.tell())
    return hashed.hexdigest()


@cache
def code_digest(*packages: str) -> str:
    """Changes with any file of these packages, so that no release reuses work that it does otherwise."""
    hashed = hashlib.sha256()
    for package in packages:
        spec = find_spec(package)
        if not (spec and spec.origin):
            raise ModuleNotFoundError(package)
        for path in sorted(Path(spec.origin).parent.rglob("*.*")):
            if "__pycache__" not in path.parts and path.is_file():
                hashed.update(path.read_bytes())
    return hashed.hexdigest()[:16]
