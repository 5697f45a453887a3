"""The command `fetch`."""

from typing import Annotated

import typer

import archive_indexer as library
from archive_indexer.cli.options import JsonOption, command, option
from archive_indexer.cli.output import print_json, say
from archive_indexer.cli.progress import reporter
from archive_indexer.cli.terminal import clean
from archive_indexer.units import counted, size_text


@command(
    """
    archive-indexer fetch simplewiki -o wiki/ --days 30 --contact ops@example.org
    archive-indexer fetch dewiki -o de/ --tables --mirror https://mirror.example.org
    """
)
def fetch(
    wiki: Annotated[str, typer.Argument(metavar="WIKI", help="The wiki's database, such as enwiki.")],
    output: Annotated[str, option("--output -o", "DIR", "The folder for dumps/ and views/.")],
    days: Annotated[int, option("--days", "N", "Days of views, up to yesterday. 0 fetches none.")] = 30,
    contact: Annotated[
        str | None, option("--contact", "TEXT", "Your email address or URL, which Wikimedia asks for.")
    ] = None,
    tables: Annotated[bool, typer.Option("--tables", help="Also fetch the SQL link tables.")] = False,
    mirror: Annotated[
        str | None, option("--mirror", "URL", "Holds the wikis' folders. Default: Wikimedia's server.")
    ] = None,
    views_mirror: Annotated[
        str | None,
        option("--views-mirror", "URL", "Holds other/, with views and content exports. Default: --mirror."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Download a Wikimedia wiki's dump and views.

    Takes the newest complete dump, verifies it, and only then replaces the old one. Run it again to
    resume or to update. Then scan DIR/dumps with --freq DIR/views.
    """
    result = library.fetch(
        wiki,
        output,
        days=days,
        contact=contact,
        tables=tables,
        mirror=mirror,
        views_mirror=views_mirror,
        progress=reporter(),
    )
    if as_json:
        print_json(result)
        return
    dump, views = counted(len(result.dump_files), "file"), counted(len(result.view_files), "day")
    say(clean(f"{result.path} holds {result.wiki} of {result.dump_date} ({dump}) and {views} of views."))
    say(
        f"Downloaded {counted(len(result.downloaded), 'file')} ({size_text(result.downloaded_bytes)}), "
        f"and removed {len(result.removed):,}."
    )
