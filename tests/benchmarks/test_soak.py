"""The short form of the soak: one night of each kind, and a spell of refusals."""

import pytest

from archive_indexer.engine.retention import Retention
from benchmarks.errors import BenchmarkError
from benchmarks.soak import CUT, FULL, GOOD, KILLED, REFUSED, soak


def test_a_week_of_faults_leaves_the_index_whole_and_bounded(tmp_path):
    assert "7 nights" in soak(tmp_path, [GOOD, KILLED, FULL, CUT, REFUSED, REFUSED, GOOD], seed=1)


def test_the_soak_notices_a_folder_that_grows(tmp_path, monkeypatch):
    monkeypatch.setattr(Retention, "prune", lambda *_: None)
    with pytest.raises(BenchmarkError, match="the folder takes"):
        soak(tmp_path, [GOOD, *[REFUSED] * 5], seed=1)
