"""The date of `scan --as-of`, as people write it."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from archive_indexer.errors import UsageError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXAMPLES = "such as 2024-03-01, 1 March 2024 or 2024-03-01T12:00:00Z"

#: The digits of the Wayback Machine, of MediaWiki and of ISO 8601's basic form.
_DIGITS = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)?([.,]\d+)?(z|[-+][\d:]+)?)?")
_TIME = re.compile(
    r"(?:(?<=\d)[t_]|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)? ?"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)?(?= \d{4}$|$)"
)
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b|(?<=sep)t\b| utc$"
)
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y %b %d")
_MONTHS = ("%Y %m", "%m %Y", "%B %Y", "%b %Y")


def parse_as_of(given: str | date | None) -> str | None:
    """In ISO 8601 and UTC. A year, a month or a day stands for its last second."""
    if given is None:
        return None
    text = " ".join(str(given).lower().split())
    if digits := _DIGITS.fullmatch(text):
        year, month, day, hour, minute, second, part, zone = digits.groups("")
        text = f"{year}-{month}-{day}" + (f" {hour}:{minute}:{second or '00'}{part}{zone}" if hour else "")
    time = _TIME.search(text)
    days = _last_days(_TIME.sub("", text), whole=bool(time))
    if len(days) > 1:
        raise UsageError(f"--as-of {given} is ambiguous. Write {days[0]} or {days[1]}.")
    with suppress(ValueError, OverflowError):
        if days:
            return _moment(days[0], time) if time else f"{days[0]}T23:59:59Z"
    raise UsageError(
        f"--as-of takes a date with its whole year, {_EXAMPLES}, not {str(given)!r}. "
        "A time is in UTC unless it has an offset such as +01:00."
    )


def last_microsecond(as_of: str | None) -> int | None:
    """Since 1970, of what `parse_as_of` gave. A whole second counts to its end."""
    if as_of is None:
        return None
    rest = 0 if "." in as_of else 999_999
    return (datetime.fromisoformat(as_of) - _EPOCH) // timedelta(microseconds=1) + rest


def _last_days(text: str, whole: bool) -> list[date]:
    """Each day that the text can mean. Unless it must be `whole`, it may name only a month or a year."""
    words = " ".join(re.findall(r"\d+|[a-z]+|[^-\s,./年月日]", _FILLER.sub("", text)))
    days = set(_readings(words, _DAYS))
    if not (days or whole):
        days = {day.replace(day=monthrange(day.year, day.month)[1]) for day in _readings(words, _MONTHS)}
        days |= {day.replace(month=12, day=31) for day in _readings(words, ("%Y",))}
    return sorted(days)


def _readings(words: str, formats: tuple[str, ...]) -> list[date]:
    found = []
    for format in formats:
        with suppress(ValueError):
            found.append(datetime.strptime(words, format).date())
    return found


def _moment(day: date, time: re.Match[str]) -> str:
    hour, minute, second, hours, minutes = (
        int(time[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if hours > 14 or (time["half"] and not 1 <= hour <= 12):
        raise ValueError(time[0])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    offset = timedelta(hours=hours, minutes=minutes) * (-1 if time["sign"] == "-" else 1)
    moment = datetime(day.year, day.month, day.day, hour, minute, second) - offset
    return moment.isoformat() + (f".{time['part'][:6]:0<6}Z" if time["part"] else "Z")
