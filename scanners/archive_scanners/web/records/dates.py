"""The dates of WARC and ARC records."""

import re
from datetime import datetime, timedelta

_ISO = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?)?)?)?"
    r" ?(?:Z|UTC|GMT|([+-])([01]\d|2[0-3]):?([0-5]\d)?)?",
    re.ASCII | re.IGNORECASE,
)
_DIGITS = re.compile(r"(\d{4})(\d\d)(\d\d)(\d\d)?(\d\d)?(?:(\d\d)\d{0,6})?Z?", re.ASCII)
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def parse_date(text: str | None) -> int | None:
    """Microseconds since 1970 of an ISO 8601 date of any precision, or of ARC's digits. None if invalid."""
    text = (text or "").strip()
    if match := _ISO.fullmatch(text):
        *fields, fraction, sign, hours, minutes = match.groups("")
        zone = int(f"{sign}1") * (int(hours) * 60 + int(minutes or 0)) if sign else 0
        return _moment(fields, int(fraction[:6].ljust(6, "0")) - zone * 60_000_000)
    match = _DIGITS.fullmatch(text)
    return _moment(list(match.groups("")), 0) if match else None


def _moment(fields: list[str], microseconds: int) -> int | None:
    year, month, day, hour, minute, second = fields
    leap = second == "60"
    try:
        time = int(hour or 0), int(minute or 0), int(second or 0) - leap
        moment = datetime(int(year), int(month or 1), int(day or 1), *time)
        return (moment + microseconds * _MICROSECOND - _EPOCH) // _MICROSECOND
    except (ValueError, OverflowError):
        return None
