"""Decides whether anything changed, and if so builds, publishes and tidies up."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from archive_indexer.errors import InputError
from archive_indexer.pipeline.build import build
from archive_indexer.pipeline.identity import SPLIT_CODE, STEP_CODE, Identity, code_digest, identify
from archive_indexer.pipeline.inputs import Inputs
from archive_indexer.pipeline.pool import Pool
from archive_indexer.pipeline.resources import Resources
from archive_indexer.pipeline.result import ScanResult
from archive_indexer.pipeline.runner import Runner
from archive_indexer.pipeline.settings import Settings
from archive_indexer.pipeline.steps import Steps
from archive_indexer.pipeline.timing import TimedProgress
from archive_indexer.store.cache import Cache, digest
from archive_indexer.store.layout import GENERATIONS, MANIFEST, generation_ids
from archive_indexer.store.manifest import Manifest
from archive_indexer.store.writer import Writer
from archive_ranking.database import Database

#: Less input than this is scanned sooner than a worker starts.
WORTH_WORKERS = 256 << 10


def update_index(
    writer: Writer,
    inputs: Inputs,
    settings: Settings,
    resources: Resources,
    keep: int,
    progress: TimedProgress,
) -> ScanResult:
    cache = Cache(writer.path, writer.scratch)
    identities = identify(inputs.paths, cache.folder, progress, trial=settings.limit is not None)
    fingerprint = _fingerprint(inputs, identities, settings)
    current = writer.current()
    if current and current.fingerprint == fingerprint and _is_present(current, writer.path):
        result = ScanResult.of("unchanged", current, writer.path, current.counts["splits"])
    else:
        size = sum(identity.size for identity in identities.values())
        runner = Runner() if size < WORTH_WORKERS else Pool(resources.workers)
        with Database(
            resources.database_bytes, resources.database_threads, resources.temp_dir or writer.scratch
        ) as db:
            try:
                built = build(inputs, identities, settings, Steps(cache, db, runner, progress))
            finally:
                runner.close()
                # Also after an error: a file that is still being written looks damaged.
                for identity in identities.values():
                    identity.require_unchanged()
        cache.remember(fingerprint)
        manifest = replace(built.manifest, fingerprint=fingerprint, timings=progress.seconds())
        result = ScanResult.of(
            "published", writer.publish(manifest, built.files), writer.path, built.reused_splits
        )
    writer.prune(keep)
    cache.prune(_fingerprints(writer.path))
    for warning in result.warnings:
        progress.warn(warning)
    return result


def _fingerprint(inputs: Inputs, identities: Mapping[Path, Identity], settings: Settings) -> str:
    archives = [(str(each.path), identities[each.path].sha256) for each in inputs.archives]
    tables = {(str(each.path), identities[each.path].sha256, repr(each.file)) for each in inputs.tables}
    return digest(
        code_digest(*SPLIT_CODE),
        code_digest(*STEP_CODE),
        # Only a trial depends on the order of the inputs.
        archives if settings.limit else sorted(set(archives)),
        sorted(tables),
        sorted(map(str, inputs.passed_over)),
        settings,
    )


def _is_present(manifest: Manifest, index: Path) -> bool:
    folder = index / GENERATIONS / manifest.generation
    return all(
        (folder / name).is_file() and (folder / name).stat().st_size == file["size"]
        for name, file in manifest.files.items()
    )


def _fingerprints(index: Path) -> list[str]:
    found = []
    for generation in generation_ids(index):
        with suppress(OSError, InputError):
            found.append(
                Manifest.from_json((index / GENERATIONS / generation / MANIFEST).read_bytes()).fingerprint
            )
    return found
