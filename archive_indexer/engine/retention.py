"""Which cache entries stay: those of the kept generations, and those that an unfinished run can resume from.

Each is listed by a record in `runs/`. A published run's is named by its fingerprint. An attempt's is a
journal, which gets each key before its entry appears, and so outlasts a kill.
"""

import re
import threading
from collections.abc import Iterable
from pathlib import Path

from archive_indexer.engine.cache import ENTRIES, MARKER, Cache, read_checked, remove, write_checked

RUNS, CHECKSUMS = "runs", "checksums.json"
#: The last whole run that was no trial. Trials may push its generation out, but not its work.
LATEST = "latest.json"
TRIAL = "trial.keys"
#: An attempt gives way to later ones once they hold this share of the bytes that would be lost. One that
#: fails at once therefore displaces nothing, and all together take at most 1.5 times the largest.
DISPLACING_SHARE = 0.5

_ATTEMPT = re.compile(r"attempt-(\d+)\.keys")


class Retention:
    """For one run. `release` differs between releases that can share no entry. Pruning needs no free disk."""

    def __init__(self, folder: Path, release: str, is_trial: bool) -> None:
        self._folder, self._entries, self._runs = folder, folder / ENTRIES, folder / RUNS
        self._release, self._is_trial = release, is_trial
        number = max(self._attempts(), default=0) + 1
        self._journal = self._runs / (TRIAL if is_trial else f"attempt-{number}.keys")
        self._noted: set[str] = set()
        self._lock = threading.Lock()

    def note(self, used: Iterable[str]) -> None:
        """Adds to this run's journal. A run that finishes no work never calls it, and leaves none."""
        with self._lock:
            new = set(used) - self._noted
            self._runs.mkdir(exist_ok=True)
            with self._journal.open("a" if self._noted else "w") as journal:
                # The first line break ends a line that a full disk has cut.
                journal.write("".join(f"\n{key}" for key in new))
            self._noted |= new

    def remember(self, run: str, used: Iterable[str]) -> None:
        """Ties entries to a run's fingerprint, so that they last as long as its generation."""
        self._runs.mkdir(exist_ok=True)
        write_checked(self._runs / f"{run}.json", {"release": self._release, "keys": sorted(used)})

    def succeed(self, run: str) -> None:
        """With `run` published, no earlier attempt will be resumed. A trial says nothing about that."""
        remove(self._runs / TRIAL)
        if not self._is_trial:
            for journal in self._attempts().values():
                remove(journal)
            if (record := read_checked(self._runs / f"{run}.json")) != read_checked(self._runs / LATEST):
                write_checked(self._runs / LATEST, record)

    def prune(self, runs: Iterable[str]) -> None:
        """Removes all but what these published runs used, and the attempts that are worth resuming."""
        records = {self._runs / name for name in (LATEST, TRIAL, *(f"{run}.json" for run in runs))}
        published = {key for record in records if record.name != TRIAL for key in self._keys(record)}
        later: set[str] = set()
        for _, journal in sorted(self._attempts().items(), reverse=True):
            keys = self._keys(journal) - published
            if keys - later and (
                not later or self._bytes(later - keys) < DISPLACING_SHARE * self._bytes(keys - later)
            ):
                records.add(journal)
                later |= keys
        needed = published | later | self._keys(self._runs / TRIAL)
        spared = {self._entries, self._runs, self._folder / CHECKSUMS, *records}
        present = {path for folder in (self._folder, self._entries, self._runs) for path in _listed(folder)}
        for path in present - spared - {self._entries / key for key in needed}:
            remove(path)

    def make_room(self, cache: Cache) -> bool:
        """For a full disk: removes the entries that this run cannot use, and says whether there were any.

        Those are of a kind that it has asked for under other keys, or of runs on mostly other splits. The
        rest may be just what it would have asked for next. Published files have links of their own.
        """
        if self._is_trial or _SPLIT not in (asked := set(map(_kind, cache.asked))):
            return False
        promising: set[str] = set()
        for record in _listed(self._runs):
            keys = self._keys(record)
            splits = {key for key in keys if _kind(key) == _SPLIT}
            if self._bytes(splits & cache.asked) > self._bytes(splits - cache.asked):
                promising |= {key for key in keys if _kind(key) not in asked}
        useless = {path.name for path in _listed(self._entries)} - cache.asked - promising
        for key in useless:
            remove(self._entries / key)
        return bool(useless)

    def _attempts(self) -> dict[int, Path]:
        return {
            int(found[1]): path for path in _listed(self._runs) if (found := _ATTEMPT.fullmatch(path.name))
        }

    def _keys(self, record: Path) -> set[str]:
        if record.suffix == ".keys":
            return set(record.read_text("ascii", "replace").split()) if record.is_file() else set()
        stored = read_checked(record)
        if not isinstance(stored, dict):  # Earlier releases stored the keys alone.
            return set(stored or ()) if self._is_trial else set()
        # A new release is often tried out before it takes over.
        return set(stored["keys"]) if self._is_trial or stored.get("release") == self._release else set()

    def _bytes(self, keys: Iterable[str]) -> int:
        markers = filter(None, (read_checked(self._entries / key / MARKER) for key in keys))
        return sum(file["size"] for marker in markers for file in marker["files"].values())


#: Other keys begin with the name of their step or task.
_SPLIT = ""


def _kind(key: str) -> str:
    return key.rpartition("-")[0]


def _listed(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []
