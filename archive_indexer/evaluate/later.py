"""Reads later views and matches them to a generation's pages, with the steps of a scan.

A generation does not keep the keys by which views find pages, so they are made again from its tables.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_indexer.engine.cache import Cache, CacheEntry
from archive_indexer.engine.pool import local_runner
from archive_indexer.engine.resources import Resources
from archive_indexer.engine.steps import Engine, Lane
from archive_indexer.errors import InputError
from archive_indexer.evaluate.orders import page_files
from archive_indexer.path_names import PathName
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database, sites_of
from archive_indexer.scanning import steps
from archive_indexer.scanning.identity import identify
from archive_indexer.scanning.inputs import Inputs, add_tables
from archive_indexer.scanning.paths import find_files
from archive_indexer.scanning.settings import ViewSettings
from archive_indexer.scanning.splits import scan_files
from archive_indexer.scanning.views import (
    PlannedTable,
    keyed_tables,
    plan_tables,
    scanned_files,
    table_batch,
    table_warnings,
    unmatched_arguments,
    wikis_without_ids,
)
from archive_ranking import database as ranking
from archive_ranking.evaluation import restore_resolved
from archive_ranking.wikidata import restore_items
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.titles import STORED, stored_titles
from archive_scanners.native.columns import from_arrow, to_arrow
from archive_scanners.web.urls.keys import url_keys

_BATCH_ROWS = 65_536
_SCHEMA = pa.schema(
    [
        *((name, pa.int64()) for name in ("doc_id", "page_id", "key", "loose_key", "path_key")),
        *((name, pa.string()) for name in ("site", "host")),
        *((name, pa.bool_()) for name in ("is_web", "is_alias", "is_gone", "is_https")),
    ]
)
_NAMES = """
    SELECT doc_id, page_id, url, title, coalesce(namespace, $stored) AS namespace, source = 'web' AS is_web,
        false AS is_alias, gone_at IS NOT NULL AS is_gone
    FROM pages
    UNION ALL
    SELECT doc_id, NULL, url, title, $stored, title IS NULL, true, false FROM redirects"""


@dataclass
class LaterInputs(Inputs):
    """View tables without archives, for the wikis that an index has recorded."""

    wikis: tuple[Site, ...] = ()
    identified: bool = False

    @property
    def has_wikidata_ids(self) -> bool:
        return self.identified

    @property
    def sites(self) -> tuple[Site, ...]:
        return self.wikis


@dataclass(frozen=True)
class LaterViews:
    #: What `join_views` wrote and reported.
    matched: CacheEntry
    #: The files that the index was built from too.
    seen: list[Path]
    warnings: list[str]


def find_tables(database: Database, freq: Sequence[PathName], settings: ViewSettings) -> LaterInputs:
    inputs = LaterInputs(groups=[os.fspath(each) for each in freq], wikis=sites_of(database.manifest))
    if any(row["column_name"] == "wikidata_id" for row in database.rows("DESCRIBE pages")):
        inputs.identified = bool(database.rows("SELECT 1 FROM pages WHERE wikidata_id IS NOT NULL LIMIT 1"))
    web = bool(database.rows("SELECT 1 FROM pages WHERE source = 'web' LIMIT 1"))
    add_tables(inputs, [find_files(each) for each in freq], settings, web)
    return inputs


def read_later(
    database: Database,
    inputs: LaterInputs,
    settings: ViewSettings,
    db: ranking.Database,
    resources: Resources,
    scratch: Path,
    progress: Progress,
) -> LaterViews:
    """Writes only in `scratch`, which stands in for the index's cache."""
    identities = identify(inputs.paths, scratch, progress)
    workers = resources.workers_for(inputs.histories())
    with local_runner(workers, sum(identity.size for identity in identities.values())) as runner:
        engine = Engine(Cache(scratch / "cache", scratch), runner, "", Lane(db, progress))
        tables = plan_tables(inputs, identities, settings, engine)
        scan_files(engine, table_batch(tables, inputs))
    resolved = _resolved(database, db, scratch, progress)
    items = None
    if any(each.file.by_item for each in inputs.tables):
        items = CacheEntry(
            resolved.folder, asdict(restore_items(db, page_files(database), resolved.folder)), {}
        )
    parts = engine.run_step(steps.view_matches, [tables, resolved, items])
    matched = engine.run_step(steps.views, [keyed_tables(tables), parts, resolved, items, settings.combine])
    unmatched = unmatched_arguments(matched, inputs)
    if not matched.result["matched_rows"]:
        raise InputError(unmatched[0])
    warnings = [
        *unmatched,
        *wikis_without_ids(matched),
        *table_warnings(tables, settings),
        *_unread(inputs, tables),
    ]
    built_from = {each.get("sha256") for each in database.manifest.inputs}
    seen = [each.table.path for each in tables if each.identity.sha256 in built_from]
    return LaterViews(matched, seen, warnings)


def _resolved(database: Database, db: ranking.Database, scratch: Path, progress: Progress) -> CacheEntry:
    folder, names = scratch / "resolved", scratch / "names.parquet"
    folder.mkdir()
    with progress.stage("Listing names"):
        _write_names(database, names)
        return CacheEntry(folder, {"largest_hosts": restore_resolved(db, names, folder)}, {})


def _unread(inputs: Inputs, tables: Sequence[PlannedTable]) -> list[str]:
    problems = list(inputs.passed_over.items()) + [
        (path, reason) for file in scanned_files(tables) for path, _, reason in file.problems()
    ]
    more = f", and {len(problems) - 1:,} more" if len(problems) > 1 else ""
    return [f"Some input was passed over. {path}: {cause}{more}." for path, cause in problems[:1]]


def _write_names(database: Database, path: Path) -> None:
    """A row per page and redirect. `key` is that of a wiki's title, or of a web page's exact URL."""
    sites = sites_of(database.manifest)
    with database.cursor() as cursor, path.open("wb") as file, pq.ParquetWriter(file, _SCHEMA) as writer:
        for batch in cursor.sql(_NAMES, params={"stored": STORED}).to_arrow_reader(_BATCH_ROWS):
            for site, rows in _by_site(batch, sites):
                if len(rows):
                    writer.write_batch(_keyed(rows, site))


def _by_site(batch: pa.RecordBatch, sites: Sequence[Site]) -> Iterator[tuple[Site | None, pa.RecordBatch]]:
    yield None, batch.filter(batch["is_web"])
    rest = batch.filter(pc.invert(batch["is_web"]))
    # One wiki's address may be the start of another's, and its dumps may differ in the scheme.
    for site in sorted(sites, key=lambda site: -len(site.base_url.partition(":")[2])):
        prefix = site.base_url.partition(":")[2]
        inside = pc.or_(*(pc.starts_with(rest["url"], scheme + prefix) for scheme in ("http:", "https:")))
        yield site, rest.filter(inside)
        rest = rest.filter(pc.invert(inside))


def _keyed(rows: pa.RecordBatch, site: Site | None) -> pa.RecordBatch:
    urls = url_keys(from_arrow(rows["url"]))
    hosts, keys = to_arrow(urls.hosts, len(rows)), urls.exact
    if site:
        keys = stored_titles(from_arrow(rows["title"]), site, rows["namespace"].to_numpy()).keys
    columns = {
        **{name: rows[name] for name in ("doc_id", "page_id", "is_web", "is_alias", "is_gone")},
        "key": np.ascontiguousarray(keys),
        "loose_key": np.ascontiguousarray(urls.loose),
        "path_key": np.ascontiguousarray(urls.path),
        "site": pa.repeat(site.id, len(rows)) if site else hosts,
        "host": hosts,
        "is_https": pc.starts_with(rows["url"], "https:"),
    }
    return pa.RecordBatch.from_pydict(columns, _SCHEMA)
