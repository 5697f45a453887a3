"""Publishing: assemble a generation out of sight, sync it, and swap one symlink."""

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from archive_indexer.engine.cache import digest
from archive_indexer.errors import IndexBusy, IndexerError, UsageError
from archive_indexer.store import disk
from archive_indexer.store.generation import discard_unless_held, earlier_generations
from archive_indexer.store.layout import (
    CURRENT,
    GENERATIONS,
    LITTER,
    LOCK,
    MANIFEST,
    PENDING,
    SCRATCH,
    generation_ids,
    is_unicode,
    linked_id,
    next_id,
)
from archive_indexer.store.manifest import TABLE_FILE, DamagedManifest, Manifest, read_intact
from archive_indexer.store.spill import SPILL_PREFIX

TRASH_PREFIX = ".discarded-"


class TableFile(NamedTuple):
    """A finished Parquet file. It may be hard-linked, so nothing may write to it afterwards."""

    table: str
    path: Path
    sha256: str


class Writer:
    """The sole right to change an index, for as long as `open_writer` lasts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._own = path / SCRATCH
        #: An empty folder on the index's file system, removed when the writer closes.
        self.scratch = self._own / "work"
        self._pending = self._own / PENDING
        self._spill_link = self._own / "spill"

    @contextmanager
    def workspace(self, temp_dir: Path | None) -> Iterator[Path]:
        """Yields a folder for sorts to spill into. Afterwards that is gone, and `scratch` is empty again."""
        spill = (temp_dir or self.scratch).absolute() / self._spill_name
        # So that the next run finds what a killed one left, even under another --temp-dir.
        os.symlink(spill, self._spill_link)
        shutil.rmtree(spill, ignore_errors=True)
        try:
            yield spill
        finally:
            with suppress(OSError):
                self._clear_debris()
                self.scratch.mkdir(parents=True)

    @property
    def _spill_name(self) -> str:
        return f"{SPILL_PREFIX}{digest(self.path.resolve())}"

    def current(self) -> Manifest | None:
        """What is published. A damaged manifest counts as nothing, so that a scan can replace it."""
        try:
            return read_intact(self.path / CURRENT)
        except DamagedManifest:
            return None

    def publish(self, manifest: Manifest, files: Iterable[TableFile]) -> Manifest:
        """Makes `files` the current generation. Shards keep the order of their names."""
        now = datetime.now(UTC)
        with disk.explained(self.path):
            self._withdraw_unpublished()
            generation = next_id(self.path, now)
            draft = self._own / f"draft-{generation}"
            draft.mkdir()
            placed = dict(_place(file, draft) for file in files)
            manifest = replace(
                manifest,
                generation=generation,
                previous=linked_id(self.path / CURRENT) or "",
                created=f"{now:%Y-%m-%dT%H:%M:%SZ}",
                files=dict(sorted(placed.items())),
            )
            text = manifest.to_json()
            (draft / MANIFEST).write_text(text, encoding="ascii")
            # Only now, so that the file system can record all the new links at once.
            for name in (*placed, MANIFEST, *manifest.tables):
                disk.sync(draft / name)
            disk.sync(draft)
            self._swap(draft, generation)
        return Manifest.from_json(text)

    def restore(self, generation: str) -> None:
        """Makes a generation that was published before the current one again."""
        # Not the pending link, whose generation the next run would take for debris.
        link = self._own / "restored"
        with disk.explained(self.path):
            os.symlink(f"{GENERATIONS}/{generation}", link)
            disk.sync(self._own)
            os.replace(link, self.path / CURRENT)
            disk.sync(self.path)

    def prune(self, keep: int) -> list[str]:
        """Removes all but `keep` generations, and returns their ids.

        Those that a rollback left behind go first, then the oldest. The current one, the newest and
        those being read always stay.
        """
        with disk.explained(self.path):
            self._withdraw_unpublished()
            ids, current = generation_ids(self.path), linked_id(self.path / CURRENT) or ""
            # The newest stays because later ids are made to follow it.
            spared = [each for each in ids if each in (current, ids[-1])]
            by_worth = [*dict.fromkeys([*spared, *earlier_generations(self.path, current), *reversed(ids)])]
            return [each for each in sorted(by_worth[max(keep, len(spared)) :]) if self._remove(each)]

    def _swap(self, draft: Path, generation: str) -> None:
        generations = self.path / GENERATIONS
        generations.mkdir(exist_ok=True)
        os.symlink(f"{GENERATIONS}/{generation}", self._pending)
        disk.sync(self._own)
        os.rename(draft, generations / generation)
        disk.sync(generations)
        disk.sync(self.path)
        os.replace(self._pending, self.path / CURRENT)
        disk.sync(self.path)

    def _remove(self, generation: str) -> bool:
        # Beside the generations, since a full disk may have no room for the scratch folder.
        trash = self.path / GENERATIONS / f"{TRASH_PREFIX}{generation}"
        discarded = discard_unless_held(self.path / GENERATIONS / generation, trash)
        shutil.rmtree(trash, ignore_errors=True)
        return discarded

    def _withdraw_unpublished(self) -> None:
        generation = linked_id(self._pending)
        if generation in generation_ids(self.path) and generation != linked_id(self.path / CURRENT):
            self._remove(generation)
        self._pending.unlink(missing_ok=True)

    def _clear_debris(self) -> None:
        for trash in (self.path / GENERATIONS).glob(f"{TRASH_PREFIX}*"):
            shutil.rmtree(trash, ignore_errors=True)
        # The name differs in a copy of the index, whose original may still be using that folder.
        if self._spill_link.is_symlink() and (spill := self._spill_link.readlink()).name == self._spill_name:
            shutil.rmtree(spill, ignore_errors=True)
        self._withdraw_unpublished()
        if self._own.exists():
            shutil.rmtree(self._own)


@contextmanager
def open_writer(
    path: str | os.PathLike[str], prune: Callable[[Writer], None] = lambda writer: None
) -> Iterator[Writer]:
    """Creates or takes over an index folder, and refuses at once if publishing there would fail.

    `prune` is called before anything needs room on the disk, and again at the end, whatever the outcome.
    """
    writer = Writer(Path(path).absolute())
    with ExitStack() as stack:
        with disk.explained(writer.path, UsageError):
            _require_index_or_empty(writer.path)
            disk.make_folder(writer.path)
            stack.enter_context(writer_lock(writer.path))
            writer.current()  # Refuses a newer format, whose files we must not take for debris.
            writer._clear_debris()
            prune(writer)
            stack.callback(_tidy, writer, prune)
            writer.scratch.mkdir(parents=True)
            disk.require_atomic_swap(writer.path, writer.scratch)
        yield writer


def _tidy(writer: Writer, prune: Callable[[Writer], None]) -> None:
    # A failure here must not hide the run's outcome, and the next run clears what is left.
    with suppress(OSError, IndexerError):
        writer._clear_debris()
        prune(writer)


def _require_index_or_empty(path: Path) -> None:
    if not is_unicode(os.path.realpath(path)):
        raise UsageError(f"DuckDB cannot write to {path}, which is not UTF-8. Name another folder with -o.")
    if not os.path.lexists(path):
        return
    if not path.is_dir():
        raise UsageError(f"{path} is not a folder. Name a new or empty folder, or an index, with -o.")
    names = set(os.listdir(path)) - LITTER
    published = any((path / GENERATIONS / name / MANIFEST).is_file() for name in generation_ids(path))
    if names and LOCK not in names and not published:
        raise UsageError(
            f"{path} is not an index and is not empty (it holds {min(names)!r}), so it was left alone. "
            "Name a new or empty folder with -o."
        )
    if CURRENT in names and not (path / CURRENT).is_symlink():
        raise UsageError(
            f"{path / CURRENT} is not a symbolic link, as happens when an index is copied without its "
            "links, so it cannot be swapped. Remove it and scan again."
        )


def _place(file: TableFile, draft: Path) -> tuple[str, dict[str, Any]]:
    # With the checksum in it, a name never stands for other content in another generation.
    suffix = f"-{file.sha256[:12]}"
    name = f"{file.table}/{file.path.stem.removesuffix(suffix)}{suffix}.parquet"
    if not TABLE_FILE.fullmatch(name):
        raise ValueError(f"{file.table!r} cannot be the name of a table")
    target = draft / name
    target.parent.mkdir(exist_ok=True)
    disk.link_or_copy(file.path, target)
    return name, {"size": target.stat().st_size, "sha256": file.sha256}


@contextmanager
def writer_lock(index: Path, what: str | None = None) -> Iterator[None]:
    """One writer at a time. The kernel drops an flock when its process ends, so none is ever stale."""
    descriptor = os.open(index / LOCK, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        _acquire(descriptor, index, what or f"the index {index}")
        _sign(descriptor)
        yield
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, index: Path, what: str) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        holder = os.pread(descriptor, 500, 0).decode(errors="replace").strip() or "it has only just started"
        raise IndexBusy(f"Another run holds {what} ({holder}). Wait for it to end, or stop it.") from None
    except OSError as error:
        raise UsageError(
            f"The file system of {index} cannot lock files ({error.strerror}), which keeps two runs "
            "apart. Choose a folder on another disk with -o."
        ) from error


def _sign(descriptor: int) -> None:
    since = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
    # On a full disk the run must still get as far as clearing debris.
    with suppress(OSError):
        os.ftruncate(descriptor, 0)
        os.write(descriptor, os.fsencode(f"process {os.getpid()} on {os.uname().nodename}, since {since}\n"))
