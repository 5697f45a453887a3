"""What a user can choose about how web archives are scanned."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WebOptions:
    #: Extract text, summaries and the anchors of links.
    text: bool = True
    #: Stop after this many pages.
    limit: int | None = None
