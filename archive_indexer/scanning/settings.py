"""A scan's settings, and their checks, which come before any work."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, is_dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict

from archive_indexer.errors import UsageError, require_positive

if TYPE_CHECKING:
    from archive_ranking.profile import Profile
    from archive_scanners.mediawiki.templates.rules import Rules
    from archive_scanners.views import TableOptions

_LANGUAGE_TAG = re.compile(
    r"(?P<code>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2}|[0-9]{3}))?"
    r"(?:-(?P<variant>[a-z0-9]{5,8}|[0-9]{4}))?(?:\.utf-?8)?"
)


class FreqOptions(TypedDict, total=False):
    """How `scan`, `Index.eval` and `Index.report` read view files. None stands for the default."""

    #: "sum", the default, or "median".
    freq_combine: str | None
    #: Of dated files, only those of the last so many days count.
    freq_days: int | None
    #: The wiki that bare titles are for.
    freq_wiki: str | None
    #: The site that paths and logs are for.
    freq_host: str | None
    #: TITLE,VIEWS or TITLE,VIEWS,DATE, as names or as numbers from 1.
    freq_columns: str | None
    freq_encoding: str | None
    #: "." or ",".
    freq_decimal: str | None
    #: A format of `strptime`.
    freq_date_format: str | None


def require_known(options: FreqOptions) -> None:
    """Refuses an unknown keyword as Python would."""
    if unknown := sorted(options.keys() - FreqOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")


@dataclass(frozen=True)
class ViewSettings:
    combine: Literal["sum", "median"]
    days: int | None
    table: "TableOptions"
    allow_damaged: bool

    @classmethod
    def of(cls, options: FreqOptions, allow_damaged: bool) -> Self:
        from archive_scanners.views import TableOptions

        require_known(options)
        values: dict[str, Any] = {name.removeprefix("freq_"): value for name, value in options.items()}
        combine, days = values.pop("combine", None), values.pop("days", None)
        require_positive(freq_days=days)
        combine = one_of("--freq-combine", "sum" if combine is None else combine, "sum", "median")
        return cls(combine, days, TableOptions(**values), allow_damaged)

    @property
    def by_day(self) -> bool:
        return self.combine == "median"

    def described(self) -> dict[str, Any]:
        values = {"combine": self.combine, "days": self.days, **asdict(self.table)}
        return {f"freq_{name}": value for name, value in values.items()}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything besides the inputs that decides what an index holds."""

    text: bool
    templates: Literal["run", "rules"]
    template_rules: "Rules"
    links: Literal["all", "wikitext"]
    namespaces: tuple[int, ...]
    base_url: str | None
    limit: int | None
    allow_damaged: bool
    live_only: bool
    #: As `parse_as_of` gives it.
    as_of: str | None
    #: Of the pages that declare none.
    language: str | None
    media: tuple[str, ...]
    #: The name and version of each library that the media need.
    media_libraries: tuple[tuple[str, str], ...]
    profile: "Profile"
    views: ViewSettings
    shard_rows: int

    def described(self) -> dict[str, Any]:
        flags = {name: value for name, value in vars(self).items() if not is_dataclass(value)}
        profile = [asdict(term) for term in self.profile.terms]
        return {**flags, **self.views.described(), "profile": profile}


def require_fraction(flag: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise UsageError(f"{flag} takes a fraction from 0 to 1, such as 0.1 for a tenth, not {value:g}.")


def one_of(flag: str, value: str, *allowed: str) -> Any:
    if value not in allowed:
        raise UsageError(f"{flag} must be {' or '.join(allowed)}, not {value!r}.")
    return value


def namespace_ids(namespaces: str | int | Iterable[int]) -> tuple[int, ...]:
    listed = str(namespaces) if isinstance(namespaces, str | int) else ",".join(map(str, namespaces))
    if not re.fullmatch(r"\s*[0-9]{1,9}([\s,]+[0-9]{1,9})*[\s,]*", listed):
        raise UsageError(
            f"--namespaces takes numbers, such as 0,14 for articles and categories, not {listed!r}."
        )
    return tuple(sorted({int(number) for number in re.findall(r"\d+", listed)}))


def language_tag(language: str | None) -> str | None:
    """In the spelling of BCP 47, from any letter case and from a locale such as pt_BR.UTF-8."""
    from archive_scanners.mediawiki.language import language_names

    if language is None:
        return None
    found = _LANGUAGE_TAG.fullmatch(str(language).strip().lower().replace("_", "-"))
    if not found or found["code"] not in language_names():
        raise UsageError(
            f"--language takes a language's code, such as en, de or pt-BR, not {language!r}. "
            "Where a language has a code of two letters, give that one."
        )
    script, region = (found[name] or "" for name in ("script", "region"))
    return "-".join(filter(None, (found["code"], script.title(), region.upper(), found["variant"])))


def article_prefix(base_url: str | None) -> str | None:
    from archive_scanners.mediawiki.site import base_url_of

    try:
        return None if base_url is None else base_url_of(base_url)
    except ValueError as error:
        raise UsageError(f"--base-url: {error}. Give one such as https://en.wikipedia.org/wiki/.") from None
