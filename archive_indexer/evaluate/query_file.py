"""Reads queries with their right URLs, as an editor or a spreadsheet saved them."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from archive_indexer.errors import InputError
from archive_scanners.errors import BadInput
from archive_scanners.io.tables import (
    SURE,
    Dialect,
    Header,
    Record,
    find_dialect,
    find_headed_table,
    list_rows,
    matching,
    records,
    unquoted,
)
from archive_scanners.io.text import code_pages_for, read_text
from archive_scanners.mediawiki.site import Site

MAX_BYTES = 32 << 20
_HEAD_ROWS = 50
_FORM = "Give a TSV or CSV file with the columns query and url."
_QUERY_HEADING = re.compile(r"(search )?(query|queries|q|terms?|keywords?|question)( text)?|search")
_URL_HEADING = re.compile(r"(\w+ )?(url|link|address|answer|page)s?( ?\d+)?|expected|target")
_GRADE_HEADING = re.compile(r"relevance|relevant|rel|grade|label|rating")
_ID_HEADING = re.compile(r"(q|query|question|topic)[ -]?id")
_GRADE = re.compile(r"[-+]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[-+]?\d\d?)?")
_GRADE_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_URL = re.compile(r"https?://\S", re.IGNORECASE)
_BETWEEN_URLS = re.compile(r"(?:[,;|]?\s+|[;|])(?=https?://)", re.IGNORECASE)


class Answer(NamedTuple):
    line: int
    query: str
    url: str
    grade: float


class QueryFile(NamedTuple):
    #: Those with a grade above zero.
    answers: list[Answer]
    #: Each query's id in a TREC run. It follows from the file alone, so that runs of two indexes compare.
    ids: dict[str, str]
    warnings: list[str]


class _Row(NamedTuple):
    line: int
    query: str
    urls: list[str]
    #: As they are written. None if the file has no such column.
    grade: str | None
    id: str | None


class _Layout(NamedTuple):
    header: Header
    query: int
    urls: list[int]
    grade: int | None = None
    id: int | None = None


def read_queries(path: Path, sites: Sequence[Site]) -> QueryFile:
    code_pages = code_pages_for(site.language_code for site in sites)
    rows = []
    try:
        lines = read_text(path, code_pages, MAX_BYTES, _FORM, "Give a sample of the queries.").split("\n")
        head = _head(lines)
        if layout := _headed_layout(head) or _bare_layout(head):
            for line, cells in list_rows(path, lines, layout.header):
                row = line, _without_added_quotes(cells) if layout.header.delimiter == "\t" else cells
                rows += _rows(path, row, layout)
    except BadInput as error:
        raise InputError(str(error)) from None
    warnings: list[str] = []
    answers = [
        Answer(row.line, row.query, url, grade)
        for row, grade in zip(rows, _grades(path, rows, warnings), strict=True)
        for url in row.urls
        if grade > 0
    ]
    if not answers:
        raise InputError(f"{path}: it has no row with a query and a URL. {_FORM}")
    return QueryFile(answers, _ids(path, rows, warnings), warnings)


def _head(lines: list[str]) -> list[str]:
    """The lines that hold the first rows, however many empty ones lie among them."""
    used = (number for number, line in enumerate(lines, 1) if line.strip(" \t,;|"))
    return lines[: next(islice(used, _HEAD_ROWS - 1, None), len(lines))]


def _headed(names: list[str], heading: re.Pattern[str]) -> list[int]:
    return matching(names, [heading], lambda name: name.lower().replace("_", " ").lstrip("# "))


def _heading_score(delimiter: str, cells: list[str]) -> int:
    return SURE if _headed(cells, _QUERY_HEADING) and _headed(cells, _URL_HEADING) else 0


def _headed_layout(head: list[str]) -> _Layout | None:
    if not (header := find_headed_table(head, _heading_score, lambda cells: bool(_url_cells(cells)))):
        return None
    headings = _QUERY_HEADING, _URL_HEADING, _GRADE_HEADING, _ID_HEADING
    query, urls, grades, ids = (_headed(header.names, heading) for heading in headings)
    urls = [at for at in urls if "url" in header.names[at].lower()] or urls
    return _Layout(header, query[0], urls, next(iter(grades), None), next(iter(ids), None))


def _bare_layout(head: list[str]) -> _Layout | None:
    """Without known headings, only a row of one text beside URLs is beyond doubt."""
    dialect = find_dialect(head, lambda cells: bool(_url_cells(cells)) and len(_text_cells(cells)) == 1)
    # Quotes are looked through even between tabs, where they may be around every cell.
    for line, cells in records(head, Dialect(dialect.delimiter)):
        if urls := _url_cells(cells):
            texts = _text_cells(cells)
            return (
                _Layout(Header(dialect.delimiter, line - 1, []), texts[0], urls) if len(texts) == 1 else None
            )
    return None


def _url_cells(cells: list[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if _URL.match(cell.strip())]


def _text_cells(cells: list[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.strip() and not _URL.match(cell.strip())]


def _rows(path: Path, row: Record, layout: _Layout) -> list[_Row]:
    line, cells = row
    is_comment = cells[0].startswith("#") and not any(cells[1:])
    if is_comment or cells == layout.header.names:
        return []
    named = dict(enumerate(cells))
    query, width = (
        named.get(layout.query),
        max(len(layout.header.names), layout.query + 1, layout.urls[-1] + 1),
    )
    further = list(filter(None, cells[width:]))
    urls = [*filter(None, map(named.get, layout.urls)), *further]
    if not query or not urls:
        raise InputError(
            f"{path}, line {line}: it has no {'URL' if query else 'query'}. Add one or remove it."
        )
    if further and not all(map(_URL.match, urls)):
        raise InputError(
            f"{path}, line {line}: it has more cells than the other rows. "
            "Put quotation marks around a cell that holds the delimiter."
        )
    grade, query_id = (None if at is None else named.get(at, "") for at in (layout.grade, layout.id))
    # A spreadsheet may give whole numbers decimals.
    query_id = query_id and re.sub(r"^(\d+)[.,]0+$", r"\1", query_id)
    urls = [url for cell in urls for url in _BETWEEN_URLS.split(cell)]
    return [_Row(line, " ".join(query.split()), urls, grade, query_id)]


def _grades(path: Path, rows: list[_Row], warnings: list[str]) -> list[float]:
    grades = [1.0 if row.grade is None else _grade(row.grade) for row in rows]
    if unread := [row for row, grade in zip(rows, grades, strict=True) if grade is None]:
        warnings.append(
            f"{path}: {len(unread):,} of its grades cannot be read, such as {(unread[0].grade or '')[:50]!r} "
            f"on line {unread[0].line}. Each counts as 1. Write grades as 0, 1, 2 and so on."
        )
    return [1.0 if grade is None else grade for grade in grades]


def _grade(cell: str) -> float | None:
    """Grades are small, so a point or a comma is a decimal mark."""
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
    return float(text.replace(",", ".")) if _GRADE.fullmatch(text) else _GRADE_WORDS.get(text)


def _ids(path: Path, rows: list[_Row], warnings: list[str]) -> dict[str, str]:
    """The file's own if they can serve, or else numbers from 1 in order of first appearance."""
    firsts: dict[str, _Row] = {}
    for row in rows:
        firsts.setdefault(row.query, row)
    if rows[0].id is not None:
        queries: dict[str, str] = {}
        for row in firsts.values():
            if not row.id or row.id in queries or len(row.id.split()) > 1:
                warnings.append(
                    f"{path}, line {row.line}: the query's id is empty, holds a space or is another query's, "
                    "so all queries are numbered from 1 instead."
                )
                break
            queries[row.id] = row.query
        else:
            return {query: query_id for query_id, query in queries.items()}
    return {query: str(number) for number, query in enumerate(firsts, 1)}


def _without_added_quotes(cells: list[str]) -> list[str]:
    """Between tabs, quotation marks make a phrase, unless they are those that a spreadsheet would add."""
    inner = [unquoted(cell) for cell in cells]
    quotes_all = any(text and re.match("(?i)https?://[^,]*$|url$", text) for text in inner)
    return [
        text if text is not None and (quotes_all or re.search('[",;]', text)) else cell
        for cell, text in zip(cells, inner, strict=True)
    ]
