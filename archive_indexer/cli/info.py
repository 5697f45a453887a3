"""`info`: what the index was made from, and what it holds."""

from typing import TYPE_CHECKING, Any

from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption
from archive_indexer.cli.output import heading, print_json, say
from archive_indexer.cli.table import Column, print_fields, print_table
from archive_indexer.cli.terminal import clean
from archive_indexer.cli.values import as_text, duration_text, size_text

if TYPE_CHECKING:
    from archive_indexer.reading.info import IndexInfo

EXAMPLES = """\
archive-indexer info
archive-indexer info -i /srv/wiki-index --json
"""

#: A month of hourly views is 700 inputs. Longer lists are left to --json.
_LISTED = 20


def info(index: IndexOption = DEFAULT_INDEX, as_json: JsonOption = False) -> None:
    """Describe the index.

    Prints its inputs, settings, counts, tables and timings. --json gives the whole manifest.
    """
    from archive_indexer.index import open_index

    with open_index(index) as handle:
        described = handle.info()
    if as_json:
        print_json(described)
    else:
        _print_info(described)


def _print_info(index: "IndexInfo") -> None:
    from archive_indexer.cli.summary import print_skipped, print_views

    print_fields(
        [
            ("generation", index.generation),
            ("created", index.created),
            ("made by", f"archive-indexer {index.version}, format {index.format_version}"),
            ("folder", index.path),
            *(("site", site["base_url"]) for site in index.sites),
            *((name, f"{count:,}") for name, count in index.counts.items()),
        ]
    )
    _print_inputs(index.inputs)
    print_views(index, _LISTED)
    print_skipped(index)
    _print_settings(index.settings)
    _print_tables(index)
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


def _print_tables(index: "IndexInfo") -> None:
    heading("Tables")
    header = [Column("table"), Column("files", numeric=True), Column("size", numeric=True)]
    rows = [
        [name, f"{len(files):,}", size_text(index.table_bytes[name])] for name, files in index.tables.items()
    ]
    print_table(header, rows)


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
