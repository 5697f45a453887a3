"""One run under the writer's lock: decides whether anything changed, and if so builds and publishes."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import duckdb

from archive_indexer.engine.cache import Cache, CacheEntry, digest
from archive_indexer.engine.resources import Resources
from archive_indexer.engine.retention import Retention
from archive_indexer.engine.steps import Engine, Keyed, Lane, entries_of
from archive_indexer.engine.tasks import Runner
from archive_indexer.engine.ulimits import is_refused_memory, memory_remedy
from archive_indexer.errors import CheckFailed, DiskFull, InputError, OutOfResources, UsageError
from archive_indexer.progress import TimedProgress
from archive_indexer.scanning.checksum_lists import absent_part_warnings
from archive_indexer.scanning.identity import FolderIdentity, Identity, checksum_warnings, identify
from archive_indexer.scanning.inputs import Inputs
from archive_indexer.scanning.release import scanning_code, step_code
from archive_indexer.scanning.room import RESUME, prune, with_remedies
from archive_indexer.scanning.settings import Settings
from archive_indexer.store.disk import FULL, TOO_LARGE
from archive_indexer.store.integrity import is_whole
from archive_indexer.store.layout import CACHE, DAMAGED
from archive_indexer.store.manifest import Manifest
from archive_indexer.store.writer import TableFile, Writer, open_writer
from archive_ranking.database import Database
from archive_ranking.profile import ProfileError
from archive_ranking.schema import COUNTED_TABLES, TABLES
from archive_scanners.errors import BadInput

#: With less input, the database's threads cost more to wake than they save.
WORTH_THREADS = 8 << 20
#: With less, one query seldom keeps them all busy, so two databases share them and run a step each.
FILLS_THREADS, SIDE_BYTES = 64 << 20, 400 * 10**6

_FULL_DISK_WORDS = ("No space left", "quota exceeded", "max_temp_directory_size")


class Outcome(NamedTuple):
    manifest: Manifest
    #: False if the current generation was already that of these inputs and settings.
    is_new: bool
    reused_splits: int


@dataclass(frozen=True)
class Update:
    inputs: Inputs
    input_bytes: int
    settings: Settings
    resources: Resources
    runner: Runner
    keep: int
    max_shrink: float | None
    progress: TimedProgress

    def run(self, index: Path) -> Outcome:
        retention = Retention(index / CACHE, scanning_code(), self.settings.limit is not None)
        try:
            with (
                open_writer(index, lambda writer: prune(writer, self.keep, retention)) as writer,
                explained(),
            ):
                outcome = self._update(writer, retention)
        except DiskFull as error:
            raise with_remedies(error, index) from error
        for warning in outcome.manifest.warnings:
            self.progress.warn(warning)
        return outcome

    def _update(self, writer: Writer, retention: Retention) -> Outcome:
        self.runner.require_access([*self.inputs.paths, *self.inputs.samples], writer.scratch)
        (writer.path / CACHE).mkdir(exist_ok=True)
        identities = identify(
            self.inputs.paths, writer.path / CACHE, self.progress, self.settings.limit is not None
        )
        for each in self.inputs.archives:
            if each.members is not None:
                identities[each.path] = FolderIdentity.of(each.path, each.members)
        warnings = checksum_warnings(identities.values(), self.settings.allow_damaged)
        warnings += absent_part_warnings(self.inputs.paths, self.inputs.passed_over)
        # A list of checksums may arrive after its files, and the manifest must then tell what it shows.
        fingerprint, current = digest(self._fingerprint(identities), warnings), writer.current()
        if current and self.settings.limit and not current.settings.get("limit"):
            self.progress.warn(
                f"This trial will replace the full index in {writer.path}. "
                "To keep that, stop now and give the trial a folder of its own with -o."
            )
        outcome = None
        if current and current.fingerprint == fingerprint and is_whole(current, writer.path):
            outcome = Outcome(current, False, current.counts["splits"])
        while outcome is None:
            cache = Cache(writer.path / CACHE, writer.scratch, retention.note)
            try:
                with explained(), writer.workspace(self.resources.temp_dir) as spill:
                    with _unchanged(identities.values()), self._engine(cache, spill) as engine:
                        manifest, files, reused = self._build(identities, engine, cache)
                    if current and self.max_shrink is not None:
                        _refuse_shrinking(current, manifest, self.max_shrink)
                    retention.remember(fingerprint, cache.used)
                    manifest = replace(
                        manifest,
                        fingerprint=fingerprint,
                        timings=self.progress.seconds(),
                        warnings=warnings + manifest.warnings,
                    )
                    outcome = Outcome(writer.publish(manifest, files), True, reused)
            except DiskFull:
                if not retention.make_room(cache):
                    raise
                writer.scratch.mkdir(parents=True, exist_ok=True)
        (writer.path / DAMAGED).unlink(missing_ok=True)
        # The index is published, so a disk that is full by now is no reason to fail.
        with suppress(OSError):
            retention.succeed(fingerprint)
        return outcome

    def _build(
        self, identities: Mapping[Path, Identity], engine: Engine, cache: Cache
    ) -> tuple[Manifest, list[TableFile], int]:
        # Imported here, since a run that finds nothing changed has no use for any step.
        from archive_indexer.scanning.archives import ScannedArchives
        from archive_indexer.scanning.record import describe_scan, list_problems
        from archive_indexer.scanning.steps import FIRST_STEPS, STEPS, Scan, empty_tables, row_counts
        from archive_indexer.scanning.text_steps import TEXT_STEPS
        from archive_indexer.scanning.views import plan_tables, table_batch

        inputs, settings = self.inputs, self.settings
        with self.runner.at_most(lambda: self.resources.workers_for(inputs.histories())):
            # Views go first, so that a table which is damaged or for another wiki fails before the long part.
            try:
                tables = plan_tables(inputs, identities, settings.views, engine)
            finally:
                # Planning may scan a few tables, which must not pass for all the splits that this run needs.
                cache.asked.clear()
            archives = ScannedArchives(
                inputs.archives, identities, settings, engine, table_batch(tables, inputs)
            )
        scan = Scan(inputs, settings, archives, tables, list_problems(archives, tables, inputs))
        steps, done = [*STEPS, *TEXT_STEPS], {}
        if settings.templates == "run" and inputs.sites:
            from archive_indexer.scanning.expansion import running_templates

            done = engine.run_steps([*FIRST_STEPS, running_templates(archives, settings, engine)], scan)
        results = engine.run_steps(steps, scan, done)
        files = [
            file for step in steps for entry in entries_of(results[step]) for file in _table_files(entry)
        ]
        # Queries written for any index then run on this one. Only `texts` may be absent.
        missing = sorted(TABLES.keys() - {file.table for file in files} - {"texts"})
        files += _table_files(engine.run_step(empty_tables, [missing]))
        counted = [file for file in files if file.table in COUNTED_TABLES]
        paths = {table: [file.path for file in counted if file.table == table] for table in COUNTED_TABLES}
        rows = engine.run_step(row_counts, [Keyed(paths, [(file.table, file.sha256) for file in counted])])
        return describe_scan(scan, results, rows.result["rows"]), files, archives.reused

    @contextmanager
    def _engine(self, cache: Cache, spill: Path) -> Iterator[Engine]:
        memory, side, is_small = self.resources.database_bytes, None, self.input_bytes < FILLS_THREADS
        threads = 1 if self.input_bytes < WORTH_THREADS else self.resources.database_threads
        with ExitStack() as stack:
            if has_room := is_small and memory >= 2 * SIDE_BYTES:
                stack.enter_context(self.runner.keeping_workers())
            if threads > 1 and has_room:
                memory, threads = memory - SIDE_BYTES, threads // 2
                side = Lane(
                    stack.enter_context(Database(SIDE_BYTES, threads, spill, is_small)),
                    self.progress.unshown(),
                )
            main = Lane(stack.enter_context(Database(memory, threads, spill, is_small)), self.progress)
            yield Engine(cache, self.runner, step_code(), main, side)

    def _fingerprint(self, identities: Mapping[Path, Identity]) -> str:
        archives = [
            repr((str(each.path), identities[each.path].version, each.described()))
            for each in self.inputs.archives
        ]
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


@contextmanager
def explained() -> Iterator[None]:
    """Gives the failures of the scanners, the ranking and the system the library's own error types."""
    try:
        yield
    except BadInput as error:
        raise InputError(str(error)) from None
    except ProfileError as error:
        raise UsageError(str(error)) from None
    except (OSError, MemoryError, RuntimeError, ImportError, duckdb.Error) as error:
        cause = str(error).partition("\n")[0]
        if os.strerror(errno.EFBIG) in str(error):
            raise OutOfResources(f"A file cannot grow ({cause}). {TOO_LARGE} {RESUME}") from error
        if getattr(error, "errno", None) in FULL or any(words in str(error) for words in _FULL_DISK_WORDS):
            remedy = f"Free some space, or choose another disk with {_what_moves(error)}."
            raise DiskFull(f"The disk is full ({cause}). {remedy} {RESUME}") from error
        if isinstance(error, duckdb.OutOfMemoryException | MemoryError) or is_refused_memory(error):
            remedy = memory_remedy("Raise --memory or lower --workers.")
            raise OutOfResources(
                f"Out of memory ({cause or 'none was granted'}). {remedy} {RESUME}"
            ) from error
        raise


def _what_moves(error: Exception) -> str:
    """The option that puts the file which could not be written elsewhere."""
    if "duckdb_temp" in str(error) or "max_temp_directory_size" in str(error):
        return "--temp-dir"
    return "TMPDIR" if tempfile.tempdir and getattr(error, "filename", None) == tempfile.tempdir else "-o"


@contextmanager
def _unchanged(identities: Iterable[Identity]) -> Iterator[None]:
    try:
        yield
    finally:
        # Also after an error: a file that is still being written looks damaged.
        for identity in identities:
            identity.require_unchanged()


def _table_files(entry: CacheEntry) -> list[TableFile]:
    return [
        TableFile(name.partition("/")[0], entry.folder / name, file["sha256"])
        for name, file in entry.files.items()
        if "/" in name
    ]


def _refuse_shrinking(old: Manifest, new: Manifest, most: float) -> None:
    before, after = _amounts(old), _amounts(new)
    losses = [
        f"{1 - after[name] / amount:.1%} of its {name} ({amount:,} to {after[name]:,})"
        for name, amount in before.items()
        if amount and (amount - after[name]) / amount > most
    ]
    if losses:
        raise CheckFailed(
            f"The index would lose {' and '.join(losses)}, more than --max-shrink {most:g} allows, so the "
            "previous one stands. Check that no input is missing or cut. If the loss is right, scan once "
            "without --max-shrink."
        )


def _amounts(manifest: Manifest) -> dict[str, int]:
    views = manifest.views["matched_views"] if manifest.views else 0
    return {"pages": manifest.counts["pages"], "links": manifest.counts["links"], "matched views": views}
