"""Per-byte loops, written in a small subset of Python and run as machine code. See docs/kernels.md.

Numba compiles each kernel in a process of its own, as a rule while the wheel is built. Every other
process only loads the object code: importing Numba would cost each worker a second.
"""

from archive_scanners.native.kernels import (
    Kernel,
    KernelError,
    all_kernels,
    compile_missing,
    kernel,
    load_compiled,
    pinned,
    retyped,
)
from archive_scanners.native.language import (
    VECTOR,
    Bytes,
    Ints,
    Ints32,
    Text,
    bits_within,
    copy,
    find_byte,
    lowest_bit,
    new_bytes,
    new_ints,
    new_ints32,
    part,
    routine,
    table,
)

__all__ = [
    "VECTOR",
    "Bytes",
    "Ints",
    "Ints32",
    "Kernel",
    "KernelError",
    "Text",
    "all_kernels",
    "bits_within",
    "compile_missing",
    "copy",
    "find_byte",
    "kernel",
    "load_compiled",
    "lowest_bit",
    "new_bytes",
    "new_ints",
    "new_ints32",
    "part",
    "pinned",
    "retyped",
    "routine",
    "table",
]
