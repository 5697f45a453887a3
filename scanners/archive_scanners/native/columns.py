"""Moves columns between Arrow and kernels without copying."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from archive_scanners.native import Bytes, Ints, copy, kernel


class Strings(NamedTuple):
    """A column of byte strings: row `i` is `data[offsets[i] : offsets[i + 1]]`."""

    data: Bytes
    offsets: Ints

    def row(self, row: int, most: int = 1 << 62) -> bytes:
        return bytes(self.data[self.offsets[row] : self.offsets[row + 1]][:most])

    def head(self, rows: int) -> "Strings":
        return Strings(self.data[: self.offsets[rows]], self.offsets[: rows + 1])

    def then(self, more: "Strings") -> "Strings":
        offsets = np.append(self.offsets, np.asarray(more.offsets[1:]) + len(self.data))
        return Strings(np.append(self.data, more.data).data, offsets.data)

    def take(self, rows: Any, wanted: Any = True) -> "Strings":
        """A copy of the given rows, in which those that are not wanted are empty."""
        starts = np.asarray(self.offsets)[rows]
        offsets = offsets_of((np.asarray(self.offsets)[rows + 1] - starts) * wanted)
        taken = Strings(np.empty(offsets[-1], np.uint8).data, offsets.data)
        gather_rows(self.data, starts, taken)
        return taken


@kernel
def gather_rows(data: Bytes, starts: Ints, out: Strings) -> int:
    for row in range(len(starts)):
        at = out.offsets[row]
        copy(out.data, at, data, starts[row], starts[row] + out.offsets[row + 1] - at)
    return 0


def offsets_of(lengths: Any) -> Any:
    """Where each of the pieces starts when they lie end to end, and then where the last one ends."""
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def new_strings(rows: int, size: int) -> Strings:
    offsets = np.empty(rows + 1, np.int64)
    offsets[0] = 0
    return Strings(np.empty(size, np.uint8).data, offsets.data)


def from_arrow(array: pa.Array) -> Strings:
    """The rows of a string or binary array. Those that are NULL hold anything."""
    _, offsets, data = array.buffers()
    wide = pa.types.is_large_string(array.type) or pa.types.is_large_binary(array.type)
    if not len(array):
        return new_strings(0, 0)
    bounds = np.frombuffer(offsets, np.int64 if wide else np.int32, array.offset + len(array) + 1)
    return Strings(memoryview(data or b""), bounds[array.offset :].astype(np.int64).data)


def from_list(rows: list[bytes]) -> Strings:
    offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)
    return Strings(memoryview(b"".join(rows)), offsets.data)


def to_arrow(column: Strings, rows: int, valid: Any = None) -> pa.Array:
    """The first `rows` rows as a string array that owns a copy of its bytes."""
    offsets = np.asarray(column.offsets[: rows + 1]).astype(np.int32)
    data = pa.py_buffer(bytes(column.data[: offsets[-1]]))
    return pa.Array.from_buffers(pa.string(), rows, [_bitmap(valid), pa.py_buffer(offsets), data])


def numbers(values: Any, kind: pa.DataType, valid: Any = None) -> pa.Array:
    """A NumPy array as Arrow. `pa.array` would import pandas, where installed, at half a second's cost."""
    if kind == pa.bool_():
        data = _bitmap(np.asarray(values, bool))
    else:
        data = pa.py_buffer(np.ascontiguousarray(values, f"i{kind.byte_width}"))
    return pa.Array.from_buffers(kind, len(values), [_bitmap(valid), data])


def to_numpy(array: pa.Array) -> Any:
    """Numbers without NULLs, uncopied. Arrow's own method would import pandas too."""
    return np.from_dlpack(array)


def _bitmap(flags: Any) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))
