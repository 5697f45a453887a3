"""Has the templates of each split of a dump run, once every split is scanned and so every template known.

A split's task is kept under what it is given. What it went on to read is checked when it is reused, so a
changed template redoes the splits that used it, and no others.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from archive_indexer.engine.cache import CacheEntry
from archive_indexer.engine.steps import Engine, Keyed, Step, Work
from archive_indexer.engine.tasks import Call
from archive_indexer.scanning.archives import NumberedSplit, ScannedArchives
from archive_indexer.scanning.as_of import last_microsecond
from archive_indexer.scanning.settings import Settings
from archive_indexer.scanning.splits import watch_disk
from archive_ranking.expansion import list_stored_pages
from archive_ranking.splits import Scanned
from archive_scanners.formats import WIKITEXT_FILE

EXPAND_SPLIT = "archive_scanners.mediawiki.expansion.split:expand_split"
WRITE_DIRECTORY = "archive_scanners.mediawiki.expansion.store:write_directory"
ORDERED = "ordered.parquet"
DAY_SECONDS = 86_400


def running_templates(archives: ScannedArchives, settings: Settings, engine: Engine) -> Step:
    """The step that gives each waiting split its `expanded` entry, before any other step may read that."""
    return Step(lambda _: _run_templates(archives, settings, engine), (), runs_tasks=True)


def _run_templates(archives: ScannedArchives, settings: Settings, engine: Engine) -> None:
    waiting = archives.having("entries", leaving="sources")
    splits: Sequence[NumberedSplit] = waiting.value
    if not splits:
        return
    entries_of = archives.for_ranking("entries", leaving="sources")
    ordered = engine.run_step(Step(stored_pages, (), "Listing pages"), [entries_of])
    # As a task, since workers have NumPy and Arrow loaded and this process seldom needs them.
    arguments, size = (Keyed(ordered.folder / ORDERED, ordered),), ordered.files[ORDERED]["size"]
    [listed] = engine.run_calls([Call(WRITE_DIRECTORY, arguments, size, "Listing pages")], "", [])
    folders = tuple(str(split.entry.folder) for split in splits)
    days = _last_days(splits, last_microsecond(settings.as_of))
    calls = [
        Call(
            EXPAND_SPLIT,
            (
                Keyed(split.entry.folder, split.entry),
                split.archive.site,
                settings.template_rules,
                settings.text,
                Keyed((listed.folder, folders, day), None),
            ),
            split.entry.files[WIKITEXT_FILE]["size"],
            f"{split.archive.path}, running its templates",
        )
        for split, day in zip(splits, days, strict=True)
    ]

    @cache
    def fingerprinter() -> Callable[[Path], str]:
        from archive_scanners.mediawiki.expansion.store import Directory

        return Directory(listed.folder).fingerprint

    def holds(number: int, entry: CacheEntry) -> bool:
        is_today = entry.result["now"] in (None, days[number])
        return is_today and entry.result["fingerprint"] == fingerprinter()(entry.folder)

    entries = engine.run_calls(calls, "Running templates", [waiting], holds, watch_disk)
    for split, entry in zip(splits, entries, strict=True):
        split.expanded = entry


def stored_pages(work: Work, splits: Scanned) -> None:
    list_stored_pages(work.db, splits, work.out / ORDERED)


def _last_days(splits: Sequence[NumberedSplit], as_of: int | None) -> list[int]:
    """For each split, "now" in seconds: the start of the day of --as-of, or of its wiki's newest revision."""
    if as_of is not None:
        return [as_of // 1_000_000 // DAY_SECONDS * DAY_SECONDS] * len(splits)
    newest: dict[str, int] = {}
    wikis = [split.archive.site.id if split.archive.site else "" for split in splits]
    for wiki, split in zip(wikis, splits, strict=True):
        newest[wiki] = max(newest.get(wiki, 0), split.entry.result["newest"])
    return [newest[wiki] - newest[wiki] % DAY_SECONDS for wiki in wikis]
