"""Write the table `external_links`: the addresses that wiki pages link to and cite."""

from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.resolve import DOCS, expose_resolved
from archive_ranking.schema import new_part
from archive_ranking.splits import Scanned, Split, expose_wiki_tables, in_parts

SQL = Script(__file__)

#: A file holds the links of consecutive splits, and ends with the one that brings their size to this.
PART_BYTES = 8 << 20


def write_external_links(db: Database, scanned: Scanned, resolved: Path, out: Path) -> None:
    """Doc ids ascend from split to split, so each file is sorted alone."""
    parts = in_parts(scanned["external_links"], _link_bytes, PART_BYTES)
    ends = [*(part[0].first_doc for part in parts[1:]), 2**62]
    with db.step():
        expose_resolved(db, resolved, DOCS)
        db.execute(SQL["pages"])
        for number, (part, end) in enumerate(zip(parts, ends, strict=True)):
            expose_wiki_tables(db, {"external_links": part}, "external_links")
            path = new_part(out, "external_links", number, len(parts))
            db.execute(SQL["write"], first=part[0].first_doc, end=end, path=path)


def _link_bytes(split: Split) -> int:
    return (split.folder / "external_links.parquet").stat().st_size
