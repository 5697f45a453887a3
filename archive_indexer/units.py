"""Amounts with their units: times, sizes and counts, as people type them and as they read them."""

import re

UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AMOUNT = r"([0-9]+(?:\.[0-9]+)?|\.[0-9]+) *(ms|[smhdw]) *"


def parse_seconds(text: str) -> float | None:
    """Such as `36h` or `1h30m`. None for anything else, a bare number too."""
    text = text.strip().lower()
    if not re.fullmatch(f"(?:{_AMOUNT})+", text):
        return None
    return sum(float(number) * UNIT_SECONDS[unit] for number, unit in re.findall(_AMOUNT, text))


def parse_size(size: int | str) -> int | None:
    """Such as `1500MB`, `2GiB` or a number of bytes. None for anything else."""
    if isinstance(size, int):
        return size
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", size.lower())
    if not found:
        return None
    power = " kmgt".index(found[2] or " ")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** power)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.95:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def age_text(seconds: float) -> str:
    days = seconds / UNIT_SECONDS["d"]
    return f"{days:,.1f} days" if days >= 3 else duration_text(seconds)


def duration_text(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
