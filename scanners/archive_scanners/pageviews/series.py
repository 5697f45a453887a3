"""The days within a monthly file's rows.

`pageview_complete` writes A3C12 for 3 views on the 1st and 12 on the 3rd. `pagecounts-ez` writes
comma-joined items that each open with a day's letter, followed by hours' letters and counts.
"""

import numpy as np

from archive_scanners.pageviews.fields import Fields
from archive_scanners.pageviews.output import Integers

#: The column for views whose day a row does not tell.
UNDATED = 31


def views_by_day(
    fields: Fields, totals: Integers, pages: Integers, days_in_month: int, by_hour: bool
) -> Integers:
    """A row of 32 sums for each page; `pages` numbers the lines' pages. The sums always equal `totals`."""
    lines, days, counts = _items(fields, by_hour)
    known = (days >= 0) & (days < days_in_month) & (counts >= 0)
    dated = np.zeros(len(totals), np.int64)
    np.add.at(dated, lines[known], counts[known])
    # A series that claims more than its total is not believed.
    known &= (dated <= totals)[lines]
    sums = np.zeros((pages[-1] + 1) * (UNDATED + 1), np.int64)
    np.add.at(sums, pages[lines[known]] * (UNDATED + 1) + days[known], counts[known])
    np.add.at(sums, pages * (UNDATED + 1) + UNDATED, np.where(dated <= totals, totals - dated, totals))
    return sums.reshape(-1, UNDATED + 1)


def _items(fields: Fields, by_hour: bool) -> tuple[Integers, Integers, Integers]:
    """The line, the day from 0 and the count after each letter of each line's last field."""
    starts, ends = fields.bounds(-1)
    lengths = ends - starts
    lines = np.repeat(np.arange(len(fields)), lengths)
    positions = np.arange(len(lines)) + (starts - (np.cumsum(lengths) - lengths))[lines]
    is_letter = fields.data[positions] - np.uint8(ord("0")) > 9
    lines, letters = lines[is_letter], positions[is_letter]
    counts = fields.numbers_between(letters + 1, np.minimum(np.roll(letters, -1), ends[lines]))
    if len(letters):
        counts[-1:] = fields.numbers_between(letters[-1:] + 1, ends[lines[-1:]])
    if by_hour:
        opens_item = (letters == starts[lines]) | (fields.data[letters - 1] == ord(","))
        letters = np.maximum.accumulate(np.where(opens_item, letters, 0))
    return lines, fields.data[letters].astype(np.int64) - ord("A"), counts
