"""Reads URLs as people type them, and lists of them as editors and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from archive_indexer.errors import InputError
from archive_scanners.web.urls.normalise import normalise_url

_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?:(?:[\w-]+\.)+(?!\d)[\w-]+\.?|\d+(?:\.\d+){3}|localhost|\[[\da-f:.]+\]|[\w-]+(?=:))"
    r"(?::\d+)?(?=[/?#]|$)",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"[^/]*\.(?:txt|csv|tsv|xml|gz|lst|list|json|html?|urls|seeds)", re.IGNORECASE)
_SECOND_URL = re.compile(r"\s|^[^?]*[,;|][\"']?https?://", re.IGNORECASE)
_CREDENTIALS = re.compile(r"[^/]*//[^/?#]*@")
_ODD_HOST = re.compile(r"[^/]*//[^/]*[^\w.:\[\]/-]")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_COMMENT = re.compile(r"\s#.*")
_HEADING = re.compile(r"(?:\w+[ _])?(?:url|uri|link|address|seed|(?:web)?site|host|domain)s?:?")
_PADDING = " \t\xa0\u200b\ufeff\x1a"
_QUOTES = ('""', "''", "<>", "“”", "‘’")
_REMEDY = "Give one URL on each line, or a table with a column headed url, and start other lines with #."


class _Column(NamedTuple):
    separator: str
    place: int
    width: int


def read_url(typed: str) -> str:
    """The normal form, with https for a bare host. A ValueError says why there is none."""
    text = typed.strip().strip(_PADDING)
    if _CREDENTIALS.match(text):
        raise ValueError("URL has a user name or password, which the crawler never sends")
    shown = repr(text if len(text) <= 80 else text[:79] + "…")
    full = f"https://{text}" if _BARE_HOST.match(text) and not _FILE_NAME.fullmatch(text) else text
    if _SCHEME.match(full) and _SECOND_URL.search(text):
        raise ValueError(f"{shown} holds more than a URL (a space in one is written %20)")
    if not _SCHEME.match(full) or not (url := normalise_url(full)) or _ODD_HOST.match(url):
        raise ValueError(f"{shown} is not a URL")
    return url


def read_list(path: Path, text: str) -> Iterator[str]:
    column: _Column | None = None
    is_first, is_csv = True, path.suffix.lower() == ".csv"
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        content = line.strip(_PADDING + ',;"')
        try:
            if is_first and (column := _url_column(line)):
                is_first = False
            elif content and content != "sep=" and not _is_comment(line, column):
                is_first = False
                yield read_url(_cell(line, column) if column and column.width > 1 else _bare(line, is_csv))
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}, line {number}: {error}. {_REMEDY}") from None


def _is_comment(line: str, column: _Column | None) -> bool:
    """In a table, a row may start with a cell such as `#1`."""
    return line.lstrip(_PADDING + '"').startswith("# " if column and column.place else "#")


def _url_column(heading: str) -> _Column | None:
    if "://" in heading or heading.lstrip().startswith("# "):
        return None
    separator = max("\t,;|", key=heading.count)
    names = [name.strip(_PADDING) for name in _cells(heading.lower(), separator)]
    places = [place for place, name in enumerate(names) if _HEADING.fullmatch(name)]
    # A column of URLs says more than one of hosts.
    places.sort(key=lambda place: "url" not in names[place])
    return _Column(separator, places[0], len(names)) if places else None


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _cell(line: str, column: _Column) -> str:
    cells = _cells(line, column.separator)
    if len(cells) <= column.place or any(cells[column.width :]):
        raise ValueError(f"the heading has {column.width} cells, and this row {len(cells)}")
    return cells[column.place]


def _bare(line: str, is_csv: bool) -> str:
    text = _BULLET.sub("", _COMMENT.sub("", line).strip(_PADDING + ",;"))
    if text[:1] + text[-1:] in _QUOTES and text[-1] not in text[1:-1]:
        return text[1:-1]
    if is_csv and re.search("[,;]", text):
        raise ValueError("several cells, and no heading says which is the URL")
    return text
