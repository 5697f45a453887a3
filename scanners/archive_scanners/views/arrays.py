"""Values into Arrow and back.

Wherever pandas is installed, Arrow imports it at half a second's cost as soon as it is handed a list, a
NumPy array or a plain number or string, and in `to_numpy`. These functions work on buffers instead.
"""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from archive_scanners.native.columns import from_arrow, from_list, numbers, to_arrow

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

#: Days are numbered from 1970, as in Arrow. This one stands for none.
NO_DAY = -(1 << 31)


def day_number(day: date | None) -> int:
    return (day - date(1970, 1, 1)).days if day else NO_DAY


def texts(values: Iterable[str]) -> pa.Array:
    encoded = list(map(str.encode, values))
    return to_arrow(from_list(encoded), len(encoded))


def binaries(values: list[bytes]) -> pa.Array:
    return to_arrow(from_list(values), len(values)).view(pa.binary())


def text(value: str) -> pa.Scalar:
    return texts([value])[0]


def flags(mask: Mask) -> pa.Array:
    return numbers(mask, pa.bool_())


def take(array: pa.Array, rows: Any) -> pa.Array:
    return array.take(numbers(rows, pa.int64()))


def holding(values: pa.Array, byte: bytes) -> pa.Array:
    """Which rows hold a byte that is rare. Arrow's own search is many times slower."""
    data, offsets = from_arrow(values)
    own = np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]]
    found = np.zeros(len(values), np.bool_)
    found[np.searchsorted(offsets, offsets[0] + np.flatnonzero(own == byte[0]), "right") - 1] = True
    return flags(found)


def replaced(values: pa.Array, chosen: pa.Array, change: Callable[[bytes], bytes]) -> pa.Array:
    """A binary array with a change made to the chosen rows, which should be few."""
    if not chosen.true_count:
        return values
    changed = [change(value) for value in values.filter(chosen).to_pylist()]
    return pc.replace_with_mask(values, chosen, binaries(changed))


def as_mask(array: pa.Array) -> Mask:
    bits = np.unpackbits(np.frombuffer(array.buffers()[1] or b"", np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(np.bool_)


def as_integers(array: pa.Array) -> Integers:
    """A copy, in which NULL rows hold anything."""
    values = np.frombuffer(array.buffers()[1] or b"", f"i{array.type.byte_width}", array.offset + len(array))
    return values[array.offset :].astype(np.int64)


def distinct(array: pa.Array) -> tuple[pa.Array, Integers]:
    """The values, each once, and every row's place among them."""
    encoded = array.dictionary_encode()
    return encoded.dictionary, as_integers(encoded.indices)
