"""The memory that kernels work on. The bodies here define what `lowering` does in machine code."""

from typing import Annotated, TypeAlias

import numpy as np

# The annotation is the size of an item in bytes.
Text: TypeAlias = Annotated[bytes | memoryview, 1]
Bytes: TypeAlias = Annotated[memoryview, 1]
Ints32: TypeAlias = Annotated[memoryview, 4]
Ints: TypeAlias = Annotated[memoryview, 8]


# New spans are not cleared, so room for the worst case costs no memory until it is written.
def new_bytes(size: int) -> Bytes:
    return np.empty(size, np.uint8).data


def new_ints32(size: int) -> Ints32:
    return np.empty(size, np.int32).data


def new_ints(size: int) -> Ints:
    return np.empty(size, np.int64).data


def part(span: Text, start: int, end: int) -> memoryview:
    """`span[start:end]`, for a span of any item size."""
    return memoryview(span)[start:end]


def find_byte(text: Text, byte: int, start: int, end: int) -> int:
    """The first position of `byte` in `text[start:end]`, else `end`."""
    found = bytes(text[start:end]).find(byte)
    return end if found < 0 else start + found


def copy(out: Bytes, at: int, text: Text, start: int, end: int) -> int:
    """Writes `text[start:end]` at `out[at]`, and returns the position after it. The two may overlap."""
    out[at : at + end - start] = bytes(text[start:end])
    return at + end - start
