import pytest

import archive_indexer
from support import SAMPLES
from support.serving import serving


@pytest.fixture(scope="session")
def birds_index(tmp_path_factory):
    index = tmp_path_factory.mktemp("served") / "index"
    archive_indexer.scan(SAMPLES / "birds.xml.bz2", freq=SAMPLES / "birds-views.tsv", output=index, workers=1)
    return index


@pytest.fixture(scope="module")
def birds(birds_index):
    """A client of a server of the sample wiki."""
    with serving(birds_index) as client:
        yield client
