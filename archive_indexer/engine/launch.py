"""The two ways to start the server of workers: as a new interpreter, or as a copy of this process.

Either way it leads a process group, and its standard input is a pipe that only this process holds open.
"""

import ctypes
import fcntl
import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple, NoReturn

from archive_indexer import engine
from archive_indexer.engine import worker
from archive_indexer.engine.ulimits import process_limits, thrifty_environment
from archive_indexer.progress import Progress, show_compiling

OPEN_FILES = "/proc/self/fd"

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
#: Buffers are sized for the worst case and mostly untouched, and Linux zeroes a huge page whole.
_SMALL_PAGES = {"NUMPY_MADVISE_HUGEPAGE": "0", "MIMALLOC_ALLOW_THP": "0"}
#: One heap, Arrow's too, that keeps what a batch frees for the next. A fresh page costs more than its work.
_ONE_HEAP = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
#: By which numbers `mallopt` knows those variables.
_MALLOC_OPTIONS = {"MALLOC_MMAP_THRESHOLD_": -3, "MALLOC_TRIM_THRESHOLD_": -1}


class Launched(NamedTuple):
    pid: int
    #: Closes that pipe, waits for the server to end, and returns its exit code.
    wait: Callable[[], int]


def spawn(connection: int, preload: Sequence[str]) -> Launched:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "archive_indexer.engine.worker", str(connection), *preload],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        pass_fds=[connection],
        env=_environment() | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        process_group=0,
    )

    def wait() -> int:
        process.communicate()
        return process.returncode

    return Launched(process.pid, wait)


def can_fork() -> bool:
    """Only the command knows that its process holds nothing of which a copy would do harm."""
    return (
        engine.is_own_process
        and sys.platform == "linux"
        and os.path.isdir(OPEN_FILES)
        and threading.active_count() == 1
        and sys.modules.keys().isdisjoint({"duckdb", "numpy", "pyarrow"})
        # These count libraries that are only loaded.
        and not process_limits()
    )


def fork(connection: int, shared: Sequence[str], preload: Sequence[str]) -> Launched:
    """Imports `shared` once for both processes. So this one, too, gets the workers' settings of Arrow."""
    os.environ.update(_environment())
    for module in shared:
        import_module(module)
    gc.freeze()
    their_end, our_end = os.pipe()
    # Until the copy has its own handlers, a signal would make it unwind this process's stack.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        with warnings.catch_warnings(action="ignore"):  # Of the thread of Arrow's unused allocator.
            pid = os.fork()
        if not pid:
            _become_server(connection, their_end, preload, mask)
        os.setpgid(pid, pid)
    finally:
        os.close(their_end)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wait() -> int:
        os.close(our_end)
        try:
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        except ChildProcessError:  # The command was started with SIGCHLD ignored.
            return 0

    return Launched(pid, wait)


def _become_server(connection: int, stdin: int, preload: Sequence[str], mask: set[int]) -> NoReturn:
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        connection = fcntl.fcntl(connection, fcntl.F_DUPFD_CLOEXEC, 3)
        os.dup2(stdin, 0)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        # Among these are locks, which must end with the command.
        os.closerange(3, connection)
        # Not up to the limit on open files: in a container that can be a billion, each closed in turn.
        os.closerange(connection + 1, max(map(int, os.listdir(OPEN_FILES))) + 1)
        with suppress(AttributeError, ValueError):  # Only glibc has it.
            for name, option in _MALLOC_OPTIONS.items():
                ctypes.CDLL(None).mallopt(option, int(os.environ[name]))
        show_compiling(Progress)
        worker.main(connection, preload)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _environment() -> dict[str, str]:
    heap = _ONE_HEAP if sys.platform == "linux" else {}
    return _SMALL_PAGES | heap | thrifty_environment() | os.environ | _ONE_THREAD
