"""What a user can choose about how dumps are scanned."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DumpOptions:
    namespaces: tuple[int, ...] = (0,)
    #: Stop after this many pages.
    limit: int | None = None
