"""Fields of many lines at once, found by the positions of their separators."""

import numpy as np
import pyarrow as pa

from archive_scanners.pageviews.counts import MAX_DIGITS
from archive_scanners.pageviews.output import Integers, Mask

NEWLINE = 10


class Fields:
    """A block of lines that starts and ends with a newline. `keep` narrows it to some of them."""

    def __init__(self, block: bytes, separator: bytes) -> None:
        self.block = block
        self.data = np.frombuffer(block, np.uint8)
        self._marks = np.flatnonzero((self.data == separator[0]) | (self.data == NEWLINE))
        newlines = np.flatnonzero(self.data[self._marks] == NEWLINE)
        self._first, self._last = newlines[:-1], newlines[1:]

    def __len__(self) -> int:
        return len(self._first)

    @property
    def widths(self) -> Integers:
        return self._last - self._first

    def keep(self, lines: Mask) -> int:
        """Returns how many lines were dropped."""
        before = len(self)
        self._first, self._last = self._first[lines], self._last[lines]
        return before - len(self)

    def bounds(self, field: int) -> tuple[Integers, Integers]:
        """Where a field, counted from 0 or from the end, starts and ends. Every line must have it."""
        marks = (self._first if field >= 0 else self._last) + field
        return self._marks[marks] + 1, self._marks[marks + 1]

    def text(self, field: int) -> pa.Array:
        # A view of the block in which every second item is a field and the others are the gaps.
        offsets = np.append(np.column_stack(self.bounds(field)).ravel(), len(self.block)).astype(np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.block)]
        items = pa.Array.from_buffers(pa.binary(), 2 * len(self), buffers)
        return items.take(np.arange(0, len(items), 2))

    def numbers(self, field: int) -> Integers:
        return self.numbers_between(*self.bounds(field))

    def numbers_between(self, starts: Integers, ends: Integers) -> Integers:
        """The value of each run of digits; -1 for anything else."""
        values = np.zeros(len(starts), np.int64)
        valid = (ends > starts) & (ends - starts <= MAX_DIGITS)
        active, place = np.flatnonzero(valid), 0
        while len(active):
            positions = starts[active] + place
            digits = self.data[positions] - np.uint8(ord("0"))
            values[active] = values[active] * 10 + digits
            valid[active[digits > 9]] = False
            active, place = active[(positions + 1 < ends[active]) & (digits <= 9)], place + 1
        return np.where(valid, values, -1)
