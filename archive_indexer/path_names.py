"""Paths as callers of the library give them."""

import os
import re
from collections.abc import Iterable

from archive_indexer.errors import UsageError

PathName = str | os.PathLike[str]
PathNames = PathName | Iterable[PathName]

# One slash is enough, since a `Path` drops the second. fsspec chains schemes with `::`.
_URL = re.compile(r"\s*(?:\w+::)*[a-z][a-z0-9+._-]+:(?:/|$)", re.IGNORECASE)


def listed(paths: PathNames | None) -> list[PathName]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def require_local(**places: object) -> None:
    """Refuses a URL as a place to write to. Each keyword is named as its flag, and a stream passes."""
    for name, place in places.items():
        if isinstance(place, str | os.PathLike) and _URL.match(text := os.fspath(place)):
            raise UsageError(
                f"--{name.replace('_', '-')} {text} is a URL, and only local paths can be written. Write to "
                "a disk and upload from there. If you mean a local name with a colon, give its absolute path."
            )
