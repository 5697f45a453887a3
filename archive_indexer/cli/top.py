"""`top`: the best pages."""

from typing import Annotated

import typer

from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, as_typed

EXAMPLES = """\
archive-indexer top -n 50
archive-indexer top --where "kind = 'article' AND views > 1000"
archive-indexer top --category Owls --json
archive-indexer top --hosts --where "pages > 0"
"""


def top(
    n: Annotated[int, typer.Option("-n", metavar="N", min=0, help="How many pages to list.")] = 10,
    where: Annotated[
        str | None,
        typer.Option("--where", metavar="SQL", parser=as_typed, help="A condition on the columns of pages."),
    ] = None,
    category: Annotated[
        str | None,
        typer.Option("--category", metavar="NAME", parser=as_typed, help="Only pages in this category."),
    ] = None,
    host: Annotated[
        str | None, typer.Option("--host", metavar="HOST", parser=as_typed, help="Only pages of this host.")
    ] = None,
    hosts: Annotated[bool, typer.Option("--hosts", help="Rank hosts instead, by their PageRank.")] = False,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """List the best pages.

    With --json, each page has all of its columns.
    """
    from archive_indexer.cli.output import print_hosts, print_json_rows, print_pages
    from archive_indexer.reading.database import Database
    from archive_indexer.reading.hosts import hosts_query
    from archive_indexer.reading.top import top_query

    with (
        Database(index) as database,
        database.stream(
            hosts_query(n, where, category, host) if hosts else top_query(database, n, where, category, host)
        ) as (names, rows),
    ):
        if as_json:
            print_json_rows(names, rows)
        elif hosts:
            print_hosts(dict(zip(names, row, strict=True)) for row in rows)
        else:
            print_pages(dict(zip(names, row, strict=True)) for row in rows)
