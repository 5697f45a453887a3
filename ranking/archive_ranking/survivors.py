"""List the candidates that became pages, for the writers of tables with a row per page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database
from archive_ranking.resolve import DOCS

#: doc_id, ascending.
SURVIVORS = "survivors.parquet"


@dataclass(frozen=True)
class Survivors:
    #: Per range: a checksum of its doc ids, or None if it has none.
    checksums: list[str | None]


def list_survivors(db: Database, resolved: Path, ends: Sequence[int], out: Path) -> Survivors:
    """`ends` are the ascending bounds, exclusive, of consecutive ranges of doc ids."""
    with db.step():
        db.expose("docs", [resolved / DOCS])
        found = dict(db.run("survivors", ends=list(ends), path=out / SURVIVORS))
    # Of ranges with the same end, all but the first are empty.
    return Survivors([found.pop(end, None) for end in ends])
