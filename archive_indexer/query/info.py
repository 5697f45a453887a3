"""What a generation is, how old it is and how much disk it takes."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

from archive_indexer.errors import CheckFailed, UsageError
from archive_indexer.query.database import Database
from archive_indexer.store.disk import folder_bytes
from archive_indexer.store.layout import CACHE, MANIFEST, generation_ids, index_of
from archive_indexer.store.manifest import DamagedManifest, Manifest
from archive_indexer.units import age_text, parse_seconds

#: A record that is dated further ahead comes from a wrong clock.
_CLOCK_SKEW = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class IndexInfo(Manifest):
    """The manifest's keys, with the generation's folder and the disk in use."""

    path: str
    table_bytes: dict[str, int]
    #: Published files are hard links into the cache, so this includes most of the tables' bytes.
    cache_bytes: int
    #: Of the whole index folder, counting a file with several names once.
    total_bytes: int
    #: The ids of those on disk, oldest first.
    generations: list[str]
    #: The time of the archives' newest revision or capture, if any has a date.
    archive_newest: str | None

    @property
    def age_seconds(self) -> float:
        """The time since the generation was published."""
        return _seconds_since(_time(self.created, "created", self.path))

    @property
    def archive_age_seconds(self) -> float | None:
        """The time since the newest revision or capture. Views do not count."""
        return _seconds_since(datetime.fromisoformat(self.archive_newest)) if self.archive_newest else None


class AgeLimits:
    """`--max-age` and `--max-archive-age`, for a caller that wants the description even if it is stale."""

    def __init__(self, max_age: str | None, max_archive_age: str | None) -> None:
        self._max_age, self._max_archive_age = max_age, max_archive_age
        self._seconds = _limit("--max-age", max_age)
        self._archive_seconds = _limit("--max-archive-age", max_archive_age)

    def check(self, index: IndexInfo) -> None:
        """Raises `CheckFailed` if the index is past a limit."""
        faults = []
        if self._seconds is not None and index.age_seconds > self._seconds:
            faults.append(
                f"is stale: it was published {age_text(index.age_seconds)} ago, and --max-age is "
                f"{self._max_age}. Check that scans still run, and that their inputs still change."
            )
        if self._archive_seconds is not None:
            if (age := index.archive_age_seconds) is None:
                faults.append(
                    "has no revision or capture with a valid date, so --max-archive-age cannot hold. "
                    "Use --max-age alone."
                )
            elif age > self._archive_seconds:
                faults.append(
                    f"is stale: its newest revision or capture is of {index.archive_newest}, {age_text(age)} "
                    f"ago, and --max-archive-age is {self._max_archive_age}. Check that new dumps or crawls "
                    "still arrive, and that the scan is given them."
                )
        if faults:
            raise CheckFailed("\n".join(f"The index {index.path} {fault}" for fault in faults))


def _limit(flag: str, age: str | None) -> float | None:
    seconds = None if age is None else parse_seconds(str(age))
    if age is not None and seconds is None:
        raise UsageError(f"{flag} takes a number and a unit (s, m, h, d or w), such as 36h, not {age!r}.")
    return seconds


def _time(text: str, key: str, generation: object) -> datetime:
    with suppress(ValueError, TypeError):
        if (time := datetime.fromisoformat(text)).tzinfo:
            return time
    raise DamagedManifest(f"{generation}/{MANIFEST}", f"its {key!r} is no time in UTC")


def created_at(database: Database) -> datetime:
    return _time(database.manifest.created, "created", database.folder)


def _seconds_since(time: datetime) -> float:
    return max((datetime.now(UTC) - time).total_seconds(), 0.0)


def _archive_newest(database: Database) -> str | None:
    """One record from the year 9999 must not keep an index fresh for ever."""
    listed = (each.get("newest") for each in database.manifest.inputs)
    times = [_time(text, "newest", database.folder) for text in listed if text]
    latest = datetime.now(UTC) + _CLOCK_SKEW
    if any(time > latest for time in times):
        query = "SELECT epoch(max(timestamp)) AS newest FROM pages WHERE epoch(timestamp) <= $latest"
        [row] = database.rows(query, latest=latest.timestamp())
        times += [datetime.fromtimestamp(row["newest"], UTC)] if row["newest"] else []
    newest = max((time for time in times if time <= latest), default=None)
    return f"{newest:%Y-%m-%dT%H:%M:%SZ}" if newest else None


def describe_index(database: Database) -> IndexInfo:
    manifest, index = database.manifest, index_of(database.folder)
    sizes = {
        table: sum(manifest.files[name]["size"] for name in names) for table, names in manifest.tables.items()
    }
    return IndexInfo(
        **asdict(manifest),
        path=str(database.folder),
        table_bytes=sizes,
        cache_bytes=folder_bytes(index / CACHE) if index else 0,
        total_bytes=folder_bytes(index or database.folder),
        generations=generation_ids(index) if index else [manifest.generation],
        archive_newest=_archive_newest(database),
    )
