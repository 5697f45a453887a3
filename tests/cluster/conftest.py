from contextlib import closing

import pytest

from support.clusters import HOUR_BEHIND, Dask


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Not for the session, since an idle cluster keeps polling."""
    with closing(Dask(tmp_path_factory.mktemp("dask"))) as started:
        yield started


@pytest.fixture
def dask(shared):
    """A cluster with two workers of two threads, whose clocks are wrong. Tests may kill them."""
    while len(shared.workers) < 2:
        shared.add_worker(HOUR_BEHIND, wait=False)
    shared.wait_for_workers()
    yield shared
    for extra in shared.workers[2:]:
        shared.kill(extra)


@pytest.fixture
def own_dask(tmp_path):
    """A scheduler without workers."""
    with closing(Dask(tmp_path)) as started:
        yield started
