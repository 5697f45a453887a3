"""What a generation was made from and which files it consists of."""

import hashlib
import io
import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self, get_origin

from archive_indexer.errors import InputError
from archive_indexer.store.layout import MANIFEST
from archive_indexer.version import __version__

FORMAT_VERSION = 1

TABLE_FILE = re.compile(r"[a-z][a-z0-9_]*/[^/\0]+\.parquet")


class DamagedManifest(InputError):
    """A manifest that cannot be read, so that only a new scan can mend its index."""

    def __init__(self, source: Path | str, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    def __str__(self) -> str:
        return (
            f"{self.source} is damaged: {self.cause}. Run `archive-indexer scan` again to rebuild the index."
        )


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The content of manifest.json; docs/tables.md describes each key."""

    format_version: int = FORMAT_VERSION
    generation: str = ""
    previous: str = ""
    created: str = ""
    version: str = __version__
    fingerprint: str = ""
    inputs: list[dict[str, Any]] = field(default_factory=list)
    sites: list[dict[str, Any]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    views: dict[str, Any] | None = None
    notes: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)
    files: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def tables(self) -> dict[str, list[str]]:
        """Each table's files, relative to the generation and in row order."""
        tables: dict[str, list[str]] = {}
        for name in sorted(self.files):
            tables.setdefault(name.partition("/")[0], []).append(name)
        return tables

    def to_json(self) -> str:
        # Escaped to ASCII, since a file's name need not be valid Unicode.
        # Not `dumps`, which holds every token at once, and there may be 100,000 inputs.
        json.dump(vars(self), text := io.StringIO(), indent=2, allow_nan=False, default=asdict)
        body = text.getvalue().removeprefix("{\n") + "\n"
        return _checksum_lines(body.encode()).decode() + body

    @classmethod
    def from_json(cls, text: str | bytes, source: Path | str = "manifest.json") -> Self:
        """Unknown keys are passed over and absent ones take their defaults. Errors name `source`.

        The checksum is left to `read_intact`: a flipped bit in a timing should not stop readers.
        """
        try:
            document = json.loads(text)
            _refuse_newer(document, text.encode() if isinstance(text, str) else text, source)
            _check_shape(document)
        except (ValueError, RecursionError) as error:
            raise DamagedManifest(source, str(error)) from None
        return cls(**{key.name: document[key.name] for key in fields(cls) if key.name in document})


def read_intact(generation: Path) -> Manifest:
    """The manifest in a generation's folder, exactly as it was published."""
    path = generation / MANIFEST
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise DamagedManifest(path, "it is missing") from None
    manifest = Manifest.from_json(data, path)
    if not _has_its_checksum(data):
        raise DamagedManifest(path, "it does not match its own checksum")
    return manifest


def _checksum_lines(body: bytes) -> bytes:
    """The file's first two lines. They cover the bytes after them, so that no change goes unseen."""
    return b'{\n  "checksum": "%s",\n' % hashlib.sha256(body).hexdigest().encode()


def _has_its_checksum(data: bytes) -> bool:
    body = data.split(b"\n", 2)[-1]
    return data == _checksum_lines(body) + body


def _is_flipped(version: int, data: bytes) -> bool:
    """Whether one flipped bit made this version of ours. No scan would replace a newer index."""
    line = b'"format_version": %d,'
    return any(
        (version ^ known).bit_count() == 1
        and _has_its_checksum(data.replace(line % version, line % known, 1))
        for known in range(1, FORMAT_VERSION + 1)
    )


def _refuse_newer(document: Any, data: bytes, source: Path | str) -> None:
    if not isinstance(document, dict) or not isinstance(document.get("format_version"), int):
        raise ValueError("it has no format_version")
    if document["format_version"] > FORMAT_VERSION:
        if _is_flipped(document["format_version"], data):
            raise ValueError("its format_version looks newer, but the checksum shows that a bit flipped")
        raise InputError(
            f"{source} has format_version {document['format_version']}, which is newer than this release "
            f"({__version__}) can read: it knows format {FORMAT_VERSION}. Upgrade archive-indexer."
        )


def _check_shape(document: dict[str, Any]) -> None:
    for key in fields(Manifest):
        expected: Any = dict | None if key.name == "views" else get_origin(key.type) or key.type
        if key.name in document and not isinstance(document[key.name], expected):
            raise ValueError(f"the value of {key.name!r} has the wrong type")
    for name, entry in document.get("files", {}).items():
        described = isinstance(entry, dict) and isinstance(entry.get("size"), int) and "sha256" in entry
        if not (described and TABLE_FILE.fullmatch(name)):
            raise ValueError(f"{name!r} is not a table's file with a size and a checksum")
