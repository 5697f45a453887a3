"""The format of Wikimedia Enterprise's snapshots and single records. It imports neither NumPy nor Arrow."""

import re
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from archive_scanners.errors import REFETCH, BadInput, Damage
from archive_scanners.formats import Archive, Counts, Format, ScanOptions
from archive_scanners.io import plan_splits, read_head, whole
from archive_scanners.job import Split
from archive_scanners.mediawiki.format import HEAD_BYTES, why_no_wiki_pages, wiki_warnings
from archive_scanners.mediawiki.rendered.options import TABLES, RenderedOptions
from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Namespace, Site, split_main_page_url
from archive_scanners.mediawiki.wikimedia import keeps_case, language_of

#: Reasons for which a record is skipped.
OTHER_WIKI, WITHOUT_HTML, DELETED = "another wiki", "no HTML", "deleted"
#: How many records at the start of a file may have no HTML.
MOST_WITHOUT_HTML = 100

_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*[\[{]|.{257}ustar", re.DOTALL)
_KEY = re.compile(rb'"(?:article_body|date_modified|is_part_of)"\s*:')
_LANGUAGE = re.compile(r'<body\b[^>]*?\slang="([\w-]+)"')


def base_url_in(record: dict[str, object]) -> str:
    url = record.get("url")
    try:
        return split_main_page_url(url)[0] if isinstance(url, str) else UNKNOWN_BASE_URL
    except ValueError:
        return UNKNOWN_BASE_URL


@dataclass(frozen=True)
class EnterpriseFile(Archive):
    """The records of one wiki in a file."""

    tables = TABLES
    scans_groups = True

    wiki: Site
    #: The prefix of its records' URLs, which --base-url does not change.
    origin: str
    #: The file's other wikis. The answer to a request by title has a record for each wiki with that title.
    others: tuple[Site, ...]
    splittable: bool
    #: Whether it is the one of the file's parts that accounts for the records of no part's wiki.
    is_first: bool = True

    @classmethod
    def recognise(cls, path: Path, format: Format) -> Self | None:
        try:
            head = read_head(path, HEAD_BYTES)
        except BadInput:
            return None
        if not (_START.match(head) and _KEY.search(head.replace(b"\0", b""))):
            return None
        from archive_scanners.mediawiki.rendered.enterprise.records import can_split

        if not (sites := _first_sites(path, head)):
            return None
        return cls(path, format, sites[0], sites[0].base_url, tuple(sites[1:]), can_split(path, head))

    def parts(self) -> list[Self]:
        sites = (self.wiki, *self.others)
        return [
            replace(
                self, wiki=site, origin=site.base_url, others=sites[:at] + sites[at + 1 :], is_first=not at
            )
            for at, site in enumerate(sites)
        ]

    def splits(self) -> list[Split]:
        return plan_splits(self.path) if self.splittable else [whole(self.path)]

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        others = tuple(each.base_url for each in self.others) if self.is_first else None
        return self.wiki, self.origin, others, RenderedOptions.of(options)

    def described(self) -> dict[str, str]:
        return {"format": "enterprise", "site": self.wiki.id} | ({"url": self.origin} if self.others else {})

    @property
    def site(self) -> Site:
        return self.wiki

    def at(self, base_url: str) -> Self:
        return replace(self, wiki=replace(self.wiki, base_url=base_url))

    def why_no_pages(self, counts: Counts, skipped: Counts) -> str:
        return why_no_wiki_pages(self.wiki, counts, skipped)

    def warnings(self, counts: Counts) -> list[str]:
        found = wiki_warnings(self.wiki, counts)
        if others := counts.get(OTHER_WIKI):
            found.append(
                f"records that are not of {self.wiki.id}, with which it starts, were left out: {others:,}. "
                "Give each wiki's records in a file of their own."
            )
        return found


def _first_sites(path: Path, head: bytes) -> list[Site]:
    """The wikis of the records up to the first that repeats one. A snapshot has no other."""
    from archive_scanners.mediawiki.rendered.enterprise.records import field, read_records

    sites: dict[str, Site] = {}
    damage = None
    with closing(read_records(path, whole(path), head)) as records:
        for number, record in enumerate(records):
            if isinstance(record, Damage):
                damage = damage or record
            elif isinstance(html := field(record, "article_body", "html"), str):
                if (base_url := base_url_in(record)) in sites:
                    break
                # The code of a wiki, such as "simple", need not be that of its language.
                declared = _LANGUAGE.search(html)
                code = field(record, "in_language", "identifier")
                implied = language_of(code) if isinstance(code, str) else None
                namespaces = _namespaces(
                    base_url, field(record, "namespace", "identifier"), record.get("name")
                )
                sites[base_url] = Site(base_url, namespaces, declared[1].lower() if declared else implied)
            if number >= MOST_WITHOUT_HTML + len(sites):
                break
    if damage and not sites:
        raise BadInput(path, damage.reason, REFETCH, f"byte {damage.offset}")
    return list(sites.values())


def _namespaces(base_url: str, id: object, title: object) -> tuple[Namespace, ...]:
    """A snapshot holds one namespace, which only the prefix of its titles names."""
    articles = Namespace(0, "", keeps_case(base_url))
    if isinstance(id, int) and id and isinstance(title, str):
        return articles, Namespace(id, title.partition(":")[0], keeps_case(base_url))
    return (articles,)
