"""The process that holds PDFium. It answers each pickled request with a `Page`, or with why there is none.

Each document is read in a fork of its own, so that none can affect the next.
"""

import os
import pickle
import resource
import select
import signal
import sys
import threading
import time
from typing import BinaryIO, NamedTuple, NoReturn

from archive_scanners.web.documents.page import Page, Unreadable

WATCH_SECONDS = 0.005
_TOO_SLOW, _TOO_LARGE = 71, 72
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Limits(NamedTuple):
    #: Unlike the clock's, these do not depend on how busy the machine is.
    cpu_seconds: float = 20
    #: For a reader that hangs without working.
    seconds: float = 90
    memory_bytes: int = 300 * 10**6


def serve() -> None:
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints is no answer.
    import archive_scanners.web.documents.pdf.content  # noqa: F401

    answer = pickle.dumps(None)
    while True:
        answers.write(answer)
        answers.flush()
        answer = _answer(*pickle.load(requests))


def _answer(body: bytes, url: str, limits: Limits) -> bytes:
    ours, theirs = os.pipe()
    if not (pid := os.fork()):
        _read(body, url, limits, os.fdopen(theirs, "wb"))
    os.close(theirs)
    with os.fdopen(ours, "rb") as pipe:
        # Nothing is sent meanwhile, so standard input is ready only once the scan has ended.
        has_ended = ours in select.select([ours, 0], [], [], limits.seconds)[0]
        if not has_ended:
            os.kill(pid, signal.SIGKILL)
        answer = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if not has_ended:
        return pickle.dumps(f"is too slow: its reader did not answer in {limits.seconds:g} seconds")
    if code == _TOO_SLOW:
        return pickle.dumps(f"is too slow: it takes over {limits.cpu_seconds:g} CPU seconds")
    if code == _TOO_LARGE:
        return pickle.dumps(f"is too large: it takes over {limits.memory_bytes // 10**6} MB of memory")
    if code or not answer:
        return pickle.dumps(f"crashed its reader ({signal.strsignal(-code) if code < 0 else 'an error'})")
    return answer


def _read(body: bytes, url: str, limits: Limits, out: BinaryIO) -> NoReturn:
    from archive_scanners.web.documents.pdf.content import read_content

    code = 1
    try:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        threading.Thread(target=_watch, args=(limits,), daemon=True).start()
        try:
            answer: Page | str = read_content(body, url)
        except Unreadable as reason:
            answer = str(reason)
        pickle.dump(answer, out)
        out.flush()
        code = 0
    finally:
        os._exit(code)


def _watch(limits: Limits) -> None:
    """macOS enforces no limit on memory, and on Linux one would look like any other crash."""
    while True:
        time.sleep(WATCH_SECONDS)
        used = resource.getrusage(resource.RUSAGE_SELF)
        if used.ru_maxrss * _RSS_UNIT > limits.memory_bytes:
            os._exit(_TOO_LARGE)
        if used.ru_utime + used.ru_stime > limits.cpu_seconds:
            os._exit(_TOO_SLOW)
