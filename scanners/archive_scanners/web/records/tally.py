"""Tells a job what is met in a file, or in a file within a WACZ."""

from dataclasses import dataclass

from archive_scanners.errors import Damage
from archive_scanners.job import Job

_PROGRESS_STEP = 1 << 17


@dataclass
class Tally:
    job: Job
    #: The names of the members that lead to the file being read.
    members: tuple[str, ...] = ()
    #: Where that file starts in the job's.
    base: int = 0
    #: False within a deflated member, whose bytes have no offsets in the job's file.
    is_verbatim: bool = True
    _reported: int = 0

    def within(self, name: str, start: int, is_verbatim: bool) -> "Tally":
        return Tally(self.job, (*self.members, name), self.locate(start), self.is_verbatim and is_verbatim)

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
