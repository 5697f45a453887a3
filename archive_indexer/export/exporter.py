"""One export, from its options to the file and what is reported of it."""

import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from archive_indexer import destination
from archive_indexer.errors import UsageError
from archive_indexer.export import passages, rows
from archive_indexer.export.budget import Budget, LeftOut, rounds
from archive_indexer.export.formats import Format, write_all
from archive_indexer.export.reordering import Spill
from archive_indexer.export.selection import Changes, Selection, UnmatchedLine, changes_between
from archive_indexer.path_names import PathName
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database
from archive_indexer.query.diff import locate_generation

_UNMATCHED_KEPT = 1000
#: Fewer pages are written before a report of progress could be read.
_WORTH_WATCHING = 10_000
_CHANGE = pa.field("change", pa.string())


@dataclass(frozen=True)
class ExportResult:
    #: None where the rows went to a stream.
    path: Path | None
    format: str
    #: Pages, or passages.
    rows: int
    bytes: int
    #: The generation that was exported, to give as `since` next time.
    generation: str
    #: The id of the generation that it was compared with, if any.
    since: str | None
    #: How many of the rows are `added`, `edited` and `deleted`; None without `since`.
    changes: dict[str, int] | None
    #: How many lines of the lists name no page, and the first thousand of them.
    unmatched_lines: int
    unmatched: list[UnmatchedLine]
    #: None unless `max_bytes` cut the export short.
    left_out: LeftOut | None = None


def export_pages(
    generation: Database,
    output: Path | destination.Stream,
    format: Format,
    selection: Selection,
    text: bool,
    since: PathName | None,
    temp_dir: Path | None,
    progress: Progress,
    max_bytes: int | None = None,
    passage_words: int | None = None,
) -> ExportResult:
    """With `passage_words`, the rows are passages of that length."""
    path = output if isinstance(output, Path) else None
    _check(generation, format, text, bool(passage_words), since)
    for place in filter(None, (path, temp_dir)):
        destination.require_outside_index(place, generation.folder)
    temp_dir = _temp_dir(path, temp_dir)
    with ExitStack() as stack:
        new = stack.enter_context(Database(generation.folder, bounded=True, temp_dir=temp_dir))
        old = None
        if since is not None:
            folder = locate_generation(since, new.folder, new.folder)
            old = stack.enter_context(Database(folder, bounded=True, temp_dir=temp_dir, padded=True))
        stream = stack.enter_context(destination.opened(output))
        schema = passages.SCHEMA if passage_words else rows.export_schema(new, text)
        if old:
            tables = _changed_rows(
                old, new, selection, schema, passage_words, Spill(temp_dir, stack), progress
            )
            schema = schema.insert(0, _CHANGE)
        else:
            ranks = selection.ranks(new)
            parts = [ranks] if max_bytes is None else rounds(ranks)
            chosen = _rows(new, parts, schema, passage_words, temp_dir, _watcher(progress, ranks))
            tables = rows.title_rows(new, ranks) if format.name == "titles" else chosen
            stack.enter_context(closing(chosen))
        budget = None if max_bytes is None else Budget(max_bytes, new, format, schema)
        tally = _Tally()
        written = map(tally.add, budget.fit(tables) if budget else tables)
        size = write_all(format.encode(new, schema, written), stream)
        left_out = budget.left_out(ranks, (each.ranks(new) for each in selection.include)) if budget else None
    lists = selection.include + selection.exclude
    return ExportResult(
        path=path,
        format=format.name,
        rows=tally.rows,
        bytes=size,
        generation=new.manifest.generation,
        since=old.manifest.generation if old else None,
        changes=tally.changes if old else None,
        unmatched_lines=sum(each.unmatched_count for each in lists),
        unmatched=[line for each in lists for line in each.unmatched(_UNMATCHED_KEPT)][:_UNMATCHED_KEPT],
        left_out=left_out,
    )


class _Tally:
    def __init__(self) -> None:
        self.rows, self.changes = 0, dict.fromkeys(("added", "edited", "deleted"), 0)

    def add(self, table: pa.Table) -> pa.Table:
        self.rows += len(table)
        if _CHANGE.name in table.column_names:
            for each in table[_CHANGE.name].value_counts().to_pylist():
                self.changes[each["values"]] += each["counts"]
        return table


def _rows(
    database: Database,
    parts: Iterable[Any],
    schema: pa.Schema,
    passage_words: int | None,
    temp_dir: Path,
    progress: Progress,
) -> Generator[pa.Table, None, None]:
    for ranks in parts:
        with ExitStack() as cleanup:
            spill = Spill(temp_dir, cleanup)
            if passage_words:
                yield from passages.passage_rows(database, ranks, passage_words, spill, progress)
            else:
                yield from rows.page_rows(database, ranks, schema, spill, progress)


def _changed_rows(
    old: Database,
    new: Database,
    selection: Selection,
    schema: pa.Schema,
    passage_words: int | None,
    spill: Spill,
    progress: Progress,
) -> Iterator[pa.Table]:
    if passage_words:
        if not old.has("texts"):
            raise UsageError(
                f"The generation {old.manifest.generation} was built with --no-text or from SQL tables "
                "alone, so it has no passages to compare with. Make a full export, without --since."
            )
        ranks = selection.ranks(old), selection.ranks(new)
        watcher = _watcher(progress, ranks[1])
        return passages.changed_passage_rows(old, new, ranks, passage_words, spill, watcher)
    changes = changes_between(old, new, selection)
    present = rows.page_rows(new, changes.ranks, schema, spill, _watcher(progress, changes.ranks))
    return _labelled(present, rows.deleted_rows(old, changes.deleted, schema), changes)


def _watcher(progress: Progress, ranks: Any) -> Progress:
    return progress if len(ranks) >= _WORTH_WATCHING else Progress()


def _check(generation: Database, format: Format, text: bool, cut: bool, since: PathName | None) -> None:
    generation.require_files()
    option = "--passages" if cut else "--text" if text else None
    if format.name == "titles" and (option or since is not None):
        option, what = (option, "text") if option else ("--since", "the kind of change")
        raise UsageError(f"A title list has no room for {what}. Use {option} with JSONL, CSV or Parquet.")
    if option:
        generation.require_text("export", f"Leave out {option}")


def _temp_dir(output: Path | None, chosen: Path | None) -> Path:
    """By default on the output's disk, since the system's folder is often held in memory."""
    if chosen is not None:
        with destination.explained(chosen, "--temp-dir"):
            chosen.mkdir(parents=True, exist_ok=True)
        return chosen
    if output is None or destination.is_device_or_pipe(output):
        return Path(tempfile.gettempdir())
    return Path(os.path.realpath(output)).parent


def _labelled(
    present: Iterable[pa.Table], deleted: Iterable[pa.Table], changes: Changes
) -> Iterator[pa.Table]:
    start = 0
    for table in present:
        labels = np.where(changes.edited[start : start + len(table)], "edited", "added")
        yield table.add_column(0, _CHANGE, pa.array(labels, pa.string()))
        start += len(table)
    for table in deleted:
        yield table.add_column(0, _CHANGE, pa.repeat("deleted", len(table)))
