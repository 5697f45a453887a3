"""Things for a worker to do in tests of the pool."""

import os
import signal
import sys
import time


def own_pid(out):
    return {"pid": os.getpid()}


def die(out):
    os.kill(os.getpid(), signal.SIGKILL)


def kill_once(victim, record, out):
    if not record.exists():
        record.touch()
        os.kill(os.getpid() if victim == "worker" else os.getppid(), signal.SIGKILL)


def sleep(out):
    time.sleep(600)


def divide(divisor, out):
    return {"quotient": 1 / divisor}


def touch(path, out):
    path.touch()


def wait_for(path, out):
    deadline = time.monotonic() + 30
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return {"seen": path.exists()}


def inherited(out):
    import psutil

    files = [each.path for each in psutil.Process().open_files()]
    return {
        "is_copy": "-c" in sys.orig_argv,
        "files": files,
        "sigterm": str(signal.getsignal(signal.SIGTERM)),
    }
