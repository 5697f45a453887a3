"""Options that mean the same in every command."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from archive_indexer.errors import UsageError
from archive_indexer.store.layout import is_unicode

DEFAULT_INDEX = Path("index")

IndexOption = Annotated[
    Path, typer.Option("--index", "-i", metavar="DIR", readable=False, help="The index to read.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def as_typed(text: str) -> str:
    """Parses a text argument. Under an ASCII locale, as cron has, its bytes are most likely UTF-8."""
    with suppress(UnicodeError):
        return text if is_unicode(text) else os.fsencode(text).decode()
    return text


def option(flags: str, metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(*flags.split(), metavar=metavar, help=help, **more)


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


def parse_weight(assignment: str) -> tuple[str, float]:
    name, _, value = assignment.rpartition("=")
    try:
        return name.strip(), float(value if name else "")
    except ValueError:
        raise UsageError(f"--weight takes NAME=VALUE, such as links=1.5, not {assignment!r}.") from None
