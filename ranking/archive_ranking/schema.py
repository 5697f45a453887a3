"""The published tables: their columns, their DuckDB types and their files."""

import json
from collections.abc import Sequence
from pathlib import Path

from archive_ranking.database import Database

TABLES: dict[str, dict[str, str]] = {
    "pages": {
        "rank": "BIGINT",
        "doc_id": "BIGINT",
        "key": "VARCHAR",
        "url": "VARCHAR",
        "host": "VARCHAR",
        "title": "VARCHAR",
        "source": "VARCHAR",
        "kind": "VARCHAR",
        "language": "VARCHAR",
        "page_id": "BIGINT",
        "revision_id": "BIGINT",
        "namespace": "INTEGER",
        "timestamp": "TIMESTAMP",
        "length": "BIGINT",
        "content_digest": "VARCHAR",
        "views": "BIGINT",
        "popularity": "DOUBLE",
        "rank_offset": "BIGINT",
        "doc_rank": "DOUBLE",
        "pagerank": "DOUBLE",
        "inlinks": "BIGINT",
        "outlinks": "BIGINT",
        "slash_depth": "INTEGER",
        "is_wiki": "BOOLEAN",
        "score": "DOUBLE",
        "captures": "BIGINT",
        "first_seen": "TIMESTAMP",
        "gone_at": "TIMESTAMP",
        "mime": "VARCHAR",
        "warc_filename": "VARCHAR",
        "warc_record_offset": "BIGINT",
        "duplicate_of": "BIGINT",
        "wikidata_id": "VARCHAR",
    },
    "links": {"src": "BIGINT", "dst": "BIGINT", "via_template": "BOOLEAN"},
    "redirects": {"url": "VARCHAR", "title": "VARCHAR", "doc_id": "BIGINT"},
    "categories": {"doc_id": "BIGINT", "category": "VARCHAR"},
    "texts": {"doc_id": "BIGINT", "summary": "VARCHAR", "text": "VARCHAR", "anchors": "VARCHAR"},
    "infoboxes": {
        "doc_id": "BIGINT",
        "template": "VARCHAR",
        "position": "INTEGER",
        "field": "VARCHAR",
        "value": "VARCHAR",
    },
    "external_links": {"doc_id": "BIGINT", "url": "VARCHAR", "in_reference": "BOOLEAN"},
    "category_parents": {"host": "VARCHAR", "category": "VARCHAR", "parent": "VARCHAR"},
    "captures": {
        "url": "VARCHAR",
        "timestamp": "TIMESTAMP",
        "status": "INTEGER",
        "content_digest": "VARCHAR",
        "warc_filename": "VARCHAR",
        "warc_record_offset": "BIGINT",
    },
    "hosts": {"host": "VARCHAR", "domain": "VARCHAR", "pages": "BIGINT", "pagerank": "DOUBLE"},
    "host_links": {"src_host": "VARCHAR", "dst_host": "VARCHAR", "links": "BIGINT"},
    "problems": {"file": "VARCHAR", "position": "BIGINT", "reason": "VARCHAR"},
}

#: The manifest counts the rows of these under their names, unless the index is older than they are.
COUNTED_TABLES = ("infoboxes", "external_links", "category_parents")

#: doc_id, digest: what `diff` compares to find the pages whose templates changed their text. An index has
#: this table only if its scan ran templates and extracted text.
TEXT_DIGESTS = "text_digests"

#: The columns that a table gained after its first release, which an older index lacks.
ADDED_COLUMNS: dict[str, set[str]] = {"pages": {"duplicate_of", "wikidata_id"}, "texts": {"anchors"}}


#: A file, a byte offset in it or None for all of it, and a reason.
Problem = tuple[str, int | None, str]


def new_part(out: Path, table: str, number: int = 0, parts: int = 1) -> Path:
    """Where to write file `number` of a table's `parts`. The names sort in the order of the numbers."""
    (out / table).mkdir(exist_ok=True)
    digits = max(5, len(str(parts - 1)))
    return out / table / f"part-{number:0{digits}}.parquet"


def table_files(out: Path, table: str) -> list[Path]:
    return sorted((out / table).glob("*.parquet"))


def write_empty(db: Database, table: str, out: Path) -> None:
    """Write `out/<table>/` with its columns and no rows, so that queries on it still work."""
    columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in TABLES[table].items())
    db.execute(
        f"COPY (SELECT {columns} LIMIT 0) TO $path (FORMAT parquet, COMPRESSION zstd)",
        path=new_part(out, table),
    )


def write_problems(db: Database, problems: Sequence[Problem], out: Path) -> None:
    db.execute(
        """COPY (
            SELECT problem[1] AS file, problem[2]::BIGINT AS position, problem[3] AS reason
            FROM (SELECT unnest(from_json($rows, '[["VARCHAR"]]')) AS problem)
            ORDER BY ALL
        ) TO $path (FORMAT parquet, COMPRESSION zstd)""",
        rows=json.dumps(problems),
        path=new_part(out, "problems"),
    )
