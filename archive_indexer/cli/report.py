"""`report`: the index as pictures, in one HTML file."""

from pathlib import Path
from typing import Annotated

import typer

from archive_indexer.cli import options
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption
from archive_indexer.errors import UsageError

EXAMPLES = """\
archive-indexer report
archive-indexer report -o birds.html --freq later-views.tsv
"""


def report(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", readable=False, help="The HTML file to write.")
    ] = Path("report.html"),
    freq: Annotated[
        list[str] | None,
        typer.Option(
            "--freq", metavar="LATER", help="Later views, which add the capture curves. Repeatable."
        ),
    ] = None,
    freq_combine: options.FreqCombine = None,
    freq_days: options.FreqDays = None,
    freq_wiki: options.FreqWiki = None,
    freq_host: options.FreqHost = None,
    freq_columns: options.FreqColumns = None,
    freq_encoding: options.FreqEncoding = None,
    freq_decimal: options.FreqDecimal = None,
    freq_date_format: options.FreqDateFormat = None,
    allow_damaged: options.AllowDamaged = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    temp_dir: options.SystemTempDir = None,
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
    with open_index(index) as handle:
        result = handle.report(
            output,
            freq=freq or None,
            allow_damaged=allow_damaged,
            workers=workers,
            memory=memory,
            temp_dir=temp_dir,
            progress=reporter(),
            **options.freq_options(context),
        )
    if as_json:
        print_json(result)
    else:
        say(f"Wrote {clean(str(result.path))}. Open it in a browser.")


def require_file(output: Path) -> None:
    if str(output) in ("-", "/dev/stdout"):
        raise UsageError("The page cannot go to stdout. Name a file with -o, such as report.html.")
    if output.suffix.lower() in (".csv", ".json", ".parquet", ".pdf", ".png", ".svg", ".tsv"):
        raise UsageError(
            f"-o writes HTML, not {output.suffix}. End the name in .html; --json gives the figures."
        )
