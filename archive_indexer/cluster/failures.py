"""What the user is told when a cluster cannot do the work."""

from archive_indexer.cluster.remote import OtherRelease, release
from archive_indexer.errors import OutOfResources, UsageError

RESUME = "Finished work is kept for the next run."


def no_dask() -> UsageError:
    return UsageError(
        "--cluster needs Dask, which the extra archive-indexer[cluster] brings. "
        "To add it now: pip install distributed"
    )


def bad_address(address: str, cause: object) -> UsageError:
    return UsageError(
        f"--cluster {address!r} cannot be used: {str(cause).rstrip('.')}. "
        "Give a scheduler's address, such as tcp://host:8786."
    )


def no_scheduler(address: str) -> OutOfResources:
    return OutOfResources(
        f"No Dask scheduler answers at {address}. Start `dask scheduler`, or check the address."
    )


def scheduler_lost(address: str) -> OutOfResources:
    return OutOfResources(f"The Dask scheduler at {address} has stopped answering. Start it again. {RESUME}")


def no_workers(address: str) -> OutOfResources:
    return OutOfResources(
        f"The Dask scheduler at {address} has no workers. Start some with `dask worker {address}`."
    )


def silent_worker(worker: str) -> OutOfResources:
    return OutOfResources(
        f"The Dask worker {worker} does not answer. Restart it, or let the scheduler reach its port."
    )


def unfit_worker(worker: str, error: BaseException) -> UsageError:
    if isinstance(error, OtherRelease):
        problem = f"has another version of archive-indexer: {error}"
    else:
        problem = f"cannot run archive-indexer ({type(error).__name__}: {error})"
    return UsageError(
        f"The Dask worker {worker} {problem}. This machine has {release()}. "
        "Install the same on every machine, and restart the workers."
    )
