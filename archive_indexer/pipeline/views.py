"""Reads the view tables and matches them to pages."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

from archive_indexer.errors import InputError
from archive_indexer.pipeline.identity import Identity
from archive_indexer.pipeline.inputs import Inputs, ViewTable
from archive_indexer.pipeline.settings import Settings
from archive_indexer.pipeline.splits import Batch, ScannedFile, plan_file
from archive_indexer.pipeline.steps import Steps, step_key
from archive_indexer.store.cache import Entry
from archive_ranking.views import ViewsInput, join_views
from archive_scanners.compression import plan_splits, read_head, whole

SCANNER = "archive_scanners.pageviews.scan:scan_views"
COMPARED_BYTES = 1 << 20


@dataclass(frozen=True)
class PlannedTable:
    table: ViewTable
    file: ScannedFile


def plan_tables(
    inputs: Inputs, identities: Mapping[Path, Identity], settings: Settings
) -> list[PlannedTable]:
    """Files of one name and content count once, compressed or not. Other names may be other days."""
    planned: dict[object, PlannedTable] = {}
    sites, by_day = inputs.sites, settings.freq_combine == "median"
    for table in inputs.tables:
        identity = identities[table.path]
        splits = plan_splits(table.path) if table.file.splittable else [whole(table.path)]
        file = plan_file(identity, SCANNER, (table.file, sites, by_day), splits, settings.allow_damaged)
        planned.setdefault((_stem(table.path), identity.sha256), PlannedTable(table, file))
    return list(planned.values())


def table_batch(planned: Sequence[PlannedTable], inputs: Inputs) -> Batch:
    """Refuses a table that is cut or for another wiki as soon as it has been read."""
    files = [each.file for each in planned]
    return Batch(files, "Reading views", check=lambda: _require_rows(without_repacked(planned), inputs))


def _stem(path: Path) -> str:
    return re.sub(r"\.(gz|bz2|xz|zst|zip|7z)$", "", path.resolve().name)


def without_repacked(tables: Sequence[PlannedTable]) -> list[PlannedTable]:
    """Across containers the checksums differ, so the start of the data and its totals stand for it."""
    stems = Counter(
        stem for stem, _ in {(_stem(each.table.path), each.table.path.resolve().name) for each in tables}
    )
    kept: dict[object, PlannedTable] = {}
    for each in tables:
        path, stem = each.table.path, _stem(each.table.path)
        first = kept.setdefault((stem, read_head(path, COMPARED_BYTES) if stems[stem] > 1 else path), each)
        if _totals(first.file) != _totals(each.file):
            raise InputError(
                f"{first.table.path} and {path} start alike but end differently, so one may be cut. "
                "Remove that one, or rename it if both should count."
            )
    return list(kept.values())


def _totals(file: ScannedFile) -> tuple[int, int]:
    counts = file.total("counts")
    return counts["rows"], counts["views"]


def _require_rows(tables: Sequence[PlannedTable], inputs: Inputs) -> None:
    """Refuses, before the archives are scanned, an argument with no row for any of their wikis."""
    for group in sorted({each.table.group for each in tables}):
        files = [each.file for each in tables if each.table.group == group]
        if all(file.total("counts")["rows"] <= file.total("skipped").total() for file in files):
            hosts = ", ".join(site.host for site in inputs.sites) or "a web page"
            raise InputError(
                f"{inputs.groups[group]}: its views match no page, as it has no row for {hosts}. Give that "
                "wiki's views, or set --base-url if the dump's address is wrong."
            )


def match_views(tables: Sequence[PlannedTable], resolved: Entry, settings: Settings, steps: Steps) -> Entry:
    sources = [
        ViewsInput(
            [entry.folder / "views.parquet" for entry in each.file.entries],
            each.table.group,
            each.table.file.first_day,
            each.table.file.last_day,
            settings.freq_combine == "median" and each.table.file.lists_every_wiki,
        )
        for each in tables
    ]
    host = _host_of_paths(tables, resolved)
    read = [(each.table.group, each.file.keys) for each in tables]
    return steps.run(
        step_key("views", resolved.folder.name, read, settings.freq_combine),
        "Matching views",
        lambda out, done: join_views(
            steps.db, resolved.folder, sources, settings.freq_combine, out, done, path_host=host
        ),
    )


def _host_of_paths(tables: Sequence[PlannedTable], resolved: Entry) -> str | None:
    with_paths = [each.table.path for each in tables if each.file.total("counts")["paths"]]
    largest: list[str] = resolved.result["largest_hosts"]
    if with_paths and len(largest) > 1:
        raise InputError(
            f"{with_paths[0]}: it has paths without a host, and the index has several, such as "
            f"{', '.join(largest)}. Name the one that it is for with --freq-host."
        )
    return largest[0] if with_paths else None


def unmatched_arguments(views: Entry, inputs: Inputs) -> list[str]:
    examples = ", ".join(repr(name) for name, _ in views.result["unmatched"][:3])
    return [
        f"{inputs.groups[group['group']]}: its views match no page (the largest unmatched are {examples}). "
        "Check that it is for these archives, and name its columns with --freq-columns if they were mistaken."
        for group in views.result["groups"]
        if not group["matched_rows"]
    ]


def table_warnings(tables: Sequence[PlannedTable], settings: Settings) -> list[str]:
    return _undated(tables, settings) + _renamed_copies(tables)


def _renamed_copies(tables: Sequence[PlannedTable]) -> list[str]:
    """Dated files that are equal are quiet days of a small site. Others are likely to be one file twice."""
    firsts: dict[object, Path] = {}
    return [
        f"{each.table.path} is a copy of {first}, and both count. Remove one unless that is meant."
        for each in tables
        if (first := firsts.setdefault((each.file.identity.sha256, each.table.file), each.table.path))
        != each.table.path
    ][:1]


def _undated(tables: Sequence[PlannedTable], settings: Settings) -> list[str]:
    undated = {
        "the median takes each such file for one day": [
            each.table for each in tables if settings.freq_combine == "median" and not each.table.file.dated
        ],
        "--freq-days keeps such files however old": [
            each.table for each in tables if settings.freq_days and not each.table.file.first_day
        ],
    }
    return [
        f"{first.path}{f' and {len(rest)} more' if rest else ''}: no dates were found, so {consequence}."
        for consequence, (first, *rest) in filter(itemgetter(1), undated.items())
    ]


def describe_views(views: Entry, tables: Sequence[PlannedTable]) -> dict[str, Any]:
    days = [
        str(day) for each in tables for day in (each.table.file.first_day, each.table.file.last_day) if day
    ]
    skipped = sum((each.file.total("skipped") for each in tables), Counter())
    return {
        **{name: views.result[name] for name in ("rows", "matched_rows", "views", "matched_views", "days")},
        "first_day": min(days, default=None),
        "last_day": max(days, default=None),
        "skipped": dict(skipped),
        "largest_unmatched": [{"name": name, "views": count} for name, count in views.result["unmatched"]],
    }
