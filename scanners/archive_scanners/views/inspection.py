"""A quick look at a views file, so that a wrong one is refused before any archive is scanned."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from archive_scanners.errors import BadInput, Unrecognised
from archive_scanners.io import detect, read_head
from archive_scanners.io.text import chosen_encoding, code_pages_for, find_encoding
from archive_scanners.mediawiki.other_downloads import other_download
from archive_scanners.mediawiki.site import Site
from archive_scanners.views.cells import period_in_name
from archive_scanners.views.description import (
    CLICKSTREAM,
    COMPLETE,
    EZ,
    HOURLY,
    JSON,
    PARQUET,
    TABLE,
    TableOptions,
    ViewsFile,
)
from archive_scanners.views.logs.head import inspect_log, is_access_log, refuse_other_log
from archive_scanners.views.projects import Wikis
from archive_scanners.views.tables.analytics import is_google_export, period_in_comments
from archive_scanners.views.tables.columns import needed_roles
from archive_scanners.views.tables.head import FORMATS_REMEDY, describe_rows, read_table_head
from archive_scanners.views.tables.json_records import is_json, read_records
from archive_scanners.views.tables.sample import Sample

HEAD_BYTES = 256 << 10
SAMPLE_ROWS = 2000
MAX_FIELDS = 200

_WORKBOOK = re.compile(rb"xl/(workbook|worksheets|_rels)|opendocument\.spreadsheet")
_CODE = r'(?:[a-z][a-z0-9-]*(?:\.[a-z]+){0,3}|"")'
_LINES = {
    CLICKSTREAM: r"[^\t]+\t[^\t]+\t(?:link|external|other)\t\d+",
    COMPLETE: r"(?:[a-z0-9.-]*wik[a-z]+|\S+\.\S+) [^ \t]+ (?:(?:\d+|null) )?(?:[a-z-]+ )?\d+ (?:[A-_]\d+)+",
    HOURLY: rf"{_CODE} [^ \t]* \d+ \d+",
    EZ: r"(?:[a-z]{2,3}|[a-z-]+(?:\.[a-z]+){1,2}) [^ \t]+ \d+(?: [A-_*?][A-_\d,*?]*)?",
}


def inspect_views(
    path: Path,
    sites: Sequence[Site],
    options: TableOptions,
    by_day: bool = False,
    web: bool = False,
    has_items: bool = False,
) -> ViewsFile:
    """Raises Unrecognised for a file that holds no views of these wikis, and BadInput for a faulty one.

    With `by_day`, a date column that cannot be read is a fault too. `web` says that the index has
    web archives too, and `has_items` that it has Wikidata ids.
    """
    wikis = Wikis(sites, options.wiki, options.host, web, has_items)
    wikis.check_choice(path)
    if options.decimal not in (None, ".", ","):
        raise BadInput(path, f"{options.decimal!r} is no decimal mark", "Give --freq-decimal '.' or ','.")
    if detect(path) in ("plain", "zip"):
        _refuse_workbook(path)
    head = read_head(path, HEAD_BYTES)
    try:
        file = _inspect(path, head, wikis, options, by_day)
    except BadInput as error:
        if other := other_download(head):
            cause = f"it is {other.name}, not a table of page views"
            raise type(error)(path, cause, FORMATS_REMEDY) from None
        raise
    return replace(file, wiki=wikis.chosen, host=wikis.host, web=web)


def _inspect(path: Path, head: bytes, wikis: Wikis, options: TableOptions, by_day: bool) -> ViewsFile:
    if head.startswith(b"PAR1") and b"\0" in head:
        return _inspect_parquet(path, wikis, options, by_day)
    code_pages = code_pages_for(site.language_code for site in wikis.sites)
    encoding = find_encoding(head, code_pages)
    if options.encoding:
        encoding = chosen_encoding(path, options.encoding, encoding)
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    whole = len(head) < HEAD_BYTES
    lines = _lines(text, whole)
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    # Programs write these in UTF-8, around whatever bytes visitors sent. Splits are cut at line feeds.
    is_utf8 = encoding in ("utf-8", "utf-8-sig") or not (is_wide or options.encoding)
    written, splittable = "utf-8" if is_utf8 else encoding, is_utf8 and "\n" in text
    if is_access_log(lines):
        log = inspect_log(path, lines, whole and len(lines) < SAMPLE_ROWS, wikis)
        return replace(log, splittable=splittable, encoding=written)
    refuse_other_log(path, lines)
    _check_is_text(path, text)
    if not is_json(text) and (kind := _wikimedia_format(path, lines)):
        return replace(_inspect_wikimedia(path, kind, wikis), splittable=splittable, encoding=written)
    # The head may end within its first character beyond ASCII.
    known = encoding if whole or is_wide or options.encoding or not head[:-3].isascii() else None
    if is_json(text):
        file = _inspect_json(path, wikis, options, by_day, known, code_pages)
    else:
        file = _inspect_table(path, lines, whole, wikis, options, by_day)
    return replace(file, encoding=known, code_pages=code_pages)


def _inspect_table(
    path: Path, lines: list[str], whole: bool, wikis: Wikis, options: TableOptions, by_day: bool
) -> ViewsFile:
    table = read_table_head(path, lines, options.columns)
    several = is_google_export(lines)
    stated = period_in_comments("\n".join(lines)) if several else None
    whole = whole and len(lines) < SAMPLE_ROWS
    file = describe_rows(TABLE, table.sample, wikis, options, by_day, whole, table.preamble, stated)
    assert file.layout
    layout = replace(
        file.layout, dialect=table.dialect, header_line=table.header_line, several_tables=several
    )
    return replace(file, layout=layout)


def _lines(text: str, whole: bool) -> list[str]:
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=SAMPLE_ROWS)
    return lines if len(lines) == 1 or (whole and len(lines) <= SAMPLE_ROWS) else lines[:-1]


def _refuse_workbook(path: Path) -> None:
    with path.open("rb") as file:
        stored = file.read(HEAD_BYTES)
    if stored.startswith(b"\xd0\xcf\x11\xe0") or (stored.startswith(b"PK") and _WORKBOOK.search(stored)):
        raise BadInput(path, "it is a spreadsheet workbook", "Save its sheet as CSV UTF-8, and give that.")


def _check_is_text(path: Path, text: str) -> None:
    if not text.strip():
        # Spark and its kin leave empty markers such as _SUCCESS beside their output.
        kind = Unrecognised if path.name.startswith(("_", ".")) else BadInput
        raise kind(path, "it is empty", "Fetch or export it again.")
    if re.match(r"\s*<[?!a-zA-Z](?!.*[\t;,]\d+\r?\n)", text):
        raise Unrecognised(path, "it is HTML or XML, not a table of page views", FORMATS_REMEDY)
    if re.search(r'"(views|nb_hits)"\s*:\s*\d', text[:4096]) and not is_json(text):
        raise Unrecognised(path, "it has other text before its JSON", "Remove that text.")
    if len(re.findall("[\0-\x08\x0e-\x1a]", text[:4096])) > 1 + len(text[:4096]) / 50:
        raise Unrecognised(path, "it is neither text nor Parquet", FORMATS_REMEDY)


def _wikimedia_format(path: Path, lines: list[str]) -> str | None:
    rows = [line for line in lines if line and not line.startswith("#")][:200]
    # The raw counts open with whatever visitors typed for a language, such as "AR" and "De".
    flags = re.IGNORECASE if path.name.startswith("pagecounts-") else 0
    for kind, pattern in _LINES.items():
        fitting = [row for row in rows if re.fullmatch(pattern + " *", row, flags)]
        if kind == COMPLETE and all(len(row.split()) < 5 for row in fitting):
            continue
        if fitting and len(fitting) >= len(rows) / 2:
            return kind
    return None


def _inspect_wikimedia(path: Path, kind: str, wikis: Wikis) -> ViewsFile:
    first, last = period_in_name(path.name) or (None, None)
    file = ViewsFile(kind, (), first_day=first, last_day=last)
    if kind == CLICKSTREAM:
        site = wikis.for_bare_titles(path)
        return replace(file, sites=(site.id,), default_site=site.id, dated=bool(file.only_day))
    if not wikis.projects:
        cause = f"it counts the views of Wikimedia's wikis, but the index holds {wikis}"
        remedy = "If that is a copy of one of them, say which, as in --freq-wiki en.wikipedia."
        raise BadInput(
            path, cause, remedy if wikis.sites else "Add that wiki's dump, or give a table of URLs."
        )
    monthly = kind != HOURLY and first and last and first.day == 1 and first == last.replace(day=1)
    sites = tuple(sorted(site.id for site in wikis.projects.values()))
    return replace(file, sites=sites, dated=bool(file.only_day or monthly))


def _inspect_json(
    path: Path,
    wikis: Wikis,
    options: TableOptions,
    by_day: bool,
    encoding: str | None,
    code_pages: Sequence[str],
) -> ViewsFile:
    records = list(islice(read_records(path, encoding, code_pages), 10 * SAMPLE_ROWS))
    names = tuple(dict.fromkeys(name for record in records for name in islice(record, MAX_FIELDS)))[
        :MAX_FIELDS
    ]
    rows = [[record.get(name, "") for name in names] for record in records]
    if not rows or not (options.columns or needed_roles(names) == 2):
        remedy = (
            "Give an answer of the REST API, of Topviews or of Matomo, or name fields with --freq-columns."
        )
        raise Unrecognised(path, "its JSON has no records with a title and views", remedy)
    return describe_rows(
        JSON, Sample(path, names, rows), wikis, options, by_day, len(rows) < 10 * SAMPLE_ROWS
    )


def _inspect_parquet(path: Path, wikis: Wikis, options: TableOptions, by_day: bool) -> ViewsFile:
    from archive_scanners.views.tables.parquet_file import first_rows

    names, rows, whole = first_rows(path, SAMPLE_ROWS)
    if not rows:
        raise BadInput(path, "it has no rows", "Fetch or export it again.")
    return describe_rows(PARQUET, Sample(path, tuple(names), rows), wikis, options, by_day, whole)
