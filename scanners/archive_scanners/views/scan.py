"""One split of a views file into `views.parquet`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.io.folders import each_file
from archive_scanners.job import Job
from archive_scanners.mediawiki.site import Site
from archive_scanners.native.columns import numbers
from archive_scanners.parquet import TableWriter
from archive_scanners.views.description import LOG, ViewsFile
from archive_scanners.views.logs.scan import scan_log
from archive_scanners.views.output import ITEM_SCHEMA, SCHEMA, SERIES_SCHEMA, Output
from archive_scanners.views.projects import Wikis
from archive_scanners.views.tables.scan import scan_table
from archive_scanners.views.wikimedia import has_series, scan_wikimedia

_OPTIONS = {"write_statistics": False, "use_dictionary": ["site", "day", "views", "rows"]}


def scan_views(job: Job, file: ViewsFile, sites: Sequence[Site], by_day: bool) -> None:
    """Every row read is added to `job.counts["rows"]`, and either written or counted in `job.skipped`.

    "views" sums what was written, and "paths" counts the rows without a site.
    A log sets `job.newest` to its last day.
    """
    schema = SERIES_SCHEMA if _scanner(file) is scan_wikimedia and has_series(file, by_day) else SCHEMA
    with TableWriter(
        job.out / "views.parquet", ITEM_SCHEMA if file.by_item else schema, **_OPTIONS
    ) as writer:
        _scan(job, writer, file, sites, by_day)


def scan_view_group(job: Job, files: Sequence[ViewsFile], sites: Sequence[Site], by_day: bool) -> None:
    """The same for a group of whole files, whose rows the column `member` tells apart."""
    with _GroupWriter(job) as writer, each_file(job) as turns:
        for _ in turns:
            _scan(job, writer, files[job.member], sites, by_day)


def _scan(job: Job, writer: TableWriter, file: ViewsFile, sites: Sequence[Site], by_day: bool) -> None:
    _scanner(file)(Output(job, writer), file, Wikis(sites, file.wiki, web=file.web), by_day)
    job.progress(job.split.end)


def _scanner(file: ViewsFile) -> Callable[[Output, ViewsFile, Wikis, bool], None]:
    return scan_table if file.layout else scan_log if file.format == LOG else scan_wikimedia


class _GroupWriter(TableWriter):
    def __init__(self, job: Job) -> None:
        schema = pa.schema([*SERIES_SCHEMA, ITEM_SCHEMA.field("item"), ("member", pa.int32())])
        super().__init__(job.out / "views.parquet", schema, **_OPTIONS)
        self._job = job

    def write(self, **columns: Any) -> None:
        member = numbers(np.full(len(columns["views"]), self._job.member), pa.int32())
        super().write(member=member, **{name: each for name, each in columns.items() if each is not None})
