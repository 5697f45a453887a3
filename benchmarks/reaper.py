"""Run a command, outlive all that it starts, and print their cost as JSON: `reaper.py GRACE COMMAND...`.

The kernel adds a process's CPU time to its parent's only if the parent waits for it, so `time` misses
workers that nobody joins. This process adopts them, and has no other children to confuse them with.
"""

import contextlib
import ctypes
import json
import os
import resource
import signal
import sys
import time

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    if sys.platform == "linux":
        libc = ctypes.CDLL(None, use_errno=True)
        if libc.prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
            raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")


def wait_for_orphans(grace_seconds: float) -> None:
    """Dies of SIGALRM if one of them is still running when the grace ends."""
    signal.setitimer(signal.ITIMER_REAL, grace_seconds)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    signal.setitimer(signal.ITIMER_REAL, 0)


def main(grace_seconds: float, command: list[str]) -> None:
    adopt_orphans()
    discard_stdout = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
    start = time.perf_counter()
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=[discard_stdout])
    exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if exit_code:
        sys.exit(f"It ended with status {exit_code}.")
    wait_for_orphans(grace_seconds)
    wall_seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps({"cpu_seconds": usage.ru_utime + usage.ru_stime, "wall_seconds": wall_seconds}))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
