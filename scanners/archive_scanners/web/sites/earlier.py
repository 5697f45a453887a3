"""Makes a group's tables of the rows that earlier scans wrote for its files, so that only changes are read.

Beside its tables, each scan of a group leaves a ledger of the files as they were, with their tallies.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from archive_scanners.io.folders import Group, Member
from archive_scanners.job import Job
from archive_scanners.native.columns import numbers, to_numpy
from archive_scanners.parquet import TableWriter

LEDGER = "files.json"
#: Rows are copied in memory, so the files of a group with a larger table are read again.
LARGEST_TABLE_BYTES = 16 << 20

_BY_MEMBER, _BY_DOC = ("captures", "responses", "addresses"), ("url_links", "texts")


def write_ledger(job: Job, group: Group) -> None:
    reasons = defaultdict(list)
    for offset, reason in job.problems:
        reasons[offset].append(reason)
    files = zip(group.members, group.offsets, job.member_tallies, strict=False)
    ledger = {ascii(member): (*tallies, reasons[offset]) for member, offset, tallies in files}
    (job.out / LEDGER).write_text(json.dumps(ledger))


class EarlierRows:
    def __init__(self, folders: Sequence[Path], members: Sequence[Member]) -> None:
        self._wanted = {ascii(member): member for member in members}
        #: For each file, a folder with its rows, its number there, and its line of the ledger.
        self._found: dict[Member, tuple[Path, int, Any]] = {}
        for folder in folders:
            if all(_unpacked_bytes(path) <= LARGEST_TABLE_BYTES for path in folder.glob("*.parquet")):
                self.add(folder)

    def add(self, folder: Path) -> None:
        for number, (state, line) in enumerate(json.loads((folder / LEDGER).read_bytes()).items()):
            if member := self._wanted.get(state):
                self._found.setdefault(member, (folder, number, line))

    @property
    def missing(self) -> list[Member]:
        return [member for member in self._wanted.values() if member not in self._found]

    def write(self, job: Job, group: Group) -> None:
        """Leaves the tables and tallies that reading every file would. None may be missing."""
        # By the column that numbers the rows: each file's folder, its old number and its new one.
        places: dict[str, list[tuple[Path, int, int]]] = {"member": [], "doc": []}
        docs = {folder: _docs(folder) for folder in {folder for folder, _, _ in self._found.values()}}
        for number, (member, offset) in enumerate(zip(group.members, group.offsets, strict=True)):
            folder, old, (newest, counts, skipped, reasons) = self._found[member]
            places["member"].append((folder, old, number))
            if (doc := docs[folder].get(old)) is not None:
                places["doc"].append((folder, doc, job.counts["candidates"]))
            job.newest = max(job.newest, newest)
            job.counts.update(counts)
            job.skipped.update(skipped)
            job.problems += [(offset, reason) for reason in reasons]
            job.member_tallies.append((newest, counts, skipped))
        for name in (*_BY_MEMBER, *_BY_DOC):
            files = {folder: folder / f"{name}.parquet" for folder in docs}
            if all(path.exists() for path in files.values()):
                column = "member" if name in _BY_MEMBER else "doc"
                _copy_rows(files, column, places[column], job.out / f"{name}.parquet")


def _copy_rows(files: dict[Path, Path], column: str, places: list[tuple[Path, int, int]], out: Path) -> None:
    """Each file is sorted by `column`. A file of a site has at most one capture."""
    tables = {folder: pq.ParquetFile(path).read(use_threads=False) for folder, path in files.items()}
    numbered = {
        folder: to_numpy(table[column].combine_chunks()) if len(table) else np.zeros(0)
        for folder, table in tables.items()
    }
    docs = 0
    with TableWriter(out, next(iter(tables.values())).schema) as writer:
        for folder, old, new in places:
            start, end = numbered[folder].searchsorted([old, old + 1]).tolist()
            for rows in tables[folder][start:end].to_batches():
                columns = dict(zip(rows.schema.names, rows.columns, strict=True))
                if column != "doc" and "doc" in columns and columns["doc"].null_count < len(rows):
                    columns["doc"], docs = numbers([docs], pa.int32()), docs + 1
                writer.write(**columns | {column: numbers(np.full(len(rows), new), pa.int32())})


def _docs(folder: Path) -> dict[int, int | None]:
    """By the number of the file."""
    table = pq.ParquetFile(folder / "captures.parquet").read(["member", "doc"], use_threads=False)
    return dict(zip(table["member"].to_pylist(), table["doc"].to_pylist(), strict=True))


def _unpacked_bytes(path: Path) -> int:
    metadata = pq.read_metadata(path)
    return sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
