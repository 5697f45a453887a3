import pytest

from archive_ranking.database import Database
from support.ranking_tables import Workbench

AWKWARD_NAME = 'it\'s "a" [b]*? {c,d} site=é'


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with Database(500 << 20, 1, tmp_path_factory.mktemp("spill") / AWKWARD_NAME) as database:
        yield database


@pytest.fixture
def bench(db, tmp_path):
    return Workbench(db, tmp_path / AWKWARD_NAME)
