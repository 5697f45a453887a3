"""`report`: the index as pictures, in one HTML file."""

from pathlib import Path
from typing import Annotated

import typer

from archive_indexer.cli import options
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, option
from archive_indexer.errors import UsageError

EXAMPLES = """\
archive-indexer report
archive-indexer report -o birds.html --freq later-views.tsv
"""


def report(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", readable=False, help="The HTML file to write.")
    ] = Path("report.html"),
    freq: Annotated[
        list[str] | None,
        typer.Option(
            "--freq", metavar="LATER", help="Later views, which add the capture curves. Repeatable."
        ),
    ] = None,
    freq_combine: Annotated[
        str | None,
        option("--freq-combine", "sum|median", "Judge by all views, or by the median day's.  [default: sum]"),
    ] = None,
    freq_days: options.FreqDays = None,
    freq_wiki: options.FreqWiki = None,
    freq_host: options.FreqHost = None,
    freq_columns: options.FreqColumns = None,
    freq_encoding: options.FreqEncoding = None,
    freq_decimal: options.FreqDecimal = None,
    freq_date_format: options.FreqDateFormat = None,
    memory: Annotated[
        str | None, option("--memory", "SIZE", "For judging by later views, such as 4GB.")
    ] = None,
    temp_dir: Annotated[
        str | None, option("--temp-dir", "DIR", "For the working files of that judging.")
    ] = None,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Draw the index as one offline HTML file.

    It shows the best pages and why, views against PageRank, distributions, the best hosts or categories,
    what moved since the last generation, and what was skipped.
    """
    from archive_indexer.cli.output import print_json, say
    from archive_indexer.cli.progress import reporter
    from archive_indexer.cli.terminal import clean
    from archive_indexer.index import open_index

    require_file(output)
    options = {
        "freq_combine": freq_combine,
        "freq_days": freq_days,
        "freq_wiki": freq_wiki,
        "freq_host": freq_host,
        "freq_columns": freq_columns,
        "freq_encoding": freq_encoding,
        "freq_decimal": freq_decimal,
        "freq_date_format": freq_date_format,
        "memory": memory,
        "temp_dir": temp_dir,
    }
    given = {name: value for name, value in options.items() if value is not None}
    with open_index(index) as handle:
        result = handle.report(output, freq=freq or None, progress=reporter(), **given)
    if as_json:
        print_json(result)
    else:
        say(f"Wrote {clean(str(result.path))}. Open it in a browser.")


def require_file(output: Path) -> None:
    if str(output) in ("-", "/dev/stdout"):
        raise UsageError("The page cannot go to stdout. Name a file with -o, such as report.html.")
