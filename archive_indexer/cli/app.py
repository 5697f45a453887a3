"""The commands and their help. Each command imports what it needs only when it runs."""

import sys
import textwrap
from importlib import import_module
from typing import Annotated

import typer

from archive_indexer.cli.output import say
from archive_indexer.cli.terminal import columns
from archive_indexer.version import __version__

PROGRAM = "archive-indexer"
#: Each is a module of this package, with a function of the same name, its `EXAMPLES`,
#: and perhaps a `Command` that parses its arguments.
COMMANDS = (
    "scan",
    "top",
    "show",
    "search",
    "sql",
    "export",
    "info",
    "verify",
    "diff",
    "rollback",
    "eval",
    "report",
    "crawl",
    "simulate",
)

EXAMPLES = """\
archive-indexer scan dump.xml.bz2 --freq views.tsv
archive-indexer top -n 20
archive-indexer show "Barn owl"
archive-indexer search red kite
archive-indexer sql "SELECT count(*) FROM links"
"""


def _epilog(examples: str) -> str:
    """Keeps the lines as they are written: a paragraph that starts with \\b is not filled."""
    text = textwrap.dedent(examples.replace("\b\n", "").strip().removeprefix("Examples:")).strip()
    return "\b\nExamples:\n" + textwrap.indent(text, "  ").replace("\n\n", "\n\n\b\n")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"{PROGRAM} {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Index MediaWiki dumps and web archives into Parquet shards, ranked by views and links."""


def build_app() -> typer.Typer:
    # Left alone, help is never narrower than 50 columns.
    width = min(columns(sys.stdout) or 80, 80) - 2
    # Without rich, help appears sooner and nothing in square brackets is taken for markup.
    app = typer.Typer(
        callback=_program,
        epilog=_epilog(EXAMPLES),
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "terminal_width": width},
    )
    for name in COMMANDS:
        module = import_module(f"{__package__}.{name}")
        app.command(name, cls=getattr(module, "Command", None), epilog=_epilog(module.EXAMPLES))(
            getattr(module, name)
        )
    return app
