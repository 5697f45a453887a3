"""The steps that write `texts`, `infoboxes` and the search tables. None of them depends on views."""

from collections.abc import Sequence
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path

from archive_indexer.engine.cache import CacheEntry, digest
from archive_indexer.engine.steps import Keyed, RunTasks, Work, step
from archive_indexer.engine.tasks import Call
from archive_indexer.scanning.archives import NumberedSplit
from archive_indexer.scanning.steps import Entries, Scan, links, resolved, scanned, setting
from archive_indexer.search.tables import (
    FIELDS,
    FOLDED_FILE,
    INFOBOX_POSTINGS,
    LENGTHS_FILE,
    LOOSE_FILE,
    WORDS_FILE,
)
from archive_ranking.expansion import write_text_digests
from archive_ranking.search import (
    NAME_FILES,
    TEXT_SOURCES,
    TextSources,
    list_names,
    list_text_sources,
    write_names,
    write_words,
)
from archive_ranking.splits import Scanned, in_parts

WRITE_TEXTS = "archive_indexer.scanning.texts:write_texts"
WRITE_INFOBOXES = "archive_indexer.scanning.infoboxes:write_infoboxes"
INDEX_NAMES = "archive_indexer.search.build.indexing:index_names"
PLAN_RANGES = "archive_indexer.search.build.merge:plan_ranges"
MERGE_RANGE = "archive_indexer.search.build.merge:merge_range"

#: A part of `texts` ends with the split that brings its compressed text to this size.
PART_BYTES = 4 << 20


def _text_splits(scan: Scan) -> Keyed:
    """With those whose pages have no text, and so get an empty one."""
    texts, entries = scan.archives.having("texts"), scan.archives.having("entries")
    splits = [split for split in scan.archives.splits if split.has("texts") or split.has("entries")]
    return Keyed(splits, (texts, entries), texts.prepare)


@step(scanned("text_digests"), resolved, wanted=lambda scan: scan.archives.having("text_digests").value)
def text_digests(work: Work, splits: Scanned, resolved: CacheEntry) -> None:
    write_text_digests(work.db, splits, resolved.folder, work.out)


@step(resolved, links, stage="Listing names", wanted=setting("text"))
def names(work: Work, resolved: CacheEntry, links: CacheEntry) -> None:
    list_names(work.db, resolved.folder, links.folder, work.out)


@step(_text_splits, resolved, wanted=setting("text"))
def text_sources(work: Work, splits: Sequence[NumberedSplit], resolved: CacheEntry) -> TextSources:
    ends = [doc_ids.stop for _, doc_ids in _plan_parts(splits, resolved)]
    return list_text_sources(work.db, resolved.folder, ends, work.out)


@step(
    _text_splits,
    lambda scan: scan.archives.having("infoboxes"),
    resolved,
    text_sources,
    runs_tasks=True,
    wanted=setting("text"),
)
def text_runs(
    run: RunTasks,
    splits: Sequence[NumberedSplit],
    with_infoboxes: Sequence[NumberedSplit],
    resolved: CacheEntry,
    sources: CacheEntry,
) -> Entries:
    """Writes `texts` and `infoboxes`, and inverts them into sorted runs. It need not wait for the links."""
    parts = [
        # A part is redone only if its own rows of that file have changed.
        (part, Keyed((sources.folder / TEXT_SOURCES, doc_ids), checksum))
        for (part, doc_ids), checksum in zip(
            _plan_parts(splits, resolved), sources.result["checksums"], strict=True
        )
        if checksum
    ]
    of_texts = [
        Call(
            WRITE_TEXTS,
            (
                Keyed(
                    [
                        (
                            split.holder("texts").folder if split.has("texts") else None,
                            split.first_doc,
                            split.end_doc,
                        )
                        for split in part
                    ],
                    [split.key("texts") for split in part],
                ),
                pages,
            ),
            sum(map(_text_bytes, part)),
            "Indexing texts",
        )
        for part, pages in parts
    ]
    boxed = set(map(id, with_infoboxes))
    of_infoboxes = [
        _infobox_call(own, pages)
        for part, pages in parts
        if (own := [split for split in part if id(split) in boxed])
    ]
    entries = run([*of_texts, *of_infoboxes], "Indexing")
    filled = [entry for entry in entries[len(of_texts) :] if entry.result["rows"]]
    return {"postings": entries[: len(of_texts)]} | ({INFOBOX_POSTINGS: filled} if filled else {})


def _infobox_call(splits: Sequence[NumberedSplit], pages: Keyed) -> Call:
    holders = [split.holder("infoboxes") for split in splits]
    folders = [(holder.folder, split.first_doc) for holder, split in zip(holders, splits, strict=True)]
    size = sum(_files(holders, "infoboxes.parquet").values())
    keys = [split.key("infoboxes") for split in splits]
    return Call(WRITE_INFOBOXES, (Keyed(folders, keys), pages), size, "Indexing infoboxes")


@step(names, runs_tasks=True, wanted=setting("text"))
def name_runs(run: RunTasks, names: CacheEntry) -> Entries:
    calls = [
        Call(INDEX_NAMES, (Keyed(path, (names, path.name)),), size, "Indexing names")
        for path, size in _files([names], NAME_FILES).items()
    ]
    return {"name_postings": run(calls, "Indexing names")}


@step(text_runs, name_runs, runs_tasks=True, wanted=setting("text"))
def postings(run: RunTasks, of_texts: Entries, of_names: Entries) -> Entries:
    """Merges each table's runs, by ranges of terms."""
    runs, plans = of_texts | of_names, {}
    for table, entries in runs.items():
        files = _files(entries, "*.run")
        # Every task names every run, and strings travel far faster than paths.
        paths = Keyed(list(map(str, files)), digest([entry.key for entry in entries]))
        plans[table] = Call(PLAN_RANGES, (paths,), sum(files.values()), "Planning the merge")
    merges = [
        Call(
            MERGE_RANGE,
            (table, *call.arguments, Keyed(plan.folder, plan), number),
            call.size // ranges,
            "Merging postings",
        )
        for (table, call), plan in zip(plans.items(), run(list(plans.values()), ""), strict=True)
        for ranges in [plan.result["ranges"]]
        for number in range(ranges)
    ]
    merged = list(zip(merges, run(merges, "Merging postings"), strict=True))
    return {table: [entry for call, entry in merged if call.arguments[0] == table] for table in runs}


@step(text_runs, name_runs, stage="Sorting names", wanted=setting("text"))
def sorted_names(work: Work, of_texts: Entries, of_names: Entries) -> None:
    texts, names = of_texts["postings"], of_names["name_postings"]
    sources = [(names, FOLDED_FILE), (names, LOOSE_FILE), (texts, LENGTHS_FILE), (names, LENGTHS_FILE)]
    folded, loose, text_lengths, name_lengths = (list(_files(*each)) for each in sources)
    infobox_lengths = list(_files(of_texts.get(INFOBOX_POSTINGS, []), LENGTHS_FILE))
    write_names(work.db, folded, loose, text_lengths, name_lengths, work.out, infobox_lengths)


@step(postings, stage="Sorting words", wanted=setting("text"))
def sorted_words(work: Work, postings: Entries) -> None:
    of_texts, of_names, of_infoboxes = (list(_files(postings.get(table, []), WORDS_FILE)) for table in FIELDS)
    write_words(work.db, of_texts, of_names, work.out, of_infoboxes)


TEXT_STEPS = [text_digests, names, text_sources, text_runs, name_runs, postings, sorted_names, sorted_words]


def _plan_parts(
    splits: Sequence[NumberedSplit], resolved: CacheEntry
) -> list[tuple[list[NumberedSplit], range]]:
    """Groups consecutive splits into parts, each with the range of its doc ids.

    A part depends only on its own splits, so an added archive leaves the earlier parts' files as they are.
    """
    parts = in_parts(splits, _text_bytes, PART_BYTES)
    ends = [part[-1].end_doc for part in parts]
    if resolved.result["copies"]:
        # Their ids come last, and their texts may lie in any split.
        parts.append(list(splits))
        ends.append(ends[-1] + resolved.result["copies"])
    return [(part, range(*bounds)) for part, bounds in zip(parts, pairwise([0, *ends]), strict=True)]


def _text_bytes(split: NumberedSplit) -> int:
    table = "texts" if split.has("texts") else "entries"
    return int(split.holder(table).files[f"{table}.parquet"]["size"])


def _files(entries: Sequence[CacheEntry], pattern: str) -> dict[Path, int]:
    """The size of each of their files that matches."""
    return {
        entry.folder / name: file["size"]
        for entry in entries
        for name, file in entry.files.items()
        if fnmatch(name, pattern)
    }
