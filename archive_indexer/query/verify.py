"""Whether a generation is whole: its files first, then its rows, by the rules in invariants.sql."""

import os
import re
import tempfile
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from archive_indexer.engine.resources import usable_cores
from archive_indexer.errors import OutOfResources
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database, terms_of
from archive_indexer.search.tables import DOCS, FIELDS, INFOBOX_POSTINGS, LENGTHS, LOOSE_NAMES, NAMES
from archive_indexer.store.integrity import Fault, file_faults, mark_damaged, raise_unless_damage
from archive_indexer.store.layout import CURRENT, MANIFEST, index_of, linked_id
from archive_indexer.store.manifest import DamagedManifest, Manifest
from archive_indexer.store.spill import spill_folder
from archive_ranking import database as ranking
from archive_ranking.expressions import values_sql
from archive_ranking.schema import ADDED_COLUMNS, COUNTED_TABLES, TABLES

MEMORY_BYTES, THREADS = 1 << 30, 4
#: With fewer bytes of tables, threads cost more to wake than they save.
WORTH_THREADS = 8 << 20
#: Repeated links are sought among about this many at a time, since all of them would spill.
RANGE_LINKS = 4_000_000
_SEARCH_TABLES = (*FIELDS, DOCS, LENGTHS, NAMES)
#: What the first release wrote, without and with text. No table joins these, since an index may be older
#: than the table. One that is declared and present is checked all the same.
_REQUIRED = {"pages", "links", "redirects", "categories", "hosts", "host_links", "problems"}
_REQUIRED_WITH_TEXT = {*_REQUIRED, "texts", *_SEARCH_TABLES} - {INFOBOX_POSTINGS}
#: Tables that an index must have if its manifest counts their rows, as an older one does not.
_COUNTED_LATER = ("captures", *COUNTED_TABLES)
#: The manifest's counts that the tables must bear out.
_COUNTED = {
    "pages": "count(*) FROM pages",
    "links": "count(*) FROM links",
    "links_via_templates": "count(*) FROM links WHERE via_template",
    "redirects": "count(*) FROM redirects",
    "hosts": "count(DISTINCT host) FROM pages",
    "problems": "count(*) FROM problems",
    **{table: f"count(*) FROM {table}" for table in _COUNTED_LATER},
}


@dataclass(frozen=True)
class Verification:
    ok: bool
    #: None where the manifest cannot be read and no link names the generation.
    generation: str | None
    #: The table files that the manifest lists, and their size.
    files: int
    bytes: int
    faults: list[Fault]


def verify(database: Database, progress: Progress | None = None) -> Verification:
    """Damage is a result, not an error. It also leaves the marker that makes the next scan rebuild."""
    # The rows of a damaged file say nothing more, and may not be safe to decode.
    faults = file_faults(database.folder, progress) or _row_faults(database, progress or Progress())
    if faults and (index := index_of(database.folder)):
        mark_damaged(index)
    manifest = database.manifest
    size = sum(entry["size"] for entry in manifest.files.values())
    return Verification(not faults, manifest.generation, len(manifest.files), size, faults)


def verify_folder(path: str | os.PathLike[str], progress: Progress | None = None) -> Verification:
    """As `verify`, but also for an index that is too damaged to open."""
    try:
        database = Database(path)
    except DamagedManifest as error:
        return _unopened(Path(path), error)
    with database:
        return verify(database, progress)


def _unopened(path: Path, error: DamagedManifest) -> Verification:
    generation = linked_id(path / CURRENT)
    if index := path if generation else index_of(path.resolve()):
        mark_damaged(index)
    where = CURRENT if Path(error.source).name == CURRENT else MANIFEST
    return Verification(False, generation, 0, 0, [Fault(where, error.cause)])


@dataclass(frozen=True)
class Rule:
    table: str
    #: What `sql` counts.
    offenders: str
    sql: str


def load_rules(present: Container[str]) -> list[Rule]:
    """The rules for those tables that are present."""
    with_doc_id = [name for name, columns in TABLES.items() if "doc_id" in columns and name != "pages"]
    of_pages = dict.fromkeys([*with_doc_id, *_SEARCH_TABLES, LOOSE_NAMES])
    text = Path(__file__).with_name("invariants.sql").read_text(encoding="utf-8")
    return [
        Rule(table, offenders, sql.replace("checked_table", table))
        for tables, offenders, sql in re.findall(r"^-- ([a-z_, ]+): ([^\n]+)\n(.+?;)$", text, re.M | re.S)
        for table in (of_pages if tables == "tables with a doc_id" else tables.split(", "))
        if table in present
    ]


def _row_faults(database: Database, progress: Progress) -> list[Fault]:
    database.require_files()
    folder, manifest = database.folder, database.manifest
    is_small = sum(entry["size"] for entry in manifest.files.values()) < WORTH_THREADS
    threads = 1 if is_small else min(THREADS, usable_cores())
    with (
        spill_folder(Path(tempfile.gettempdir())) as spill,
        ranking.Database(MEMORY_BYTES, threads, spill, is_small) as db,
    ):
        try:
            return [*_shape_faults(db, folder, manifest)] or [
                *_count_faults(db, manifest),
                *_broken_rules(db, manifest, progress),
            ]
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            if isinstance(error, duckdb.OutOfMemoryException) or "No space left" in cause:
                raise OutOfResources(f"{cause}. Free some memory, or set TMPDIR to a larger disk.") from error
            raise_unless_damage(error, folder)
            return [Fault("tables", f"they cannot be read ({cause})")]


def _shape_faults(db: ranking.Database, folder: Path, manifest: Manifest) -> Iterator[Fault]:
    """Makes each table a view on the way."""
    expected = _REQUIRED_WITH_TEXT if manifest.settings.get("text") else _REQUIRED
    expected = expected | (manifest.counts.keys() & _COUNTED_LATER)
    if manifest.counts.get("infoboxes"):
        expected |= {INFOBOX_POSTINGS}
    for table in sorted(expected - manifest.tables.keys()):
        yield Fault(table, "the table is missing")
    for table, names in manifest.tables.items():
        if table in TABLES or table in (*_SEARCH_TABLES, LOOSE_NAMES):
            db.expose(table, [folder / name for name in names], numbered=table == "pages")
            found = {row[0]: row[1] for row in db.execute(f"DESCRIBE {table}")}
            for column, kind in TABLES.get(table, {}).items():
                may_lack = column in ADDED_COLUMNS.get(table, ())
                if found.get(column, kind if may_lack else None) != kind:
                    yield Fault(table, f"it has no column {column} of type {kind}")
            if table == "pages" and "duplicate_of" not in found:
                db.execute(
                    "ALTER VIEW pages RENAME TO older_pages;"
                    "CREATE VIEW pages AS SELECT *, NULL::BIGINT AS duplicate_of FROM older_pages"
                )


def _count_faults(db: ranking.Database, manifest: Manifest) -> Iterator[Fault]:
    for name, query in _COUNTED.items():
        if name in _COUNTED_LATER and name not in manifest.counts:
            continue
        [(found,)] = db.execute(f"SELECT {query}")
        if found != manifest.counts.get(name):
            yield Fault("counts", f"the manifest has {manifest.counts.get(name)} {name}, the tables {found}")


def _broken_rules(db: ranking.Database, manifest: Manifest, progress: Progress) -> list[Fault]:
    terms = terms_of(manifest)
    db.execute(
        f"""CREATE VIEW terms AS SELECT score, {values_sql([term.sql for term in terms])} AS term_values
        FROM (SELECT *, (SELECT count(*) FROM pages) AS N FROM pages)"""
    )
    weights = [term.weight for term in terms]
    as_of = manifest.settings.get("as_of")
    rules = load_rules(manifest.tables)
    faults = []
    with progress.stage("Checking rows", len(rules)) as advance:
        for done, rule in enumerate(rules, 1):
            passes = _link_ranges(db) if "$low" in rule.sql else [{}]
            if count := sum(
                db.execute(rule.sql, weights=weights, as_of=as_of, **each)[0][0] for each in passes
            ):
                faults.append(Fault(rule.table, f"{rule.offenders}: {count:,}"))
            advance(done)
    return faults


def _link_ranges(db: ranking.Database) -> list[dict[str, int]]:
    ranges = db.execute(
        """SELECT min(doc_id), max(doc_id)
        FROM (SELECT doc_id, sum(inlinks) OVER (ORDER BY doc_id) // $links AS part FROM pages)
        GROUP BY part""",
        links=RANGE_LINKS,
    )
    return [{"low": low, "high": high} for low, high in ranges]
