"""What every scanner is given for one split, and what it hands back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from archive_scanners.errors import Damage


@dataclass(frozen=True)
class Split:
    """A byte range of a file as stored. It owns the records that start in it."""

    start: int
    end: int

    def described(self) -> str:
        return f"bytes {self.start} to {self.end}"

    def locate(self, path: Path, offset: int) -> tuple[Path, int]:
        """The file and the byte that an offset in a job's `problems` stands for."""
        return path, offset


@dataclass
class Job:
    """One split to scan into Parquet files in `out`, with a tally of what was met on the way."""

    path: Path
    split: Split
    out: Path
    allow_damaged: bool = False
    #: Called now and then with the offset in the file that reading has reached.
    progress: Callable[[int], None] = lambda offset: None
    counts: Counter[str] = field(default_factory=Counter)
    #: Records that were read but not written, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    #: (offset, reason) of what was damaged or passed over.
    problems: list[tuple[int, str]] = field(default_factory=list)
    #: Templates that had no rule and were dropped from running text, by name.
    dropped_templates: Counter[str] = field(default_factory=Counter)
    #: The time of the newest record, in seconds since 1970.
    newest: int = 0
    #: In a group of files: the number of the one being read, and the `newest`, `counts` and `skipped` of
    #: each that was.
    member: int = 0
    member_tallies: list[tuple[int, dict[str, int], dict[str, int]]] = field(default_factory=list)
    #: The folders that earlier scans of overlapping groups filled, with the same arguments.
    earlier: tuple[Path, ...] = ()

    def damaged(self, damage: Damage) -> None:
        if not self.allow_damaged:
            raise damage.error(self.path)
        self.problems.append((damage.offset, damage.reason))
