"""Reads the view tables and matches them to pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

from archive_indexer.engine.cache import CacheEntry
from archive_indexer.engine.steps import Engine, Keyed, RunParts, Work
from archive_indexer.errors import InputError
from archive_indexer.scanning import bundles
from archive_indexer.scanning.identity import Identity
from archive_indexer.scanning.inputs import Inputs, ViewTable
from archive_indexer.scanning.settings import ViewSettings
from archive_indexer.scanning.splits import Batch, ScannedFile, plan_file, scan_files
from archive_ranking.database import Database
from archive_ranking.view_matches import ViewsInput, match_parts, plan_parts
from archive_ranking.views import Combine, ViewsReport, combine_views
from archive_scanners.io import plan_splits, read_head, whole
from archive_scanners.views.description import NO_IDS_REMEDY

SCANNER = "archive_scanners.views.scan:scan_views"
GROUP_SCANNER = "archive_scanners.views.scan:scan_view_group"
DIGESTER = "archive_scanners.digest:digest_data"
HEAD_BYTES = 1 << 20


@dataclass(frozen=True)
class PlannedTable:
    table: ViewTable
    identity: Identity
    #: Small tables share one, which has a single split. `member` is the table's place in that group.
    file: ScannedFile
    member: int = 0


def plan_tables(
    inputs: Inputs, identities: Mapping[Path, Identity], settings: ViewSettings, engine: Engine
) -> list[PlannedTable]:
    sites, by_day, allow_damaged = inputs.sites, settings.by_day, settings.allow_damaged
    tables = {
        table.path: table for table in _distinct_tables(inputs.tables, identities, allow_damaged, engine)
    }
    planned: dict[Path, PlannedTable] = {}
    small = [
        identities[path] for path in sorted(tables, key=str) if identities[path].size <= bundles.SMALL_BYTES
    ]
    if len(small) >= bundles.FEWEST_FILES:
        bundle = bundles.BundleIdentity.of(small)
        for group in bundle.groups(by_name=True):
            members = bundle.within(group)
            files = tuple(tables[each.path].file for each in members)
            file = plan_file(bundle, GROUP_SCANNER, (files, sites, by_day), [group], allow_damaged)
            for number, each in enumerate(members):
                planned[each.path] = PlannedTable(tables[each.path], each, file, number)
    for path, table in tables.items():
        if path not in planned:
            splits = plan_splits(path) if table.file.splittable else [whole(path)]
            file = plan_file(identities[path], SCANNER, (table.file, sites, by_day), splits, allow_damaged)
            planned[path] = PlannedTable(table, identities[path], file)
    return [planned[path] for path in tables]


def scanned_files(tables: Sequence[PlannedTable]) -> list[ScannedFile]:
    return [each.file for each in tables if not each.member]


def _tallies(tables: Sequence[PlannedTable]) -> Iterator[tuple[ViewTable, Counter[str], Counter[str]]]:
    """Each table with its own counts and skipped rows."""
    of_groups = {file.keys[0]: file.member_tallies(0) for file in scanned_files(tables)}
    for each in tables:
        if members := of_groups[each.file.keys[0]]:
            _, counts, skipped = members[each.member]
            yield each.table, Counter(counts), Counter(skipped)
        else:
            yield each.table, each.file.total("counts"), each.file.total("skipped")


def table_batch(tables: Sequence[PlannedTable], inputs: Inputs) -> Batch:
    return Batch(scanned_files(tables), "Reading views", check=lambda: _require_rows(tables, inputs))


def _require_rows(tables: Sequence[PlannedTable], inputs: Inputs) -> None:
    """Refuses, before the archives are scanned, an argument with no row for any of their wikis."""
    with_rows = {
        table.group for table, counts, skipped in _tallies(tables) if counts["rows"] > skipped.total()
    }
    if without := {each.table.group for each in tables} - with_rows:
        hosts = ", ".join(site.host for site in inputs.sites) or "a web page"
        raise InputError(
            f"{inputs.groups[min(without)]}: its views match no page, as it has no row for {hosts}. Give "
            "that wiki's views, or set --base-url if the dump's address is wrong."
        )


def keyed_tables(tables: Sequence[PlannedTable]) -> Keyed:
    """The tables, as a step reads them."""
    return Keyed(tables, [(each.table.group, each.file.keys, each.member) for each in tables])


def match_views(
    run: RunParts, tables: Sequence[PlannedTable], resolved: CacheEntry, items: CacheEntry | None
) -> list[CacheEntry]:
    """The entry of each part's matches."""
    parts, host = _parts(tables), _host_of_paths(tables, resolved)

    def fill(db: Database, folders: Mapping[int, Path], advance: Callable[[int], None]) -> None:
        missing = {folder: parts[number] for number, folder in folders.items()}
        match_parts(db, resolved.folder, missing, advance, host, items.folder if items else None)

    # The folder of a split is named by its key.
    keys = [[([file.parent.name for file in one.files], one.member) for one in part] for part in parts]
    return run([(key, resolved, items, host) for key in keys], fill)


def combine_matches(
    work: Work,
    tables: Sequence[PlannedTable],
    matches: Sequence[CacheEntry],
    resolved: CacheEntry,
    items: CacheEntry | None,
    combine: Combine,
) -> ViewsReport:
    parts = dict(zip((entry.folder for entry in matches), _parts(tables, combine == "median"), strict=True))
    ids = items.folder if items else None
    return combine_views(work.db, resolved.folder, parts, combine, work.out, work.advance, ids)


def _parts(tables: Sequence[PlannedTable], by_day: bool = False) -> list[list[ViewsInput]]:
    sources = [
        ViewsInput(
            [entry.folder / "views.parquet" for entry in each.file.entries],
            each.table.group,
            each.table.file.first_day,
            each.table.file.last_day,
            by_day and each.table.file.lists_every_wiki,
            each.member,
            each.table.file.by_item,
        )
        for each in tables
    ]
    return plan_parts(sources)


def _host_of_paths(tables: Sequence[PlannedTable], resolved: CacheEntry) -> str | None:
    with_paths = next((table.path for table, counts, _ in _tallies(tables) if counts["paths"]), None)
    largest: list[str] = resolved.result["largest_hosts"]
    if with_paths and len(largest) > 1:
        raise InputError(
            f"{with_paths}: it has paths without a host, and the index has several, such as "
            f"{', '.join(largest)}. Name the one that it is for with --freq-host."
        )
    return largest[0] if with_paths else None


def unmatched_arguments(views: CacheEntry, inputs: Inputs) -> list[str]:
    names = [name for name, _ in views.result["unmatched"][:3]]
    cause = f"its views match no page (the largest unmatched are {', '.join(map(repr, names))})"
    remedy = (
        "Check that it is for these archives, and name its columns with --freq-columns if they were mistaken."
    )

    def explained(group: int) -> str:
        if any(each.file.by_item for each in inputs.tables if each.group == group):
            return f"{cause}. {' '.join(wikis_without_ids(views)) or remedy}"
        if not all(re.fullmatch(r"Q\d+", name) for name in names or [""]):
            return f"{cause}. {remedy}"
        if inputs.has_wikidata_ids:
            return f"{cause}. If these are Wikidata ids and not titles, head their column 'qid'."
        return f"{cause}. If these are Wikidata ids, the index has no Wikidata ids to match. {NO_IDS_REMEDY}"

    unmatched = [each["group"] for each in views.result["groups"] if not each["matched_rows"]]
    return [f"{inputs.groups[group]}: {explained(group)}" for group in unmatched]


def wikis_without_ids(views: CacheEntry) -> list[str]:
    """A warning, if a table of Wikidata ids had to leave out whole wikis."""
    if wikis := ", ".join(views.result["without_items"]):
        return [f"The index has no Wikidata ids to match for {wikis}. {NO_IDS_REMEDY}"]
    return []


def table_warnings(tables: Sequence[PlannedTable], settings: ViewSettings) -> list[str]:
    return _undated(tables, settings) + _renamed_copies(tables)


def _renamed_copies(tables: Sequence[PlannedTable]) -> list[str]:
    """Dated files that are equal are quiet days of a small site. Others are likely to be one file twice."""
    firsts: dict[object, Path] = {}
    return [
        f"{each.table.path} is a copy of {first}, and both count. Remove one unless that is meant."
        for each in tables
        if (first := firsts.setdefault((each.identity.sha256, each.table.file), each.table.path))
        != each.table.path
    ][:1]


def _undated(tables: Sequence[PlannedTable], settings: ViewSettings) -> list[str]:
    undated = {
        "the median takes each such file for one day": [
            each.table for each in tables if settings.by_day and not each.table.file.dated
        ],
        "--freq-days keeps such files however old": [
            each.table for each in tables if settings.days and not each.table.file.first_day
        ],
    }
    return [
        f"{first.path}{f' and {len(rest)} more' if rest else ''}: no dates were found, so {consequence}."
        for consequence, (first, *rest) in filter(itemgetter(1), undated.items())
    ]


def describe_views(views: CacheEntry, tables: Sequence[PlannedTable]) -> dict[str, Any]:
    days = [
        str(day) for each in tables for day in (each.table.file.first_day, each.table.file.last_day) if day
    ]
    skipped = sum((file.total("skipped") for file in scanned_files(tables)), Counter())
    return {
        **{name: views.result[name] for name in ("rows", "matched_rows", "views", "matched_views", "days")},
        "first_day": min(days, default=None),
        "last_day": max(days, default=None),
        "skipped": dict(skipped),
        "largest_unmatched": [{"name": name, "views": count} for name, count in views.result["unmatched"]],
    }


def _distinct_tables(
    tables: Sequence[ViewTable], identities: Mapping[Path, Identity], allow_damaged: bool, engine: Engine
) -> list[ViewTable]:
    """Files of one name and content count once, compressed or not. Other names may be other days."""
    unlike: dict[tuple[str, str], ViewTable] = {}
    for table in tables:
        unlike.setdefault((_stem(table.path), identities[table.path].sha256), table)
    # Across containers the checksums differ, so the data of files that start alike is hashed whole.
    pairs = _starting_alike([table.path for table in unlike.values()])
    files = {
        path: plan_file(identities[path], DIGESTER, (), [whole(path)], allow_damaged)
        for pair in pairs
        for path in pair
    }
    scan_files(engine, Batch(list(files.values()), "Comparing view files"))
    for first, other in pairs:
        if files[first].total("counts") != files[other].total("counts"):
            raise InputError(
                f"{first} and {other} start alike but end differently, so one may be cut. "
                "Remove that one, or rename it if both should count."
            )
    repeats = {other for _, other in pairs}
    return [table for table in unlike.values() if table.path not in repeats]


def _stem(path: Path) -> str:
    """Without the table's extension too, which a zip's name often drops."""
    return re.sub(r"(\.(tsv|csv|txt|json|log))?(\.(gz|bz2|xz|zst|zip|7z))?$", "", path.resolve().name)


def _starting_alike(paths: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Each file that has the stem and the start of an earlier one, after that one."""
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[_stem(path)].append(path)
    pairs = []
    for namesakes in by_stem.values():
        heads: dict[Path, bytes] = {}
        for path in namesakes if len({each.resolve().name for each in namesakes}) > 1 else ():
            # A log that was just rotated is empty, which is the start of any file.
            if not (head := read_head(path, HEAD_BYTES)):
                continue
            alike = [
                first for first, known in heads.items() if known.startswith(head) or head.startswith(known)
            ]
            if alike:
                pairs.append((alike[0], path))
            else:
                heads[path] = head
    return pairs
