"""`scan`: build and publish an index."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from archive_indexer.cli.options import JsonOption
from archive_indexer.errors import UsageError

if TYPE_CHECKING:
    from archive_indexer.pipeline.result import ScanResult

EXAMPLES = """\
archive-indexer scan enwiki.xml.bz2 --freq pageviews.tsv
archive-indexer scan parts/ --freq views/ --freq-combine median -o enwiki
archive-indexer scan crawl/ --freq 'logs/access.log*'
archive-indexer scan enwiki.xml.bz2 --limit 1000 --no-text -o trial
"""


def _option(flags: str, metavar: str, help: str) -> Any:
    return typer.Option(*flags.split(), metavar=metavar, help=help)


def scan(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Dumps and web archives: files, folders or globs.")
    ],
    freq: Annotated[
        list[str] | None, _option("--freq", "PATH", "Page views: a file, folder or glob. Repeatable.")
    ] = None,
    output: Annotated[str, _option("--output -o", "DIR", "The index to build or update.")] = "index",
    no_text: Annotated[bool, typer.Option("--no-text", help="Rank only: no texts and no search.")] = False,
    links: Annotated[
        str, _option("--links", "all|wikitext", "With the links that templates add, or only typed ones.")
    ] = "all",
    template_rules: Annotated[
        list[str] | None, _option("--template-rules", "FILE", "How more inline templates read. Repeatable.")
    ] = None,
    namespaces: Annotated[
        str, _option("--namespaces", "IDS", "The namespaces to index, such as 0,14.")
    ] = "0",
    profile: Annotated[str | None, _option("--profile", "FILE", "The score's terms, in TOML.")] = None,
    weight: Annotated[
        list[str] | None, _option("--weight", "NAME=VALUE", "Change one term's weight. Repeatable.")
    ] = None,
    freq_combine: Annotated[
        str, _option("--freq-combine", "sum|median", "Rank by all views, or by the median day's.")
    ] = "sum",
    freq_days: Annotated[
        int | None, _option("--freq-days", "N", "Of dated view files, use those of the last N days.")
    ] = None,
    freq_wiki: Annotated[
        str | None, _option("--freq-wiki", "HOST", "The wiki that a table of bare titles is for.")
    ] = None,
    freq_host: Annotated[
        str | None, _option("--freq-host", "HOST", "The site that a table of paths or a log is for.")
    ] = None,
    freq_columns: Annotated[
        str | None, _option("--freq-columns", "TITLE,VIEWS", "A table's columns, by name or number.")
    ] = None,
    freq_encoding: Annotated[
        str | None, _option("--freq-encoding", "NAME", "A table's encoding, such as cp1251.")
    ] = None,
    freq_decimal: Annotated[
        str | None, _option("--freq-decimal", ".|,", "A table's decimal mark, where it is unclear.")
    ] = None,
    freq_date_format: Annotated[
        str | None, _option("--freq-date-format", "FORMAT", "A table's dates, such as %d/%m/%Y.")
    ] = None,
    workers: Annotated[int | None, _option("--workers", "N", "Processes. Default: all usable cores.")] = None,
    memory: Annotated[
        str | None, _option("--memory", "SIZE", "For all processes together, such as 4GB.")
    ] = None,
    temp_dir: Annotated[
        str | None, _option("--temp-dir", "DIR", "Where sorts spill. Default: inside the index.")
    ] = None,
    shard_rows: Annotated[int, _option("--shard-rows", "N", "Pages per Parquet file.")] = 1_000_000,
    limit: Annotated[int | None, _option("--limit", "N", "A quick trial on the first N pages.")] = None,
    base_url: Annotated[
        str | None, _option("--base-url", "URL", "The prefix of article URLs, if the dump's is wrong.")
    ] = None,
    allow_damaged: Annotated[
        bool, typer.Option("--allow-damaged", help="Use what can be read of cut or corrupt files.")
    ] = False,
    live_only: Annotated[
        bool, typer.Option("--live-only", help="Leave out web pages that were later found gone.")
    ] = False,
    keep: Annotated[int, _option("--keep", "N", "Generations to keep.")] = 3,
    max_shrink: Annotated[
        float | None, _option("--max-shrink", "FRACTION", "Do not publish an index that lost more than this.")
    ] = None,
    cluster: Annotated[
        str | None, _option("--cluster", "ADDRESS", "Scan on a Dask cluster, such as tcp://host:8786.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Build and publish an index.

    Formats are recognised by content. A rerun does only the work that changed.
    """
    from archive_indexer.cli.output import print_json
    from archive_indexer.cli.progress import reporter
    from archive_indexer.pipeline import api

    result = api.scan(
        inputs,
        freq=freq,
        output=output,
        text=not no_text,
        links=links,
        template_rules=template_rules,
        namespaces=namespaces,
        profile=profile,
        weights=dict(map(_weight, weight or ())),
        freq_combine=freq_combine,
        freq_days=freq_days,
        freq_wiki=freq_wiki,
        freq_host=freq_host,
        freq_columns=freq_columns,
        freq_encoding=freq_encoding,
        freq_decimal=freq_decimal,
        freq_date_format=freq_date_format,
        workers=workers,
        memory=memory,
        temp_dir=temp_dir,
        shard_rows=shard_rows,
        limit=limit,
        base_url=base_url,
        allow_damaged=allow_damaged,
        live_only=live_only,
        keep=keep,
        cluster=cluster,
        max_shrink=max_shrink,
        progress=reporter(),
    )
    if as_json:
        print_json(asdict(result) | {"path": str(result.path)})
    else:
        _print_summary(result, output)


def _weight(assignment: str) -> tuple[str, float]:
    name, _, value = assignment.rpartition("=")
    try:
        return name.strip(), float(value if name else "")
    except ValueError:
        raise UsageError(f"--weight takes NAME=VALUE, such as links=1.5, not {assignment!r}.") from None


def _print_summary(result: "ScanResult", output: str) -> None:
    from archive_indexer.cli.output import heading, print_pages, say
    from archive_indexer.cli.summary import print_skipped, print_views
    from archive_indexer.cli.terminal import clean
    from archive_indexer.reading.database import Database
    from archive_indexer.reading.top import top_rows

    held = f"{result.pages:,} pages, {result.redirects:,} redirects and {result.links:,} links"
    say(f"{'Published' if result.status == 'published' else 'Unchanged:'} {held} in {clean(output)}")
    with Database(result.path) as database:
        print_views(database.manifest)
        print_skipped(database.manifest)
        heading("Best pages")
        print_pages(top_rows(database, 10))
