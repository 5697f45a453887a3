"""`top`: the best pages."""

from typing import Annotated

import typer

from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, as_typed

EXAMPLES = """\
archive-indexer top -n 50
archive-indexer top --where "kind = 'article' AND views > 1000"
archive-indexer top --category Owls --json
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
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """List the best pages.

    With --json, each page has all of its columns.
    """
    from archive_indexer.cli.output import print_json_rows, print_pages
    from archive_indexer.reading.database import Database
    from archive_indexer.reading.top import top_query

    with (
        Database(index) as database,
        database.stream(top_query(database, n, where, category, host)) as (names, rows),
    ):
        if as_json:
            print_json_rows(names, rows)
        else:
            print_pages(dict(zip(names, row, strict=True)) for row in rows)
