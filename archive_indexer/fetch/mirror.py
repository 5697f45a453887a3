"""Finds what a mirror offers: the newest dump that is complete, its SQL tables, and days of views."""

import json
import re
from collections.abc import Callable, Container, Iterator
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from archive_indexer.errors import InputError
from archive_indexer.fetch import names
from archive_indexer.fetch.client import Absent, Client, Refused
from archive_indexer.fetch.names import File

#: The forms of a legacy dump, best first. Parts are complete only once the job that writes them is done.
_FORMS = (
    (r"pages-articles-multistream\.xml\.bz2", None),
    (r"pages-articles-multistream\d+\.xml(?:-p\d+p\d+)?\.bz2", "articlesmultistreamdump"),
    (r"pages-articles\.xml\.bz2", None),
    (r"pages-articles\d+\.xml(?:-p\d+p\d+)?\.bz2", "articlesdump"),
)
#: How far back the usual dates are tried on a mirror that lists no folders.
_GUESSED_DAYS = 100


class Run(NamedTuple):
    """What a legacy run has finished."""

    checksums: dict[str, str]
    #: The files of each job that is done.
    jobs: dict[str, list[str]]


class Mirror:
    def __init__(
        self, client: Client, wiki: str, url: str, other_url: str, today: date, note: Callable[[str], None]
    ) -> None:
        self._client, self._wiki, self._today, self._note = client, wiki, today, note
        self._runs_url, self._other_url = f"{url}/{wiki}", f"{other_url}/other"
        self._exports_url = f"{self._other_url}/mediawiki_content_current/{wiki}"
        self._text = cache(client.text)

    def views(self, day: date) -> File:
        """Raises `Absent` if the day is not published."""
        name = names.views_name(day)
        url = f"{self._other_url}/pageview_complete/{day:%Y/%Y-%m}/{name}"
        return File(name, url, size=self._client.size(url))

    def newest_dump(self, with_tables: bool, here: Container[str]) -> list[File]:
        """Of several forms of one date, that whose files are `here` wins, so that none is fetched twice."""
        runs = self._days(self._runs_url, (1, 20)) | names.days_in(self._latest())
        exports = self._days(self._exports_url, (1,))
        for day in sorted(runs | exports, reverse=True):
            lacking = "is not complete"
            # Each form goes with the runs that may supply its tables.
            forms = [(form, [day]) for form in self._legacy_forms(day)] if day in runs else []
            if day in exports and (export := self._export(day)):
                forms.append((export, sorted(runs, key=lambda run: (abs(run - day), run))))
            for form, table_runs in sorted(forms, key=lambda each: each[0][0].name not in here):
                tables = next(filter(None, map(self._tables, table_runs)), []) if with_tables else []
                if files := self._served(form):
                    if tables or not with_tables:
                        return files + tables
                    lacking = "does not have all its SQL tables"
            if forms or (day in runs and self._run(day).checksums):
                self._note(f"The dump of {day} {lacking} on the mirror yet.")
        raise InputError(
            f"{self._wiki}: no complete dump{' with SQL tables' if with_tables else ''} is under "
            f"{self._runs_url}/ or {self._exports_url}/. Check the mirror and the wiki's name, which is that "
            "of its database, such as enwiki or dewiktionary."
        )

    def _days(self, url: str, usual: Container[int]) -> set[date]:
        try:
            page = self._text(f"{url}/")
        except Refused:
            page = ""  # If more than the listing is forbidden, the next request says so.
        listed = names.days_in(re.findall(r"""href=["']?(?:[^"'\s>]*/)?([\d-]{8,10})/?["'\s>]""", page, re.I))
        recent = (self._today - timedelta(ago) for ago in range(_GUESSED_DAYS))
        return listed or {day for day in recent if day.day in usual}

    def _latest(self) -> dict[str, str]:
        """`latest/` lists dated names, whose content cannot change during a download."""
        listed = names.checksums_in(self._text(f"{self._runs_url}/latest/{self._wiki}-latest-sha1sums.txt"))
        return {name: checksum for name, checksum in listed.items() if names.is_of_dump(self._wiki, name)}

    def _run(self, day: date) -> Run:
        folder, prefix = f"{self._runs_url}/{day:%Y%m%d}", f"{self._wiki}-{day:%Y%m%d}-"
        checksums = self._latest() | names.checksums_in(self._text(f"{folder}/{prefix}sha1sums.txt"))
        jobs, status = {}, self._text(f"{folder}/dumpstatus.json")
        try:
            for job, entry in (json.loads(status)["jobs"] if status else {}).items():
                files = entry.get("files") or {}
                if entry.get("status") == "done":
                    jobs[job] = list(files)
                for name, described in files.items():
                    if job not in jobs:
                        checksums.pop(name, None)
                    elif re.fullmatch("[0-9a-f]{40}", described.get("sha1") or ""):
                        checksums.setdefault(name, described["sha1"])
        except (ValueError, LookupError, TypeError, AttributeError):
            # It is rewritten throughout a run. Without it, only a dump in one file counts as complete.
            jobs = {}
        return Run({name: each for name, each in checksums.items() if name.startswith(prefix)}, jobs)

    def _of_run(self, day: date, wanted: list[str]) -> list[File]:
        """Empty unless the run has finished them all."""
        checksums = self._run(day).checksums
        if not all(len(checksums.get(name, "")) == 40 for name in wanted):
            return []
        return [File(name, f"{self._runs_url}/{day:%Y%m%d}/{name}", checksums[name]) for name in wanted]

    def _legacy_forms(self, day: date) -> Iterator[list[File]]:
        run = self._run(day)
        for ending, job in _FORMS:
            pattern = re.compile(f"{self._wiki}-{day:%Y%m%d}-{ending}", re.ASCII)
            offered = (run.jobs[job] or run.checksums) if job in run.jobs else [] if job else run.checksums
            if files := self._of_run(day, sorted(filter(pattern.fullmatch, offered))):
                yield files

    def _tables(self, day: date) -> list[File]:
        wanted = [f"{self._wiki}-{day:%Y%m%d}-{table}.sql.gz" for table in names.TABLES]
        return self._served(self._of_run(day, wanted))

    def _export(self, day: date) -> list[File]:
        """Its list is written last, and names every part."""
        folder = f"{self._exports_url}/{day}/xml/bzip2"
        text = self._text(f"{folder}/{names.EXPORT_LIST}")
        listed, pattern = names.checksums_in(text), f"{self._wiki}-{day}{names.EXPORT_PART}"
        parts = [
            File(name, f"{folder}/{name}", checksum)
            for name, checksum in sorted(listed.items())
            if len(checksum) == 64 and re.fullmatch(pattern, name, re.ASCII)
        ]
        lines = {line.strip() for line in text.splitlines()} - {""}
        if len(listed) < len(lines) or len(parts) < sum(".xml" in name for name in listed):
            self._note(f"{folder}/{names.EXPORT_LIST} is passed over, since a line names no part of it.")
            return []
        return parts

    def _served(self, files: list[File]) -> list[File]:
        """With their sizes. Empty if one is absent, since a mirror may copy a list before its files."""
        try:
            return [file._replace(size=self._client.size(file.url)) for file in files]
        except Absent:
            return []
