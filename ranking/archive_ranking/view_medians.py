"""The section `median` of views.sql in numpy, for many pages that are seen on a good share of the days."""

from collections.abc import Iterator

import numpy as np

from archive_ranking.database import Database
from archive_ranking.runs import BATCH_ROWS


def add_medians(db: Database, end_doc: int, days: int, cells: int) -> Iterator[int]:
    """Fills `combined` from `placed_hits`, in ranges of so many pages times days. Yields their numbers."""
    width = max(1, cells // days)
    for number, first in enumerate(range(0, end_doc, width), 1):
        within = f"doc_id >= {first} AND doc_id < {first + width}"
        views = np.zeros((width, days), np.int64)
        places = f"SELECT (doc_id - {first}) * {days} + place, views FROM placed_hits WHERE {within}"
        for place, count in db.batches(places, BATCH_ROWS):
            np.add.at(views.reshape(-1), place, count)
        views.sort()
        docs, own_days = db.arrays(f"SELECT doc_id, days FROM covered_docs WHERE {within}")
        # A page has no views on the days that are not its own, and those sort first.
        rows = docs - first
        middles = views[rows, -1 - (own_days - 1) // 2] + views[rows, -1 - own_days // 2]
        db.insert("combined", doc_id=docs, views=views.sum(1)[rows], popularity=middles / 2)
        yield number
