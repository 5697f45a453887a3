"""Small published indexes, made without a scan, and the program run on them."""

import hashlib
import math
import os
import subprocess
import sys
from dataclasses import asdict
from urllib.parse import quote

import duckdb

from archive_indexer.store.manifest import Manifest
from archive_indexer.store.writer import TableFile, open_writer
from archive_ranking.profile import Term
from archive_ranking.schema import TABLES

EN, DE = "https://en.wikipedia.org/wiki/", "https://de.wikipedia.org/wiki/"
HOSTILE = "[bold]Red[/bold] \x1b[31m\x07\x9b\u202eevil\nline"
WIDE = "日本の鳥類の一覧" * 8
TITLES = [
    *("Main Page", "Barn owl", "Red kite", "Red Kite", "AC/DC", "100%25 bird", "Who's there?", "Ērglis"),
    *("1066", "ΟΔΟΣ", WIDE, HOSTILE),
]
PROFILE = [Term("doc_rank", 1.0, "doc_rank"), Term("linked", 0.5, "inlinks / N")]
PROGRAM = [sys.executable, "-m", "archive_indexer"]


def table_file(table, path):
    return TableFile(table, path, hashlib.sha256(path.read_bytes()).hexdigest())


def publish_bytes(writer, content):
    """A generation of two shards. They are not Parquet, which the store does not mind."""
    paths = [writer.scratch / f"part-{number}.parquet" for number in range(2)]
    for path in paths:
        path.unlink(missing_ok=True)
        path.write_text(f"{content} {path.name}")
    return writer.publish(Manifest(fingerprint=content), [table_file("pages", path) for path in paths])


def wiki_url(title, base=EN):
    return base + quote(title.replace(" ", "_"), safe="/:")


def page_rows(titles):
    named = [(title, wiki_url(title)) for title in titles]
    named += [("Barn owl", wiki_url("Barn owl", DE)), (None, "https://xn--bcher-kva.example/caf%C3%A9/?q=1")]
    for offset, (title, url) in enumerate(named):
        host, doc_rank, inlinks = url.split("/")[2], 10 - math.log10(offset + 1), 2 * (offset == 1)
        yield {
            "rank": offset + 1,
            "doc_id": 100 + offset,
            "key": f"{host}:{offset + 1}",
            "url": url,
            "host": host,
            "title": title,
            "kind": "article" if offset else "main",
            "page_id": offset + 1,
            "timestamp": "2020-01-02 03:04:05",
            "views": 5000 // (offset + 1) if title else None,
            "doc_rank": doc_rank,
            "inlinks": inlinks,
            "score": doc_rank + 0.5 * inlinks / len(named),
        }


def build_index(path, titles=TITLES):
    pages = list(page_rows(titles))
    aliases = [("Tyto alba", 101), ("Glede", 102)]
    parts = [
        ("pages", pages[:3]),
        ("pages", pages[3:]),
        ("links", [{"src": 102, "dst": 101}, {"src": 100, "dst": 101}]),
        ("redirects", [{"url": wiki_url(name), "title": name, "doc_id": doc} for name, doc in aliases]),
        ("categories", [{"doc_id": doc, "category": "Birds of prey"} for doc in (101, 102)]),
    ]
    with open_writer(path) as writer, duckdb.connect() as connection:
        files = [
            _write(connection, table, rows, writer.scratch / f"part-{number}.parquet")
            for number, (table, rows) in enumerate(parts)
        ]
        published = writer.publish(_manifest(len(pages)), files)
        writer.prune(1)
    return published


def _write(connection, table, rows, path):
    given = {name: f'r."{name}"' for name in rows[0]}
    columns = ", ".join(
        f'{given.get(name, "NULL")}::{kind} AS "{name}"' for name, kind in TABLES[table].items()
    )
    query = f"COPY (SELECT {columns} FROM (SELECT unnest($rows) AS r)) TO $path"
    connection.execute(query, {"rows": rows, "path": str(path)})
    return table_file(table, path)


def _manifest(pages):
    return Manifest(
        inputs=[{"path": f"dumps/{HOSTILE}\udcff.xml", "role": "archive", "format": "xml", "size": 12345}],
        sites=[{"base_url": base, "namespaces": [{"id": 14, "name": "Kategorie"}]} for base in (EN, DE)],
        settings={"profile": [asdict(term) for term in PROFILE], "text": False, "namespaces": [0]},
        counts={"pages": pages, "links": 2},
        skipped={"other namespace": 1200},
        views={
            "rows": 20,
            "matched_rows": 10,
            "views": 100_000,
            "matched_views": 99_999,
            "days": 2,
            "first_day": "2020-01-01",
            "last_day": "2020-01-02",
            "largest_unmatched": [{"name": HOSTILE, "views": 1}],
        },
        notes={"missing_templates": [{"name": HOSTILE, "uses": 3}]},
        warnings=[HOSTILE],
        timings={"scan": 61.0},
    )


def run_program(*arguments, **environment):
    return subprocess.run(
        [*PROGRAM, *map(str, arguments)], capture_output=True, env=os.environ | environment, timeout=120
    )
