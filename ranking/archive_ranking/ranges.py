"""Work through a table that is too large for memory in pieces, in a fixed number of passes over it."""

from collections.abc import Iterator

from archive_ranking.database import Database, Script

SQL = Script(__file__)

#: Beyond this many values, neighbours are counted together, so that the plan stays in the processor's cache.
MOST_KEYS = 1 << 16


def each_part(db: Database) -> Iterator[int]:
    """Split the view `parted` by its column `part`, and make each part in turn the view `piece`.

    Yields 0, 1, 2... in the order of the parts, and nothing when there are no rows.
    """
    with db.scratch() as scratch:
        db.execute(SQL["parts_write"], folder=scratch / "parts")
        folders = sorted(scratch.glob("parts/part=*"), key=lambda path: int(path.name.partition("=")[2]))
        for number, folder in enumerate(folders):
            files = sorted(folder.iterdir())
            db.expose("piece", files)
            yield number
            for file in files:
                file.unlink()


def each_range(db: Database, view: str, column: str, rows: int, range_rows: int) -> Iterator[int]:
    """Make each range of an integer `column` of `view` in turn the view `piece`, in ascending order.

    `view` has at most `rows` rows and is computed once. A range holds about `range_rows` of them, with
    all rows of one value, so its bounds depend on the data alone.
    """
    if rows <= range_rows:
        db.execute(f"CREATE OR REPLACE VIEW piece AS FROM {view}")
        yield 0
        return
    with db.scratch() as scratch:
        staged = scratch / "staged.parquet"
        db.execute(f"COPY {view} TO $path (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0)", path=staged)
        db.expose("staged", [staged])
        shift = (db.count(f"SELECT coalesce(max({column}), 0) FROM staged") // MOST_KEYS).bit_length()
        db.execute(
            f"CREATE OR REPLACE VIEW unparted AS SELECT *, {column} >> {shift} AS range_key FROM staged"
        )
        db.execute(SQL["plan"], range_rows=range_rows)
        for number in each_part(db):
            staged.unlink(missing_ok=True)
            yield number
