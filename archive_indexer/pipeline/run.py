"""Decides whether anything changed, and if so builds, publishes and tidies up."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from archive_indexer.errors import InputError
from archive_indexer.pipeline.build import Built, build
from archive_indexer.pipeline.guards import checksum_warnings, is_whole, refuse_shrinking
from archive_indexer.pipeline.identity import Identity, identify
from archive_indexer.pipeline.inputs import Inputs
from archive_indexer.pipeline.pool import Pool
from archive_indexer.pipeline.release import scanning_code, step_code
from archive_indexer.pipeline.resources import Resources
from archive_indexer.pipeline.result import ScanResult
from archive_indexer.pipeline.runner import Runner
from archive_indexer.pipeline.settings import Settings
from archive_indexer.pipeline.steps import Steps
from archive_indexer.pipeline.timing import TimedProgress
from archive_indexer.store.cache import Cache, digest
from archive_indexer.store.layout import DAMAGED, GENERATIONS, MANIFEST, generation_ids
from archive_indexer.store.manifest import Manifest
from archive_indexer.store.writer import Writer
from archive_ranking.database import Database

#: Less input than this is scanned sooner than a worker starts.
WORTH_WORKERS = 256 << 10
#: With less, the database's threads cost more to wake than they save.
WORTH_THREADS = 8 << 20


@dataclass(frozen=True)
class Run:
    inputs: Inputs
    settings: Settings
    resources: Resources
    keep: int
    max_shrink: float | None
    progress: TimedProgress

    def update(self, writer: Writer) -> ScanResult:
        cache = Cache(writer.path, writer.scratch)
        identities = identify(self.inputs.paths, cache.folder, self.progress, self.settings.limit is not None)
        warnings = checksum_warnings(identities.values(), self.settings.allow_damaged)
        fingerprint, current = self._fingerprint(identities), writer.current()
        with self._spill_folder(writer) as spill:
            if current and current.fingerprint == fingerprint and is_whole(current, writer.path):
                result = ScanResult.of("unchanged", current, writer.path, current.counts["splits"])
            else:
                built = self._build(identities, cache, spill)
                if current and self.max_shrink is not None:
                    refuse_shrinking(current, built.manifest, self.max_shrink)
                cache.remember(fingerprint)
                manifest = replace(
                    built.manifest,
                    fingerprint=fingerprint,
                    timings=self.progress.seconds(),
                    warnings=warnings + built.manifest.warnings,
                )
                result = ScanResult.of(
                    "published", writer.publish(manifest, built.files), writer.path, built.reused_splits
                )
        (writer.path / DAMAGED).unlink(missing_ok=True)
        writer.prune(self.keep)
        cache.prune(_fingerprints(writer.path))
        for warning in result.warnings:
            self.progress.warn(warning)
        return result

    def _build(self, identities: Mapping[Path, Identity], cache: Cache, spill: Path) -> Built:
        size, resources = sum(identity.size for identity in identities.values()), self.resources
        threads = 1 if size < WORTH_THREADS else resources.database_threads
        try:
            with (
                closing(Runner() if size < WORTH_WORKERS else Pool(resources.workers)) as runner,
                Database(resources.database_bytes, threads, spill) as db,
            ):
                return build(self.inputs, identities, self.settings, Steps(cache, db, runner, self.progress))
        finally:
            # Also after an error: a file that is still being written looks damaged.
            for identity in identities.values():
                identity.require_unchanged()

    @contextmanager
    def _spill_folder(self, writer: Writer) -> Iterator[Path]:
        """Named after the index, so that the next run finds what a killed one left under --temp-dir."""
        folder = (
            self.resources.temp_dir or writer.scratch
        ) / f"archive-indexer-{digest(writer.path.resolve())}"
        shutil.rmtree(folder, ignore_errors=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _fingerprint(self, identities: Mapping[Path, Identity]) -> str:
        archives = [(str(each.path), identities[each.path].sha256) for each in self.inputs.archives]
        tables = {
            (str(each.path), identities[each.path].sha256, repr(each.file)) for each in self.inputs.tables
        }
        return digest(
            scanning_code(),
            step_code(),
            # Only a trial depends on the order of the inputs.
            archives if self.settings.limit else sorted(set(archives)),
            sorted(tables),
            sorted(self.inputs.passed_over.items()),
            self.settings,
        )


def _fingerprints(index: Path) -> list[str]:
    found = []
    for generation in generation_ids(index):
        with suppress(OSError, InputError):
            found.append(
                Manifest.from_json((index / GENERATIONS / generation / MANIFEST).read_bytes()).fingerprint
            )
    return found
