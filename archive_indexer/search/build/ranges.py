"""Cuts all runs at the same terms, into ranges that are merged apart."""

from collections.abc import Sequence
from os.path import getsize
from pathlib import Path
from typing import Any

import numpy as np

from archive_indexer.search.build.runs import CUT, read_directory
from archive_scanners.native import Ints, kernel, routine
from archive_scanners.native.columns import Strings, from_list

#: A range is this share of all runs, within these bounds. The upper one bounds a worker's memory.
RANGES, SMALLEST_RANGE, LARGEST_RANGE = 8, 2 << 20, 24 << 20
SAMPLES_PER_RANGE = 64
#: For each run in turn, a cut before each range and one after the last.
CUTS_FILE = "cuts"


def plan_ranges(runs: Sequence[str], out: Path) -> dict[str, int]:
    starts = _first_terms(runs)
    bounds, numbers = from_list(starts), np.empty(len(starts) + 1, np.int64)
    with (out / CUTS_FILE).open("wb") as file:
        for directory in map(read_directory, runs):
            count_before(directory.terms, bounds, numbers)
            file.write(directory.cuts(numbers).tobytes())
    return {"ranges": len(starts)}


def read_cuts(plan: Path, runs: int, number: int) -> tuple[Any, Any]:
    """Where a range starts and ends in each run, given the `out` folder of `plan_ranges`."""
    cuts = np.memmap(plan / CUTS_FILE, CUT, "r").reshape(runs, -1)
    return np.array(cuts[:, number]), np.array(cuts[:, number + 1])


def _first_terms(runs: Sequence[str]) -> list[bytes]:
    """The terms that start ranges of about equal size. The first range starts before all terms."""
    step = min(max(sum(map(getsize, runs)) // RANGES, SMALLEST_RANGE), LARGEST_RANGE) // SAMPLES_PER_RANGE
    samples: list[bytes] = []
    before = 0
    for path in runs:
        samples += read_directory(path).samples(-before % step, step)
        before += getsize(path)
    return [b"", *dict.fromkeys(sorted(samples)[SAMPLES_PER_RANGE::SAMPLES_PER_RANGE])]


@routine
def _is_before(terms: Strings, term: int, bounds: Strings, bound: int) -> bool:
    at, end = terms.offsets[term], terms.offsets[term + 1]
    for other in range(bounds.offsets[bound], bounds.offsets[bound + 1]):
        if at == end or terms.data[at] != bounds.data[other]:
            return at == end or terms.data[at] < bounds.data[other]
        at += 1
    return False


@kernel
def count_before(terms: Strings, bounds: Strings, out: Ints) -> int:
    """Of sorted terms, how many come before each of the sorted bounds, and at last how many there are."""
    term, count = 0, len(terms.offsets) - 1
    for bound in range(len(out) - 1):
        while term < count and _is_before(terms, term, bounds, bound):
            term += 1
        out[bound] = term
    out[len(out) - 1] = count
    return count
