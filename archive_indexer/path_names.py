"""Paths as callers of the library give them."""

import os
from collections.abc import Iterable

PathName = str | os.PathLike[str]
PathNames = PathName | Iterable[PathName]


def listed(paths: PathNames | None) -> list[PathName]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
