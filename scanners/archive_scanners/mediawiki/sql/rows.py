"""Streams the rows of a SQL dump in batches, and notices where it is cut or damaged."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.errors import BadInput, Damage
from archive_scanners.io import SplitReader
from archive_scanners.job import Job
from archive_scanners.mediawiki.sql import values as v
from archive_scanners.mediawiki.sql.header import Header
from archive_scanners.native import new_bytes
from archive_scanners.native.columns import Strings

BATCH_ROWS = 1 << 16
#: No column that MediaWiki has in these tables holds more than 64 KB.
LONGEST_ROW = 4 << 20

_INSERT = re.compile(rb"\s*(?:INSERT|REPLACE)(?: +IGNORE)? +INTO +`?(\w+)`? *(?:\(([^()]*)\) *)?VALUES")
_ROW_OR_INSERT = re.compile(rb"\s*(?:\(|INSERT|REPLACE)", re.IGNORECASE)
_COMPLETED = re.compile(rb"-- Dump completed(?: on (.*\d))?")


class Wanted(NamedTuple):
    """The columns to read, by name. A table need not have them all."""

    numbers: Sequence[str]
    title: str
    word: str = ""


@dataclass(frozen=True)
class Rows:
    #: In the order of `Wanted.numbers`. A column that the table lacks is all NULL, or empty.
    numbers: Any
    titles: Strings
    words: Strings


class RowReader:
    """Each batch is valid until the next. Statements other than INSERT are passed over."""

    def __init__(self, job: Job, header: Header, wanted: Wanted) -> None:
        self._job, self._header, self._wanted = job, header, wanted
        self._pieces = SplitReader(job.path, job.split, b"\n", job.progress)
        self._numbers = np.full((len(wanted.numbers), BATCH_ROWS), v.NULL, np.int64)
        self._offsets = np.zeros((2, BATCH_ROWS + 1), np.int64)
        self._plan = self._planned(header.columns)
        self._opening = b"INSERT INTO `%s` VALUES" % header.stored_name.encode()
        self._in_statement = self._is_lost = self._is_complete = False

    def __iter__(self) -> Iterator[Rows]:
        rest, ends_damaged = b"", False
        for piece in self._pieces:
            ends_damaged = isinstance(piece, Damage)
            if isinstance(piece, Damage):
                self._lose(piece)
                rest = b""
                continue
            data = rest + piece
            rest = data[(yield from self._read(data)) :]
            if len(rest) > LONGEST_ROW:
                self._lose(self._damage(f"has a row or line of more than {LONGEST_ROW >> 20} MB"))
                rest = b""
        if not self._in_statement:
            yield from self._read(rest + b"\n")
        if not ends_damaged and (self._in_statement or (self._header.is_signed and not self._is_complete)):
            where = "within a statement" if self._in_statement else 'before the line "-- Dump completed"'
            self._job.damaged(self._damage(f"is cut short {where}"))

    def _read(self, data: bytes) -> Generator[Rows, None, int]:
        """Returns where the part starts that needs more data."""
        at = 0
        while True:
            if self._in_statement:
                titles, words = (Strings(new_bytes(len(data)), each.data) for each in self._offsets)
                outcome = np.zeros(2, np.int64)
                columns = v.Columns(self._plan.data, self._numbers.ravel().data, titles, words, outcome.data)
                at = v.read_rows(data, at, self._opening, columns)
                rows, stop = outcome.tolist()
                if rows:
                    self._job.counts["records"] += rows
                    yield Rows(self._numbers[:, :rows], titles.head(rows), words.head(rows))
                if stop == v.MALFORMED:
                    self._lose(self._malformed(data[at : at + 60]))
                elif stop == v.ENDED:
                    self._in_statement = False
                elif rows < BATCH_ROWS:
                    return at
            elif not self._is_lost and (insert := _INSERT.match(data, at)):
                self._open(insert)
                at = insert.end()
            elif (end := data.find(b"\n", at)) < 0:
                return at
            elif self._is_lost:
                # Strings hold no raw newline, so the next line starts a row or a statement.
                if end + 1 == len(data):
                    return end
                at, self._is_lost = end + 1, False
                self._in_statement = data.startswith(b"(", at)
            else:
                self._pass_over(data[at:end])
                at = end + 1

    def _open(self, insert: re.Match[bytes]) -> None:
        if (name := insert[1].decode()) != self._header.stored_name:
            cause = f"it holds the SQL table {name} as well as {self._header.stored_name}"
            raise BadInput(self._job.path, cause, "Dump each table into a file of its own.")
        named = re.findall(r"\w+", insert[2].decode(errors="replace")) if insert[2] else self._header.columns
        if sorted(named) != sorted(self._header.columns):
            cause = f"an INSERT names other columns than its table {name} has"
            raise BadInput(self._job.path, cause, "Give the table as mysqldump writes it.")
        self._plan, self._opening = self._planned(named), insert[0].lstrip()
        self._in_statement, self._is_complete = True, False

    def _pass_over(self, line: bytes) -> None:
        if _ROW_OR_INSERT.match(line):
            self._job.damaged(self._malformed(line[:60]))
        elif completed := _COMPLETED.match(line):
            self._is_complete = True
            with suppress(ValueError):
                moment = datetime.strptime((completed[1] or b"").decode(), "%Y-%m-%d %H:%M:%S")
                self._job.newest = int(moment.replace(tzinfo=UTC).timestamp())

    def _planned(self, columns: Sequence[str]) -> Any:
        kinds = {name: place for place, name in enumerate(self._wanted.numbers)}
        kinds |= {self._wanted.title: v.TITLE, self._wanted.word: v.WORD}
        return np.array([kinds.get(name, v.SKIPPED) for name in columns], np.int64)

    def _lose(self, damage: Damage) -> None:
        """Reading goes on with the next line."""
        self._job.damaged(damage)
        self._in_statement, self._is_lost = False, True

    def _malformed(self, start: bytes) -> Damage:
        columns = len(self._header.columns)
        return self._damage(f"has {start.decode(errors='replace')!r} in place of a row of {columns} values")

    def _damage(self, reason: str) -> Damage:
        return Damage(self._pieces.offset, f"the table {self._header.table} {reason}")
