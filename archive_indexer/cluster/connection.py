"""Connects to a scheduler, and refuses a cluster that cannot do the work."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from archive_indexer.cluster.remote import release
from archive_indexer.errors import OutOfResources, UsageError

CONNECT_SECONDS = 5
#: How long a cluster may have no worker: at the start, and later, when one may be restarting.
FIRST_WORKER_SECONDS, NEXT_WORKER_SECONDS = 5, 30


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A `distributed.Client` whose workers all run this release."""
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--cluster needs Dask. Install it with: pip install 'archive-indexer[cluster]'"
        ) from None
    try:
        # Libraries may differ. What decides the rows is compared below.
        with warnings.catch_warnings(action="ignore"):
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"--cluster {address}: {error}. Give an address such as tcp://host:8786.") from None
    except OSError:
        raise OutOfResources(
            f"No Dask scheduler answers at {address}. Start `dask scheduler`, or check the address."
        ) from None
    try:
        require_workers(client, FIRST_WORKER_SECONDS)
        for worker, found in client.run(release, on_error="return").items():
            if found != release():
                raise other_release(worker, found)
        yield client
    finally:
        client.close(timeout=CONNECT_SECONDS)


def require_workers(client: Any, patience: float) -> int:
    """The number of tasks that the workers can run at once."""
    deadline = time.monotonic() + patience
    while client.status == "running" and not (threads := sum(client.nthreads().values())):
        if time.monotonic() > deadline:
            address = client.scheduler.address
            raise OutOfResources(
                f"The Dask scheduler at {address} has no workers. Start some with `dask worker {address}`."
            )
        time.sleep(0.1)
    if client.status != "running":
        raise scheduler_lost()
    return int(threads)


def other_release(worker: str, found: object) -> UsageError:
    has = f"version {found}" if isinstance(found, str) else f"no version that works ({found})"
    return UsageError(
        f"The Dask worker {worker} has {has} of archive-indexer, and this machine has {release()}. "
        "Install the same one on every machine, and restart the workers."
    )


def scheduler_lost() -> OutOfResources:
    return OutOfResources("The Dask scheduler went away. Start it and run again: finished work is kept.")
