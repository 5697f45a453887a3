"""Compares a crawl's WARC files with its state before a run, and has what they lost fetched again.

A closed file that is absent is lost only if the user says so, since such files may be moved away.
"""

import json
import os
import zlib
from collections.abc import Callable
from pathlib import Path

from archive_indexer.crawl.storage.corpus import FAILED, ROBOTS
from archive_indexer.crawl.storage.state import State
from archive_indexer.crawl.storage.warcs import WarcFiles
from archive_indexer.errors import InputError
from archive_indexer.store.disk import sync
from archive_indexer.units import counted

#: Deflate expands this to 16 MB at most.
_PIECE = 16 << 10


def mend_losses(state: State, warcs: WarcFiles, refetch_missing: bool, warn: Callable[[str], None]) -> None:
    last, away = state.fact("warc_number", 0), []
    _adopt_earlier_files(state, warcs, last)
    for number in range(1, last + 1):
        size = warcs.closed_size(number)
        was_closed = size is not None or number < last
        if not was_closed:
            size = state.fact("warc_size")
        if size == 0:
            continue
        growing, closed = warcs.growing(number), warcs.closed(number)
        path = growing if not was_closed and growing.exists() else closed if closed.exists() else None
        if path is None and was_closed and not refetch_missing:
            away.append(number)
        elif path is None or size is None or path.stat().st_size < size:
            size = _cut_torn_record(path) if path else 0
            pages = counted(_forget(state, number, size), "page")
            if path == growing and size:
                state.note(warc_size=size)
            else:
                warcs.note_closed(number, size)
            fault = "is shorter than the crawl left it" if path else "is missing"
            warn(f"{path or (closed if was_closed else growing)} {fault}: {pages} will be fetched again.")
        elif path == closed and not was_closed:
            warcs.note_closed(number, size)
    state.commit()
    if away and (count := _pages_in(state, away)):
        others = f" and {len(away) - 1:,} more" if len(away) > 1 else ""
        warn(
            f"The folder lacks {warcs.closed(away[0])}{others}, with {counted(count, 'page')} of this crawl. "
            "Give scan the files that you moved away, or pass --refetch-missing if they are lost."
        )


def _adopt_earlier_files(state: State, warcs: WarcFiles, last: int) -> None:
    """An earlier release kept only the last file's length. Another is whole from its last capture on."""
    if last and not (state.fact("keeps_sizes") or state.fact("is_running") or warcs.growing(last).exists()):
        warcs.note_closed(last, state.fact("warc_size"))
    state.note(keeps_sizes=True)
    # In any run, since a file that was moved away may come back.
    unsized = [
        each for each in range(1, last) if warcs.closed_size(each) is None and warcs.closed(each).exists()
    ]
    starts = dict(state.execute("SELECT file, max(start) FROM captures GROUP BY file")) if unsized else {}
    for number in unsized:
        path, start = warcs.closed(number), starts.get(number, 0)
        if start < (size := path.stat().st_size) == _end_of_records(path, start):
            warcs.note_closed(number, size)


def _end_of_records(path: Path, end: int = 0) -> int | None:
    """Where the whole gzip members from `end` on stop. None if they are damaged, and not just cut."""
    with path.open("rb") as file:
        file.seek(end)
        member = zlib.decompressobj(wbits=31)
        while piece := member.unused_data or file.read(_PIECE):
            member = zlib.decompressobj(wbits=31) if member.eof else member
            try:
                member.decompress(piece)
            except zlib.error:
                return None
            if member.eof:
                end = file.tell() - len(member.unused_data)
    return end


def _cut_torn_record(path: Path) -> int:
    """`scan` would refuse the file for it. Returns the length that is left."""
    if (size := _end_of_records(path)) is None:
        raise InputError(
            f"{path}: was changed and is damaged. Restore it, or remove it and pass --refetch-missing."
        )
    if size:
        os.truncate(path, size)
        sync(path)
    else:
        path.unlink()
    return size


def _pages_in(state: State, files: list[int], start: int = 0) -> int:
    stored = "SELECT url FROM captures WHERE file IN (SELECT value FROM json_each(?)) AND start >= ?"
    query = f"SELECT count(*) FROM urls WHERE is_page AND id IN ({stored})"
    return int(state.execute(query, (json.dumps(files), start)).fetchone()[0])


def _forget(state: State, file: int, start: int) -> int:
    """Makes the URLs that were stored from `start` on new again. Returns how many were pages."""
    pages, place = _pages_in(state, [file], start), (file, start)
    lost = "id IN (SELECT url FROM captures WHERE file = ? AND start >= ?)"
    answered = f"SELECT count(*), host FROM urls WHERE {lost} AND checked AND kind != {ROBOTS} GROUP BY host"
    counts = state.execute(answered, place).fetchall()
    state.executemany("UPDATE hosts SET fetched = max(fetched - ?, 0) WHERE id = ?", counts)
    # A run starts by queuing what has failed.
    state.execute(
        f"UPDATE urls SET state = {FAILED}, reason = NULL, checked = NULL, is_page = 0, relevance = NULL "
        f"WHERE {lost}",
        place,
    )
    # The rows stay, since the scope depends on where the seeds redirect. No file has the number 0.
    state.execute("UPDATE captures SET file = 0, digest = '' WHERE file = ? AND start >= ?", place)
    return pages
