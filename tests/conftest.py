import gc
import os
import signal
import sys
from contextlib import closing

import pytest

from archive_indexer.engine import pool
from archive_indexer.scanning import update
from support.shared_database import BorrowingDatabase
from support.shared_server import SharedServer

# Without bytecode, each of the hundreds of processes that the tests start would compile the project anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# NumPy's threads would only spin. It reads this when it is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As in the command. Imports and collection make many objects and no garbage.
gc.set_threshold(200_000)

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val):
    """Compressed bytes hold the time, and xdist's workers must all give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None


def pytest_sessionstart(session):
    """Compiles the kernels first, so that no test with a deadline waits for the compiler."""
    from archive_scanners.native import all_kernels, compile_missing

    if not hasattr(session.config, "workerinput"):
        compile_missing(None, all_kernels())


def pytest_collection_finish():
    """Or each scan's garbage collections would walk every test and library."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def quick_scans():
    """Commands in processes of their own, and the tests of `Pool` and `Database`, share nothing."""
    with pytest.MonkeyPatch.context() as patch, closing(SharedServer()) as server:
        patch.setattr(pool, "Pool", server.pool)
        patch.setattr(update, "Database", BorrowingDatabase)
        # No power is cut here. The tests of syncing still see each call, and a bad descriptor still fails.
        patch.setattr(os, "fsync", os.fstat)
        yield
