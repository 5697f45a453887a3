"""A cluster that cannot do the work is refused in one line, before anything is written."""

import socket
import sys

import pytest

from archive_indexer import OutOfResources, UsageError, crawl, scan
from archive_indexer.cluster import connection, remote
from support import SAMPLES
from support.clusters import NOT_INSTALLED, OTHER_VERSION
from support.dumps import command_process
from support.sites import Sites

BIRDS = SAMPLES / "birds.xml.bz2"


@pytest.fixture(params=["scan", "crawl"])
def use(request, tmp_path, capfd, caplog):
    with Sites() as sites:
        if request.param == "scan":
            yield lambda address: scan(BIRDS, output=tmp_path / "out", cluster=address)
        else:
            yield lambda address: crawl(sites.url(), tmp_path / "out", cluster=address)
    assert (sites.log, (tmp_path / "out").exists()) == ([], False)
    assert (capfd.readouterr().err, caplog.get_records("call")) == ("", [])


@pytest.mark.parametrize("listens", [False, True])
def test_no_scheduler(use, monkeypatch, listens):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.socket() as other:
        other.bind(("127.0.0.1", 0))
        if listens:
            other.listen()
        address = f"tcp://127.0.0.1:{other.getsockname()[1]}"
        with pytest.raises(OutOfResources, match=f"No Dask scheduler answers at {address}"):
            use(address)


@pytest.mark.parametrize("address", ["", "tcp://", "127.0.0.1", "http://127.0.0.1:1", "127.0.0.1:99999"])
def test_a_wrong_address(use, address):
    with pytest.raises(UsageError, match="such as tcp://host:8786"):
        use(address)


def test_no_dask(use, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"archive-indexer\[cluster\].*pip install distributed$"):
        use("tcp://127.0.0.1:1")


def test_no_workers_and_unfit_ones(own_dask, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(connection, "FIRST_WORKER_SECONDS", 0)
        with pytest.raises(OutOfResources, match=f"has no workers.*dask worker {own_dask.address}"):
            scan(BIRDS, output=tmp_path / "out", cluster=own_dask.address)
    for prelude, problem in ((NOT_INSTALLED, "cannot run"), (OTHER_VERSION, "has another version")):
        worker = own_dask.add_worker(prelude)
        done = command_process("scan", BIRDS, "-o", tmp_path / "out", "--cluster", own_dask.address)
        [message] = done.stderr.splitlines()
        assert (done.returncode, problem in message, remote.release() in message) == (2, True, True)
        assert worker.poll() is None
        own_dask.kill(worker)
    assert not (tmp_path / "out").exists()


def test_a_worker_that_was_upgraded_without_a_restart_says_so(tmp_path, monkeypatch):
    remote.require_unchanged()
    (tmp_path / "new.py").write_text("")
    monkeypatch.setattr(remote.archive_scanners, "__path__", [str(tmp_path)])
    with pytest.raises(remote.OtherRelease, match="changed since it started"):
        remote.require_unchanged()
