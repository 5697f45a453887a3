"""Opens and closes the connection to a Dask scheduler."""

import asyncio
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from archive_indexer.cluster import failures
from archive_indexer.cluster.loop import CLOSE_SECONDS, LoopThread
from archive_indexer.cluster.workers import Cluster

CONNECT_SECONDS = 5
#: Workers that were started just before the command get this long to appear.
FIRST_WORKER_SECONDS = 5


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """A cluster that has workers, all of which run this release."""
    try:
        import distributed
    except ImportError:
        raise failures.no_dask() from None
    with ExitStack() as stack:
        loop = LoopThread()
        stack.enter_context(_unlogged(loop.thread))
        stack.enter_context(closing(loop))
        # Dask warns of any library whose version differs. What matters is compared in `release`.
        with warnings.catch_warnings(action="ignore"):
            client = loop.run(_open(distributed.Client, address))
        stack.callback(lambda: loop.run(_close(client)))
        cluster = Cluster(client, address, loop)
        loop.run(cluster.wait_for_workers(FIRST_WORKER_SECONDS))
        yield cluster


async def _open(make_client: Any, address: str) -> Any:
    _check(address)
    client = make_client(address, timeout=CONNECT_SECONDS, set_as_default=False, asynchronous=True)
    try:
        await asyncio.wait_for(client, CONNECT_SECONDS)
    except BaseException as error:
        await _close(client)
        if isinstance(error, TypeError | ValueError | RuntimeError | ImportError):
            raise failures.bad_address(address, error) from None
        raise failures.no_scheduler(address) if isinstance(error, Exception) else error from None
    # Through these, the tasks of anyone on the cluster write to every client's terminal.
    for topic in ("print", "warn"):
        client.unsubscribe_topic(topic)
    return client


def _check(address: str) -> None:
    from distributed.comm import get_address_host_port

    try:
        host, port = get_address_host_port(address)
    except NotImplementedError:  # A cluster inside this process has neither.
        return
    except ValueError:
        host, port = "", 0
    if not (host and 0 < port < 1 << 16):
        raise failures.bad_address(address, "it is not of the form tcp://HOST:PORT or tls://HOST:PORT")


async def _close(client: Any) -> None:
    # A failure here must not hide the run's outcome.
    with suppress(Exception):
        await client.close(timeout=CLOSE_SECONDS)
    # Otherwise a client that could not say goodbye tries again, aloud, when it is collected.
    client.status = "closed"


@contextmanager
def _unlogged(thread: threading.Thread) -> Iterator[None]:
    """Drops what Dask logs on one thread, which leaves the caller's own use of Dask as it is."""

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread.ident

    names = [
        name for name in list(logging.root.manager.loggerDict) if name.startswith(("distributed", "tornado"))
    ]
    for name in names:
        logging.getLogger(name).addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        for name in names:
            logging.getLogger(name).removeFilter(is_from_elsewhere)
