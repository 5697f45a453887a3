"""Follows the records in a run of unbroken data, checks where each ends, and recovers from damage.

Neither FastWARC nor warcio notices a block that is cut short or has the wrong length.
"""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from archive_scanners.errors import Damage
from archive_scanners.job import Job
from archive_scanners.web.records.buffer import STEP, Buffer
from archive_scanners.web.records.headers import LONGEST_HEAD, RecordHead, field_text, parse_date
from archive_scanners.web.records.layout import Layout

_PROGRESS_STEP = 1 << 17

_CUT = "a record is cut short"
_WRONG_LENGTH = "a record is corrupt: it does not end where its length says"
_NO_HEADER = "a record's header is cut, corrupt or longer than 1 MiB"
# Damaged data may be full of false starts, so each gets less room.
_LONGEST_HEAD_AFTER_DAMAGE = 1 << 13
# HTTP headers and a chunk's size, or nothing.
_BEFORE_PAYLOAD = re.compile(rb"(?:HTTP/.*?\n\r?\n(?:[0-9A-Fa-f]+\r\n)?)?", re.DOTALL)


class Record:
    """A header and a streamed block. Nothing read of it may be used unless `finish()` returns True."""

    def __init__(
        self,
        head: RecordHead,
        buffer: Buffer,
        position: int,
        offset: int | None,
        close: Callable[["Record"], bool],
    ) -> None:
        self._fields, self._buffer, self._close = head.fields, buffer, close
        self._end = buffer.position + head.length
        self._is_whole: bool | None = None
        self._ahead = b""
        #: In lower case. An ARC record is a "response", a "resource" if it is not HTTP, or "warcinfo".
        self.type = (self.header("WARC-Type") or "").lower()
        #: The stated size of the block.
        self.length = head.length
        #: A byte of the stored file at or near the record, for messages.
        self.position = position
        #: Where warcio can seek to and read this record. `finish()` may yet withdraw it.
        self.offset = offset

    @property
    def uri(self) -> str | None:
        uri = self.header("WARC-Target-URI")
        return uri[1:-1].strip() if uri and uri.startswith("<") and uri.endswith(">") else uri

    @property
    def timestamp(self) -> int | None:
        """Microseconds since 1970, or None if the date is invalid."""
        return parse_date(self.header("WARC-Date"))

    def header(self, name: str) -> str | None:
        """The first WARC field of a caseless name."""
        value = self._fields.get(name.lower().encode())
        return None if value is None else field_text(value)

    def read(self, size: int = -1) -> bytes:
        """The next `size` bytes of the block as stored, and fewer only at its end."""
        if self._is_whole is not None:
            return b""
        size = self.length if size < 0 else size
        ahead, self._ahead = self._ahead[:size], self._ahead[size:]
        return ahead + self._buffer.read(min(size - len(ahead), self._end - self._buffer.position))

    def peek(self, size: int) -> bytes:
        """What `read` would give, and then still gives."""
        data = self.read(size)
        self._ahead = data + self._ahead
        return data

    def finish(self) -> bool:
        """Passes over the rest, and says whether the record was whole. A loss is reported and counted."""
        if self._is_whole is None:
            self._is_whole = False  # Stands if the report raises.
            self._is_whole = self._close(self)
        return self._is_whole


@dataclass
class Reporter:
    job: Job
    #: The names of the members that lead to the file being read.
    members: tuple[str, ...] = ()
    #: Where that file starts in the job's.
    base: int = 0
    #: False within a deflated member, whose bytes have no offsets in the job's file.
    is_verbatim: bool = True
    _reported: int = 0

    def within(self, name: str, start: int, is_verbatim: bool) -> "Reporter":
        return Reporter(self.job, (*self.members, name), self.locate(start), self.is_verbatim and is_verbatim)

    def locate(self, offset: int) -> int:
        return self.base + offset if self.is_verbatim else self.base

    def progress(self, offset: int) -> None:
        if offset >= self._reported + _PROGRESS_STEP:
            self._reported = offset
            self.job.progress(max(self.job.split.start, min(self.locate(offset), self.job.split.end)))

    def started(self) -> None:
        self.job.counts["records"] += 1

    def lost(self, damage: Damage) -> None:
        """A record that was started cannot be used."""
        self.job.skipped["damaged"] += 1
        self.damaged(damage)

    def damaged(self, damage: Damage) -> None:
        where = "".join(f", in {name!r}" for name in reversed(self.members))
        self.job.damaged(Damage(self.locate(damage.offset), damage.reason + where))


class Framing:
    def __init__(self, buffer: Buffer, layout: Layout, reporter: Reporter) -> None:
        self._buffer, self._layout, self._grammar, self._reporter = buffer, layout, layout.grammar, reporter
        self._first_offset = buffer.offset
        self._is_end_reported = False

    def records(self, until: int = sys.maxsize) -> Iterator[Record]:
        """The records that start before a position. Damage goes with the record before it."""
        buffer = self._buffer
        buffer.skip_newlines()
        while buffer.has(1):
            offset = buffer.offset if buffer.position else self._first_offset
            head = self._grammar.head(buffer, LONGEST_HEAD)
            if head and buffer.position >= until:
                return
            self._reporter.started()
            if head:
                yield (record := self._open(head, offset))
                record.finish()
            else:
                buffer.skip(1)
                self._recover(Damage(offset, _NO_HEADER))
        if buffer.damage and not self._is_end_reported:
            self._reporter.started()
            self._reporter.lost(self._located(buffer.damage))

    def _open(self, head: RecordHead, offset: int) -> Record:
        layout, buffer = self._layout, self._buffer
        opens_member = layout.per_record and layout.container == "gzip" and buffer.position == 0
        can_enter = (layout.container == "plain" or opens_member) and not self._reporter.members
        buffer.skip(head.size)
        close = partial(self._close, head, buffer.position, offset)
        return Record(head, buffer, self._reporter.locate(offset), offset if can_enter else None, close)

    def _close(self, head: RecordHead, start: int, offset: int, record: Record) -> bool:
        buffer, end = self._buffer, start + head.length
        buffer.skip(end - buffer.position)
        if buffer.position < end:
            if self._only_lacks_returns(head, start):
                return True
            cause = _CUT
        elif self._ends_here():
            if buffer.first_frame_end >= 0 and not end <= buffer.first_frame_end <= buffer.position:
                record.offset = None
            return True
        else:
            cause = _WRONG_LENGTH
        self._back_into_block(start)
        self._recover(Damage(offset, cause))
        return False

    def _ends_here(self) -> bool:
        """Whether what follows a block bears out its length, and the checksum over it has not failed."""
        buffer, end = self._buffer, self._buffer.position
        lines = buffer.skip_newlines()
        if not buffer.has(1):
            return buffer.damage is None or buffer.last_frame_end >= end
        buffer.has(STEP)
        if self._grammar.starts(buffer.data, buffer.at):
            return True
        # What follows is damaged, which need not be this record's fault.
        is_unchecked = self._layout.per_record and buffer.last_frame_end < end
        return lines >= self._grammar.separator_lines and not is_unchecked

    def _only_lacks_returns(self, head: RecordHead, start: int) -> bool:
        """Whether an intact frame holds a record that lost its CRs after its length was taken."""
        buffer, size = self._buffer, self._buffer.position - start
        if not head.lacks_returns or buffer.last_frame_end != buffer.position or size > STEP:
            return False
        block = buffer.data[buffer.at - size : buffer.at]
        return block.endswith(b"\n\n") and b"\r" not in block and head.length - size <= block.count(b"\n")

    def _back_into_block(self, start: int) -> None:
        """A length that is too great covers later records. Those of an archived archive are not wanted."""
        buffer, end = self._buffer, self._buffer.position
        if self._layout.per_record and buffer.damage:
            return
        if buffer.go_back(start):
            block = buffer.peek(_LONGEST_HEAD_AFTER_DAMAGE)
            lead = _BEFORE_PAYLOAD.match(block)
            if lead and self._grammar.starts(block, lead.end()):
                buffer.skip(end - start)

    def _recover(self, damage: Damage) -> None:
        """Moves to the next record. If the compressed data breaks off first, that is the real cause."""
        buffer = self._buffer
        while buffer.skip_to(self._grammar.marker):
            # In a record's own frame that failed, a header is part of its block or an artefact.
            is_suspect = self._layout.per_record and buffer.damage
            if not is_suspect and self._grammar.head(buffer, _LONGEST_HEAD_AFTER_DAMAGE):
                break
            buffer.skip(1)
        else:
            if buffer.damage:
                damage, self._is_end_reported = self._located(buffer.damage), True
        self._reporter.lost(damage)

    def _located(self, damage: Damage) -> Damage:
        """A record's own frame is a more exact place than where its decoder gave up."""
        is_own_frame = self._layout.per_record and self._buffer.last_frame_end < 0
        return Damage(self._first_offset, damage.reason) if is_own_frame else damage
