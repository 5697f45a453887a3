from datetime import UTC, datetime, timedelta

import pytest

from archive_indexer import CheckFailed, open_index
from support.operating import amend_manifest, command


def date_archives(index, *days_ago):
    times = [days and f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%SZ}" for days in days_ago]
    entry = {"path": "a", "role": "archive", "format": "warc", "size": 1}
    amend_manifest(index, inputs=[entry | {"newest": time} for time in times])


def test_a_fresh_generation_of_a_released_index_has_old_archives(index):
    amend_manifest(index, created=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    assert command("info", "-i", index, "--max-age", "1h", "--max-archive-age", "9999w").code == 0
    stale = command("info", "-i", index, "--max-age", "1h", "--max-archive-age", "45d", "--json")
    assert (stale.code, stale.json()["archive_newest"]) == (1, "2025-01-10T12:00:00Z")
    assert "2025-01-10T12:00:00Z" in stale.err
    with open_index(index) as handle, pytest.raises(CheckFailed, match="--max-archive-age is 45d"):
        handle.info(max_age="1h", max_archive_age="45d")


@pytest.mark.parametrize(
    ("days_ago", "code"),
    [((900, 44, None), 0), ((900, 46), 1), ((-0.5,), 0), ((-9000,), 1), ((-9000, 3), 0), ((None,), 1)],
)
def test_the_newest_believable_date_decides(index, days_ago, code):
    date_archives(index, *days_ago)
    assert command("info", "-i", index, "--max-archive-age", "45d").code == code


def test_the_pages_date_an_archive_whose_newest_record_is_in_the_future(index):
    date_archives(index, -9000)
    with open_index(index) as handle:
        [newest] = handle.sql("SELECT max(timestamp) AS t FROM pages")["t"].to_pylist()
        assert handle.info().archive_newest == f"{newest:%Y-%m-%dT%H:%M:%SZ}"


def test_an_age_without_a_unit_is_wrong_usage(index):
    result = command("info", "-i", index, "--max-archive-age", "45")
    assert (result.code, result.out, "--max-archive-age takes" in result.err) == (2, "", True)
