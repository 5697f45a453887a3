"""The folder that `fetch` fills: what it holds, and how files enter and leave it."""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from archive_indexer.fetch import names
from archive_indexer.fetch.names import EXPORT_LIST, File
from archive_indexer.fetch.transfer import is_whole
from archive_indexer.progress import Progress
from archive_indexer.store.disk import link_or_copy, make_folder, sync
from archive_indexer.store.downloads import DUMPS, MIXED, PARTIAL, READERS, VIEWS, replacing

_ARRIVING = ".arriving"


class Folder:
    """To be used under the folder's lock. It first clears what a killed run left."""

    def __init__(self, path: Path, wiki: str, progress: Progress) -> None:
        self.path, self._wiki, self._progress = path, wiki, progress
        # `dumps` may be a link to another disk.
        self.dumps, self.views, self.partial = (path / DUMPS).resolve(), path / VIEWS, path / PARTIAL
        #: The next `dumps`, and after the exchange the former one.
        self._spare = self.dumps.with_name(f".{self.dumps.name}-{wiki}")
        for folder in (self.dumps, self.views, self.partial):
            make_folder(folder)
            (folder / _ARRIVING).unlink(missing_ok=True)
        (path / READERS).touch()
        self._clear_spare()

    def part(self, file: File) -> Path:
        return self.partial / file.name

    def is_ours(self, name: str) -> bool:
        return names.is_of_dump(self._wiki, name)

    def drop_parts(self, of_kind: Callable[[str], object], wanted: Container[str] = ()) -> None:
        for name in _files(self.partial):
            if of_kind(name) and name not in wanted:
                (self.partial / name).unlink()

    def dump_names(self) -> set[str]:
        return set(filter(self.is_ours, _files(self.dumps)))

    def listed(self) -> list[File]:
        """The files that the lists in `dumps` name."""
        lists = [name for name in self.dump_names() if name.endswith("sha1sums.txt")]
        return [
            file
            for list_name in (*lists, EXPORT_LIST)
            for name, checksum in names.checksums_in(self._list(list_name)).items()
            if self.is_ours(name) and (file := File(name, checksum=checksum)).list_name == list_name
        ]

    def _list(self, name: str) -> str:
        path = self.dumps / name
        return path.read_text("utf-8", "surrogateescape") if path.is_file() else ""

    def is_verified(self, file: File) -> bool:
        """A list is written after its files were checked, so one that is no newer need not be read."""
        path = self.dumps / file.name
        return (
            path.is_file()
            and names.checksums_in(self._list(file.list_name)).get(file.name) == file.checksum
            and file.size in (None, path.stat().st_size)
            and path.stat().st_mtime_ns <= (self.dumps / file.list_name).stat().st_mtime_ns
        )

    def holds(self, file: File) -> bool:
        path = self.dumps / file.name
        return self.is_verified(file) or (path.is_file() and is_whole(file, path))

    def is_current(self, files: Sequence[File]) -> bool:
        """Whether `dumps` holds this dump, and beside it nothing of another."""
        days, wanted = names.days_in(file.name for file in files), {file.name for file in files}
        others = self.dump_names() - wanted
        return (
            all(map(self.is_verified, files))
            and not any(".xml" in name or names.day_in(name) not in days for name in others)
            and not (self.path / MIXED).exists()
        )

    def install(self, files: Sequence[File], downloaded: Container[File]) -> None:
        """Makes `files` the dump, by exchanging the whole folder for a new one."""
        with replacing(self.path, self._progress):
            self._spare.mkdir(exist_ok=True)
            try:
                for file in files:
                    source = self.part(file) if file in downloaded else self.dumps / file.name
                    link_or_copy(source, self._spare / file.name)
                self._write_lists(files)
                staged = os.listdir(self._spare)
                for name in staged:
                    sync(self._spare / name)
                for name in _files(self.dumps):
                    if not self._is_replaced(name):
                        # What cannot be linked is moved back just after the exchange, as folders are.
                        with suppress(OSError):
                            os.link(self.dumps / name, self._spare / name, follow_symlinks=False)
                with suppress(PermissionError):
                    os.chown(self._spare, -1, self.dumps.stat().st_gid)
                shutil.copymode(self.dumps, self._spare)
                sync(self._spare)
                if exchange(self._spare, self.dumps):
                    sync(self.dumps.parent)
                else:
                    self._move_singly(staged)
                (self.path / MIXED).unlink(missing_ok=True)
            finally:
                self._clear_spare()

    def _is_replaced(self, name: str) -> bool:
        return self.is_ours(name) or name == EXPORT_LIST

    def _write_lists(self, files: Sequence[File]) -> None:
        # Another wiki's export may share the folder, and so this list.
        shared = self._list(EXPORT_LIST).splitlines()
        lists = {
            EXPORT_LIST: [line for line in shared if not any(map(self.is_ours, names.checksums_in(line)))]
        }
        for file in files:
            lists.setdefault(file.list_name, []).append(f"{file.checksum}  {file.name}")
        for name, lines in lists.items():
            if lines:
                (self._spare / name).write_text("\n".join(lines) + "\n", "utf-8", "surrogateescape")

    def _move_singly(self, staged: Sequence[str]) -> None:
        (self.path / MIXED).touch()
        sync((self.path / MIXED).parent)
        # Lists go last, since they vouch for their files.
        for name in sorted(staged, key=lambda name: "sums" in name.lower()):
            _put(self._spare / name, self.dumps / name)
        for name in _files(self.dumps):
            if self._is_replaced(name) and name not in staged:
                (self.dumps / name).unlink()
        sync(self.dumps)

    def _clear_spare(self) -> None:
        """Removes the dump in it. Anything else goes back to `dumps`, unless it is there already."""
        if not self._spare.exists():
            return
        files = _files(self._spare)
        for name in sorted(os.listdir(self._spare), key=self._is_replaced):
            path, home = self._spare / name, self.dumps / name
            if name in files and self._is_replaced(name):
                path.unlink()
            elif not os.path.lexists(home):
                path.rename(home)
            elif name in files:
                path.unlink()
        sync(self.dumps)
        with suppress(OSError):
            self._spare.rmdir()

    def add_views(self, file: File) -> None:
        target = self.views / file.name
        if target.exists():
            with replacing(self.path, self._progress):
                _put(self.part(file), target)
        else:
            _put(self.part(file), target)
        sync(self.views)

    def view_days(self) -> dict[date, str]:
        return {day: name for name in _files(self.views) if (day := names.views_day(name))}

    def drop_views(self, days: int, last: date) -> list[str]:
        """As with --freq-days, the window ends with the newest day here, so an outage empties nothing."""
        held = self.view_days()
        end = min(max(held, default=last), last)
        old = sorted(name for day, name in held.items() if (end - day).days >= days)
        if old:
            with replacing(self.path, self._progress):
                for name in old:
                    (self.views / name).unlink()
        return old


def _files(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.name for entry in entries if not entry.is_dir(follow_symlinks=False)]


def _put(source: Path, target: Path) -> None:
    """Moves a file, even to another disk, so that its name appears only once it is whole."""
    hidden = target.with_name(_ARRIVING)
    link_or_copy(source, hidden)
    sync(hidden)
    # Before a scan can see it, since this changes the file's time of change.
    source.unlink()
    hidden.replace(target)
    hidden.unlink(missing_ok=True)  # A rename between two names of one file leaves both.


def exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step, which Python has no call for. False if the file system cannot."""
    system, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    swap, working_folder = 2, -100
    if sys.platform == "darwin":
        return bool(system.renamex_np(first, second, swap) == 0)
    call = getattr(system, "renameat2", None)
    return call is not None and call(working_folder, first, working_folder, second, swap) == 0
