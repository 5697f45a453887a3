"""A scan's settings."""

from dataclasses import asdict, dataclass, is_dataclass
from typing import Any, Literal

from archive_ranking.profile import Profile
from archive_scanners.mediawiki.inline.rules import Rules
from archive_scanners.pageviews import TableOptions


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything besides the inputs that decides what an index holds."""

    #: None when no text is wanted.
    template_rules: Rules | None
    links: Literal["all", "wikitext"]
    namespaces: tuple[int, ...]
    base_url: str | None
    limit: int | None
    allow_damaged: bool
    live_only: bool
    profile: Profile
    freq_combine: Literal["sum", "median"]
    freq_days: int | None
    freq_options: TableOptions
    shard_rows: int

    @property
    def text(self) -> bool:
        return self.template_rules is not None

    def described(self) -> dict[str, Any]:
        flags = {name: value for name, value in vars(self).items() if not is_dataclass(value)}
        freq = {f"freq_{name}": value for name, value in asdict(self.freq_options).items()}
        return {"text": self.text, **flags, **freq, "profile": [asdict(term) for term in self.profile.terms]}
