"""Reads the lists of checksums that are published beside dumps."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from archive_scanners.io.text import decode

ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
LARGEST_LIST = 32 << 20

_KINDS = "(?:md5|sha1|sha256|sha512)"
_LIST_NAME = re.compile(rf"(?:.*[-_.])?{_KINDS}sums?(?:\.txt)?|(?P<of>.+)\.{_KINDS}", re.IGNORECASE)
_HEX = r"(?P<hex>[0-9a-fA-F]{32,128})"
# As GNU's tools write a line, and as BSD's do.
_LINES = (re.compile(rf"{_HEX}(?:[ \t]+\*?(?P<name>.+))?"), re.compile(rf"\w+ ?\((?P<name>.+)\) ?= {_HEX}"))
#: A part of a content export, in any container. The parts of legacy dumps end like `.xml-p1p9.bz2`.
_PART = re.compile(r"(?P<part>(?P<export>.+)-p\d+(?:p\d+|r\d+r\d+))\.xml(?:\.\w+)?")


class Listed(NamedTuple):
    algorithm: str
    checksum: str
    source: Path


def listed_checksums(paths: Iterable[Path]) -> dict[Path, list[Listed]]:
    """What the lists in each file's own folder say of it."""
    found: dict[Path, list[Listed]] = {path: [] for path in paths}
    for folder in {path.parent for path in found}:
        by_name = defaultdict(list)
        for name, listed in _folder_entries(folder):
            by_name[name].append(listed)
        for name, entries in by_name.items():
            if folder / name in found:
                found[folder / name] = entries
    return found


def is_checksum_list(path: Path) -> bool:
    """Whether it is a list by which the files beside it are checked."""
    return any(_listed_in(path))


def absent_part_warnings(archives: Iterable[Path], passed_over: Container[Path]) -> list[str]:
    """Names the parts that a content export's SHA256SUMS lists, unless the user only chose among them."""
    parts = {path: part for path in archives if (part := _PART.fullmatch(path.name))}
    scanned = {part["part"] for part in parts.values()}
    warnings = []
    for folder, export in sorted({(path.parent, part["export"]) for path, part in parts.items()}):
        absent = {
            part[0]
            for name, listed in _folder_entries(folder)
            if listed.source.name.upper().startswith("SHA256SUMS")
            and (part := _PART.fullmatch(PurePosixPath(name).name))
            and part["export"] == export
            and part["part"] not in scanned
            and (folder / part[0] in passed_over or not os.path.exists(folder / part[0]))
        }
        if absent:
            warnings.append(
                f"{folder}: the index lacks the pages of parts that SHA256SUMS lists, since they are absent "
                f"or unusable: {', '.join(sorted(absent))}. Fetch them, and scan again."
            )
    return warnings


def _folder_entries(folder: Path) -> Iterator[tuple[str, Listed]]:
    with suppress(PermissionError):  # A file can be readable in a folder that cannot be listed.
        for name in sorted(os.listdir(folder)):
            yield from _listed_in(folder / name)


def _listed_in(path: Path) -> Iterator[tuple[str, Listed]]:
    if (kind := _LIST_NAME.fullmatch(path.name)) and path.is_file() and path.stat().st_size <= LARGEST_LIST:
        yield from _entries(path, kind["of"])


def _entries(path: Path, only_file: str | None) -> Iterator[tuple[str, Listed]]:
    for line in decode(path.read_bytes(), errors="replace").splitlines():
        match = next(filter(None, (pattern.fullmatch(line.strip()) for pattern in _LINES)), None)
        if match and len(match["hex"]) in ALGORITHMS and (name := only_file or match["name"]):
            listed = Listed(ALGORITHMS[len(match["hex"])], match["hex"].lower(), path)
            # A list may be made from another folder, but a relative path means a subfolder's file.
            name = PurePosixPath(name).name if name.startswith("/") else name.removeprefix("./")
            yield name, listed
            # Wikimedia's "latest" list gives the dated names of the files that are linked as "latest".
            if "-latest-" in path.name and (latest := re.sub(r"-\d{8}-", "-latest-", name, count=1)) != name:
                yield latest, listed
