"""Where a crawl starts: URLs from the command line, from lists and from local sitemaps."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from archive_indexer.crawl.sitemaps import (
    MAX_SITEMAP_BYTES,
    is_xml_sitemap,
    looks_like_sitemap,
    parse_sitemap,
    read_text,
    unpack,
)
from archive_indexer.errors import InputError, UsageError
from archive_scanners.web.urls.normalise import normalise_url

__all__ = ["Seeds", "looks_like_sitemap", "parse_sitemap", "read_seeds"]

_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?:(?:[\w-]+\.)+(?!\d)[\w-]+\.?|\d+(?:\.\d+){3}|localhost|\[[\da-f:.]+\]|[\w-]+(?=:))(?::\d+)?(?=[/?#]|$)",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"[^/]*\.(?:txt|csv|tsv|xml|gz|lst|list|json|html?|urls|seeds)", re.IGNORECASE)
_SITEMAP_NAME = re.compile(r"/[^/?]*sitemap[^/?]*\.(?:xml|txt)(?:\.gz)?(?:\?|$)", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_SECOND_URL = re.compile(r"(?:\s|^[^?]*[,;|])[\"']?https?://", re.IGNORECASE)
_HEADING = re.compile(
    r"(?:(?:seed|start|page)[ _]?)?(?:url|uri|link|address|seed|(?:web)?site|host|domain)s?:?"
)
_PADDING = " \t\xa0\u200b\ufeff\x1a"
_QUOTES = ('""', "''", "<>", "“”", "‘’")
_REMEDY = "Give one http or https URL"


class Seeds(NamedTuple):
    urls: tuple[str, ...]
    #: The URLs of sitemaps that are yet to be fetched.
    sitemaps: tuple[str, ...]


def read_seeds(arguments: Sequence[str], files: Sequence[Path] = ()) -> Seeds:
    """Normalised, distinct and in the order given. An argument is a URL, a host or an existing file."""
    parts = [*map(_read_argument, arguments), *map(_read_file, files)]
    return Seeds(
        tuple(dict.fromkeys(url for part in parts for url in part.urls)),
        tuple(dict.fromkeys(url for part in parts for url in part.sitemaps)),
    )


def _read_argument(argument: str) -> Seeds:
    # A folder named after the host is a likely place for the crawl itself.
    if not _SCHEME.match(argument) and os.path.exists(argument) and not os.path.isdir(argument):
        return _read_file(Path(argument))
    try:
        return _sorted_out([_read_url(argument.strip(_PADDING))])
    except ValueError as error:
        if "://" in argument:
            raise UsageError(f"The seed {error}. {_REMEDY}.") from None
        raise UsageError(f"The seed {error}, and names no file. {_REMEDY}, or a file of them.") from None


def _read_file(path: Path) -> Seeds:
    text = read_text(data := _load(path))
    if is_xml_sitemap(text):
        urls, sitemaps = parse_sitemap(data)
        seeds = Seeds(tuple(urls), tuple(sitemaps))
    elif "\0" in text:
        raise InputError(f"{path}: not text. Save it as plain text, with one URL on each line.")
    else:
        seeds = _sorted_out(list(_read_list(path, text)))
    if not seeds.urls and not seeds.sitemaps:
        raise InputError(f"{path}: holds no URL. {_REMEDY} on each line, or a sitemap.")
    return seeds


def _load(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            data = unpack(file.read(MAX_SITEMAP_BYTES + 1), MAX_SITEMAP_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file of URLs, or a sitemap.") from None
    if len(data) > MAX_SITEMAP_BYTES:
        raise InputError(f"{path}: larger than {MAX_SITEMAP_BYTES >> 20} MiB. Split it into several files.")
    return data


def _read_list(path: Path, text: str) -> Iterator[str]:
    """A URL on each line, or a table whose heading names a column of them."""
    column: tuple[str, int] | None = None
    is_first = True
    for number, written in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = _COMMENT.sub("", written)
        if not line.strip(_PADDING + ',;"'):
            continue
        try:
            if not (is_first and (column := _url_column(line))):
                yield _read_url(_bare(_cell(line, *column) if column else line))
        except (ValueError, csv.Error) as error:
            remedy = f"{_REMEDY} on each line, and start other lines with #."
            raise InputError(f"{path}, line {number}: {error}. {remedy}") from None
        is_first = False


def _url_column(heading: str) -> tuple[str, int] | None:
    separator = max("\t,;|", key=heading.count)
    names = next(csv.reader([heading.lower()], delimiter=separator, skipinitialspace=True))
    places = (place for place, name in enumerate(names) if _HEADING.fullmatch(name.strip(_PADDING)))
    # A column of URLs says more than one of hosts.
    place = min(places, key=lambda place: "url" not in names[place], default=None)
    return None if place is None or "://" in heading else (separator, place)


def _cell(line: str, separator: str, place: int) -> str:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return cells[place] if place < len(cells) else line


def _bare(line: str) -> str:
    text = _BULLET.sub("", line.strip(_PADDING + ",;"))
    return text[1:-1].strip(_PADDING) if text[:1] + text[-1:] in _QUOTES else text


def _read_url(text: str) -> str:
    """A bare host gets https."""
    shown = repr(text if len(text) <= 80 else text[:79] + "…")
    if _SECOND_URL.search(text) or "\t" in text:
        raise ValueError(f"{shown} holds more than a URL")
    is_bare = _BARE_HOST.match(text) and not _FILE_NAME.fullmatch(text) and " " not in text
    full = f"https://{text}" if is_bare else text
    if re.match(r"[^/]*//[^/?#]*@", full):
        raise ValueError("URL has a user name or password, which the crawler never sends")
    if not _SCHEME.match(full) or not (url := normalise_url(full)) or re.match(r"[^/]*//[^/]*[,;*]", url):
        raise ValueError(f"{shown} is not a URL")
    return url


def _sorted_out(urls: list[str]) -> Seeds:
    pages = tuple(url for url in urls if not _SITEMAP_NAME.search(url))
    return Seeds(pages, tuple(filter(_SITEMAP_NAME.search, urls)))
