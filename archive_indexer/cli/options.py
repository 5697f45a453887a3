"""Options that mean the same in every command."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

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
