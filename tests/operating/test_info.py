import os
from datetime import UTC, datetime, timedelta

import pytest

from archive_indexer import open_index
from support.operating import amend_manifest, command


def make_old(index, hours):
    amend_manifest(index, created=f"{datetime.now(UTC) - timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}")


@pytest.mark.parametrize(
    ("age", "code"),
    [("36h", 1), ("41H", 0), ("90m", 1), ("2d", 0), ("1.5d", 1), ("1w", 0), ("1d 17h", 0), ("0s", 1)],
)
def test_a_stale_index_exits_1_and_is_still_described(index, age, code):
    make_old(index, 40)
    text, document = (command("info", "-i", index, "--max-age", age, *more) for more in ([], ["--json"]))
    assert (text.code, document.code, "stale" in text.err) == (code, code, bool(code))
    assert "(40 h 0 min ago)" in text.out
    assert document.json()["created"] in text.out


@pytest.mark.parametrize("age", ["36", "", "-1h", "1y", "h", "1mo", "nanh"])
def test_an_age_needs_a_number_and_a_unit(index, age):
    result = command("info", "-i", index, f"--max-age={age}")
    assert (result.code, result.out, "such as 36h" in result.err) == (2, "", True)


def test_an_unreadable_time_is_damage_and_a_future_one_is_fresh(index):
    make_old(index, -5)
    assert command("info", "-i", index, "--max-age", "1h").code == 0
    amend_manifest(index, created="yesterday")
    assert command("info", "-i", index, "--max-age", "1h").code == 3


def test_disk_use_counts_a_linked_file_once(index):
    before = command("info", "-i", index, "--json").json()
    shards = list(index.glob("current/pages/*"))
    assert before["table_bytes"]["pages"] == sum(path.stat().st_size for path in shards)
    assert before["total_bytes"] > sum(before["table_bytes"].values())
    (index / "cache/entries").mkdir(parents=True)
    os.link(shards[0], index / "cache/entries/linked")
    (index / "cache/own").write_bytes(bytes(1000))
    with open_index(index) as handle:
        after = handle.info()
    assert after.cache_bytes == shards[0].stat().st_size + 1000
    assert after.total_bytes == before["total_bytes"] + 1000
    assert after.generations == [after.generation]
    assert f"{after.generation}  this one" in command("info", "-i", index).out
