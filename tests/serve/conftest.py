from contextlib import ExitStack

import pytest

import archive_indexer
from support import SAMPLES
from support.browsing import chromium, watched_tab
from support.served_sites import write_archives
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


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_tab(browser):
    """Opens a Playwright page with the options of `new_context`. A fault of a script fails the test."""
    faults = []
    with ExitStack() as stack:
        yield lambda **options: watched_tab(stack.enter_context(browser.new_context(**options)), faults)
    assert faults == []


@pytest.fixture(scope="session")
def mixed_index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    archive_indexer.scan(write_archives(folder), output=folder / "index", workers=1)
    return folder / "index"


@pytest.fixture(scope="module")
def mixed(mixed_index):
    """A client of a server of `support.served_sites`."""
    with serving(mixed_index) as client:
        yield client
