"""The manual's nightly script, run against a mirror on the loopback interface."""

import bz2
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from archive_indexer import open_index
from support import ROOT
from support.mirror import MULTISTREAM, XML, serving
from support.operating import flip

pytestmark = pytest.mark.skipif(not shutil.which("flock"), reason="needs flock")


@pytest.fixture
def mirror():
    with serving() as server:
        yield server


def night(mirror, folder, days=4):
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "MIRROR": mirror.url,
        "VIEWS_MIRROR": "",
        "CONTACT": "Our team, ops@example.org",
        "DAYS": str(days),
        "no_proxy": "*",
    }
    mirror.asked.clear()
    script = [ROOT / "docs/nightly/nightly.sh", folder, "--no-text"]
    return subprocess.run(script, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def state(folder):
    with open_index(folder / "index") as index:
        return index.show("Barn owl").views, Path(index.info().inputs[0]["path"]).name


def test_nights_in_an_old_folder_with_a_refusal_a_bad_dump_and_a_damaged_index(mirror, tmp_path):
    folder = tmp_path / "the wiki"
    # The first release's script kept the older dump while scans failed.
    (folder / "dumps").mkdir(parents=True)
    for date, xml in (("20241201", XML.replace(b"Barn owl", b"Old owl")), ("20250101", XML)):
        first, data = f"enwiki-{date}-{MULTISTREAM}", bz2.compress(xml)
        (folder / "dumps" / first).write_bytes(data)
        (folder / f"dumps/enwiki-{date}-sha1sums.txt").write_text(
            f"{hashlib.sha1(data).hexdigest()}  {first}\n"
        )
    edited = XML.replace(b"forked tail", b"FORKED tail")
    second = mirror.add_dump("20250201", edited)
    mirror.add_views(3)
    mirror.faults[second] = [("cut", 5000), (403, None)]
    done = night(mirror, folder)
    assert (done.returncode, "403 Forbidden" in done.stderr) == (3, True)
    assert state(folder) == (3, first)
    assert all("(+Our team, ops@example.org)" in agent for agent in mirror.agents)

    mirror.add_views(2)
    done = night(mirror, folder)
    assert done.returncode == 0, done.stderr
    assert (second, 5000) in mirror.asked
    assert state(folder) == (5, second)
    assert sorted(os.listdir(folder / "dumps")) == [second, "enwiki-20250201-sha1sums.txt"]

    export = mirror.add_export("2025-03-01")
    mirror.files[mirror.path_of(export[1])] = bz2.compress(edited)
    flip(next(folder.glob("index/current/links/*")), 99)
    done = night(mirror, folder)
    assert (done.returncode, "is damaged" in done.stderr) == (3, True)
    assert "does not match its checksum" in done.stdout
    assert "OK: generation" in done.stdout
    assert state(folder) == (5, second)


@pytest.mark.parametrize("days", [0, 1])
def test_a_first_night_without_views_gives_an_index(mirror, tmp_path, days):
    name = mirror.add_dump("20250101")
    done = night(mirror, tmp_path, days)
    assert (done.returncode, "without the daily views" in done.stderr) == (0, True)
    assert state(tmp_path) == (None, name)


def test_a_second_run_exits_4(mirror, tmp_path):
    with open(tmp_path / "nightly.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert (night(mirror, tmp_path).returncode, mirror.asked) == (4, [])


def test_downloads_do_not_pile_up_while_scans_fail(mirror, tmp_path):
    for name in ("dumps", "views"):
        (tmp_path / name).mkdir()
    for month in range(1, 6):
        (tmp_path / f"dumps/enwiki-20240{month}01-{MULTISTREAM}").write_text("no dump")
        (tmp_path / f"dumps/enwiki-20240{month}01-sha1sums.txt").touch()
    for day in range(10, 30):
        (tmp_path / f"views/pageviews-202401{day}-user.bz2").touch()
    mirror.add_dump("20250101", b"no dump")
    assert night(mirror, tmp_path).returncode == 3
    assert [name[7:15] for name in os.listdir(tmp_path / "dumps")] == ["20250101"] * 2
    assert len(os.listdir(tmp_path / "views")) == 4
