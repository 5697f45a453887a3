"""The library's results as JSON. Whatever prints or serves a result gets its text here."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

#: Controls, line separators, direction overrides, and the stand-ins for bytes that were not UTF-8.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
#: The encoder escapes the lowest controls itself, but for the line feeds of its layout.
_UNSAFE_IN_JSON = re.compile(UNSAFE.pattern.replace("\x00-\x1f", ""))
#: Marks a result's field whose entries stand in its JSON as if they were fields themselves.
INLINE = {"inline": True}
_ROWS_AT_ONCE = 1000
_AS_THEY_ARE = {type(None), str, int}


@dataclass(frozen=True)
class Rows:
    """A result of any size, which can be read once. Iterating gives a dict for each row."""

    columns: list[str]
    #: The same rows as tuples.
    tuples: Iterator[tuple[Any, ...]]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        keys = _distinct_keys(self.columns)
        return (dict(zip(keys, row, strict=True)) for row in self.tuples)


def to_json_line(result: object) -> str:
    """As `to_json`, without the indentation, which takes Python several times as long."""
    return _dumps(result, ensure_ascii=False) + "\n"


def to_json(result: object, *, ensure_ascii: bool = False) -> str:
    """What the command prints under `--json`. Results may also stand inside dicts and lists."""
    return "".join(iter_json(result, ensure_ascii=ensure_ascii))


def iter_json(result: object, *, ensure_ascii: bool = False) -> Iterator[str]:
    """The text of `to_json` in pieces, so that `Rows` need not fit in memory.

    They become a list with an object on each line. A failure part way leaves it unclosed, so never valid.
    """
    if not isinstance(result, Rows):
        yield _dumps(result, ensure_ascii, indent=2) + "\n"
        return
    opening = "[\n"
    for batch in json_lines(result, ensure_ascii):
        yield opening + ",\n".join(batch)
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def json_lines(rows: Rows, ensure_ascii: bool = False) -> Iterator[list[str]]:
    """An object for each row, in batches."""
    lines = (_dumps(row, ensure_ascii) for row in rows)
    return iter(lambda: list(islice(lines, _ROWS_AT_ONCE)), [])


def _dumps(value: object, ensure_ascii: bool, indent: int | None = None) -> str:
    text = json.dumps(_plain(value), ensure_ascii=ensure_ascii, allow_nan=False, indent=indent)
    return _UNSAFE_IN_JSON.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _distinct_keys(names: Sequence[str]) -> list[str]:
    """A join may repeat a column's name, and an object would keep only the last."""
    keys: list[str] = []
    for name in names:
        key, repeat = name, 0
        while key in keys or (repeat and key in names):
            repeat += 1
            key = f"{name}_{repeat}"
        keys.append(key)
    return keys


def _plain(value: Any) -> Any:
    """The nearest thing that strict JSON can hold."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return _exact_number(value)
        case dict():
            return {
                key if type(key) is str else as_text(key): item
                if type(item) in _AS_THEY_ARE
                else _plain(item)
                for key, item in value.items()
            }
        case list() | tuple() | Rows():
            return [_plain(item) for item in value]
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes():
            return value.hex()
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(_entries(value))
    if hasattr(value, "column_names"):  # An Arrow table, told without importing Arrow.
        return _plain(
            Rows(value.column_names, zip(*(each.to_pylist() for each in value.columns), strict=True))
        )
    return str(value)


def _entries(result: Any) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for field in fields(result):
        value = getattr(result, field.name)
        entries |= value if field.metadata == INLINE else {field.name: value}
    return entries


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
            return json.dumps(_plain(value), ensure_ascii=False)
    return str(_plain(value))
