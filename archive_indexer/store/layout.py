"""The names inside an index folder."""

import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

CACHE = "cache"
CURRENT = "current"
#: Left by a `verify` that found damage, so that the next scan rechecks the published files.
DAMAGED = "damaged"
GENERATIONS = "generations"
MANIFEST = "manifest.json"
SCRATCH = "scratch"
#: A link in the scratch folder, made before its generation appears and consumed by the swap: while it
#: exists, the generation that it names was never published.
PENDING = "pending"
#: The writer's lock. It is made first and never removed, so it also marks the folder as an index.
LOCK = "archive-indexer.lock"
#: What systems and tools put into a folder that a person would call empty.
LITTER = {"lost+found", ".DS_Store", ".gitkeep", ".gitignore"}

_ID = re.compile(r"\d{8}T\d{6}\.\d{3}Z")


def generation_ids(index: Path) -> list[str]:
    """The generations on disk, oldest first. Anything else in their folder is not ours."""
    folder = index / GENERATIONS
    return sorted(filter(_ID.fullmatch, os.listdir(folder))) if folder.is_dir() else []


def index_of(generation: Path) -> Path | None:
    """The index that a generation's folder lies in, unless it was copied out of one."""
    index = generation.parent.parent
    is_index = any(os.path.lexists(index / name) for name in (LOCK, CURRENT))
    return index if generation.parent.name == GENERATIONS and is_index else None


def linked_id(link: Path) -> str | None:
    """The generation that a symlink names, whether or not it exists."""
    return link.readlink().name if link.is_symlink() else None


def next_id(index: Path, now: datetime) -> str:
    """The time in UTC, moved past every existing id in case the clock was set back."""
    for newest in generation_ids(index)[-1:]:
        made = datetime.strptime(newest, "%Y%m%dT%H%M%S.%fZ").replace(tzinfo=UTC)
        now = max(now, made + timedelta(milliseconds=1))
    return f"{now:%Y%m%dT%H%M%S}.{now.microsecond // 1000:03}Z"


def is_unicode(text: str) -> bool:
    """False for an argument or path whose bytes were not UTF-8, which DuckDB cannot take."""
    return not any("\ud800" <= character <= "\udfff" for character in text)
