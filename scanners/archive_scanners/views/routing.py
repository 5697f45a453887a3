"""Sends each title, URL or path to its wiki or to the web, and writes its views there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.mediawiki.addresses import Address, Addresses
from archive_scanners.native.columns import from_arrow, numbers, to_arrow
from archive_scanners.views.arrays import Integers, as_mask, flags, take, text, texts
from archive_scanners.views.cells import authority_of, with_slashes
from archive_scanners.views.description import ViewsFile
from archive_scanners.views.output import NOT_A_VIEW, OTHER_PROJECT, Counts, Output
from archive_scanners.views.projects import Wikis
from archive_scanners.web.urls.keys import near_keys, normalise_urls, url_keys

# A row's place is that of its wiki in `Wikis.sites`, or one of these.
UNNAMED, FOREIGN, NO_VIEW, WEB = -1, -2, -3, -4

#: A place, a name and a page id.
Location = tuple[int, str, int]

# What an address lacks is made up, to normalise it. No key that is written depends on these.
_SCHEME, _HOST = "https:", "//host.invalid"


@dataclass
class Pages:
    """Where rows belong. A name is a wiki's title, or on the web a URL, `//host/path`, or `/path`."""

    places: Integers
    names: pa.Array
    ids: Integers

    @classmethod
    def at(cls, locations: list[Location]) -> "Pages":
        places, names, ids = ([location[part] for location in locations] for part in range(3))
        return cls(np.array(places, np.int64), texts(map(str, names)), np.array(ids, np.int64))

    def take(self, rows: Any) -> "Pages":
        return Pages(self.places[rows], take(self.names, rows), self.ids[rows])


class Router:
    def __init__(self, output: Output, file: ViewsFile, wikis: Wikis) -> None:
        self._output, self._wikis, self._host = output, wikis, file.host
        self._addresses = Addresses(wikis.sites)
        self._places = {site.id: place for place, site in enumerate(wikis.sites)}
        self._default = self._places.get(file.default_site or "", UNNAMED)

    def place_of_titles(self, project: str) -> int:
        if not project:
            return self._default
        site = self._wikis.named(project)
        return self._places[site.id] if site else FOREIGN

    def locate_url(self, url: str) -> Location:
        url = with_slashes(url)
        if address := self._wikis.sites and self._addresses.find(url):
            return self._in_wiki(address)
        return WEB if self._wikis.web else NO_VIEW if self._addresses.has_host(url) else FOREIGN, url, 0

    def host_of_paths(self, name: str) -> str:
        """The authority that a row's host or wiki stands for, else that of --freq-host, else ""."""
        if not name:
            return self._host or ""
        return self._wikis.authority(name) or authority_of(name)

    def locate_path(self, path: str, host: str) -> Location:
        if host:
            return self.locate_url(f"//{host}{path}")
        if self._default == UNNAMED:
            return (WEB, _bare(path), 0) if self._wikis.web else (UNNAMED, path, 0)
        # Beside web archives, the root is more likely theirs than the wiki's main page.
        is_root = self._wikis.web and path.partition("?")[0] == "/" and not _names_a_page(path)
        if not is_root and (address := self._addresses.find(_bare(path), self._wikis.sites[self._default])):
            return self._in_wiki(address)
        return WEB if self._wikis.web else NO_VIEW, _bare(path), 0

    def _in_wiki(self, address: Address) -> Location:
        place = self._places[address.site.id] if address.is_view else NO_VIEW
        return place, address.title or "", address.page_id or 0

    def write(self, pages: Pages, counts: Counts) -> None:
        """No row may be UNNAMED."""
        for reason, place in (NOT_A_VIEW, NO_VIEW), (OTHER_PROJECT, FOREIGN):
            self._output.skip(reason, counts.rows[pages.places == place].sum())
        for place, site in enumerate(self._wikis.sites):
            rows = np.flatnonzero(pages.places == place)
            self._output.write_titles(site, take(pages.names, rows), pages.ids[rows], counts.take(rows))
        if len(rows := np.flatnonzero(pages.places == WEB)):
            _write_web_pages(self._output, take(pages.names, rows), counts.take(rows))


def _bare(path: str) -> str:
    """The same path, written so that `//a/b` does not seem to name a host."""
    return "/." + path if path.startswith("//") else path


def _names_a_page(path: str) -> bool:
    return any(field.startswith(("curid=", "title=")) for field in path.partition("?")[2].split("&"))


def _write_web_pages(output: Output, addresses: pa.Array, counts: Counts) -> None:
    """Each address is a whole URL, `//host/path` or `/path`."""
    lacks_scheme = as_mask(pc.starts_with(addresses, "/"))
    lacks_host = lacks_scheme & ~as_mask(pc.starts_with(addresses, "//"))
    empty, schemeless, hostless = text(""), flags(lacks_scheme), flags(lacks_host)
    made_up = pc.if_else(hostless, text(_SCHEME + _HOST), pc.if_else(schemeless, text(_SCHEME), empty))
    urls, valid = normalise_urls(from_arrow(pc.binary_join_element_wise(made_up, addresses, empty)))
    keys, near, names = url_keys(urls), near_keys(urls), to_arrow(urls, len(addresses))
    names = pc.if_else(schemeless, pc.utf8_slice_codeunits(names, len(_SCHEME + "//")), names)
    names = pc.if_else(hostless, pc.utf8_slice_codeunits(names, len(_HOST.lstrip("/"))), names)
    pages = {
        "site": pc.if_else(hostless, empty, to_arrow(keys.hosts, len(addresses))),
        "name": names,
        "key": numbers(np.where(lacks_host, keys.path, keys.exact), pa.int64(), lacks_host | ~lacks_scheme),
        "loose_key": numbers(keys.loose, pa.int64(), ~lacks_host),
        "slash_key": numbers(np.where(lacks_host, near[:, 3], near[:, 0]), pa.int64()),
        "www_key": numbers(near[:, 1], pa.int64(), ~lacks_host),
        "www_slash_key": numbers(near[:, 2], pa.int64(), ~lacks_host),
    }
    valid = np.asarray(valid, np.bool_)
    output.skip(NOT_A_VIEW, counts.rows[~valid].sum())
    output.job.counts["paths"] += int(counts.rows[valid & lacks_host].sum())
    output.write(counts.take(valid), **{name: column.filter(flags(valid)) for name, column in pages.items()})
