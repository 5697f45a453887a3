"""Writes small MediaWiki dumps, and scans them."""

import io
import itertools
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import duckdb

from archive_indexer import scan
from archive_indexer.cli.app import run
from archive_ranking.database import literal_path

NAMESPACES = {0: "", 1: "Talk", 2: "User", 4: "Wikipedia", 6: "File", 10: "Template", 14: "Category"}
_ids = itertools.count(1_000_000)


def revision(text="", id=1, time="2020-01-01T00:00:00Z", model="wikitext"):
    return (
        f"<revision><id>{id}</id><timestamp>{time}</timestamp>"
        "<contributor><username>Editor</username><id>77</id></contributor>"
        f'<model>{model}</model><text xml:space="preserve">{escape(text)}</text></revision>\n'
    )


def page(title, text="", *, ns=0, id=None, redirect=None, revisions=None, **details):
    target = "" if redirect is None else f"<redirect title={quoteattr(redirect)} />"
    body = "".join(revisions) if revisions else revision(text, **details)
    head = f"<title>{escape(title)}</title><ns>{ns}</ns><id>{id or next(_ids)}</id>"
    return f"<page>{head}{target}\n{body}</page>\n"


def dump(
    *pages, base="https://en.wikipedia.org/wiki/Main_Page", language="en", case="first-letter", names=None
):
    listed = "".join(
        f'<namespace key="{key}" case="{case}">{name}</namespace>'
        for key, name in (names or NAMESPACES).items()
    )
    return (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" '
        f'version="0.11" xml:lang="{language}">\n'
        f"<siteinfo><base>{escape(base)}</base><case>{case}</case>"
        f"<namespaces>{listed}</namespaces></siteinfo>\n"
        f"{''.join(pages)}</mediawiki>\n"
    )


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def scan_text(folder, content, **options):
    return scan(write(folder / "dump.xml", content), output=folder / "index", **options)


@cache
def _database():
    """Starting one takes far longer than a test's query."""
    return duckdb.connect(config={"threads": 1, "enable_external_file_cache": False})


def _tables(index):
    current = Path(getattr(index, "path", index)) / "current"
    return sorted(path for path in current.iterdir() if path.is_dir())


def rows(index, query):
    """Asks plain DuckDB, with each of the index's tables that the query names as a view."""
    with _database().cursor() as connection:
        for table in _tables(index):
            if table.name in query:
                files = [literal_path(file) for file in sorted(table.iterdir())]
                connection.register(table.name, connection.read_parquet(files, hive_partitioning=False))
        return connection.execute(query).fetchall()


def column(index, query):
    return [value for (value,) in rows(index, query)]


def links(index, condition="true"):
    query = "SELECT a.title, b.title FROM links JOIN pages a ON a.doc_id = src JOIN pages b ON b.doc_id = dst"
    return set(rows(index, f"{query} WHERE {condition}"))


def every_row(index):
    return {table.name: rows(index, f"FROM {table.name} ORDER BY ALL") for table in _tables(index)}


def command(*arguments, cwd="."):
    """Runs in this process, which has paid for the imports. `command_process` starts a new one."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        code = run([str(argument) for argument in arguments])
    printed = (stream.detach().getvalue().decode() for stream in (out, err))
    return subprocess.CompletedProcess(arguments, code, *printed)


def command_process(*arguments, **options):
    line = [sys.executable, "-m", "archive_indexer", *map(str, arguments)]
    if "preexec_fn" in options:
        # Under a limit on file size, Python would keep bytecode that the limit cut.
        options["env"] = {**options.get("env", os.environ), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)
