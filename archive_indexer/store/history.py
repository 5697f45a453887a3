"""Which generation came before which. After a rollback, that is no longer the order of their ids."""

from collections.abc import Iterator
from pathlib import Path

from archive_indexer.errors import InputError
from archive_indexer.store.layout import GENERATIONS, generation_ids
from archive_indexer.store.manifest import read_intact


def earlier_generations(index: Path, generation: str) -> Iterator[str]:
    """The kept generations that led to this one, latest first, without those that were rolled back."""
    limit = _previous(index, generation)
    for candidate in reversed(generation_ids(index)):
        if candidate < generation and candidate <= limit:
            yield candidate
            limit = _previous(index, candidate)


def _previous(index: Path, generation: str) -> str:
    """The newest id that can have come before. Where the manifest cannot say, any older one can."""
    try:
        return read_intact(index / GENERATIONS / generation).previous or generation
    except (InputError, OSError):
        return generation
