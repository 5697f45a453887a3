"""What a generation is, from its manifest alone."""

from dataclasses import asdict, dataclass

from archive_indexer.reading.database import Database
from archive_indexer.store.manifest import Manifest


@dataclass(frozen=True, kw_only=True)
class IndexInfo(Manifest):
    """The manifest's keys, with the generation's folder and the bytes that each table takes."""

    path: str
    table_bytes: dict[str, int]


def describe_index(database: Database) -> IndexInfo:
    manifest = database.manifest
    sizes = {
        table: sum(manifest.files[name]["size"] for name in names) for table, names in manifest.tables.items()
    }
    return IndexInfo(**asdict(manifest), path=str(database.folder), table_bytes=sizes)
