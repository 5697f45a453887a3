"""What a scanner says about input that it cannot use."""

from dataclasses import dataclass
from pathlib import Path

REFETCH = "Fetch the file again."
DAMAGE_REMEDY = "Fetch the file again, or pass --allow-damaged to use what can be read of it."
UNREADABLE_REMEDY = "Check its permissions, or pass --allow-damaged to go on without it."


class BadInput(Exception):
    """A file that cannot be used, with the cause and what to do about it."""

    def __init__(self, path: Path | str, cause: str, remedy: str, position: str | None = None) -> None:
        # All four go to the base class so that the error survives pickling between processes.
        super().__init__(path, cause, remedy, position)
        self.path, self.cause, self.remedy, self.position = path, cause, remedy, position

    def __str__(self) -> str:
        where = f"{self.path}, {self.position}" if self.position else str(self.path)
        return f"{where}: {self.cause}. {self.remedy}"


class Unrecognised(BadInput):
    """A file of some other kind: an error when it was named, passed over when met in a folder."""


class NothingToIndex(Unrecognised):
    """A file that a format knows for its own, so that no other format is tried."""


class Companion(NothingToIndex):
    """A file that comes with an archive and holds nothing to index. It is passed over even if named."""


@dataclass(frozen=True)
class Damage:
    """A place where a file is cut or corrupt. `offset` counts bytes of the file as stored."""

    offset: int
    reason: str

    def error(self, path: Path | str) -> BadInput:
        return BadInput(path, self.reason, DAMAGE_REMEDY, f"byte {self.offset}")
