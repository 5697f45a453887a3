"""The commands that list pages and rows: `top`, `search` and `sql`."""

import re
from itertools import islice
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import archive_indexer as library
from archive_indexer.cli import options
from archive_indexer.cli.files import output_for
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, as_typed, command
from archive_indexer.cli.output import (
    heading,
    print_hosts,
    print_json,
    print_pages,
    print_rows,
    say,
)
from archive_indexer.cli.progress import reporter
from archive_indexer.cli.terminal import clean, log
from archive_indexer.units import counted

_Offset = Annotated[int, typer.Option("--offset", metavar="N", min=0, help="Pass over the first N pages.")]


@command(
    """
    archive-indexer top -n 50
    archive-indexer top --where "kind = 'article' AND views > 1000"
    archive-indexer top --category Owls --category-depth 2 --json
    archive-indexer top --hosts --where "pages > 0"
    """
)
def top(
    n: Annotated[int, typer.Option("-n", metavar="N", min=0, help="How many pages to list.")] = 10,
    offset: _Offset = 0,
    where: options.Where = None,
    category: options.Category = None,
    category_depth: options.CategoryDepth = 0,
    host: options.Host = None,
    hosts: Annotated[bool, typer.Option("--hosts", help="Rank hosts instead, by their PageRank.")] = False,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """List the best pages.

    With --json, each page has all of its columns.
    """
    with (
        library.open_index(index) as handle,
        handle.top_rows(
            n,
            where,
            category or None,
            host,
            hosts,
            offset=offset,
            category_depth=category_depth,
            progress=reporter(),
        ) as rows,
    ):
        if as_json:
            print_json(rows)
        elif hosts:
            print_hosts(rows)
        else:
            print_pages(rows)


class _QueryParser(TyperCommand):
    """Takes `-word` for part of the query, where another command would see an unknown option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags: list[str] = []
        words: list[str] = []
        valued = (each for each in self.params if not getattr(each, "is_flag", True))
        with_value = {name for each in valued for name in each.opts}
        rest = iter(args)
        for argument in rest:
            if argument == "--":
                words += list(rest) or ([] if words else [argument])
            elif argument in with_value:
                flags += [argument, *islice(rest, 1)]
            elif re.fullmatch(r"-h|-n\d+|--[a-z][a-z-]*(=.*)?", argument):
                flags.append(argument)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*flags, "--", *words] if words else flags)


@command(
    """
    archive-indexer search red kite
    archive-indexer search '+"forked tail" -falcon site:example.org'
    archive-indexer search --all 'red kite | barn owl'
    archive-indexer search --prefix comm
    archive-indexer search voles --category Owls --offset 1
    """,
    parser=_QueryParser,
)
def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="Words, with any operators.")],
    n: Annotated[int, typer.Option("-n", metavar="N", min=0, help="How many pages to list.")] = 10,
    require_all: Annotated[bool, typer.Option("--all", help="Require every word.")] = False,
    prefix: Annotated[bool, typer.Option("--prefix", help="Complete titles and aliases.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show the parts of each score.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="No stems and no corrections.")] = False,
    offset: _Offset = 0,
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="List every copy of a page.")
    ] = False,
    where: options.Where = None,
    category: options.Category = None,
    category_depth: options.CategoryDepth = 0,
    host: options.Host = None,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Search the pages.

    Words are alternatives. +word requires, -word excludes, "a phrase" must occur as it is, word* is any
    word that starts so, site:HOST limits the host, and | separates whole alternatives.
    """
    text = as_typed(" ".join(query))
    narrowing: dict[str, Any] = {"all": require_all, "exact": exact, "where": where}
    narrowing |= {"category": category or None, "category_depth": category_depth, "host": host}
    with library.open_index(index) as handle:
        rows = handle.search_rows(
            text,
            n,
            prefix=prefix,
            explain=explain,
            offset=offset,
            keep_duplicates=keep_duplicates,
            progress=reporter(),
            **narrowing,
        )
        advice = None if rows or prefix else handle.search_advice(text, **narrowing)
    if rows and rows[0]["corrected"]:
        log(f"Searched for: {clean(rows[0]['corrected'])} (--exact searches as typed)")
    if as_json:
        print_json(rows)
    else:
        for number, row in enumerate(rows, 1 + offset):
            _print_hit(number, row)
    if advice:
        log(f"No page matches. {clean(advice)}")
    elif n and not (rows or as_json):
        log(f"No page matches after the first {offset:,}." if offset else "No page matches.")


def _print_hit(number: int, row: dict[str, Any]) -> None:
    name = row.get("completion", row["title"])
    section = f" § {row['section']}" if row["section"] not in (None, "", row["title"]) else ""
    heading(f"{number}. {name}" + (f" -> {row['title']}" if name != row["title"] else section))
    say(clean(row["section_url"]))
    if row["gone_at"]:
        say(f"Gone since {row['gone_at']:%Y-%m-%d}. This is an archived copy.")
    if row["snippet"]:
        say(clean(row["snippet"]))
    if copies := row["duplicates"]:
        say(f"and {counted(copies, 'copy', 'copies')} (--keep-duplicates lists them)")
    if "explain" in row:
        parts = " + ".join(f"{name} {value:.3f}" for name, value in row["explain"].items() if value)
        say(f"score {row['score']:.3f} = {parts}")


@command(
    """
    archive-indexer sql "SHOW TABLES"
    archive-indexer sql "DESCRIBE pages"
    archive-indexer sql "SELECT kind, sum(views) FROM pages GROUP BY kind" --json
    archive-indexer sql "SELECT title, views FROM pages" -o views.csv
    """
)
def sql(
    query: Annotated[
        str, typer.Argument(metavar="QUERY", parser=as_typed, help="One query in DuckDB's SQL.")
    ],
    output: Annotated[
        str | None, options.option("--output -o", "FILE", "A .csv, .parquet or .jsonl file, or - for stdout.")
    ] = None,
    format: Annotated[
        str | None, options.option("--format", "NAME", "csv, parquet or jsonl. Default: by the extension.")
    ] = None,
    bom: Annotated[bool, typer.Option("--bom", help="Mark a CSV file as UTF-8, for Excel.")] = False,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Query the index in SQL.

    Every table is a view. A query may also read your own CSV, JSON and Parquet files, but cannot write.
    -o saves its result, and replaces the file only when the new one is whole.
    """
    if output is not None or format is not None or bom:
        target = output_for("-" if output is None else output, format, as_json)
        with library.open_index(index) as handle:
            result = handle.sql_export(query, target, format=format, bom=bom)
        if as_json:
            print_json(result)
        elif result.path:
            say(f"Wrote {counted(result.rows, 'row')} to {clean(str(result.path))}")
        return
    with library.open_index(index) as handle, handle.sql_rows(query) as rows:
        if as_json:
            print_json(rows)
        elif rows.columns == ["explain_key", "explain_value"]:
            say("\n".join(plan for _, plan in rows.tuples))
        else:
            print_rows(rows)
