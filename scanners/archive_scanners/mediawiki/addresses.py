"""Which page of which wiki a URL shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from archive_scanners.mediawiki.site import Site

_PARTS = re.compile(r"(?:(?:https?:)?//([^/?#]*))?([^?#]*)(?:\?([^#]*))?", re.IGNORECASE)
_MOBILE_OR_DEFAULT = re.compile(r"^(?:www|m)\.|(?<=\.)(?:m|zero)\.(?=.+\.)|:(?:80|443)$")
_SCRIPT = re.compile(r"(.*?)/index\.php(?:/(.*))?")
#: Where the script usually is, below the wiki's folder. Elsewhere, index.php may be another program's.
_SCRIPT_FOLDERS = ("", "w/", "wiki/", "mediawiki/")
#: The software's own files, which lie among the articles where those have no prefix of their own.
_SOFTWARE = re.compile(
    r"(?:images|skins|resources|extensions|\.well-known)/"
    r"|(?:load|api|rest|thumb|img_auth|opensearch_desc)\.php(?:/|$)"
    r"|(?:favicon\.ico|robots\.txt|apple-touch-icon.*\.png|sitemap.*\.xml(?:\.gz)?)$"
)
_NAMES_A_PAGE = re.compile(r"(?:^|&)(?:title|curid)=")
_PAGE_ID = re.compile(r"[0-9]{1,18}")
#: With any of these, the wiki shows an old revision, a comparison or an editor.
_OTHER_SCREENS = frozenset({"oldid", "diff", "veaction", "redlink"})


@dataclass(frozen=True)
class Address:
    """A page, by title or else by id. The title keeps its percent escapes, which `title_keys` decodes."""

    site: Site
    title: str | None = None
    page_id: int | None = None
    #: False for editing, history and whatever else is about the page but does not show it.
    is_view: bool = True


def desktop_host(authority: str) -> str:
    """One spelling for a host, its mobile twin and its `www.` form."""
    return _MOBILE_OR_DEFAULT.sub("", authority.rpartition("@")[2].lower())


class Addresses:
    """Reads the URLs of a set of wikis, over http or https, on desktop or mobile hosts."""

    def __init__(self, sites: Sequence[Site]) -> None:
        self._by_host: dict[str, list[tuple[Site, str]]] = {}
        self._prefixes = {site.base_url: _split(site.base_url)[1] for site in sites}
        # Wikis that share a host are told apart by their paths, the most specific first.
        for site in sorted(sites, key=lambda site: -len(site.base_url)):
            authority, path, _ = _split(site.base_url)
            self._by_host.setdefault(desktop_host(authority), []).append((site, path))

    def has_host(self, url: str) -> bool:
        return desktop_host(_split(url)[0]) in self._by_host

    def find(self, url: str, default: Site | None = None) -> Address | None:
        """The page at `url`, if it is one. A path without a host is sought in `default`, one of the wikis."""
        authority, path, query = _split(url)
        if authority:
            wikis = self._by_host.get(authority) or self._by_host.get(desktop_host(authority), [])
        else:
            wikis = [(default, self._prefixes[default.base_url])] if default else []
        for site, prefix in wikis:
            title = _title_in_path(path or "/", query, prefix, alone=len(wikis) == 1)
            if title is not None:
                return _address(site, title, query)
        return None


def _split(url: str) -> tuple[str, str, str]:
    parts = _PARTS.match(url)
    assert parts, "every group is optional"
    return parts[1] or "", parts[2], parts[3] or ""


def _title_in_path(path: str, query: str, prefix: str, alone: bool) -> str | None:
    """The title, or "" at the wiki's root or script, or None for a path outside the wiki."""
    script = _SCRIPT.fullmatch(path) if "/index.php" in path else None
    if script and not script[1].startswith("/wiki/"):
        folder = _SCRIPT.sub(r"\1/", prefix).removesuffix("wiki/")
        roots = (folder, "/") if alone else (folder,)
        is_usual = any(script[1] + "/" == root + below for root in roots for below in _SCRIPT_FOLDERS)
        is_named = (alone or path.startswith(folder)) and _NAMES_A_PAGE.search(query)
        return (script[2] or "") if is_usual or is_named else None
    for start in (prefix, "/wiki/") if alone else (prefix,):
        if path.startswith(start):
            return None if _SOFTWARE.match(path, len(start)) else path[len(start) :]
    return "" if path + "/" == prefix or (alone and path == "/") else None


def _address(site: Site, title: str, query: str) -> Address | None:
    if not query:
        return Address(site, title or site.main_page) if title or site.main_page else None
    fields = {name: value for name, _, value in (field.partition("=") for field in query.split("&"))}
    is_view = unquote(fields.get("action", "view")) == "view" and _OTHER_SCREENS.isdisjoint(fields)
    if _PAGE_ID.fullmatch(fields.get("curid", "")):
        return Address(site, page_id=int(fields["curid"]), is_view=is_view)
    title = title or fields.get("title", "").replace("+", "_")
    if not title and ("search" in fields or "curid" in fields or not is_view or not site.main_page):
        return None
    return Address(site, title or site.main_page, is_view=is_view)
