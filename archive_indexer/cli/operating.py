"""The commands that look after an index and its generations: `info`, `verify`, `diff` and `rollback`."""

from typing import Annotated, Any

import typer

import archive_indexer as library
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, command
from archive_indexer.cli.output import (
    Column,
    heading,
    print_fields,
    print_json,
    print_skipped,
    print_table,
    print_views,
    say,
)
from archive_indexer.cli.progress import reporter
from archive_indexer.cli.terminal import clean
from archive_indexer.errors import CheckFailed
from archive_indexer.serialisation import as_text
from archive_indexer.units import age_text, counted, duration_text, size_text

#: A month of hourly views is 700 inputs. Longer lists are left to --json.
_LISTED = 20


@command(
    """
    archive-indexer info
    archive-indexer info -i /srv/wiki-index --json
    archive-indexer info --max-age 36h
    """
)
def info(
    index: IndexOption = DEFAULT_INDEX,
    max_age: Annotated[
        str | None,
        typer.Option(
            metavar="AGE", help="Exit with 1 if the generation is older, such as 90m, 36h, 2d or 1w."
        ),
    ] = None,
    max_archive_age: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Exit with 1 if the newest revision or capture is older."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Describe the index.

    Prints its inputs, settings, counts, disk use and timings. --json gives the whole manifest.
    """
    limits = library.AgeLimits(max_age, max_archive_age)
    with library.open_index(index) as handle:
        described = handle.info()
    if as_json:
        print_json(described)
    else:
        _print_info(described)
    limits.check(described)


def _print_info(index: "library.IndexInfo") -> None:
    age = index.archive_age_seconds
    print_fields(
        [
            ("generation", index.generation),
            ("created", f"{index.created} ({age_text(index.age_seconds)} ago)"),
            ("archives", "undated" if age is None else f"up to {index.archive_newest} ({age_text(age)} ago)"),
            ("made by", f"archive-indexer {index.version}, format {index.format_version}"),
            ("folder", index.path),
            *(("site", site["base_url"]) for site in index.sites),
            *((name, f"{count:,}") for name, count in index.counts.items()),
        ]
    )
    _print_inputs(index.inputs)
    print_views(index.views, _LISTED)
    print_skipped(index.skipped)
    _print_settings(index.settings)
    _print_tables(index)
    _print_disk(index)
    _print_section("Timings", {step: duration_text(seconds) for step, seconds in index.timings.items()})
    for name, note in (index.notes | {"warnings": index.warnings}).items():
        _print_note(name.replace("_", " ").capitalize(), note)


def _print_inputs(inputs: list[dict[str, Any]]) -> None:
    if not inputs:
        return
    heading("Inputs")
    header = [Column("role", optional=True), Column("format", optional=True), Column("size", numeric=True)]
    rows = [
        [entry["role"], entry["format"], size_text(entry["size"]), entry["path"]]
        for entry in inputs[:_LISTED]
    ]
    print_table([*header, Column("path")], rows)
    _print_remainder(len(inputs))


def _print_settings(settings: dict[str, Any]) -> None:
    chosen = {name: value for name, value in settings.items() if name != "profile" and value is not None}
    _print_section("Settings", chosen)
    terms = settings.get("profile", [])
    formulas = {term["name"]: f"{term['weight']:g} * ({' '.join(term['sql'].split())})" for term in terms}
    _print_section("Profile", formulas)


def _print_tables(index: "library.IndexInfo") -> None:
    heading("Tables")
    header = [Column("table"), Column("files", numeric=True), Column("size", numeric=True)]
    rows = [
        [name, f"{len(files):,}", size_text(index.table_bytes[name])] for name, files in index.tables.items()
    ]
    print_table(header, rows)


def _print_disk(index: "library.IndexInfo") -> None:
    sizes = {
        "tables": sum(index.table_bytes.values()),
        "cache": index.cache_bytes,
        "whole folder": index.total_bytes,
    }
    _print_section("Disk", {name: size_text(size) for name, size in sizes.items()})
    say("Files that the cache and generations share count once in the whole.")
    heading("Generations")
    for generation in index.generations[::-1][:_LISTED]:
        say(f"{generation}  this one" if generation == index.generation else generation)
    _print_remainder(len(index.generations))


def _print_section(name: str, fields: dict[str, Any]) -> None:
    if fields:
        heading(name)
        print_fields((key, as_text(value)) for key, value in fields.items())


def _print_note(name: str, note: Any) -> None:
    if isinstance(note, dict):
        _print_section(name, note)
    elif note:
        items = note if isinstance(note, list) else [note]
        heading(name)
        for item in items[:_LISTED]:
            parts = (
                [f"{key}: {as_text(item[key])}" for key in item]
                if isinstance(item, dict)
                else [as_text(item)]
            )
            say(clean(", ".join(parts)))
        _print_remainder(len(items))


def _print_remainder(count: int) -> None:
    if count > _LISTED:
        say(f"and {count - _LISTED:,} more, which --json lists")


@command(
    """
    archive-indexer verify
    archive-indexer verify -i /srv/wiki-index --json
    """
)
def verify(index: IndexOption = DEFAULT_INDEX, as_json: JsonOption = False) -> None:
    """Check that the index is whole.

    Compares every file with its checksum, then the tables with each other. Any fault exits with 1,
    and the next scan rebuilds damaged files.
    """
    result = library.verify(index, reporter())
    if as_json:
        print_json(result)
    elif result.ok:
        say(
            f"OK: generation {result.generation} is whole ({result.files:,} files, {size_text(result.bytes)})"
        )
    else:
        say("\n".join(clean(f"{fault.where}: {fault.problem}") for fault in result.faults))
    if not result.ok:
        raise CheckFailed(
            f"The index {index} is damaged. Run `archive-indexer scan` again to rebuild it, "
            "or go back with `archive-indexer rollback`."
        )


@command(
    """
    archive-indexer diff
    archive-indexer diff 20260301T031500.250Z -n 50 --json
    archive-indexer diff last-year/index index
    """
)
def diff(
    old: Annotated[
        str | None, typer.Argument(metavar="[OLD]", help="An id or a folder. Default: the one before NEW.")
    ] = None,
    new: Annotated[
        str | None, typer.Argument(metavar="[NEW]", help="An id or a folder. Default: the current one.")
    ] = None,
    n: Annotated[int, typer.Option("-n", metavar="N", min=0, help="How many pages of each kind.")] = 10,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Compare two generations.

    Counts and lists the pages that are new, gone, edited, risen and fallen, matched by key.
    """
    changes = library.diff(index, old, new, n)
    if as_json:
        print_json(changes)
    else:
        _print_changes(changes)


def _print_changes(changes: "library.Diff") -> None:
    say(f"From {changes.old_generation} to {changes.new_generation}")
    counts = ", ".join(f"{count:,} {kind}" for kind, count in changes.counts.items())
    say(counts if any(changes.counts.values()) else "No page is new, gone, edited, risen or fallen.")
    header = [Column("was", numeric=True), Column("now", numeric=True), Column("title")]
    for kind, count in changes.counts.items():
        if pages := getattr(changes, kind):
            heading(kind.capitalize() + (f" ({len(pages):,} of {count:,})" if count > len(pages) else ""))
            print_table(header, map(_cells, pages))
    if changed := {name: rows for name, rows in changes.tables.items() if rows.old != rows.new}:
        heading("Rows")
        lines = [[_or_dash(rows.old), _or_dash(rows.new), name] for name, rows in changed.items()]
        print_table([*header[:2], Column("table")], lines)


def _or_dash(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"


def _cells(page: "library.ChangedPage") -> list[str]:
    ranks = map(_or_dash, (page.old_rank, page.new_rank))
    return [*ranks, (page.title or page.url) + (f" (was {page.old_title})" if page.old_title else "")]


@command(
    """
    archive-indexer rollback
    archive-indexer rollback -i /srv/wiki-index --json
    """
)
def rollback(index: IndexOption = DEFAULT_INDEX, as_json: JsonOption = False) -> None:
    """Go back to the previous generation.

    Its checksums are checked first, and the swap is atomic. Repeat it to go further back. The next
    scan publishes whatever its inputs give, so mend those first.
    """
    result = library.rollback(index, reporter())
    if as_json:
        print_json(result)
    else:
        pages = counted(result.pages, "page")
        say(f"Rolled back from {result.rolled_back_from} to {result.generation} ({pages})")
