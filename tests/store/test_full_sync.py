"""macOS empties a drive's cache only on F_FULLFSYNC. Here the command is simulated."""

import errno
import fcntl
import os

import pytest

from archive_indexer import destination
from archive_indexer.crawl.storage.state import open_state
from archive_indexer.crawl.storage.warcs import WarcFiles
from archive_indexer.store import disk


@pytest.fixture
def flushed(monkeypatch):
    inodes = []

    def record(descriptor, command):
        assert command == 51
        inodes.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", record)
    return inodes


def test_an_export_and_its_name_reach_the_drive(tmp_path, flushed):
    with destination._replacing(tmp_path / "a.csv") as stream:
        stream.write(b"Owl")
    assert flushed == [(tmp_path / "a.csv").stat().st_ino, tmp_path.stat().st_ino]


def test_a_crawls_records_and_state_reach_the_drive(tmp_path, flushed):
    with open_state(tmp_path) as state:
        assert state.execute("PRAGMA fullfsync").fetchone() == (1,)
        warcs = WarcFiles(tmp_path, state, "owl/1", 1 << 20)
        warcs.append(b"")
        warcs.sync()
        assert flushed[-1] == next(tmp_path.glob("*.open")).stat().st_ino
        state.commit()
        warcs.finish()


def test_only_a_missing_command_is_forgiven(tmp_path, flushed, monkeypatch):
    def fail(descriptor, command):
        raise OSError(codes.pop(), "failed")

    codes = [errno.EIO, errno.ENOTSUP]
    monkeypatch.setattr(fcntl, "fcntl", fail)
    (tmp_path / "a").touch()
    disk.sync(tmp_path / "a")
    with pytest.raises(OSError, match="failed"):
        disk.sync(tmp_path / "a")
