"""What kernels are made of: spans, routines and tables, and a description that says what one does.

The bodies of the `OPERATIONS` define what the compiler does for them in machine code.
"""

import linecache
from collections.abc import Callable
from functools import cache, cached_property
from types import FunctionType, ModuleType
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_args, get_origin

import numpy as np

from archive_scanners.native.cache import cached_table

Function = TypeVar("Function", bound=Callable[..., Any])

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


#: How many bytes `bits_within` tests at once.
VECTOR = 32


def bits_within(text: Text, at: int, low: int, high: int) -> int:
    """A bit for each of the VECTOR bytes from `at` on, lowest first: set if it lies from `low` to `high`."""
    return int(bytes(text[at : at + VECTOR]).translate(_digits_within(low, high))[::-1], 2)


@cache
def _digits_within(low: int, high: int) -> bytes:
    return bytes(ord("1" if low <= byte <= high else "0") for byte in range(256))


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set, else 64."""
    return (bits & -bits).bit_length() - 1 if bits else 64


OPERATIONS = (part, find_byte, copy, bits_within, lowest_bit)

#: How the items of a span are read, by their size.
ITEM_TYPES = {1: np.uint8, 4: np.int32, 8: np.int64}
#: A stored table starts with two words: the number of its items, and the size of one.
TABLE_HEADER_BYTES = 16

#: Each routine, with the lines that its file had when it was imported.
_routines: dict[Callable[..., Any], list[str]] = {}


def routine(function: Function) -> Function:
    """Lets kernels call this function."""
    path = function.__code__.co_filename
    linecache.checkcache(path)
    _routines[function] = linecache.getlines(path, function.__globals__)
    return function


def is_routine(value: Any) -> bool:
    return isinstance(value, FunctionType) and value in _routines


class Table:
    """Its items are no part of the machine code, which is told their address when it is loaded."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self.build = build

    @cached_property
    def stored(self) -> bytes:
        return cached_table(self, self.build.__module__, self._built)

    @property
    def item_size(self) -> int:
        return int(np.frombuffer(self.stored, np.int64, 2)[1])

    @property
    def items(self) -> memoryview:
        return np.frombuffer(self.stored, ITEM_TYPES[self.item_size], offset=TABLE_HEADER_BYTES).data

    @property
    def address(self) -> int:
        return int(np.frombuffer(self.stored, np.uint8).ctypes.data)

    def _built(self) -> bytes:
        array = np.asarray(self.build())
        if array.dtype not in ITEM_TYPES.values():
            raise TypeError(f"{self.build} gives {array.dtype}, but a table holds uint8, int32 or int64")
        return np.array([array.size, array.itemsize], np.int64).tobytes() + array.tobytes()


def table(build: Callable[[], Any]) -> memoryview:
    """A constant span for routines. `build` gives a NumPy array, and runs when a kernel first needs it."""
    return cast(memoryview, Table(build))


class Program:
    """A routine with all that it reaches. Two with the same description do the same, given their tables.

    It holds no file, line or bytecode, so it is the same under every version of Python.
    """

    def __init__(self, entry: Callable[..., Any]) -> None:
        self.tables: list[Table] = []
        self._numbers = {entry: 0}
        self._waiting = [entry]
        self.description = repr([self._routine(function) for function in self._waiting])

    def _routine(self, function: Callable[..., Any]) -> object:
        kinds = [_kind(kind) for kind in function.__annotations__.values()]
        values = [(name, self._value(value)) for name, value in _references(function).items()]
        return source_of(function), kinds, values

    def _value(self, value: Any) -> object:
        if isinstance(value, int | bytes):
            return value
        if isinstance(value, Table):
            if value not in self.tables:
                self.tables.append(value)
            return "table", self.tables.index(value), value.item_size
        if is_routine(value):
            if value not in self._numbers:
                self._numbers[value] = len(self._numbers)
                self._waiting.append(value)
            return "routine", self._numbers[value]
        return (_kind(value), value._field_defaults) if hasattr(value, "_fields") else value.__name__


def _kind(kind: Any) -> object:
    if get_origin(kind) is Annotated:
        return kind.__metadata__
    if hasattr(kind, "_fields"):
        return {field: _kind(member) for field, member in kind.__annotations__.items()}
    return [_kind(member) for member in get_args(kind)] or repr(kind)


@cache
def source_of(function: Callable[..., Any]) -> str:
    """As `inspect.getsource`, which is too slow to run on every routine at each start."""
    code, lines = function.__code__, _routines[function]
    if not lines:
        raise RuntimeError(f"The source of {function.__name__} is needed, but {code.co_filename} is gone")
    end = max(line or 0 for _, _, line in code.co_lines())
    while end < len(lines) and lines[end][0] in " \t\n":
        end += 1
    return "".join(lines[code.co_firstlineno - 1 : end]).rstrip()


def _references(function: Callable[..., Any]) -> dict[str, Any]:
    """The globals of the subset that a function names, those of another module as `module.name`."""
    names, scope = sorted(function.__code__.co_names), function.__globals__
    found = {name: scope[name] for name in names if name in scope}
    for alias, module in list(found.items()):
        if isinstance(module, ModuleType):
            found |= {f"{alias}.{name}": vars(module)[name] for name in names if name in vars(module)}
    return {name: value for name, value in found.items() if _is_of_subset(value)}


def _is_of_subset(value: Any) -> bool:
    if isinstance(value, type):
        return hasattr(value, "_fields")
    if isinstance(value, FunctionType):
        return value in OPERATIONS or is_routine(value)
    return type(value) in (int, bool, bytes, Table)


def scope_of(function: Callable[..., Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    """The globals with which a routine is run, but for itself. It sees only what `Program` describes."""
    scope: dict[str, Any] = {"__name__": function.__module__}
    for path, value in _references(function).items():
        alias, _, name = path.rpartition(".")
        if value is not function:
            (vars(scope.setdefault(alias, ModuleType(alias))) if alias else scope)[name] = convert(value)
    return scope
