"""A worker process: runs the tasks that arrive on a socket, for as long as its parent lives."""

import os
import sys
import threading
import time
import traceback
from multiprocessing.connection import Connection

from archive_scanners.errors import BadInput

REPORT_SECONDS = 0.2


def serve(connection: Connection) -> None:
    """Answers each (task, folder) with bytes done now and then, and at last with None or an exception."""
    next_report = 0.0

    def report(done: int) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + REPORT_SECONDS
            connection.send(done)

    while True:
        task, out = connection.recv()
        try:
            task.run(out, report)
            connection.send(None)
        except (BadInput, OSError) as error:
            connection.send(error)
        except MemoryError:
            connection.send(MemoryError())
        except Exception:
            connection.send(RuntimeError(f"Scanning {task.path} failed:\n{traceback.format_exc()}"))


def _exit_with_parent() -> None:
    # The parent never writes to this pipe, so reading returns only once it is gone, however it ended.
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        os._exit(0)
