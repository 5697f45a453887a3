"""How a command is declared, and the options that mean the same in every command."""

import os
import textwrap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand

from archive_indexer.errors import UsageError
from archive_indexer.store.layout import is_unicode

DEFAULT_INDEX = Path("index")

IndexOption = Annotated[
    Path, typer.Option("--index", "-i", metavar="DIR", readable=False, help="The index to read.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


class Command(NamedTuple):
    function: Callable[..., None]
    examples: str
    parser: type[TyperCommand] | None


def command(
    examples: str, parser: type[TyperCommand] | None = None
) -> Callable[[Callable[..., None]], Command]:
    """Makes a function the command of its name. Its help is its docstring, and ends with `examples`."""
    return lambda function: Command(function, textwrap.dedent(examples).lstrip(), parser)


def as_typed(text: str) -> str:
    """Parses a text argument. Under an ASCII locale, as cron has, its bytes are most likely UTF-8."""
    with suppress(UnicodeError):
        return text if is_unicode(text) else os.fsencode(text).decode()
    return text


def option(flags: str, metavar: str, help: str, **more: Any) -> Any:
    """A metavar such as `sum|median` lists the values, which the shell then completes."""
    if "|" in metavar:
        more["autocompletion"] = lambda: metavar.split("|")
    return typer.Option(*flags.split(), metavar=metavar, help=help, **more)


Where = Annotated[
    str | None, option("--where", "SQL", "A condition on the columns of pages.", parser=as_typed)
]
Category = Annotated[
    list[str] | None,
    option(
        "--category", "NAME", "Only pages in this category. Repeat it for any of several.", parser=as_typed
    ),
]
CategoryDepth = Annotated[
    int, option("--category-depth", "N", "Add N levels of subcategories to --category.", min=0)
]
Host = Annotated[str | None, option("--host", "HOST", "Only pages of this host.", parser=as_typed)]

Profile = Annotated[
    str | None,
    option("--profile", "FILE", "The score's terms: a TOML file, or default, views, links or web."),
]
Weight = Annotated[
    list[str] | None, option("--weight", "NAME=VALUE", "Another weight for a term. Repeatable.")
]

AllowDamaged = Annotated[
    bool, typer.Option("--allow-damaged", help="Use what can be read of cut or corrupt files.")
]
Workers = Annotated[int | None, option("--workers", "N", "Processes. Default: all usable cores.")]
Memory = Annotated[
    str | None, option("--memory", "SIZE", "For all processes together, such as 4GB. Default: 60% of all.")
]
SystemTempDir = Annotated[
    str | None, option("--temp-dir", "DIR", "Where sorts spill. Default: the system's.")
]

FreqCombine = Annotated[
    str | None, option("--freq-combine", "sum|median", "Count all views, or the median day's. Default: sum.")
]
FreqDays = Annotated[
    int | None, option("--freq-days", "N", "Of dated view files, use those of the last N days.")
]
FreqWiki = Annotated[
    str | None, option("--freq-wiki", "HOST", "The wiki that a table of bare titles is for.")
]
FreqHost = Annotated[
    str | None, option("--freq-host", "HOST", "The site that a table of paths or a log is for.")
]
FreqColumns = Annotated[
    str | None, option("--freq-columns", "TITLE,VIEWS", "A table's columns, by name or number.")
]
FreqEncoding = Annotated[str | None, option("--freq-encoding", "NAME", "A table's encoding, such as cp1251.")]
FreqDecimal = Annotated[
    str | None, option("--freq-decimal", ".|,", "A table's decimal mark, where it is unclear.")
]
FreqDateFormat = Annotated[
    str | None, option("--freq-date-format", "FORMAT", "A table's dates, such as %d/%m/%Y.")
]


def freq_options(context: typer.Context) -> dict[str, Any]:
    """A command's --freq-* values, as the library's keywords."""
    return {name: value for name, value in context.params.items() if name.startswith("freq_")}


def parse_weights(assignments: list[str] | None) -> dict[str, float]:
    return dict(map(_parse_weight, assignments or ()))


def _parse_weight(assignment: str) -> tuple[str, float]:
    name, _, value = assignment.rpartition("=")
    try:
        return name.strip(), float(value if name else "")
    except ValueError:
        raise UsageError(f"--weight takes NAME=VALUE, such as links=1.5, not {assignment!r}.") from None


def require_html_file(output: Path) -> None:
    if str(output) in ("-", "/dev/stdout"):
        raise UsageError("The page cannot go to stdout. Name a file with -o, such as report.html.")
    if output.suffix.lower() in (".csv", ".json", ".parquet", ".pdf", ".png", ".svg", ".tsv"):
        raise UsageError(
            f"-o writes HTML, not {output.suffix}. End the name in .html; --json gives the figures."
        )
