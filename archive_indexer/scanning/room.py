"""Keeps the index folder bounded however a scan ends, and says what will help when the disk is full."""

from contextlib import suppress
from pathlib import Path

from archive_indexer.engine.retention import Retention
from archive_indexer.errors import DiskFull, InputError
from archive_indexer.store.disk import folder_bytes
from archive_indexer.store.layout import CURRENT, GENERATIONS, MANIFEST, generation_ids, linked_id
from archive_indexer.store.manifest import Manifest
from archive_indexer.store.writer import Writer

RESUME = "The previous index stands, and the next run resumes from the finished work."


def prune(writer: Writer, keep: int, retention: Retention) -> None:
    writer.prune(keep)
    retention.prune(_fingerprints(writer.path))


def with_remedies(error: DiskFull, index: Path) -> DiskFull:
    """Names --keep only where lowering it would free what is missing."""
    ids = generation_ids(index)
    spared = [index / GENERATIONS / each for each in ids if each in (linked_id(index / CURRENT), ids[-1])]
    freed = folder_bytes(index / GENERATIONS) - folder_bytes(*spared)
    fewer = f" --keep 1 would free {freed / 1e6:,.1f} MB of older generations." * (freed > error.missing)
    return DiskFull(f"{str(error).removesuffix(f' {RESUME}')}{fewer} {RESUME}", error.missing)


def _fingerprints(index: Path) -> list[str]:
    found = []
    for generation in generation_ids(index):
        with suppress(OSError, InputError):
            found.append(
                Manifest.from_json((index / GENERATIONS / generation / MANIFEST).read_bytes()).fingerprint
            )
    return found
