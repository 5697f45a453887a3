"""List the candidates that became pages, for the writers of tables with a row per page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database
from archive_ranking.resolve import COPIES, DOCS, expose_resolved

#: doc_id, source_doc: the pages in order, each with the candidate that holds its text.
SURVIVORS = "survivors.parquet"


@dataclass(frozen=True)
class Survivors:
    #: Per range: a checksum of its rows, or None if it has none.
    checksums: list[str | None]


def list_survivors(db: Database, resolved: Path, ends: Sequence[int], out: Path) -> Survivors:
    """`ends` are the ascending bounds, exclusive, of consecutive ranges of doc ids."""
    with db.step():
        expose_resolved(db, resolved, DOCS, COPIES)
        found = dict(db.run("survivors", ends=list(ends), path=out / SURVIVORS))
    # Of ranges with the same end, all but the first are empty.
    return Survivors([found.pop(end, None) for end in ends])
