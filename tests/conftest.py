import gc
import signal

from archive_scanners.native import all_kernels, compile_missing

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val):
    """Compressed bytes hold the time, and xdist's workers must all give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None


def pytest_sessionstart(session):
    """Compiles the kernels first, so that no test with a deadline waits for the compiler."""
    if not hasattr(session.config, "workerinput"):
        compile_missing(None, all_kernels())


def pytest_collection_finish():
    """As in the command, or each scan's garbage collections would walk every test and library."""
    gc.freeze()
    gc.set_threshold(200_000)
