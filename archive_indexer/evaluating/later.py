"""Reads later views and matches them to a generation's pages, with the steps of a scan."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from archive_indexer.errors import InputError
from archive_indexer.evaluating.names import sites_of, write_names
from archive_indexer.pipeline.identity import identify
from archive_indexer.pipeline.inputs import Inputs, ViewTable, recognised
from archive_indexer.pipeline.paths import Argument, find_files
from archive_indexer.pipeline.placement import WORTH_WORKERS
from archive_indexer.pipeline.pool import Pool
from archive_indexer.pipeline.runner import Runner
from archive_indexer.pipeline.settings import Settings
from archive_indexer.pipeline.splits import scan_files
from archive_indexer.pipeline.steps import Steps
from archive_indexer.pipeline.views import (
    PlannedTable,
    match_views,
    plan_tables,
    table_batch,
    table_warnings,
    unmatched_arguments,
    without_repacked,
)
from archive_indexer.pipeline.window import in_window
from archive_indexer.progress import Progress
from archive_indexer.reading.database import Database
from archive_indexer.store.cache import Cache, Entry
from archive_ranking import database as ranking
from archive_ranking.evaluation import restore_resolved
from archive_scanners.mediawiki.site import Site
from archive_scanners.pageviews.inspection import inspect_views


@dataclass
class LaterInputs(Inputs):
    """View tables without archives, for the wikis that an index has recorded."""

    wikis: tuple[Site, ...] = ()

    @property
    def sites(self) -> tuple[Site, ...]:
        return self.wikis


@dataclass(frozen=True)
class LaterViews:
    #: What `join_views` wrote and reported.
    matched: Entry
    #: The files that the index was built from too.
    seen: list[Path]
    warnings: list[str]


def find_tables(database: Database, freq: Sequence[Argument], settings: Settings) -> LaterInputs:
    inputs = LaterInputs(groups=[os.fspath(each) for each in freq], wikis=sites_of(database))
    inspect = partial(
        inspect_views,
        sites=inputs.sites,
        options=settings.freq_options,
        by_day=settings.freq_combine == "median",
        web=bool(database.rows("SELECT 1 FROM pages WHERE source = 'web' LIMIT 1")),
    )
    for group, argument in enumerate(freq):
        tables = recognised(find_files(argument), inspect, [argument], "table of views", inputs)
        inputs.tables += [ViewTable(path, file, group) for path, file in tables]
    if settings.freq_days:
        inputs.tables = in_window(inputs.tables, settings.freq_days)
    return inputs


def read_later(
    database: Database,
    inputs: LaterInputs,
    settings: Settings,
    db: ranking.Database,
    scratch: Path,
    progress: Progress,
) -> LaterViews:
    """Writes only in `scratch`, which stands in for the index's cache."""
    identities = identify(inputs.paths, scratch, progress)
    planned = plan_tables(inputs, identities, settings)
    with ExitStack() as stack:
        is_small = sum(identity.size for identity in identities.values()) < WORTH_WORKERS
        runner = Runner() if is_small else stack.enter_context(closing(Pool(db.threads)))
        steps = Steps(Cache(scratch, scratch), db, runner, progress)
        scan_files(steps, table_batch(planned, inputs))
    tables = without_repacked(planned)
    matched = match_views(tables, _resolved(database, db, scratch, progress), settings, steps)
    unmatched = unmatched_arguments(matched, inputs)
    if not matched.result["matched_rows"]:
        raise InputError(unmatched[0])
    warnings = [*unmatched, *table_warnings(tables, settings), *_unread(inputs, tables)]
    built_from = {each.get("sha256") for each in database.manifest.inputs}
    seen = [each.table.path for each in tables if each.file.identity.sha256 in built_from]
    return LaterViews(matched, seen, warnings)


def _resolved(database: Database, db: ranking.Database, scratch: Path, progress: Progress) -> Entry:
    folder, names = scratch / "resolved", scratch / "names.parquet"
    folder.mkdir()
    with progress.stage("Listing names"):
        write_names(database, names)
        return Entry(folder, {"largest_hosts": restore_resolved(db, names, folder)}, {})


def _unread(inputs: Inputs, tables: Sequence[PlannedTable]) -> list[str]:
    problems = list(inputs.passed_over.items()) + [
        (each.table.path, reason)
        for each in tables
        for entry in each.file.entries
        for _, reason in entry.result["problems"]
    ]
    more = f", and {len(problems) - 1:,} more" if len(problems) > 1 else ""
    return [f"Some input was passed over. {path}: {cause}{more}." for path, cause in problems[:1]]
