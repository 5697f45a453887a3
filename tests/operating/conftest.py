import pytest

from support.operating import frozen_copy


@pytest.fixture
def index(tmp_path):
    return frozen_copy(tmp_path)
