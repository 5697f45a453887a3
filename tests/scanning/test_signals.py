"""Real scans, stopped from outside."""

import bz2
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest

from archive_indexer import OutOfResources, open_index, scan
from support.dumps import command, command_process, dump, every_row, page, scan_text, write


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """A dump of several splits, with the rows of an undisturbed scan."""
    folder, rng = tmp_path_factory.mktemp("signals"), random.Random(1)
    words = [rng.randbytes(4).hex() for _ in range(3000)]
    pages = (
        page(f"P{n}", f"[[P{rng.randrange(600)}]] " + " ".join(rng.choices(words, k=2500)))
        for n in range(600)
    )
    path = write(folder / "big.xml.bz2", bz2.compress(dump(*pages).encode(), 1))
    result = scan(path, output=folder / "index")
    assert result.splits["total"] >= 4
    return path, pages_of(result.path)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return scan_text(tmp_path_factory.mktemp("old"), dump(page("Old"))).path


def pages_of(index):
    with open_index(index) as opened:
        return opened.sql("FROM pages").to_pylist(), opened.sql(
            "SELECT sum(hash(p)) FROM postings p"
        ).to_pylist()


@contextmanager
def scanning(path, index, *options):
    line = [sys.executable, "-m", "archive_indexer", "scan", path, "-o", index, "--json", *options]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def workers_of(process):
    with suppress(psutil.NoSuchProcess):
        return [worker for server in psutil.Process(process.pid).children() for worker in server.children()]
    return []


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_scan_leaves_no_worker_and_resumes(tmp_path, big, old, number):
    path, expected = big
    index, spill = tmp_path / "index", tmp_path / "spill"
    before = every_row(shutil.copytree(old, index, symlinks=True))
    entries = len(os.listdir(index / "cache/entries"))
    with scanning(path, index, "--workers", "1", "--temp-dir", spill) as process:
        wait_for(lambda: len(os.listdir(index / "cache/entries")) > entries)
        process.send_signal(signal.SIGSTOP)
        started = psutil.Process(process.pid).children(recursive=True)
        second = command("scan", path, "-o", index)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        _, errors = process.communicate(timeout=60)
    assert (second.returncode, str(process.pid) in second.stderr) == (4, True)
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert "Traceback" not in errors
    assert started
    wait_for(lambda: all(map(is_gone, started)))
    assert every_row(index) == before
    result = scan(path, output=index, temp_dir=spill)
    assert result.splits["reused"] >= 1
    assert pages_of(index) == expected
    assert (os.listdir(spill), (index / "scratch").exists()) == ([], False)


@pytest.mark.parametrize("stage", ["Linking", "Indexing", "Sorting names"])
def test_a_scan_killed_in_a_later_step_resumes_there(tmp_path, big, stage):
    path, expected = big
    with scanning(path, tmp_path) as process:
        assert any(line.startswith(stage) for line in process.stderr)
    again = command("scan", path, "-o", tmp_path)
    assert "Scanning" not in again.stderr
    assert "Resolving" not in again.stderr
    assert pages_of(tmp_path) == expected


def test_a_killed_worker_changes_nothing(tmp_path, big):
    path, expected = big
    with scanning(path, tmp_path) as process:
        wait_for(lambda: workers_of(process))[0].kill()
        output, _ = process.communicate(timeout=120)
    assert json.loads(output)["status"] == "published"
    assert pages_of(tmp_path) == expected


def test_workers_that_keep_dying_exit_5_and_name_the_input(tmp_path, big):
    with scanning(big[0], tmp_path, "--workers", "1") as process:
        while process.poll() is None:
            for worker in workers_of(process):
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
        assert (process.returncode, "big.xml.bz2, bytes" in process.stderr.read()) == (5, True)


@pytest.mark.parametrize("room", [300, 100_000, 1_500_000])
def test_a_full_disk_exits_5(tmp_path, big, room):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = command_process("scan", big[0], "-o", tmp_path, preexec_fn=limit_files)
    assert (done.returncode, "Traceback" in done.stderr, (tmp_path / "current").exists()) == (5, False, False)


@pytest.mark.parametrize("templates", ["rules", "run"])
def test_a_scan_that_cannot_fit_stops_at_its_first_splits_and_resumes(tmp_path, big, monkeypatch, templates):
    path, expected = big
    # Stored wikitext tells only roughly how much text it will give, so there the first stop needs less room.
    rooms = {"rules": [2], "run": [3, 1.6]}[templates]
    used = sum(file.stat().st_size for file in path.parent.glob("index/cache/**/*.*"))
    with monkeypatch.context() as patch:
        for share, first_entries in zip(rooms, ("*", "expand_split-*"), strict=False):
            patch.setattr(shutil, "disk_usage", lambda _, share=share: SimpleNamespace(free=used // share))
            with pytest.raises(OutOfResources, match=r"needs about \d+ MB more disk.*--no-text"):
                scan(path, output=tmp_path, templates=templates)
            assert len(list(tmp_path.glob(f"cache/entries/{first_entries}"))) == 1
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=used * 2))
        splits = scan(path, output=tmp_path, templates=templates).splits
        assert splits["reused"] == (1 if templates == "rules" else splits["total"])
    assert pages_of(tmp_path) == expected
