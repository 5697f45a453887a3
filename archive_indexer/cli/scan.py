"""`scan`: build and publish an index."""

from typing import Annotated

import typer

import archive_indexer as library
from archive_indexer.cli import options
from archive_indexer.cli.options import JsonOption, command, option
from archive_indexer.cli.output import (
    Column,
    heading,
    print_json,
    print_pages,
    print_skipped,
    print_table,
    print_views,
    say,
)
from archive_indexer.cli.progress import reporter
from archive_indexer.cli.terminal import clean
from archive_indexer.units import counted


@command(
    """
    archive-indexer scan enwiki.xml.bz2 --freq pageviews.tsv
    archive-indexer scan parts/ --freq views/ --freq-combine median -o enwiki
    archive-indexer scan crawl/ --freq 'logs/access.log*'
    archive-indexer scan --site https://docs.example.org/=build/html
    archive-indexer scan enwiki.xml.bz2 --limit 1000 --no-text -o trial
    """
)
def scan(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[INPUT]...", help="Dumps and web archives: files, folders or globs."),
    ] = None,
    site: Annotated[
        list[str] | None, option("--site", "URL=FOLDER", "A built site or a wget mirror. Repeatable.")
    ] = None,
    freq: Annotated[
        list[str] | None, option("--freq", "PATH", "Page views: a file, folder or glob. Repeatable.")
    ] = None,
    output: Annotated[str, option("--output -o", "DIR", "The index to build or update.")] = "index",
    no_text: Annotated[bool, typer.Option("--no-text", help="Rank only: no texts and no search.")] = False,
    links: Annotated[
        str, option("--links", "all|wikitext", "With the links that templates add, or only typed ones.")
    ] = "all",
    templates: Annotated[
        str, option("--templates", "run|rules", "Run the wiki's own templates and Lua, or use only rules.")
    ] = "run",
    template_rules: Annotated[
        list[str] | None, option("--template-rules", "FILE", "Rules for what templates show. Repeatable.")
    ] = None,
    namespaces: Annotated[str, option("--namespaces", "IDS", "The namespaces to index, such as 0,14.")] = "0",
    profile: options.Profile = None,
    weight: options.Weight = None,
    freq_combine: options.FreqCombine = None,
    freq_days: options.FreqDays = None,
    freq_wiki: options.FreqWiki = None,
    freq_host: options.FreqHost = None,
    freq_columns: options.FreqColumns = None,
    freq_encoding: options.FreqEncoding = None,
    freq_decimal: options.FreqDecimal = None,
    freq_date_format: options.FreqDateFormat = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    temp_dir: Annotated[
        str | None, option("--temp-dir", "DIR", "Where sorts spill. Default: inside the index.")
    ] = None,
    shard_rows: Annotated[int, option("--shard-rows", "N", "Pages per Parquet file.")] = 1_000_000,
    limit: Annotated[int | None, option("--limit", "N", "A quick trial on the first N pages.")] = None,
    base_url: Annotated[
        str | None, option("--base-url", "URL", "The prefix of article URLs, if the dump's is wrong.")
    ] = None,
    allow_damaged: options.AllowDamaged = False,
    live_only: Annotated[
        bool, typer.Option("--live-only", help="Leave out web pages that were later found gone.")
    ] = False,
    as_of: Annotated[
        str | None, option("--as-of", "DATE", "Index the pages as they stood then, such as 2024-03-01.")
    ] = None,
    language: Annotated[
        str | None, option("--language", "CODE", "The language of pages that declare none, such as de.")
    ] = None,
    media: Annotated[
        list[str] | None, option("--media", "pdf,text", "Also make pages of PDFs, of plain text, or of both.")
    ] = None,
    keep: Annotated[int, option("--keep", "N", "Generations to keep.")] = 3,
    max_shrink: Annotated[
        float | None, option("--max-shrink", "FRACTION", "Do not publish an index that lost more than this.")
    ] = None,
    cluster: Annotated[
        str | None, option("--cluster", "ADDRESS", "Scan on a Dask cluster, such as tcp://host:8786.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Build and publish an index.

    Formats are recognised by content. A rerun does only the work that changed.
    """
    result = library.scan(
        inputs,
        site=site,
        freq=freq,
        output=output,
        text=not no_text,
        links=links,
        templates=templates,
        template_rules=template_rules,
        namespaces=namespaces,
        profile=profile,
        weights=options.parse_weights(weight),
        workers=workers,
        memory=memory,
        temp_dir=temp_dir,
        shard_rows=shard_rows,
        limit=limit,
        base_url=base_url,
        allow_damaged=allow_damaged,
        live_only=live_only,
        as_of=as_of,
        language=language,
        media=media,
        keep=keep,
        cluster=cluster,
        max_shrink=max_shrink,
        progress=reporter(),
        **options.freq_options(context),
    )
    if as_json:
        print_json(result)
    else:
        _print_summary(result, output)


def _print_summary(result: "library.ScanResult", output: str) -> None:
    pages, redirects, links = map(
        counted, (result.pages, result.redirects, result.links), ("page", "redirect", "link")
    )
    held = f"{pages}, {redirects} and {links}"
    say(f"{'Published' if result.status == 'published' else 'Unchanged:'} {held} in {clean(output)}")
    print_views(result.views)
    print_skipped(result.skipped)
    if result.dangling_ids:
        heading("Dangling ids")
        dangling = [[f"{count:,}", cause] for cause, count in result.dangling_ids.items()]
        print_table([Column("rows", numeric=True), Column("left out")], dangling)
    if result.media_hint:
        say(result.media_hint)
    heading("Best pages")
    with library.open_index(result.path) as handle, handle.top_rows(10) as rows:
        print_pages(rows)
