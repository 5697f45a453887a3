"""Finds equal 64-bit keys with a hash table, which is several times as fast as NumPy's sorting."""

from typing import Any

import numpy as np

from archive_scanners.native import Ints, Ints32, kernel
from archive_scanners.native import chars as c


def first_rows(keys: Any) -> Any:
    """For each key, the first row that has it."""
    slots = np.zeros(2 << len(keys).bit_length(), np.int32)
    firsts = np.empty(len(keys), np.int64)
    find_first_rows(np.ascontiguousarray(keys, np.int64), slots, firsts)
    return firsts


def is_first(keys: Any) -> Any:
    return first_rows(keys) == np.arange(len(keys))


@kernel
def find_first_rows(keys: Ints, slots: Ints32, firsts: Ints) -> int:
    """A slot holds a row plus one. Their number is a power of two."""
    for row in range(len(keys)):
        slot = c.mix(1, keys[row]) & len(slots) - 1
        while slots[slot] and keys[slots[slot] - 1] != keys[row]:
            slot = slot + 1 & len(slots) - 1
        if not slots[slot]:
            slots[slot] = row + 1
        firsts[row] = slots[slot] - 1
    return 0
