"""What both kinds of evaluation need to try other orders of the pages: a profile, and room to sort."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb

from archive_indexer.engine.resources import Resources, require_plain_folder
from archive_indexer.errors import OutOfResources
from archive_indexer.path_names import PathName
from archive_indexer.query.database import Database, terms_of
from archive_indexer.scanning.room import RESUME
from archive_indexer.scanning.update import explained
from archive_indexer.store.spill import spill_folder
from archive_ranking import database as ranking
from archive_ranking.profile import Profile, load_profile, reweigh
from archive_scanners.io.text import decode


def chosen_profile(database: Database, profile: PathName | None, weights: Mapping[str, float]) -> Profile:
    """`weights` change `profile`, or else the index's own."""
    with _explained(database):
        if profile is not None:
            return load_profile(Path(profile), weights, decode)
        return reweigh(Profile(terms_of(database.manifest)), weights, database.folder)


def page_files(database: Database) -> list[Path]:
    return [database.folder / name for name in database.manifest.tables["pages"]]


@contextmanager
def scratch_database(database: Database, resources: Resources) -> Iterator[tuple[ranking.Database, Path]]:
    """A database within the budget, and a folder outside the index. Both go at the end of the block."""
    parent = resources.temp_dir or Path(tempfile.gettempdir())
    require_plain_folder(parent)
    database.require_files()
    memory, threads = resources.database_bytes, resources.database_threads
    with (
        _explained(database),
        spill_folder(parent) as scratch,
        ranking.Database(memory, threads, scratch) as db,
    ):
        yield db, scratch


@contextmanager
def _explained(database: Database) -> Iterator[None]:
    try:
        with explained():
            yield
    except OutOfResources as error:
        raise OutOfResources(
            str(error).replace(f" {RESUME}", "").replace("with -o.", "with --temp-dir.")
        ) from error
    except duckdb.InterruptException:
        raise
    except duckdb.Error as error:
        raise database.explain(error) from error
