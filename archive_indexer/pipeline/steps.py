"""The ranking steps, each cached under a key made of what it reads."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from archive_indexer.pipeline.identity import code_digest
from archive_indexer.progress import Progress
from archive_indexer.store.cache import Cache, Entry, digest, seal
from archive_ranking.database import Database

#: Writes into a folder, reports the amount done, and returns a dataclass of counts or nothing.
Build = Callable[[Path, Callable[[int], None]], Any]


def step_key(name: str, *sources: object) -> str:
    return f"{name}-{digest(code_digest('archive_ranking', 'archive_indexer.pipeline'), sources)}"


class Steps:
    def __init__(self, cache: Cache, db: Database, progress: Progress) -> None:
        self.db = db
        self._cache, self._progress = cache, progress
        self._checked: dict[str, Entry | None] = {}

    def are_cached(self, keys: Sequence[str]) -> bool:
        return all(self._cached(key) for key in keys)

    def run(self, key: str, stage: str, build: Build, total: int | None = None) -> Entry:
        """A step too short to mention has no stage."""
        if entry := self._cached(key):
            return entry
        out = self._cache.attempt()
        with (self._progress if stage else Progress()).stage(stage, total) as advance:
            result = build(out, advance)
            seal(out, asdict(result) if result else {})
        return self._cache.commit(key, out)

    def _cached(self, key: str) -> Entry | None:
        if key not in self._checked:
            self._checked[key] = self._cache.get(key)
        return self._checked[key]
