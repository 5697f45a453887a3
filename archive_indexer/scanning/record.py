"""What a scan records about itself: the manifest, and the table `problems`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

from archive_indexer.engine.cache import CacheEntry
from archive_indexer.engine.steps import Step
from archive_indexer.scanning import steps
from archive_indexer.scanning.archives import ScannedArchives
from archive_indexer.scanning.as_of import last_microsecond
from archive_indexer.scanning.bundles import FEWEST_FILES
from archive_indexer.scanning.identity import Identity
from archive_indexer.scanning.inputs import Inputs, passed_over_views
from archive_indexer.scanning.media import UNREAD_MEDIA
from archive_indexer.scanning.paths import printable
from archive_indexer.scanning.settings import ViewSettings
from archive_indexer.scanning.sql_tables import dangling_note, sql_warnings
from archive_indexer.scanning.steps import Scan
from archive_indexer.scanning.views import (
    PlannedTable,
    describe_views,
    scanned_files,
    table_warnings,
    unmatched_arguments,
    wikis_without_ids,
)
from archive_indexer.store.manifest import Manifest
from archive_indexer.units import counted
from archive_ranking.schema import COUNTED_TABLES, Problem
from archive_scanners.web.media import unasked_documents

PASSED_OVER, COPY = "file passed over", "copy of another archive"


def describe_scan(scan: Scan, results: Mapping[Step, Any], rows: Mapping[str, int]) -> Manifest:
    archives, tables, inputs = scan.archives, scan.view_tables, scan.inputs
    resolved, links, views = results[steps.resolved], results[steps.links], results[steps.views]
    sql = results[steps.sql_tables]
    return Manifest(
        inputs=_list_inputs(archives, tables),
        sites=[asdict(site) for site in inputs.sites],
        settings=scan.settings.described(),
        counts=_count_rows(archives, resolved, links, results[steps.captures], scan.problems)
        | {table: rows[table] for table in COUNTED_TABLES},
        skipped=_count_skipped(archives, resolved, inputs),
        views=describe_views(views, tables) if views else None,
        notes=_list_notes(archives, links) | (dangling_note(sql.result, scan.settings) if sql else {}),
        warnings=_archive_warnings(archives, last_microsecond(scan.settings.as_of))
        + _list_warnings(results[steps.pages], scan.problems)
        + _date_warnings(resolved.result["undated"])
        + (unmatched_arguments(views, inputs) + wikis_without_ids(views) if views else [])
        + (sql_warnings(sql.result, scan.settings) if sql else [])
        + table_warnings(tables, scan.settings.views)
        + _unread_views_warnings(inputs, scan.settings.views),
    )


def _list_inputs(archives: ScannedArchives, tables: Sequence[PlannedTable]) -> list[dict[str, Any]]:
    by_order = {
        each.order: _described(
            each.identity, "archive", **each.archive.described(), newest=_moment(each.newest)
        )
        for each in archives.inputs()
    }
    listed = [by_order[key] for key in sorted(by_order)]
    for each in tables:
        first, last = (day and str(day) for day in (each.table.file.first_day, each.table.file.last_day))
        listed.append(
            _described(each.identity, "views", each.table.file.format, first_day=first, last_day=last)
        )
    return listed


def _described(file: Identity, role: str, format: str, **details: object) -> dict[str, Any]:
    path, size, sha256 = str(file.path), file.size, file.sha256
    return {"path": path, "role": role, "format": format, "size": size, "sha256": sha256, **details}


def _moment(seconds: int) -> str | None:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}" if seconds else None


def _count_rows(
    archives: ScannedArchives,
    resolved: CacheEntry,
    links: CacheEntry,
    captures: CacheEntry | None,
    problems: Sequence[Problem],
) -> dict[str, int]:
    return {
        "pages": resolved.result["pages"],
        "redirects": resolved.result["redirects"],
        "links": links.result["links"],
        "links_via_templates": links.result["via_templates"],
        "hosts": resolved.result["hosts"],
        "captures": captures.result["rows"] if captures else 0,
        "splits": len(archives.splits),
        "records": sum(file.total("counts")["records"] for _, file in archives.files),
        "problems": len(problems),
    }


def _count_skipped(archives: ScannedArchives, resolved: CacheEntry, inputs: Inputs) -> dict[str, int]:
    skipped = Counter(
        {PASSED_OVER: len(inputs.passed_over), COPY: archives.copies, **resolved.result["skipped"]}
    )
    return dict(sum((file.total("skipped") for _, file in archives.files), +skipped).most_common())


def _list_notes(archives: ScannedArchives, links: CacheEntry) -> dict[str, dict[str, int]]:
    dropped = sum((file.total("dropped_templates") for _, file in archives.files), Counter())
    lost: Counter[str] = Counter()
    for split in archives.splits:
        if split.expanded:
            dropped.update(split.expanded.result["dropped_templates"])
            lost.update(split.expanded.result["lost_text"])
    unread = unasked_documents(sum((file.total("counts") for _, file in archives.files), Counter()))
    return {
        **({UNREAD_MEDIA: unread} if unread else {}),
        "most_linked_through_templates": dict(links.result["most_linked_through_templates"]),
        "templates_most_often_dropped_from_text": dict(dropped.most_common(20)),
        **({"calls_that_lost_the_most_text": dict(lost.most_common(20))} if lost else {}),
    }


def list_problems(archives: ScannedArchives, tables: Sequence[PlannedTable], inputs: Inputs) -> list[Problem]:
    files = [file for _, file in archives.files] + scanned_files(tables)
    problems: list[Problem] = [(printable(path), None, cause) for path, cause in inputs.passed_over.items()]
    problems += [(printable(path), byte, reason) for file in files for path, byte, reason in file.problems()]
    return sorted(problems, key=lambda problem: (problem[0], problem[1] or 0, problem[2]))


def _date_warnings(undated: int) -> list[str]:
    warning = f"--as-of cannot place the pages that have no valid date, and keeps them: {undated:,}."
    return [warning] if undated else []


def _unread_views_warnings(inputs: Inputs, settings: ViewSettings) -> list[str]:
    """`fetch` puts dumps and views under one folder, and a scan of that would rank by links alone."""
    if inputs.tables or not (unread := passed_over_views(inputs, settings)):
        return []
    return [f"{unread} was passed over, since it is no archive. If it holds views, give it with --freq."]


def _archive_warnings(archives: ScannedArchives, as_of: int | None) -> list[str]:
    """A warning that many files share stands once, since there may be thousands."""
    newest = [(each.archive, each.newest) for each in archives.inputs()]
    found = [
        (each.order, each.archive.path, warning)
        for each in archives.inputs()
        for warning in each.archive.warnings(each.counts) + each.archive.warnings_among(newest, as_of)
    ]
    paths = defaultdict(list)
    for _, path, warning in sorted(found, key=itemgetter(0)):
        paths[warning].append(path)
    return [
        f"{path}: {warning}"
        for warning, each in paths.items()
        for path in (each if len(each) < FEWEST_FILES else [f"{each[0]} and {len(each) - 1:,} more"])
    ]


def undefined_warnings(undefined: Mapping[str, int]) -> list[str]:
    return [
        f"The term {term!r} is NULL or not finite for {counted(count, 'page')}, where it counts 0."
        for term, count in undefined.items()
    ]


def _list_warnings(pages: CacheEntry, problems: Sequence[Problem]) -> list[str]:
    warnings = undefined_warnings(pages.result["undefined"])
    if lost := [problem for problem in problems if problem[1] is not None]:
        file, offset, reason = lost[0]
        more = f", and {len(lost) - 1:,} more in the table `problems`" if len(lost) > 1 else ""
        warnings.append(f"Some input could not be used. {file}, byte {offset}: {reason}{more}.")
    return warnings
