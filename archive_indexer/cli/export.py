"""`export`: pages in rank order, as one file."""

from pathlib import Path
from typing import Annotated

import typer

import archive_indexer as library
from archive_indexer.cli import options
from archive_indexer.cli.files import output_for
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, command, option
from archive_indexer.cli.output import print_json, say
from archive_indexer.cli.progress import reporter
from archive_indexer.cli.terminal import clean, log
from archive_indexer.units import counted

_UNMATCHED_SHOWN = 20


@command(
    """
    archive-indexer export -o pages.jsonl.gz --text
    archive-indexer export -o best.txt --top 50000 --include keep.txt --exclude drop.txt
    archive-indexer export -o owls.csv --category Owls
    archive-indexer export -o best.parquet --text --max-bytes 200MB
    archive-indexer export -o passages.jsonl --passages
    archive-indexer export -o - --since previous
    """
)
def export(
    output: Annotated[
        str, option("--output -o", "FILE", "A .jsonl, .csv, .parquet or .txt file, or - for stdout.")
    ],
    format: Annotated[
        str | None, option("--format", "NAME", "jsonl, csv, parquet or titles. Default: by the extension.")
    ] = None,
    top: Annotated[int | None, option("--top", "N", "Only the best N pages.", min=0)] = None,
    max_bytes: Annotated[
        str | None, option("--max-bytes", "SIZE", "Only the best pages that fit in a file of this size.")
    ] = None,
    text: Annotated[bool, typer.Option("--text", help="Add each page's summary and text.")] = False,
    passages: Annotated[bool, typer.Option("--passages", help="Cut the pages' text into passages.")] = False,
    passage_words: Annotated[
        int | None, option("--passage-words", "N", "The most words in a passage. Default: 200.", min=1)
    ] = None,
    where: options.Where = None,
    category: options.Category = None,
    category_depth: options.CategoryDepth = 0,
    host: options.Host = None,
    include: Annotated[
        list[str] | None, option("--include", "FILE", "Pages to add, one to a line. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, option("--exclude", "FILE", "Pages to leave out, one to a line. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, option("--since", "GENERATION", "Only the changes since this id, or previous.")
    ] = None,
    bom: Annotated[bool, typer.Option("--bom", help="Mark a CSV file as UTF-8, for Excel.")] = False,
    temp_dir: Annotated[
        Path | None, option("--temp-dir", "DIR", "Where sorts spill. Default: beside the output.")
    ] = None,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Write pages to a file, in rank order.

    A row has the columns of pages, and the page's aliases and categories. A name that ends in .gz is
    compressed. The file is replaced only when the new one is whole.
    """
    target = output_for(output, format, as_json)
    with library.open_index(index) as handle:
        result = handle.export(
            target,
            format=format,
            top=top,
            text=text,
            where=where,
            category=category or None,
            category_depth=category_depth,
            host=host,
            include=include,
            exclude=exclude,
            since=since,
            max_bytes=max_bytes,
            passages=passages,
            passage_words=passage_words,
            bom=bom,
            temp_dir=temp_dir,
            progress=reporter(),
        )
    _warn_of_unmatched(result)
    if result.left_out:
        _tell_of_cut(result.left_out, result.bytes)
    if as_json:
        print_json(result)
    elif result.path:
        say(_summary(result, "passage" if passages else "page"))


def _warn_of_unmatched(result: "library.ExportResult") -> None:
    for each in result.unmatched[:_UNMATCHED_SHOWN]:
        log(clean(f'warning: {each.file}, line {each.line}: no page is named "{each.text}".'))
    if result.unmatched_lines > _UNMATCHED_SHOWN:
        log(f"warning: {result.unmatched_lines:,} lines in all name no page. --json lists more of them.")


def _tell_of_cut(left_out: "library.LeftOut", size: int) -> None:
    pages = counted(left_out.pages, "page")
    log(f"--max-bytes stopped at {size:,} bytes and left out {pages}, from rank {left_out.from_rank:,} on.")
    if left_out.included:
        log(
            f"warning: --max-bytes had no room for {counted(left_out.included, 'page')} of --include. "
            "Lower --top to make room."
        )


def _summary(result: "library.ExportResult", noun: str) -> str:
    line = f"Exported {counted(result.rows, noun)} to {clean(str(result.path))}"
    if result.changes is None:
        return line
    counts = ", ".join(f"{count:,} {change}" for change, count in result.changes.items())
    return f"{line}: {counts} since {result.since}"
