"""Turns the arguments of --site into listed folders."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from archive_indexer.errors import InputError, UsageError
from archive_indexer.path_names import PathName
from archive_indexer.store.layout import LOCK, is_unicode
from archive_scanners.io.folders import Listing, list_folder

#: "URL=FOLDER", several of those, or folders by their URL.
Sites = str | Iterable[str | tuple[str, PathName]] | Mapping[str, PathName]

_EXAMPLE = "https://docs.example.org/=build/html"


@dataclass(frozen=True)
class FoundSite:
    #: Normalised, and with a final slash.
    url: str
    folder: Path
    listing: Listing

    @property
    def size(self) -> int:
        return sum(member.size for member in self.listing.members)


def find_sites(sites: Sites | None, index: PathName) -> list[FoundSite]:
    given = [sites] if isinstance(sites, str | os.PathLike) else sites or ()
    pairs = given.items() if isinstance(given, Mapping) else map(_pair, given)
    named = dict.fromkeys((_site_url(url), _site_folder(url, folder)) for url, folder in pairs)
    listings = {folder: _listed(folder, index) for folder in {folder for _, folder in named}}
    return [FoundSite(url, folder, listings[folder]) for url, folder in named]


def _pair(argument: str | tuple[str, PathName]) -> tuple[str, PathName]:
    if isinstance(argument, tuple | list):
        return argument
    url, equals, folder = str(argument).partition("=")
    if not equals:
        raise UsageError(f"--site takes URL=FOLDER, such as {_EXAMPLE}, not {str(argument)!r}.")
    return url, folder


def _site_url(text: str) -> str:
    from archive_scanners.web.urls.normalise import normalise_url

    url = normalise_url(text.strip()) if is_unicode(text) else None
    if url is None or "?" in text or "#" in text:
        raise UsageError(
            f"--site: {text!r} is not the address of a site. Give an http(s) URL without a query or "
            f"fragment, then = and the folder, such as {_EXAMPLE}."
        )
    return url.removesuffix("/index.html").removesuffix("/") + "/"


def _site_folder(url: str, name: PathName) -> Path:
    if not os.fspath(name):
        raise UsageError(f"--site: {url!r} has no folder. Give both, such as {_EXAMPLE}.")
    folder = Path(os.path.expanduser(name)).absolute()
    if not os.path.exists(folder):
        raise InputError(f"{name}: no such folder. Check the path; the current folder is {Path.cwd()}.")
    if not folder.is_dir():
        raise InputError(f"{name}: it is not a folder. Give --site the folder that holds the site's files.")
    if os.path.lexists(folder / LOCK):
        raise InputError(f"{name}: it is an index. Give --site the folder that holds the site's files.")
    return folder


def _listed(folder: Path, index: PathName) -> Listing:
    own = f"{folder}/{os.path.relpath(os.path.realpath(index), os.path.realpath(folder))}"
    listing = list_folder(folder, lambda path, names: path == own or LOCK in names)
    if cause := listing.unreadable.get(""):
        raise InputError(f"{folder}: {cause}. Check its permissions.")
    return listing
