"""Per-byte loops, written in a small subset of Python and run as machine code.

Numba compiles each kernel once, in a process of its own, and the object code is cached. Every later
process only loads that code: importing Numba would cost each worker a second.

The subset is integers, booleans, tuples, spans (`Text`, `Bytes`, `Ints`, `Ints32`), named tuples of
these, bytes literals, and calls to routines. Nothing is allocated, indices are never negative, and an
index outside its span raises IndexError. A routine may call itself, but two may not call each other.
"""

from archive_scanners.native.kernel import Kernel, compile_missing, kernel, missing_kernels, routine, table
from archive_scanners.native.spans import (
    Bytes,
    Ints,
    Ints32,
    Text,
    copy,
    find_byte,
    new_bytes,
    new_ints,
    new_ints32,
    part,
)

__all__ = [
    "Bytes",
    "Ints",
    "Ints32",
    "Kernel",
    "Text",
    "compile_missing",
    "copy",
    "find_byte",
    "kernel",
    "missing_kernels",
    "new_bytes",
    "new_ints",
    "new_ints32",
    "part",
    "routine",
    "table",
]
