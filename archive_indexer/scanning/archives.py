"""Scans the archives, and puts their splits in the order that gives the doc ids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from archive_indexer.engine.cache import CacheEntry, digest
from archive_indexer.engine.steps import Engine, Keyed
from archive_indexer.errors import InputError
from archive_indexer.scanning.as_of import last_microsecond
from archive_indexer.scanning.bundles import Bundle, bundled
from archive_indexer.scanning.identity import Identity
from archive_indexer.scanning.paths import printable
from archive_indexer.scanning.settings import Settings
from archive_indexer.scanning.splits import Batch, ScannedFile, later_modules, plan_file, scan_files
from archive_ranking.splits import InputFile, Split, Wiki
from archive_scanners.formats import FIRST_LATER, Archive, Counts, ScanOptions
from archive_scanners.io.folders import Group

#: A group of files takes its doc ids in blocks of this many. A page that is added or removed then seldom
#: renumbers the later groups, whose texts would all be indexed again.
GROUP_IDS = 32


class ScannedInput(NamedTuple):
    """A file or site as it was given, whether or not it was scanned in a bundle."""

    archive: Archive
    identity: Identity
    newest: int
    counts: Counts
    skipped: Counts

    @property
    def order(self) -> tuple[int, str, str, str]:
        """By content, with the newest last. Only two folders can tie in that."""
        return self.newest, self.identity.sha256, _address(self.archive), str(self.archive.path)


@dataclass
class NumberedSplit:
    archive: Archive
    entry: CacheEntry
    first_doc: int
    files: Sequence[InputFile]
    #: Holds the tables that had to wait for the wiki's templates.
    expanded: CacheEntry | None = None

    @property
    def end_doc(self) -> int:
        candidates = int(self.entry.result["counts"].get("candidates", 0))
        is_group = isinstance(self.archive, Bundle) or self.archive.members is not None
        spare = -candidates % GROUP_IDS if is_group else 0
        return self.first_doc + candidates + spare

    @cached_property
    def files_key(self) -> str:
        return digest(self.files)

    @property
    def is_listing(self) -> bool:
        return self.archive.gives_pages and "texts" not in self.archive.tables

    def has(self, table: str) -> bool:
        return table in self.archive.tables or f"{table}.parquet" in self.holder(table).files

    def holder(self, table: str) -> CacheEntry:
        return self.expanded if self.expanded and f"{table}.parquet" in self.expanded.files else self.entry

    def for_ranking(self, table: str) -> Split:
        site, main_page = self.archive.site, self.entry.result["counts"].get("main_page_key")
        wiki = Wiki(site.id, site.host, site.base_url, site.language, main_page) if site else None
        return Split(self.holder(table).folder, self.first_doc, wiki, self.files, self.is_listing)

    def key(self, table: str) -> object:
        """An expansion's own key leaves out the templates, so its table stands for itself."""
        holder = self.holder(table)
        made = holder.files[f"{table}.parquet"]["sha256"] if holder is self.expanded else None
        return self.entry.key, made, self.first_doc


class ScannedArchives:
    def __init__(
        self,
        archives: Sequence[Archive],
        identities: Mapping[Path, Identity],
        settings: Settings,
        engine: Engine,
        ahead: Batch,
    ) -> None:
        """`ahead` is scanned first."""
        self._identities, self._settings, self._engine = identities, settings, engine
        distinct = _distinct(archives, identities)
        #: How many files were left out, since they equal another.
        self.copies = len({(each.path, _address(each)) for each in archives}) - len(distinct)
        distinct = bundled(distinct, identities, in_order=settings.limit is not None)
        self.files: list[tuple[Archive, ScannedFile]] = []
        if settings.limit is None:
            self.files = [(archive, self._plan(archive)) for archive in distinct]
            scan_files(engine, ahead, self._batch(self.files))
        else:
            scan_files(engine, ahead)
            self._scan_first_pages(distinct, settings.limit)
        # By content alone, with the newest last: a later archive then leaves the earlier ids as they are.
        self.files.sort(key=lambda pair: (pair[1].newest, pair[1].identity.sha256, _address(pair[0])))
        places = {order: place for place, order in enumerate(sorted(each.order for each in self.inputs()))}
        self.splits: list[NumberedSplit] = []
        for archive, file in self.files:
            for task, entry, inputs in zip(
                file.tasks, file.entries, _inputs_by_split(archive, file), strict=True
            ):
                files = [InputFile(_filename(each.archive), places[each.order]) for each in inputs]
                if isinstance(task.split, Group) and not isinstance(archive, Bundle):
                    # Every file of a site goes by the folder's name.
                    files *= len(task.split.members)
                self.splits.append(NumberedSplit(archive, entry, self.end_doc, files))

    def inputs(self) -> Iterator[ScannedInput]:
        for archive, file in self.files:
            for inputs in islice(_inputs_by_split(archive, file), None if isinstance(archive, Bundle) else 1):
                yield from inputs

    @property
    def end_doc(self) -> int:
        """Above the id of every candidate page."""
        return self.splits[-1].end_doc if self.splits else 0

    @property
    def reused(self) -> int:
        return sum(split.entry.key not in self._engine.done for split in self.splits)

    def having(self, table: str, leaving: str | None = None) -> Keyed:
        """The splits that have a table, as a step reads them. Or only those that also left another."""
        splits = [split for split in self.splits if split.has(table)]
        splits = [split for split in splits if not leaving or split.has(leaving)]
        return Keyed(splits, [(split.key(table), split.files_key) for split in splits], self._check)

    def for_ranking(self, *tables: str, leaving: str | None = None) -> Keyed:
        """The same for several tables, as the ranking's `Scanned`."""
        found = {table: self.having(table, leaving) for table in tables}
        scanned = {
            table: [split.for_ranking(table) for split in sorted(each.value, key=attrgetter("is_listing"))]
            for table, each in found.items()
        }
        return Keyed(scanned, found, self._check)

    def no_pages(self, first_later: int | None) -> InputError:
        """`first_later` is the second of the first page that was captured after --as-of."""
        seconds = [first_later, *(split.entry.result["counts"].get(FIRST_LATER) for split in self.splits)]
        if later := [second for second in seconds if second is not None]:
            return InputError(
                f"No page stood at --as-of {self._settings.as_of}. The first capture or revision after that "
                f"is of {datetime.fromtimestamp(min(later), UTC):%Y-%m-%dT%H:%M:%SZ}. Give a later date, "
                "or add older crawls or a history dump."
            )
        reasons = [
            f"{each.archive.path}: {each.archive.why_no_pages(each.counts, each.skipped)}"
            for each in islice(self.inputs(), 3)
        ]
        return InputError("\n".join(["No pages were found.", *reasons]))

    def _plan(self, archive: Archive, limit: int | None = None) -> ScannedFile:
        settings = self._settings
        options = ScanOptions(
            namespaces=settings.namespaces,
            limit=limit,
            template_rules=settings.template_rules if settings.text else None,
            run_templates=settings.templates == "run",
            media=settings.media,
            media_libraries=settings.media_libraries,
            as_of=last_microsecond(settings.as_of),
        )
        splits = [archive.whole()] if limit else archive.splits()
        identity = archive.identity if isinstance(archive, Bundle) else self._identities[archive.path]
        scanner = archive.format.scanner
        runs_templates = options.run_templates and archive.site and "texts" in archive.tables
        later = later_modules(bool(runs_templates), settings.text)
        return plan_file(identity, scanner, archive.arguments(options), splits, settings.allow_damaged, later)

    def _scan_first_pages(self, archives: Sequence[Archive], left: int) -> None:
        for archive in archives:
            if left > 0 or not archive.gives_pages:
                self.files.append((archive, self._plan(archive, left if archive.gives_pages else None)))
                scan_files(self._engine, self._batch(self.files[-1:]))
                left -= self.files[-1][1].total("counts")["candidates"]

    def _batch(self, files: Sequence[tuple[Archive, ScannedFile]], will_read: bool = False) -> Batch:
        return Batch([file for _, file in files], "Scanning", will_read, text=self._settings.text)

    def _check(self) -> None:
        """Scans again any cached split that is damaged. Only a step that will read them pays for this."""
        scan_files(self._engine, self._batch(self.files, will_read=True))


def _inputs_by_split(archive: Archive, file: ScannedFile) -> Iterator[list[ScannedInput]]:
    if not isinstance(archive, Bundle):
        whole = ScannedInput(archive, file.identity, file.newest, file.total("counts"), file.total("skipped"))
        yield from [[whole]] * len(file.entries)
        return
    for number, task in enumerate(file.tasks):
        assert isinstance(task.split, Group)
        # A trial stops before the last member.
        members = zip(task.split.members, file.member_tallies(number), strict=False)
        yield [
            ScannedInput(archive.archives[member.name], archive.identity.members[member.name], *tallies)
            for member, tallies in members
        ]


def _filename(archive: Archive) -> str | None:
    """A file that is renamed keeps its splits, so the name is given only where the index holds it."""
    return printable(archive.path) if "captures" in archive.tables else None


def _address(archive: Archive) -> str:
    """One folder may be given under several URLs."""
    return archive.described().get("url", "")


def _distinct(archives: Sequence[Archive], identities: Mapping[Path, Identity]) -> list[Archive]:
    """Of copies of one file, that with the first name, whatever the order in which they were given."""
    chosen: dict[object, Archive] = {}
    for archive in archives:
        content = identities[archive.path].sha256, _address(archive)
        # Two folders may differ in nothing but the bytes of their files.
        same = content if archive.members is None else (archive.path, content)
        chosen[same] = min(chosen.get(same, archive), archive, key=lambda each: each.path)
    return list(chosen.values())
