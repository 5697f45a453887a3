"""Where a crawl starts: URLs from the command line, from lists and from local sitemaps."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from archive_indexer.crawl.seed_lists import read_list, read_url
from archive_indexer.crawl.sitemaps import MAX_SITEMAP_BYTES, is_xml_sitemap, read_locations, read_text
from archive_indexer.errors import InputError, UsageError

_SITEMAP_NAME = re.compile(r"/[^/?]*sitemap[^/?]*\.(?:xml|txt)(?:\.gz)?(?:\?|$)", re.IGNORECASE)
_SITEMAP_END = re.compile(r"</[\w:.-]*(?:urlset|sitemapindex)\s*>", re.IGNORECASE)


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
    if os.path.exists(argument) and not os.path.isdir(argument):
        return _read_file(Path(argument))
    try:
        return _sorted_out([read_url(argument)])
    except ValueError as error:
        if "://" in argument:
            raise UsageError(f"The seed {error}. Give one http or https URL.") from None
        raise UsageError(
            f"The seed {error}, and names no file. Give one http or https URL, or a file of them."
        ) from None


def _read_file(path: Path) -> Seeds:
    text = read_text(_load(path))
    if is_xml_sitemap(text):
        seeds = _read_sitemap(path, text)
    elif "\0" in text:
        raise InputError(f"{path}: not text. Save it as plain text, with one URL on each line.")
    else:
        seeds = _sorted_out(list(read_list(path, text)))
    if not seeds.urls and not seeds.sitemaps:
        raise InputError(f"{path}: holds no URL. Give one http or https URL on each line, or a sitemap.")
    return seeds


def _read_sitemap(path: Path, text: str) -> Seeds:
    """Stricter than with a server's sitemap, since the user can mend this one."""
    if not _SITEMAP_END.search(text):
        raise InputError(f"{path}: the sitemap is empty or cut short. Save it again.")
    locations, is_index = read_locations(text)
    try:
        urls = tuple(map(read_url, locations))
    except ValueError as error:
        raise InputError(f"{path}: {error}. Give a whole http or https URL in each <loc>.") from None
    return Seeds((), urls) if is_index else Seeds(urls, ())


def _load(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_SITEMAP_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_SITEMAP_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip data is damaged or cut short. Fetch the file again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file of URLs, or a sitemap.") from None
    if len(data) > MAX_SITEMAP_BYTES:
        raise InputError(f"{path}: larger than {MAX_SITEMAP_BYTES >> 20} MiB. Split it into several files.")
    return data


def _sorted_out(urls: list[str]) -> Seeds:
    pages = tuple(url for url in urls if not _SITEMAP_NAME.search(url))
    return Seeds(pages, tuple(filter(_SITEMAP_NAME.search, urls)))
