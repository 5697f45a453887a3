"""The many names of a Wikimedia project, and which of the indexed wikis a name means."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from archive_scanners.errors import BadInput, Unrecognised
from archive_scanners.mediawiki.addresses import desktop_host
from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Site
from archive_scanners.views.cells import authority_of

#: A family's suffixes in the hourly files and in pagecounts-ez.
_SUFFIXES = {
    "wikipedia": ("", ".z"),
    "wikibooks": (".b",),
    "wiktionary": (".d", ".k"),
    "wikinews": (".n",),
    "wikiquote": (".q",),
    "wikisource": (".s",),
    "wikiversity": (".v",),
    "wikivoyage": (".voy", ".o"),
    "wikimedia": (".m",),
    "wikidata": (".wd",),
    "mediawiki": (".w",),
    "wikifunctions": (".wf",),
    "wikimediafoundation": (".f",),
}
_FAMILY = "|".join(sorted(_SUFFIXES, key=len, reverse=True))
_LANGUAGE = r"(?:[a-z]{2,3}(?:[-_][a-z]{1,9}){0,2}|simple)"
_SHARED = "commons|meta|species|incubator|outreach|wikitech|foundation"
_HOST = re.compile(rf"(?:([a-z0-9-]+)\.)?({_FAMILY})(?:\.org)?")
_DATABASE = re.compile(rf"({_LANGUAGE}|{_SHARED}|wikidata|mediawiki)({_FAMILY}|wiki)(?:_p)?")
_CODE = re.compile(rf"({_LANGUAGE}|{_SHARED})(?:\.m|\.zero)?(\.[a-z]{{1,3}})?")
# Narrower than _LANGUAGE, since hyphens and underscores also part the words of a file's name.
_NAMED_LANGUAGE = r"(?:(?:zh|be|roa|bat|fiu|map|cbk|nds)(?:[-_][a-z]+){1,2}?|[a-z]{2,3}|simple)"
_MENTION = re.compile(
    rf"(?<![a-z0-9])(?:{_NAMED_LANGUAGE}|{_SHARED})(?:\.(?:m\.)?(?:{_FAMILY})|{_FAMILY}|wiki)(?![a-z])"
)
#: Read as English words before "wiki", though each has the form of a language code.
_NOT_LANGUAGES = frozenset({"my", "our", "the", "top", "all", "old", "new", "dev", "www"})


class Project(NamedTuple):
    #: A language, a name such as "commons", or "www" for a family with one wiki.
    subdomain: str
    family: str

    def __str__(self) -> str:
        return self.family if self.subdomain == "www" else f"{self.subdomain}.{self.family}"

    def codes(self) -> list[str]:
        """Every first field under which Wikimedia's files list the project, desktop and mobile."""
        names = ["be-tarask", "be-x-old"] if self.subdomain == "be-tarask" else [self.subdomain]
        hosts = [name + device for name in names for device in ("", ".m", ".zero")]
        whole = [f"{name}.{self.family}" for name in names]
        if self.subdomain == "www":
            hosts, whole = ["www", "m"], [*whole, self.family]
        return whole + [host + suffix for host in hosts for suffix in _SUFFIXES[self.family]]


def project_named(name: str) -> Project | None:
    """Reads en.wikipedia, en.m.wikipedia.org, a URL, enwiki, en or en.m.b."""
    name = re.sub(r"^https?://|/.*", "", name.strip().lower())
    if host := _HOST.fullmatch(desktop_host(name)):
        return _project(host[1] or "www", host[2])
    if database := _DATABASE.fullmatch(name):
        if database[1] in _SUFFIXES:
            return Project("www", database[1])
        return _project(database[1], None if database[2] == "wiki" else database[2])
    if name in ("www.wd", "m.wd", "www.w", "m.w"):
        return Project("www", "wikidata" if name.endswith("d") else "mediawiki")
    if code := _CODE.fullmatch(name):
        families = [family for family, suffixes in _SUFFIXES.items() if code[2] in suffixes]
        return _project(code[1], families[0] if families else None) if families or not code[2] else None
    return None


def _project(subdomain: str, family: str | None) -> Project:
    subdomain = subdomain.replace("_", "-").replace("be-x-old", "be-tarask")
    return Project(subdomain, family or ("wikimedia" if re.fullmatch(_SHARED, subdomain) else "wikipedia"))


def _project_of(site: Site) -> Project | None:
    if _HOST.fullmatch(desktop_host(site.host)):
        return project_named(site.host)
    # A mirror, or a dump under --base-url. A private wiki's database may be called "mywiki" by chance.
    project = project_named(site.dbname) if site.dbname and _DATABASE.fullmatch(site.dbname) else None
    if project and project.subdomain in _NOT_LANGUAGES and project.subdomain != site.language:
        return None
    return project


class Wikis:
    """The indexed wikis, found by any of their names.

    `chosen` and `host` are the values of --freq-wiki and --freq-host. `web` is true beside web archives,
    and `has_items` where an input gives the pages their Wikidata ids.
    """

    def __init__(
        self,
        sites: Sequence[Site],
        chosen: str | None,
        host: str | None = None,
        web: bool = False,
        has_items: bool = False,
    ) -> None:
        self.has_items = has_items
        self.sites, self.web = sorted(sites, key=lambda site: site.id), web
        self.projects: dict[Project, Site] = {}
        for site in sorted(self.sites, key=lambda site: not _HOST.fullmatch(site.host)):
            if project := _project_of(site):
                self.projects.setdefault(project, site)
        # A lone wiki that does not say which project it is takes the user's word for it.
        if chosen and len(sites) == 1 and not self.projects and (project := project_named(chosen)):
            self.projects[project] = sites[0]
        self.chosen = chosen or (host if host and self.named(host) else None)
        self.host = (self.authority(host) or authority_of(host)) if host else self._shared_host()

    def _shared_host(self) -> str | None:
        """Wikis on one host are told apart by their paths."""
        hosts = {authority_of(site.base_url) for site in self.sites}
        return hosts.pop() if len(hosts) == 1 < len(self.sites) and not (self.web or self.chosen) else None

    def __str__(self) -> str:
        return ", ".join(site.id for site in self.sites) or "no wiki"

    def named(self, name: str) -> Site | None:
        bare = name.strip().lower().split("://")[-1].removesuffix("/").removesuffix("/wiki")
        found = [site for site in self.sites if bare == site.id.lower()] or [
            site for site in self.sites if bare in (site.host, (site.dbname or site.host).lower())
        ]
        if len(found) == 1:
            return found[0]
        project = project_named(name)
        return self.projects.get(project) if project else None

    def authority(self, name: str) -> str | None:
        """The host and port of the wikis that a name means. A server behind a proxy logs its own port."""
        given = authority_of(name)
        own = {desktop_host(each): each for each in (authority_of(site.base_url) for site in self.sites)}
        if desktop_host(given) in own:
            return given
        site = self.named(name) or self.named(re.sub(r":\d+$", "", given))
        return authority_of(site.base_url) if site else None

    def check_choice(self, path: Path) -> None:
        if self.chosen and not self.named(self.chosen):
            remedy = f"Choose from: {self}." if self.sites else "For a site's paths, use --freq-host."
            raise BadInput(path, f"--freq-wiki {self.chosen} names no indexed wiki", remedy)
        if self.host is not None and not re.fullmatch(r"([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?", self.host):
            raise BadInput(path, f"--freq-host {self.host!r} is no host", "Give one such as www.example.org.")
        if self.host and not self.web and not self.authority(self.host):
            raise BadInput(path, f"--freq-host {self.host} is not in the index", f"Choose from: {self}.")

    def unplaced(self, name: str) -> tuple[str, str]:
        """The cause and the remedy for a row that could be any wiki's."""
        flag = "--freq-host" if name.startswith("/") else "--freq-wiki"
        return f"it does not say which wiki {name[:60]!r} belongs to", f"Pass {flag} with one of: {self}."

    def for_paths(self, path: Path, preamble: str = "", required: bool = True) -> Site | None:
        """The wiki of paths that name no host. They need none if there is a host or the web to take them."""
        try:
            return self.for_bare_titles(path, preamble)
        except BadInput as error:
            if self.host or self.web or not required:
                return None
            if isinstance(error, Unrecognised):
                raise
            cause = f"it does not say which host its paths belong to, and the index holds {self}"
            raise BadInput(path, cause, "Pass --freq-host, or put the host in the file's name.") from None

    def for_bare_titles(self, path: Path, preamble: str = "") -> Site:
        """The wiki of titles that name none: the chosen one, one that the file mentions, or the only one."""
        if self.chosen and (site := self.named(self.chosen)):
            return site
        if not self.sites:
            cause = "it lists titles, which only a wiki's dump has, but the index holds web archives alone"
            raise BadInput(
                path, cause, "Give a table of URLs or of paths that start with /, or an access log."
            )
        foreign: list[Project] = []
        for text in (path.name.lower(), preamble.lower()):
            projects = _mentioned_projects(text)
            sites = {self.projects[project] for project in projects if project in self.projects}
            sites = sites or {site for site in self.sites if _mentions(text, site)}
            if len(sites) == 1:
                return sites.pop()
            foreign += [p for p in projects if not sites and p.subdomain not in _NOT_LANGUAGES]
        if foreign and [site.base_url for site in self.sites] != [UNKNOWN_BASE_URL]:
            cause = f"its name or heading says that it is for {foreign[0]}, but the index holds {self}"
            raise Unrecognised(path, cause, "Give that wiki's own views, or pass --freq-wiki to use these.")
        if len(self.sites) != 1:
            cause = f"it does not say which wiki its titles belong to, and the index holds {self}"
            raise BadInput(path, cause, "Pass --freq-wiki HOST, or put the wiki's host in the file's name.")
        return self.sites[0]


def _mentioned_projects(text: str) -> list[Project]:
    return [project for project in map(project_named, _MENTION.findall(text)) if project]


def _mentions(text: str, site: Site) -> bool:
    names = "|".join(re.escape(name.lower()) for name in (site.host, site.dbname) if name)
    return bool(re.search(rf"(?<![a-z0-9.])(?:{names})(?![a-z0-9])", text))
