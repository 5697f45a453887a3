"""Lets Ctrl-C and SIGTERM stop a query."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import duckdb

T = TypeVar("T")


def interruptibly(
    connection: "duckdb.DuckDBPyConnection", call: Callable[[], T], thread: ThreadPoolExecutor | None = None
) -> T:
    """Makes a call on `connection` from another thread, while this one listens for signals.

    DuckDB runs Python's signal handlers itself, but when one raises it first waits for its running
    tasks, which only `interrupt` cuts short. Lend a thread for many calls: a new one's allocator is cold.
    """
    with nullcontext(thread) if thread else ThreadPoolExecutor(1) as pool:
        future = pool.submit(call)
        try:
            # With a timeout, since a signal that lands on another thread does not wake this one.
            while not wait([future], 0.2).done:
                continue
        finally:
            # Repeated, since an interrupt that comes before the query starts is lost.
            while not future.done():
                connection.interrupt()
                wait([future], 0.02)
        return future.result()
