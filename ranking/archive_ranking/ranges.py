"""Work through a table that is too large for memory in pieces, in a fixed number of passes over it."""

from collections.abc import Iterator

from archive_ranking.database import Database


def each_range(db: Database, view: str, rows: int, range_rows: int) -> Iterator[int]:
    """Make each range of the first column of `view`, an integer, in turn the view `piece`, lowest first.

    `view` has at most `rows` rows and is computed once. A range holds about `range_rows` of them, with
    all rows of one value, so its bounds depend on the data alone.
    """
    if rows <= range_rows:
        db.execute(f"CREATE OR REPLACE VIEW piece AS FROM {view}")
        yield 0
        return
    from archive_ranking.runs import BATCH_ROWS, runs_of

    with runs_of(db, db.record_batches(f"FROM {view}", BATCH_ROWS)) as runs:
        for number, bounds in enumerate(runs.plan.ranges(range_rows)):
            with db.registered("piece", runs.read(bounds)):
                yield number
