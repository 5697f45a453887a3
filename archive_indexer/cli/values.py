"""DuckDB's values as JSON and as words."""

import json
import math
from dataclasses import asdict, is_dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any


def plain(value: Any) -> Any:
    """The nearest thing that strict JSON can hold."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return _exact_number(value)
        case dict():
            return {as_text(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes():
            return value.hex()
    return plain(asdict(value)) if is_dataclass(value) and not isinstance(value, type) else str(value)


def _exact_number(value: Decimal) -> int | float | str:
    """A string where a float would drop digits."""
    if value == value.to_integral_value():
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else format(value, "f")


def as_text(value: Any) -> str:
    """A value in full, as a table's cell shows it."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case str() | int() | float() | timedelta():
            return str(value)
        case Decimal():
            return format(value, "f")
        case dict() | list() | tuple():
            return json.dumps(plain(value), ensure_ascii=False)
    return str(plain(value))


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.95:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def duration_text(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
