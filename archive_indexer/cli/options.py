"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_INDEX = Path("index")

IndexOption = Annotated[
    Path, typer.Option("--index", "-i", metavar="DIR", readable=False, help="The index to read.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
