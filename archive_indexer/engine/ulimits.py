"""`ulimit -v` and `ulimit -d`, which count what each process reserves, and not what it uses."""

import os
import resource
import sys
from contextlib import suppress
from typing import NamedTuple

from archive_indexer.errors import IndexerError, OutOfResources

#: By default Arrow's allocator reserves 1 GB at once, and glibc's 64 MB for each thread.
_THRIFTY = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1"}
_M_ARENA_MAX = -8
_REFUSALS = (
    "failed to map",
    "cannot map",
    "annot allocate",
    "start new thread",
    "launch worker thread",
    "bad_alloc",
)


class Limit(NamedTuple):
    flag: str
    #: These three are in KiB, as `ulimit` takes them.
    allowed: int
    #: What the libraries and the threads' stacks reserve.
    taken: int
    least: int

    def __str__(self) -> str:
        return f"`ulimit {self.flag} {self.allowed}`"

    def spare_bytes(self) -> int:
        if self.allowed < self.least:
            raise OutOfResources(
                f"{self} lets a process reserve too little memory, whatever --memory says. "
                f"The least that works is `ulimit {self.flag} {self.least}`."
            )
        return (self.allowed - self.taken) << 10


def process_limits() -> list[Limit]:
    kinds = [("-v", resource.RLIMIT_AS, 750_000, 1_000_000), ("-d", resource.RLIMIT_DATA, 250_000, 500_000)]
    return [
        Limit(flag, allowed >> 10, taken, least)
        for flag, kind, taken, least in kinds
        if (allowed := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY
    ]


def thrifty_environment() -> dict[str, str]:
    """What makes a new process reserve little, if it must."""
    return _THRIFTY if process_limits() else {}


def reserve_little() -> None:
    """The same for this process, if it has not loaded Arrow yet."""
    if settings := thrifty_environment():
        os.environ.update(settings | os.environ)
        if sys.platform == "linux":
            import ctypes

            with suppress(AttributeError):  # Only glibc has it, and has read its variable already.
                ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def memory_remedy(otherwise: str) -> str:
    """What to do when memory was refused."""
    if limits := process_limits():
        return (
            f"The limit is {' and '.join(map(str, limits))}, which counts memory that is only reserved. "
            "Raise or lift it; --memory bounds what is used."
        )
    return otherwise


def is_refused_memory(error: BaseException) -> bool:
    """Whether a limit has kept a library from loading or a thread from starting."""
    is_explained = isinstance(error, IndexerError)
    return not is_explained and bool(process_limits()) and any(words in str(error) for words in _REFUSALS)


def explain_memory_error(error: BaseException) -> OutOfResources | None:
    """The error with its remedy, if it comes from a want of memory."""
    if not (isinstance(error, MemoryError) or is_refused_memory(error)):
        return None
    return OutOfResources(f"Out of memory. {memory_remedy('Close other programs, or ask for less at once.')}")
