"""The library's `fetch`."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Literal

from archive_indexer.errors import DiskFull, InputError, OutOfResources, UsageError
from archive_indexer.fetch import names
from archive_indexer.fetch.client import Absent, Client, length_of
from archive_indexer.fetch.folder import Folder
from archive_indexer.fetch.mirror import Mirror
from archive_indexer.fetch.names import File
from archive_indexer.fetch.transfer import Damaged, transfer
from archive_indexer.path_names import PathName, require_local
from archive_indexer.politeness import user_agent
from archive_indexer.progress import Progress
from archive_indexer.store.disk import explained, make_folder
from archive_indexer.store.downloads import STATE
from archive_indexer.store.writer import writer_lock
from archive_indexer.units import counted, size_text

WIKIMEDIA = "https://dumps.wikimedia.org"
#: Wikimedia's daily views start in 2011.
MOST_DAYS = 10_000


@dataclass(frozen=True)
class FetchResult:
    status: Literal["updated", "unchanged"]
    wiki: str
    #: The folder that holds `dumps` and `views`.
    path: Path
    dump_date: str
    #: The names in `dumps`, SQL tables included, and in `views`.
    dump_files: list[str]
    view_files: list[str]
    downloaded: list[str]
    #: Without what earlier runs had fetched of those files.
    downloaded_bytes: int
    removed: list[str]
    #: The days of the window whose views are not published.
    late_days: list[str]
    notes: list[str]


def fetch(
    wiki: str,
    output: PathName,
    *,
    days: int = 30,
    contact: str | None = None,
    tables: bool = False,
    mirror: str | None = None,
    views_mirror: str | None = None,
    progress: Progress | None = None,
) -> FetchResult:
    """Fills `output`/dumps with the wiki's newest complete dump, and `output`/views with `days` of views.

    The arguments are the options of `archive-indexer fetch`. If the dump fails, the views are still
    fetched, and the other way round; the `InputError` comes at the end.
    """
    require_local(output=output)
    if not re.fullmatch("[a-z][a-z0-9_]{1,63}", wiki):
        raise UsageError(f"Name the wiki by its database, such as enwiki or dewiktionary, not {wiki!r}.")
    if not 0 <= days <= MOST_DAYS:
        raise UsageError(f"--days must be between 0 and {MOST_DAYS:,}, not {days}.")
    mirror = WIKIMEDIA if mirror is None else mirror
    urls = _address("--mirror", mirror), _address("--views-mirror", views_mirror or mirror)
    progress, path = progress or Progress(), Path(output).expanduser().absolute()
    client = Client(user_agent(contact), progress)
    if contact is None and WIKIMEDIA in urls:
        progress.warn("Wikimedia may refuse a client that names no contact. Give --contact.")
    try:
        with explained(path, InputError, "the folder"):
            make_folder(path / STATE)
            with writer_lock(path / STATE, f"the folder {path}"):
                return _Fetch(wiki, Folder(path, wiki, progress), client, urls, progress).run(days, tables)
    except OutOfResources as error:
        # A nightly job goes on with the old dump after any failed download, so all have one exit code.
        raise InputError(str(error)) from error


def _address(flag: str, url: str) -> str:
    if not re.fullmatch(r"(?=[!-~]+$)https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/[^?#]*)?", url):
        raise UsageError(f"{flag} takes an address such as {WIKIMEDIA}, not {url!r}.")
    return url.rstrip("/")


class _Fetch:
    def __init__(
        self, wiki: str, folder: Folder, client: Client, urls: tuple[str, str], progress: Progress
    ) -> None:
        self._wiki, self._folder, self._client, self._progress = wiki, folder, client, progress
        self._today = datetime.now(UTC).date()
        self._mirror = Mirror(client, wiki, *urls, self._today, self._note)
        self._notes: list[str] = []
        self._failures: list[str] = []
        self._late: list[date] = []
        self._downloaded: list[str] = []
        self._bytes = self._failures_in_a_row = 0

    def run(self, days: int, tables: bool) -> FetchResult:
        folder, before = self._folder, self._folder.dump_names()
        dump: list[File] = []
        lacking: list[File] = []
        views: list[File] = []
        with self._progress.stage("Asking the mirror"):
            with self._failing_alone():
                dump = self._choose_dump(tables)
                lacking = [file for file in dump if not folder.holds(file)]
                folder.drop_parts(folder.is_ours, {file.name for file in lacking})
            with self._failing_alone():
                views = self._choose_views(days)
                if not self._failures:
                    folder.drop_parts(names.views_day, {file.name for file in views})
        self._announce(lacking, views)
        with self._failing_alone():
            with self._downloading("Downloading the dump", lacking) as download:
                for file in lacking:
                    download(file)
            if lacking or (dump and not folder.is_current(dump)):
                folder.install(dump, lacking)
                folder.drop_parts(folder.is_ours)
        self._failures_in_a_row = 0
        with self._failing_alone(), self._downloading("Downloading views", views) as download:
            for file in views:
                with self._one_day(file.name):
                    download(file)
                    folder.add_views(file)
        self._note_late_days(days)
        if self._failures:
            raise InputError("\n".join(dict.fromkeys(self._failures)))
        removed = sorted(before - folder.dump_names())
        removed += folder.drop_views(days, self._today - timedelta(1)) if days else []
        return FetchResult(
            status="updated" if self._downloaded or removed else "unchanged",
            wiki=self._wiki,
            path=folder.path,
            dump_date=str(names.day_in(dump[0].name)),
            dump_files=[file.name for file in dump],
            view_files=sorted(folder.view_days().values()),
            downloaded=self._downloaded,
            downloaded_bytes=self._bytes,
            removed=removed,
            late_days=sorted(map(str, self._late)),
            notes=self._notes,
        )

    def _note(self, message: str) -> None:
        self._notes.append(message)
        self._progress.note(message)

    @contextmanager
    def _failing_alone(self) -> Iterator[None]:
        """The dump and the views are each of use without the other."""
        try:
            yield
        except InputError as error:
            self._failures.append(str(error))
            self._failures_in_a_row += 1

    @contextmanager
    def _one_day(self, name: str) -> Iterator[None]:
        """One bad day holds up no other, but a server that keeps failing is not asked for every one."""
        try:
            yield
        except Absent:
            if not (self._folder.views / name).exists():
                self._late += names.days_in([name])
        except Damaged as error:
            self._failures.append(str(error))
        except InputError as error:
            if self._failures_in_a_row:
                raise
            self._failures.append(str(error))
            self._failures_in_a_row += 1
            return
        self._failures_in_a_row = 0

    def _choose_dump(self, tables: bool) -> list[File]:
        folder = self._folder
        here = folder.dump_names() | {path.name for path in folder.partial.iterdir()}
        offered = self._mirror.newest_dump(tables, here)
        # A mirror that lags behind, or has lost a file, must not take the index back in time.
        listed = folder.listed()
        pages = [file for file in listed if ".xml" in file.name]
        day = max(names.days_in(file.name for file in pages + offered[:1]))
        held = [file for file in pages if names.day_in(file.name) == day]
        if day == names.day_in(offered[0].name) or not all(map(folder.holds, held)):
            return offered
        held_tables = [file for file in listed if names.is_table(file.name) and folder.holds(file)]
        if tables and len(held_tables) < len(names.TABLES):
            self._note(
                f"The dump of {day} that is here has no SQL tables yet, so an earlier one replaces it."
            )
            return offered
        self._note(f"The dump of {day} stays, since it is newer than any that the mirror has complete.")
        return held + held_tables

    def _choose_views(self, days: int) -> list[File]:
        wanted = []
        for day in (self._today - timedelta(ago) for ago in range(1, days + 1)):
            name = names.views_name(day)
            with self._one_day(name):
                file, here = self._mirror.views(day), length_of(self._folder.views / name)
                # A day is sometimes published again.
                if not here or file.size not in (None, here):
                    wanted.append(file)
        return wanted

    def _note_late_days(self, days: int) -> None:
        if days > 1 and len(self._late) == days:
            self._note(
                f"No views yet for any of the last {days} days. If the mirror keeps other/ elsewhere, give "
                "--views-mirror."
            )
        elif self._late:
            self._note(f"No views yet for {', '.join(sorted(map(str, self._late)))}.")

    def _left(self, files: list[File]) -> int:
        return sum(max((file.size or 0) - length_of(self._folder.part(file)), 0) for file in files)

    def _announce(self, dump: list[File], views: list[File]) -> None:
        if not (files := dump + views):
            return
        needed, free = self._left(files), shutil.disk_usage(self._folder.partial).free
        amount = ("at least " if any(file.size is None for file in files) else "") + size_text(needed)
        self._progress.note(
            f"To download: {amount}, in {counted(len(dump), 'file')} of the dump and "
            f"{counted(len(views), 'day')} of views. The disk has {size_text(free)} free."
        )
        if needed > free:
            raise DiskFull(
                f"{self._folder.path}: the download needs {size_text(needed)}, and the disk has "
                f"{size_text(free)} free. Free some space, lower --days, or choose another disk with -o.",
                needed - free,
            )

    @contextmanager
    def _downloading(self, stage: str, files: list[File]) -> Iterator[Callable[[File], None]]:
        if not files:
            yield lambda file: None
            return
        start = self._bytes
        with self._progress.stage(stage, self._left(files) or None, "bytes") as advance:

            def download(file: File) -> None:
                part = self._folder.part(file)
                had, done = length_of(part), self._bytes - start
                transfer(self._client, file, part, lambda length: advance(done + max(length - had, 0)))
                self._bytes += max(length_of(part) - had, 0)
                self._downloaded.append(file.name)

            yield download
