"""Wikimedia's names for a wiki's files. No other name is ever downloaded, written or removed."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

TABLES = ("page", "redirect", "pagelinks", "linktarget", "categorylinks", "page_props")
EXPORT_LIST = "SHA256SUMS"
#: What follows the wiki and the date in the name of a content export's part.
EXPORT_PART = r"(?:-p\d+(?:p\d+|r\d+r\d+)?)?\.xml\.bz2"
_LEGACY = (
    r"pages-(?:articles(?:-multistream)?|meta-current)\d*\.xml(?:-p\d+p\d+)?\.bz2"
    r"|pages-articles-multistream-index\d*\.txt(?:-p\d+p\d+)?\.bz2"
    rf"|(?:{'|'.join(TABLES)})\.sql\.gz|(?:sha1|md5)sums\.txt"
)
_LINE = re.compile(r"([0-9a-fA-F]{64}|[0-9a-fA-F]{40})[ \t]+\*?(?:\./)?(.+)")


class File(NamedTuple):
    name: str
    url: str = ""
    #: SHA-1 in a legacy run, and SHA-256 in a content export. Views have none.
    checksum: str = ""
    size: int | None = None

    @property
    def algorithm(self) -> str:
        return "sha1" if len(self.checksum) == 40 else "sha256"

    @property
    def list_name(self) -> str:
        """Of the list beside it in which a scan finds its checksum."""
        run = "-".join(self.name.split("-")[:2])
        return f"{run}-sha1sums.txt" if self.algorithm == "sha1" else EXPORT_LIST


def is_of_dump(wiki: str, name: str) -> bool:
    pattern = rf"{wiki}-(?:(?:\d{{8}}|latest)-(?:{_LEGACY})|\d{{4}}-\d\d-\d\d{EXPORT_PART})"
    return bool(re.fullmatch(pattern, name, re.ASCII))


def is_table(name: str) -> bool:
    return name.endswith(".sql.gz")


def views_name(day: date) -> str:
    return f"pageviews-{day:%Y%m%d}-user.bz2"


def views_day(name: str) -> date | None:
    return day_in(name) if re.fullmatch(r"pageviews-\d{8}-user\.bz2", name) else None


def day_in(name: str) -> date | None:
    found = re.search(r"\d{8}|\d{4}-\d\d-\d\d", name, re.ASCII)
    try:
        return date.fromisoformat(found[0]) if found else None
    except ValueError:
        return None


def days_in(names: Iterable[str]) -> set[date]:
    return set(filter(None, map(day_in, names)))


def checksums_in(text: str) -> dict[str, str]:
    """By name, from a list as `sha1sum` or `sha256sum` writes it."""
    lines = (_LINE.fullmatch(line.strip()) for line in text.splitlines())
    return {line[2]: line[1].lower() for line in lines if line}
