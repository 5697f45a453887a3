"""The format of SQL tables, and how each depends on the other inputs. It imports neither NumPy nor Arrow."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self

from archive_scanners.errors import BadInput
from archive_scanners.formats import Archive, Counts, Format, ScanOptions
from archive_scanners.job import Split
from archive_scanners.mediawiki.format import why_no_wiki_pages, wiki_warnings
from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Site
from archive_scanners.mediawiki.sql.header import Header, read_header
from archive_scanners.mediawiki.sql.site import site_of

#: What each table's split leaves.
GIVES = {
    "page": ("entries",),
    "redirect": ("redirect_rows",),
    "pagelinks": ("link_rows",),
    "linktarget": ("link_targets",),
    "categorylinks": ("category_rows",),
    "page_props": ("disambiguations", "wikidata_ids"),
}
#: Tables are dumped monthly, so those of the run before or after the pages' own still pass.
DISTANT_DAYS = 45


@dataclass(frozen=True)
class SqlFile(Archive):
    header: Header
    wiki: Site

    @classmethod
    def recognise(cls, path: Path, format: Format) -> Self | None:
        if not (header := read_header(path)):
            return None
        return cls(path, format, header, site_of(header.dbname))

    @property
    def tables(self) -> frozenset[str]:  # type: ignore[override]
        return frozenset(GIVES[self.header.table])

    def splits(self) -> list[Split]:
        """Wikimedia compresses tables with gzip, which cannot be entered in the middle."""
        return [self.whole()]

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        return self.header, self.wiki, *((options.namespaces, options.limit) if self.gives_pages else ())

    def described(self) -> dict[str, str]:
        return {"format": "sql", "site": self.wiki.id, "table": self.header.table}

    @property
    def site(self) -> Site:
        return self.wiki

    def at(self, base_url: str) -> Self:
        return replace(self, wiki=site_of(self.wiki.dbname, base_url))

    def among(self, inputs: Sequence[Archive]) -> Self:
        """Takes the wiki as its dump describes it, or else as the other tables do."""
        alike, others = self.parted(inputs)
        dumps = {each.site for each in others if each.site}
        tables = {each.wiki for each in alike if each.wiki.dbname}
        own, is_placed = self.wiki, self.wiki.base_url != UNKNOWN_BASE_URL
        for fitting in (
            [site for site in dumps if is_placed and site.id == own.id],
            [site for site in dumps if own.dbname and site.dbname == own.dbname],
            [site for site in dumps if not site.dbname and site.base_url == UNKNOWN_BASE_URL],
            [site for site in dumps if not is_placed and not (own.dbname and _has_known_database(site))],
            [site for site in tables if not (dumps or is_placed or own.dbname)],
        ):
            if len({site.id for site in fitting}) == 1:
                return replace(self, wiki=max(fitting, key=lambda site: (len(site.namespaces), repr(site))))
        return self

    def why_unneeded(self, inputs: Sequence[Archive]) -> str | None:
        table, day = self.header.table, _day_in_name(self.path)
        if table in ("page", "redirect") and self._dumps(inputs):
            return f"the table {table} is not needed beside the wiki's dump"
        copies = (each for each in self._tables(inputs, table) if each.header.dbname == self.header.dbname)
        if day and any((_day_in_name(each.path) or day) > day for each in copies):
            return f"a later dump of the table {table} is given"
        return None

    def require_companions(self, inputs: Sequence[Archive]) -> None:
        header = self.header
        databases = {each.header.dbname for each in self._tables(inputs)}
        if header.dbname and (others := sorted(filter(None, databases - {header.dbname}))):
            cause = f"it is of the database {header.dbname}, and would be merged with tables of {others[0]}"
            raise BadInput(self.path, cause, "Scan each wiki apart, with its --base-url.")
        missing, has_dump = [], bool(self._dumps(inputs))
        if not (has_dump or self._tables(inputs, "page")):
            missing.append("page")
        if not (has_dump or self._tables(inputs, "redirect")) and (missing or self._lists_redirects()):
            missing.append("redirect")
        if header.has_target_ids and not header.has_titles and not self._tables(inputs, "linktarget"):
            missing.append("linktarget")
        if missing:
            raise self._lacking(missing, inputs)

    def why_no_pages(self, counts: Counts, skipped: Counts) -> str:
        if not self.gives_pages:
            return f"the table {self.header.table} only adds to the wiki's pages."
        return why_no_wiki_pages(self.wiki, counts, skipped)

    def warnings(self, counts: Counts) -> list[str]:
        return wiki_warnings(self.wiki, counts) if self.gives_pages else []

    def warnings_among(self, newest: Sequence[tuple[Archive, int]], as_of: int | None) -> list[str]:
        inputs, table, found = [each for each, _ in newest], self.header.table, []
        if table == "page" and not self._tables(inputs, "pagelinks"):
            found.append(f"the index has no links, since {self._file_name('pagelinks')} is not given.")
        if table == "linktarget" and not self._tables(inputs, "pagelinks", "categorylinks"):
            found.append("the table linktarget has no use without pagelinks or categorylinks.")
        if self._tables(inputs, table)[0] is not self:
            found.append(f"another file holds the table {table} too, and the rows of both are used.")
        return found + self._date_warnings(newest, as_of)

    def _date_warnings(self, newest: Sequence[tuple[Archive, int]], as_of: int | None) -> list[str]:
        inputs, seconds = [each for each, _ in newest], {each.path: second for each, second in newest}

        def dumped(table: Archive) -> date | None:
            return _day_of(seconds[table.path]) or _day_in_name(table.path)

        if not (own := dumped(self)):
            return []
        start = f"the table {self.header.table} is of {own}"
        if as_of is not None and own > (_day_of(as_of // 1_000_000) or date.min):
            return [f"{start} and has no history, so --as-of does not apply to it."]
        # A name comes first here, since the newest revision of a quiet wiki is far older than its dump.
        days = [_day_in_name(each.path) or _day_of(seconds[each.path]) for each in self._dumps(inputs)]
        pages = max(filter(None, [*days, *map(dumped, self._tables(inputs, "page"))]), default=own)
        if (apart := abs((own - pages).days)) <= DISTANT_DAYS:
            return []
        return [
            f"{start}, but the wiki's pages are of {pages}, {apart:,} days apart, so it is wrong about "
            "those that changed in between. Give files of the same date."
        ]

    def _tables(self, inputs: Sequence[Archive], *names: str) -> list["SqlFile"]:
        """The wiki's tables of those names, or all of them."""
        own = (each for each in self.parted(inputs)[0] if each.wiki.id == self.wiki.id)
        return [each for each in own if not names or each.header.table in names]

    def _dumps(self, inputs: Sequence[Archive]) -> list[Archive]:
        """The inputs that can stand in for `page` and `redirect`."""
        others = (each for each in self.parted(inputs)[1] if each.gives_pages)
        return [each for each in others if each.has_page_ids and each.site and each.site.id == self.wiki.id]

    def _lists_redirects(self) -> bool:
        if not self.gives_pages:
            return False
        from archive_scanners.mediawiki.sql.pages import lists_redirects

        return lists_redirects(self.path, self.header)

    def _file_name(self, table: str) -> str:
        run = re.match(r"\w+-(?:\d{8}|latest)(?=-)", self.path.name)
        return f"{run[0] if run else (self.header.dbname or 'WIKI') + '-DATE'}-{table}.sql.gz"

    def _lacking(self, missing: Sequence[str], inputs: Sequence[Archive]) -> BadInput:
        wiki = self.header.dbname or "its wiki"
        cause = f"the table {self.header.table} of {wiki} cannot be used without {_listed(missing)}"
        remedy = f"Add {_listed([self._file_name(table) for table in missing])}."
        if missing != ["linktarget"]:
            remedy += " The wiki's XML dump can stand in for page and redirect."
        others = {each.site.id for each in inputs if each.site} - {self.wiki.id}
        if "page" in missing and others:
            remedy += f" The other inputs are of another wiki: {', '.join(sorted(others))}."
            if self.wiki.base_url == UNKNOWN_BASE_URL:
                remedy += " If the table is of that wiki, give its address as --base-url."
        return BadInput(self.path, cause, remedy)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _has_known_database(site: Site) -> bool:
    return bool(site.dbname or site_of(None, site.base_url).language)


def _day_of(second: int) -> date | None:
    return datetime.fromtimestamp(second, UTC).date() if second > 0 else None


def _day_in_name(path: Path) -> date | None:
    found = re.search(r"-(\d{8}|\d{4}-\d\d-\d\d)\b", path.name, re.ASCII)
    try:
        return date.fromisoformat(found[1]) if found else None
    except ValueError:
        return None
