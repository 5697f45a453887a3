"""The first rows of a table, from which its columns are told apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_scanners.errors import BadInput

COLUMNS_REMEDY = "Name the columns with --freq-columns TITLE,VIEWS, by heading or by number from 1."


@dataclass(frozen=True)
class Sample:
    path: Path
    names: tuple[str, ...]
    #: All as wide as `names`.
    rows: Sequence[Sequence[str]]
    #: Whether the comments of Google Analytics stand above it.
    is_google: bool = False

    def cells(self, column: int | None) -> list[str]:
        return [] if column is None else [cell for row in self.rows if (cell := row[column].strip())]

    def share(self, column: int, test: Callable[[str], object]) -> float:
        cells = self.cells(column)
        return sum(bool(test(cell)) for cell in cells) / len(cells) if cells else 0

    def describe(self, columns: Sequence[int]) -> str:
        """Such as `1 (title), 2 (views)`, with a first cell in place of a missing name."""
        shown = [(n + 1, self.names[n] or "".join(self.cells(n)[:1]) or "empty") for n in columns[:12]]
        return ", ".join(f"{number} ({name[:40]!r})" for number, name in shown)

    def refuse(self, cause: str) -> BadInput:
        return BadInput(self.path, cause, COLUMNS_REMEDY)
